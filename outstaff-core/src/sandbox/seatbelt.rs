//! The sandbox in the language of macOS.

use std::path::PathBuf;

/// Of the system's services only those for names, users, certificates and logs are open: the keychain, the
/// pasteboard and Launch Services are not.
const ALWAYS: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow file-read-metadata)
(allow file-read-data (literal "/"))
(allow file-read* file-write-data (subpath "/dev/fd"))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem system-socket)
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.logd")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.trustd.agent"))
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
"#;

/// A profile for `sandbox-exec` that opens these paths, which hold no symbolic links, and the network.
pub fn seatbelt_profile(read: &[PathBuf], write: &[PathBuf]) -> String {
    let allow = |what: &str, path: &PathBuf| {
        let quoted = path.to_str()?.replace('\\', r"\\").replace('"', "\\\"");
        Some(format!("(allow {what} (subpath \"{quoted}\"))\n"))
    };
    let reads = read.iter().filter_map(|path| allow("file-read*", path));
    let writes =
        write.iter().filter_map(|path| allow("file-read* file-write* file-ioctl network-bind network-outbound", path));
    [ALWAYS.to_owned()].into_iter().chain(reads).chain(writes).collect()
}
