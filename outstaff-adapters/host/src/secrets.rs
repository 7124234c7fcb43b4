//! Secrets from a folder of files and from variables.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use outstaff_core::limits::SECRET_BYTES;
use outstaff_core::text::as_typed;
use outstaff_ports::{PortError, PortResult, Secret, Secrets, Unreadable, read_text};

/// Looks a secret up in the file of its name, and then in the variable of its name. An empty one is not set. Files
/// are read at each look-up, so a secret can be replaced without a restart.
pub struct HostSecrets {
    dir: Option<PathBuf>,
    variables: HashMap<String, Secret>,
}

impl HostSecrets {
    /// Secrets from the files in `dir` and from `env`, such as `std::env::vars_os()`.
    pub fn new(
        dir: Option<PathBuf>,
        env: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let text = |text: OsString| text.into_string().ok();
        let variables =
            env.into_iter().filter_map(|(name, value)| Some((text(name.into())?, bare(&text(value.into())?)?)));
        Self { dir, variables: variables.collect() }
    }
}

impl Secrets for HostSecrets {
    fn get(&self, name: &str) -> PortResult<Option<Secret>> {
        if Path::new(name).file_name() != Some(name.as_ref()) {
            return Err(PortError::Refused(format!("`{name}` cannot name a secret. Use a name such as `NPM_TOKEN`.")));
        }
        if let Some(dir) = &self.dir {
            let file = dir.join(name);
            match File::open(&file).map_err(Unreadable::from).and_then(|file| read_text(file, SECRET_BYTES)) {
                Ok(saved) if let Some(secret) = bare(&saved) => return Ok(Some(secret)),
                Ok(_) => {}
                Err(Unreadable::Refused(error)) if error.kind() == ErrorKind::NotFound => {}
                Err(why) => {
                    return Err(PortError::NotSetUp(format!("Could not read the secret in {}: {why}", file.display())));
                }
            }
        }
        Ok(self.variables.get(name).cloned())
    }
}

/// An editor, `echo` and a Windows `.env` file each add what is no part of the secret.
fn bare(saved: &str) -> Option<Secret> {
    Some(as_typed(saved).trim_end_matches('\n')).filter(|text| !text.is_empty()).map(Secret::from)
}
