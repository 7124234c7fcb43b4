//! The parts of the operating system that every program needs.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const READABLE: &[&str] = &[
    "/bin",
    "/etc",
    "/gnu/store",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/opt",
    "/sbin",
    "/snap",
    "/usr",
    "/var/cache/fontconfig",
    "/var/lib/ca-certificates",
    "/var/lib/dpkg",
    // Where `/etc/resolv.conf` leads.
    "/etc/resolv.conf",
    "/run/NetworkManager",
    "/run/resolvconf",
    "/run/systemd/resolve",
    // The kernel keeps the memory, environment and open files of processes outside the sandbox closed by itself.
    "/proc",
    "/sys/devices/system",
    "/sys/fs/cgroup",
    "/sys/kernel/mm",
    // macOS.
    "/Applications/Xcode.app",
    "/Library/Apple",
    "/Library/Developer",
    "/Library/Frameworks",
    "/Library/Java",
    "/System/Cryptexes",
    "/System/Library",
    "/System/Volumes/Preboot/Cryptexes",
    "/var/db/timezone",
    "/var/select",
];

/// No disks, and no terminals: the user's own are among them.
pub(super) const DEVICES: &[&str] = &["/dev/full", "/dev/null", "/dev/random", "/dev/urandom", "/dev/zero"];

pub(super) fn readable() -> impl Iterator<Item = PathBuf> {
    READABLE.iter().filter_map(|path| Path::new(path).canonicalize().ok())
}

/// The system's settings that other users cannot read, such as password hashes and host keys, if we are root.
pub(super) fn for_root_alone() -> Vec<PathBuf> {
    let mut found = Vec::new();
    if !rustix::process::geteuid().is_root() {
        return found;
    }
    let mut dirs = Vec::from(["/etc", "/usr/local/etc"].map(|dir| super::real(dir.as_ref())));
    while let Some(dir) = dirs.pop() {
        let entries = dir.read_dir().into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink())) {
            match entry.metadata() {
                Ok(about) if about.mode() & 0o004 == 0 => found.push(entry.path()),
                Ok(about) if about.is_dir() => dirs.push(entry.path()),
                _ => {}
            }
        }
    }
    found
}
