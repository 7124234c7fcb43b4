//! The user's settings for package registries, without their credentials.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use outstaff_core::round::Env;

use super::user_home;

/// Settings by the variables that carry them.
const SETTINGS: &[&str] = &[
    "CARGO_HTTP_PROXY",
    "COREPACK_NPM_REGISTRY",
    "GONOPROXY",
    "GONOSUMDB",
    "GOPRIVATE",
    "GOPROXY",
    "GOSUMDB",
    "NPM_CONFIG_CAFILE",
    "NPM_CONFIG_HTTPS_PROXY",
    "NPM_CONFIG_NOPROXY",
    "NPM_CONFIG_PROXY",
    "NPM_CONFIG_REGISTRY",
    "NPM_CONFIG_STRICT_SSL",
    "PIP_CERT",
    "PIP_EXTRA_INDEX_URL",
    "PIP_FIND_LINKS",
    "PIP_INDEX_URL",
    "PIP_PROXY",
    "PIP_TRUSTED_HOST",
    "UV_DEFAULT_INDEX",
    "UV_INDEX_URL",
    "UV_NATIVE_TLS",
    "YARN_NPM_REGISTRY_SERVER",
];

/// Files of `key = value` lines in the user's home, and how their tool's variables begin. Later ones win.
const FILES: &[(&str, &str)] =
    &[(".config/go/env", ""), (".npmrc", "NPM_CONFIG_"), (".pip/pip.conf", "PIP_"), (".config/pip/pip.conf", "PIP_")];

/// The settings as variables, so that the files, which may hold tokens as well, stay closed.
pub(super) fn settings(host: &Env) -> Env {
    let mut given = Vec::new();
    for (file, prefix) in FILES {
        let text = user_home(host).and_then(|home| std::fs::read_to_string(home.join(file)).ok()).unwrap_or_default();
        let lines = text.lines().filter_map(|line| line.split_once('='));
        given.extend(lines.map(|(key, value)| (format!("{prefix}{}", key.trim()), value.trim().to_owned())));
    }
    given.extend(host.iter().filter_map(|(name, value)| Some((name.to_str()?.into(), value.to_str()?.into()))));
    let named = given.into_iter().map(|(name, value)| (name.to_uppercase().replace('-', "_"), value));
    let chosen = named.filter(|(name, value)| SETTINGS.contains(&name.as_str()) && !signs_in(value));
    chosen.map(|(name, value)| (name.into(), value.trim_matches('"').into())).collect()
}

/// Whether an address in the text has a user or a password in it.
fn signs_in(text: &str) -> bool {
    text.split("//").any(|rest| rest.split('/').next().is_some_and(|authority| authority.contains('@')))
}

fn cargo_home(host: &Env) -> Option<PathBuf> {
    host.get(OsStr::new("CARGO_HOME")).map(PathBuf::from).or_else(|| Some(user_home(host)?.join(".cargo")))
}

/// Where registry tokens are kept, which may be beside or inside a toolchain.
pub(crate) fn credential_files(host: &Env) -> impl Iterator<Item = PathBuf> {
    let cargo = cargo_home(host).into_iter().flat_map(|dir| ["credentials", "credentials.toml"].map(|it| dir.join(it)));
    let withheld = CargoSettings::find(host).filter(|settings| settings.has_credential).map(|settings| settings.file);
    cargo.chain(withheld).chain(host.get(OsStr::new("NPM_CONFIG_USERCONFIG")).map(PathBuf::from))
}

/// The user's `config.toml`. Cargo takes a mirror only from a file, and looks for this one above its directory too.
pub(crate) struct CargoSettings {
    pub(crate) file: PathBuf,
    pub(crate) has_credential: bool,
}

impl CargoSettings {
    pub(crate) fn find(host: &Env) -> Option<Self> {
        let dir = std::path::absolute(cargo_home(host)?).ok()?;
        let file = ["config", "config.toml"].map(|name| dir.join(name)).into_iter().find(|file| file.is_file())?;
        let text = std::fs::read_to_string(&file).ok()?.to_lowercase();
        let names_one = |line: &str| {
            let mut keys = line.split('=').rev().skip(1);
            keys.any(|key| ["token", "secret", "password", "_key"].iter().any(|word| key.contains(word)))
        };
        let mut lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let has_credential = lines.any(|line| names_one(line) || signs_in(&line.replace("ssh://git@", "")));
        Some(Self { file, has_credential })
    }

    /// Makes them the settings of another home, unless it has its own or Cargo finds them above it anyway.
    pub(crate) fn link_into(&self, home: &Path) {
        let found_anyway = home.ancestors().any(|dir| self.file.parent() == Some(&dir.join(".cargo")));
        let cargo_home = home.join(".cargo");
        if !self.has_credential && !found_anyway && !cargo_home.is_symlink() {
            let _ = std::os::unix::fs::symlink(&self.file, cargo_home.join("config.toml"));
        }
    }
}
