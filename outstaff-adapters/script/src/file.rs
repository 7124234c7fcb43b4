//! A script's file, which may be edited while the team runs.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use outstaff_core::yaml::{self, MOST_BYTES, Style};
use outstaff_ports::{PortError, PortResult};

use crate::script::Script;

pub(crate) struct ScriptFile {
    path: PathBuf,
    /// The text that was last parsed, and what it said.
    parsed: Mutex<Option<(String, Arc<Script>)>>,
}

impl ScriptFile {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, parsed: Mutex::default() }
    }

    /// The script as it is now. Texts are compared, since a quick edit can leave the size and the time as they were.
    pub(crate) fn current(&self) -> PortResult<Arc<Script>> {
        let path = self.path.display();
        let source = self.read().map_err(|error| {
            PortError::NotSetUp(format!(
                "Could not read the script {path}: {error}. Write it, or correct the runtime's `file` in the team file."
            ))
        })?;
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, script)) = parsed.as_ref().filter(|(known, _)| *known == source) {
            return Ok(script.clone());
        }
        let script = yaml::read(&source).map(Arc::new).map_err(|problems| {
            let problems = yaml::render(&problems, &path.to_string(), &source, Style::Plain);
            PortError::NotSetUp(format!("The script cannot run until this is corrected:\n\n{problems}"))
        })?;
        Ok(parsed.insert((source, script)).1.clone())
    }

    fn read(&self) -> io::Result<String> {
        let mut content = File::open(&self.path)?.take(MOST_BYTES as u64 + 1);
        let source = io::read_to_string(&mut content);
        if content.limit() == 0 {
            Err(io::Error::other(format!("it has more than {MOST_BYTES} bytes")))
        } else {
            source
        }
    }
}
