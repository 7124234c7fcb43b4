//! Which of this machine's variables a round or a check gets.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use outstaff_ports::exempt_loopback_from_proxies;

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

const LOCALE: &[&str] = &["LANG", "LANGUAGE", "TZ"];

const LOCALE_CATEGORIES: &[&str] =
    &["LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME"];

const PROXIES: &[&str] =
    &["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "all_proxy", "http_proxy", "https_proxy", "no_proxy"];

const CERTIFICATES: &[&str] = &[
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

const TOOLCHAINS: &[&str] = &["PATH", "DEVELOPER_DIR", "DOTNET_ROOT", "GOROOT", "JAVA_HOME", "RUSTUP_TOOLCHAIN"];

/// Each version manager's variable, and where in the user's home it looks without one. A round has another `HOME`,
/// so it must be told. `CARGO_HOME` is left out: it holds registry tokens.
const VERSION_MANAGERS: &[(&str, &str)] = &[
    ("ASDF_DATA_DIR", ".asdf"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("NVM_DIR", ".nvm"),
    ("PYENV_ROOT", ".pyenv"),
    ("RBENV_ROOT", ".rbenv"),
    ("RUSTUP_HOME", ".rustup"),
    ("SDKMAN_DIR", ".sdkman"),
    ("VOLTA_HOME", ".volta"),
];

/// The chosen few of the host's variables.
pub(crate) fn choose(mut host: BTreeMap<OsString, OsString>) -> BTreeMap<OsString, OsString> {
    let names = [LOCALE, LOCALE_CATEGORIES, PROXIES, CERTIFICATES, TOOLCHAINS].concat();
    let mut chosen: BTreeMap<_, _> = names.iter().filter_map(|name| host.remove_entry(OsStr::new(name))).collect();
    let home = host.remove(OsStr::new("HOME"));
    for (name, usual) in VERSION_MANAGERS {
        let installed = || Some(Path::new(home.as_ref()?).join(usual)).filter(|dir| dir.is_dir()).map(OsString::from);
        chosen.extend(host.remove(OsStr::new(name)).or_else(installed).map(|dir| (name.into(), dir)));
    }
    chosen.entry("PATH".into()).or_insert_with(|| DEFAULT_PATH.into());
    exempt_loopback_from_proxies(&mut chosen);
    chosen
}
