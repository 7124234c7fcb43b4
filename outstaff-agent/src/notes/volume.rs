//! Notes in a file in the agent's home.

use std::io::{self, Write};
use std::path::PathBuf;
use std::{fmt, fs};

use async_trait::async_trait;
use outstaff_core::limits::NOTES_FILE_BYTES;
use outstaff_core::notes::{Notes, Recollection};
use outstaff_core::round::Home;
use outstaff_ports::{PortError, PortResult, read_text};

use super::NoteStore;

pub(super) struct Volume {
    dir: PathBuf,
    file: PathBuf,
}

/// The text files in `memory`, in the order of their names.
pub(super) fn texts(home: &Home) -> Vec<String> {
    let entries = fs::read_dir(home.memory()).into_iter().flatten().flatten();
    let files = entries.filter(|entry| {
        !entry.file_name().as_encoded_bytes().starts_with(b".")
            && entry.metadata().is_ok_and(|found| found.is_file() && found.len() <= NOTES_FILE_BYTES as u64)
    });
    let mut paths: Vec<_> = files.map(|entry| entry.path()).collect();
    paths.sort();
    paths.iter().filter_map(|path| fs::read_to_string(path).ok()).filter(|text| !text.contains('\0')).collect()
}

impl Volume {
    pub(super) fn new(home: &Home) -> Self {
        Self { dir: home.memory(), file: home.memory().join("notes.md") }
    }

    fn trouble(&self, doing: &str, error: impl fmt::Display) -> PortError {
        PortError::unavailable(format_args!("{doing} {}", self.file.display()), error)
    }

    fn replace(&self, notes: &Notes) -> io::Result<()> {
        fs::create_dir_all(&self.dir)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.dir)?;
        draft.write_all(notes.markdown().as_bytes())?;
        draft.as_file().sync_data()?;
        Ok(draft.persist(&self.file).map(drop)?)
    }
}

#[async_trait]
impl NoteStore for Volume {
    async fn exists(&self) -> PortResult<bool> {
        self.file.try_exists().map_err(|error| self.trouble("read", error))
    }

    async fn start(&self, notes: &Notes) -> PortResult<()> {
        // With no file, notes that turn up before a later start are still moved.
        if notes.markdown().is_empty() { Ok(()) } else { self.write(notes, 0).await }
    }

    async fn read(&self) -> PortResult<(Recollection, u32)> {
        let text = match fs::File::open(&self.file) {
            Ok(file) => read_text(file, NOTES_FILE_BYTES).map_err(|why| self.trouble("read", why))?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            Err(error) => return Err(self.trouble("read", error)),
        };
        Ok((Recollection { notes: Notes::new(text), ignored: None }, 0))
    }

    // It blocks, so that a write cannot outlast its writer's turn and land on top of the next one's.
    async fn write(&self, notes: &Notes, _: u32) -> PortResult<()> {
        self.replace(notes).map_err(|error| self.trouble("write", error))
    }
}
