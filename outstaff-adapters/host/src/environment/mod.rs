//! Which of this machine's variables a round or a check gets.

mod registries;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use outstaff_core::round::Env;
use outstaff_ports::exempt_loopback_from_proxies;
pub(crate) use registries::{CargoSettings, credential_files};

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

const TOOLCHAINS: &[&str] = &["DEVELOPER_DIR", "DOTNET_ROOT", "GOROOT", "JAVA_HOME"];

const VERSIONS: &[&str] = &["PATH", "PYENV_VERSION", "RUSTUP_TOOLCHAIN"];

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
pub(crate) fn choose(host: &Env) -> Env {
    let names = [LOCALE, LOCALE_CATEGORIES, PROXIES, CERTIFICATES, TOOLCHAINS, VERSIONS].concat();
    let mut chosen = registries::settings(host);
    chosen.extend(names.iter().filter_map(|name| Some((name.into(), host.get(OsStr::new(name))?.clone()))));
    for (name, usual) in VERSION_MANAGERS {
        let installed = || Some(user_home(host)?.join(usual)).filter(|dir| dir.is_dir()).map(OsString::from);
        chosen.extend(host.get(OsStr::new(name)).cloned().or_else(installed).map(|dir| (name.into(), dir)));
    }
    chosen.entry("PATH".into()).or_insert_with(|| DEFAULT_PATH.into());
    exempt_loopback_from_proxies(&mut chosen);
    chosen
}

pub(crate) fn user_home(host: &Env) -> Option<&Path> {
    host.get(OsStr::new("HOME")).map(Path::new).filter(|home| home.is_absolute())
}

/// The files and directories that chosen variables point to.
pub(crate) fn places(chosen: &Env) -> impl Iterator<Item = PathBuf> {
    let managers = VERSION_MANAGERS.iter().map(|(name, _)| name);
    let names = managers.chain(CERTIFICATES).chain(TOOLCHAINS).chain(&["NPM_CONFIG_CAFILE", "PIP_FIND_LINKS"]);
    names.filter_map(|name| chosen.get(OsStr::new(name))).flat_map(std::env::split_paths)
}
