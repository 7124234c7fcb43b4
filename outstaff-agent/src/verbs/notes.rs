//! `ost note`.

use outstaff_core::failure::Failure;
use outstaff_core::notes::{Note, NotesChange};
use outstaff_core::verbs::{Answer, NoteAdd, NoteRemove, NoteUpdate, answers};

use crate::round::Host;

impl Host {
    pub(super) async fn note_list(&self) -> Result<Answer, Failure> {
        Ok(answers::note_list(&self.desk.notebook.read().await?.0))
    }

    pub(super) async fn note_add(&self, options: NoteAdd) -> Result<Answer, Failure> {
        let note = Note::new(&self.mask(&options.text))?;
        self.desk.notebook.change(|notes| Ok((notes.add(&note)?, NotesChange::Added(note.id())))).await?;
        Ok(answers::note_changed("Added", &note))
    }

    pub(super) async fn note_update(&self, options: NoteUpdate) -> Result<Answer, Failure> {
        let (note, notebook) = (Note::new(&self.mask(&options.text))?, &self.desk.notebook);
        notebook.change(|notes| Ok((notes.update(&options.id, &note)?, NotesChange::Updated(note.id())))).await?;
        Ok(answers::note_changed("It is now", &note))
    }

    pub(super) async fn note_remove(&self, options: NoteRemove) -> Result<Answer, Failure> {
        let removed = |note: Note| (answers::note_changed("Removed", &note), NotesChange::Removed(note.id()));
        self.desk.notebook.change(|notes| notes.remove(&options.id).map(removed)).await
    }
}
