//! A script's file, which may be edited while the team runs.

use std::fs::File;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use outstaff_core::limits::YAML_BYTES;
use outstaff_core::yaml::{self, Problem, Severity, Style};
use outstaff_ports::{CheckedFile, PortError, PortResult, Unreadable, read_text};
use parking_lot::Mutex;

use crate::script::Script;

const WRITE_IT: &str = "Write it, or correct the runtime's `file` in the team file.";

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
        let source = self.read().map_err(|why| {
            PortError::NotSetUp(match why {
                Unreadable::Refused(error) => format!("Could not read the script {path}: {error}. {WRITE_IT}"),
                why => format!("Could not read the script {path}: {why}"),
            })
        })?;
        let mut parsed = self.parsed.lock();
        if let Some((_, script)) = parsed.as_ref().filter(|(known, _)| *known == source) {
            return Ok(script.clone());
        }
        let script = yaml::read(&source).map(Arc::new).map_err(|problems| {
            let problems = yaml::render(&problems, &path.to_string(), &source, Style::Plain);
            PortError::NotSetUp(format!("The script cannot run until this is corrected:\n\n{problems}"))
        })?;
        Ok(parsed.insert((source, script)).1.clone())
    }

    /// What is wrong with it. One that is not there may be yet to write, or be on the agents' machine only.
    pub(crate) fn check(self) -> CheckedFile {
        let (text, problems) = match self.read() {
            Ok(text) => {
                let problems = yaml::read::<Script>(&text).err().unwrap_or_default();
                (text, problems)
            }
            Err(Unreadable::Refused(error)) if error.kind() == ErrorKind::NotFound => {
                let message = format!("there is no such script, and no agent starts without it. {WRITE_IT}");
                (String::new(), vec![Problem::of_file(Severity::Warning, "script.missing", &message)])
            }
            Err(why) => {
                let message = format!("the script cannot be read: {why}");
                (String::new(), vec![Problem::of_file(Severity::Error, "file.unreadable", &message)])
            }
        };
        CheckedFile { path: self.path, text, problems }
    }

    fn read(&self) -> Result<String, Unreadable> {
        read_text(File::open(&self.path)?, YAML_BYTES)
    }
}
