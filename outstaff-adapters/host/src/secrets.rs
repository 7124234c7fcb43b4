//! Secrets from a folder of files and from variables.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use outstaff_ports::{PortError, PortResult, SecretString, Secrets};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Looks a secret up in the file of its name, and then in the variable of its name. An empty one is not set. Files
/// are read at each look-up, so a secret can be replaced without a restart.
pub struct HostSecrets {
    dir: Option<PathBuf>,
    variables: HashMap<String, SecretString>,
}

impl HostSecrets {
    /// Secrets from the files in `dir` and from `env`, such as `std::env::vars_os()`.
    pub fn new(
        dir: Option<PathBuf>,
        env: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let text = |text: OsString| text.into_string().ok().filter(|text| !text.is_empty());
        let variables =
            env.into_iter().filter_map(|(name, value)| Some((text(name.into())?, text(value.into())?.into())));
        Self { dir, variables: variables.collect() }
    }
}

impl Secrets for HostSecrets {
    fn get(&self, name: &str) -> PortResult<Option<SecretString>> {
        if Path::new(name).file_name() != Some(name.as_ref()) {
            return Err(PortError::Refused(format!("`{name}` cannot name a secret. Use a name such as `NPM_TOKEN`.")));
        }
        if let Some(dir) = &self.dir {
            let file = dir.join(name);
            match read(&file) {
                Ok(value) if !value.is_empty() => return Ok(Some(value.into())),
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    return Err(PortError::NotSetUp(format!(
                        "Could not read the secret in {}: {error}. Make it a text file that this user can read.",
                        file.display()
                    )));
                }
                _ => {}
            }
        }
        Ok(self.variables.get(name).cloned())
    }
}

fn read(file: &Path) -> io::Result<String> {
    let mut content = File::open(file)?.take(MAX_FILE_BYTES + 1);
    let mut value = io::read_to_string(&mut content)?;
    if content.limit() == 0 {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    value.truncate(value.trim_end_matches(['\r', '\n']).len());
    Ok(value)
}
