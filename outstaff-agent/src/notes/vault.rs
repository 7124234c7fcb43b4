//! Notes in the `MEMORY.md` of the agent's vault.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::limits::NOTES_FILE_BYTES;
use outstaff_core::notes::{Note, Notes, Recollection};
use outstaff_core::round::Home;
use outstaff_core::text::clip;
use outstaff_core::vault::MEMORY;
use outstaff_ports::{PortError, PortResult, Unreadable, read_bytes};

use super::NoteStore;
use super::volume;
use crate::vault::Vault;

pub(super) struct InVault {
    pub(super) vault: Arc<Vault>,
    pub(super) home: Home,
}

/// The text of `MEMORY.md`; none if the home has no vault. Rounds write it too, and a stray byte must not cost the notes.
pub(super) fn text(home: &Home) -> PortResult<String> {
    let path = home.work().join(MEMORY);
    match File::open(&path).map_err(Unreadable::from).and_then(|file| read_bytes(file, NOTES_FILE_BYTES)) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(Unreadable::Refused(error)) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(why) => Err(PortError::unavailable(format_args!("read {}", path.display()), why)),
    }
}

fn version(text: &str) -> u32 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish() as u32
}

impl InVault {
    /// It exists once earlier notes were carried over, so that one that is then removed does not come back.
    fn marker(&self) -> PathBuf {
        self.home.private().join("notes-carried-over")
    }
}

#[async_trait]
impl NoteStore for InVault {
    async fn exists(&self) -> PortResult<bool> {
        let has_notes = || text(&self.home).map(|text| !Notes::new(text).all().is_empty());
        Ok(self.marker().exists() || (volume::texts(&self.home).is_empty() && has_notes()?))
    }

    async fn start(&self, notes: &Notes) -> PortResult<()> {
        if notes.markdown().is_empty() {
            return Ok(());
        }
        let before = text(&self.home)?;
        let (kept, mut after) = (Notes::new(&before).all(), Notes::new(&before).markdown().to_owned());
        after.extend(notes.all().iter().filter(|note| !kept.contains(note)).map(|note| format!("- {}\n", note.text())));
        self.vault.remember(before, after, "Carry the earlier notes over".into()).await?;
        fs::write(self.marker(), "").map_err(|error| PortError::unavailable("write to the agent's home", error))
    }

    async fn read(&self) -> PortResult<(Recollection, u32)> {
        let text = text(&self.home)?;
        let version = version(&text);
        Ok((Recollection { notes: Notes::new(text), ignored: None }, version))
    }

    async fn write(&self, notes: &Notes, based_on: u32) -> PortResult<()> {
        let before = text(&self.home)?;
        if version(&before) != based_on {
            return Err(PortError::Refused("MEMORY.md keeps changing. Try again.".into()));
        }
        let (old, new) = (Notes::new(&before).all(), notes.all());
        let only_in = |these: &[Note], others: &[Note]| {
            these.iter().find(|note| !others.contains(note)).map(|note| clip(note.text(), 60).into_owned())
        };
        let message = match (only_in(&new, &old), only_in(&old, &new)) {
            (Some(added), _) => format!("Note: {added}"),
            (None, Some(removed)) => format!("Forget: {removed}"),
            (None, None) => return Ok(()),
        };
        self.vault.remember(before, notes.markdown().to_owned(), message).await
    }
}
