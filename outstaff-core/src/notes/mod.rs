//! An agent's notes: the lessons and preferences that it takes into every round.

mod list;
mod page;

use serde::{Deserialize, Serialize};

pub use list::{NOTE_LIMIT, NOTES_LIMIT, Note, NoteId, Notes};
pub use page::{is_own_page, page_title, trusts_author};

use crate::ids::{DocId, Login};

/// The notes that a round starts with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recollection {
    /// The latest notes that can be trusted.
    pub notes: Notes,
    /// A later version that cannot.
    pub ignored: Option<IgnoredVersion>,
}

/// A version of the notes' page that neither the agent nor a trusted human wrote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IgnoredVersion {
    /// The page.
    pub page: DocId,
    /// The version.
    pub version: u32,
    /// Who wrote it.
    pub by: Login,
}

/// What happened to an agent's notes, as the office is told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NotesChange {
    /// This note was added.
    Added(NoteId),
    /// A note was rewritten, and is now this one.
    Updated(NoteId),
    /// This note was removed.
    Removed(NoteId),
    /// The store was started, with this many notes from where they were kept before.
    Moved(usize),
    /// A version is not used.
    Ignored(IgnoredVersion),
}

impl std::fmt::Display for NotesChange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Added(id) => write!(f, "added the note {id}"),
            Self::Updated(id) => write!(f, "rewrote a note as {id}"),
            Self::Removed(id) => write!(f, "removed the note {id}"),
            Self::Moved(count) => write!(f, "started a store of notes with {count} from before"),
            Self::Ignored(IgnoredVersion { page, version, by }) => {
                write!(f, "ignores version {version} of its notes (document {page}), since {by} is not trusted")
            }
        }
    }
}
