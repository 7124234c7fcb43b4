//! Artifacts: deliverables that the office commits to their author's vault.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use super::{ARTIFACTS, LARGEST_FILE, VaultChanges};
use crate::failure::Failure;
use crate::ids::{Handle, RunId, TicketKey};
use crate::ledger::sha256;
use crate::protocol::{AgentMessage, FRAME_LIMIT};
use crate::time::Timestamp;

const MANIFEST: &str = "artifact.json";
const LONGEST_NAME: usize = 200;

/// What Windows also calls `.git`.
const SHORT_FOR_GIT: &str = "git~1";

/// In Base64, this much fits a frame.
const PIECE: usize = FRAME_LIMIT / 2;

/// What `artifact.json` says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Artifact {
    /// What it is called.
    pub title: String,
    /// The agent who published it.
    pub author: Handle,
    /// The run that did.
    pub run: RunId,
    /// That run's ticket.
    pub ticket: Option<TicketKey>,
    /// The name of its file.
    pub file: String,
    /// The file's size in bytes.
    pub size: u64,
    /// The file's SHA-256.
    pub sha256: String,
    /// When it was published.
    pub published_at: Timestamp,
}

/// What an agent asks to have published. The content goes ahead of it, in pieces.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Publication {
    /// The run that publishes.
    pub run: RunId,
    /// The title.
    pub title: String,
    /// The file's name.
    pub file: String,
    /// The file's SHA-256.
    pub sha256: String,
}

impl Publication {
    /// Refuses a title or a name that cannot be used.
    pub fn check(&self) -> Result<(), Failure> {
        let fits =
            |text: &str| !text.trim().is_empty() && text.len() <= LONGEST_NAME && !text.contains(char::is_control);
        let why = if !fits(&self.title) {
            format!("The title must be one line of at most {LONGEST_NAME} bytes. Give another with `--title`.")
        } else if !fits(&self.file) || !is_plain(&self.file) || self.file.eq_ignore_ascii_case(MANIFEST) {
            format!(
                "The file cannot be `{MANIFEST}`, hidden, or have a path or a long name. Give another with `--name`."
            )
        } else if self.file.to_ascii_lowercase().starts_with(SHORT_FOR_GIT) {
            format!("Git takes `{SHORT_FOR_GIT}` for its own folder. Give the file another name with `--name`.")
        } else {
            return Ok(());
        };
        Err(Failure::new("option.invalid", why))
    }

    /// The messages that carry a file's content.
    pub fn pieces(content: &[u8]) -> impl Iterator<Item = AgentMessage> {
        let pieces = content.chunks(PIECE).enumerate();
        pieces.map(|(at, piece)| AgentMessage::ArtifactPiece {
            offset: at * PIECE,
            content: BASE64_STANDARD.encode(piece),
        })
    }

    /// Adds such a piece to what has arrived. One that does not fit is dropped, which the digest then shows.
    pub fn gather(arrived: &mut Vec<u8>, offset: usize, piece: &str) {
        if offset == 0 {
            arrived.clear();
        }
        let fits = |piece: &Vec<u8>| offset == arrived.len() && offset + piece.len() <= LARGEST_FILE;
        let piece = BASE64_STANDARD.decode(piece).ok().filter(fits);
        arrived.extend(piece.unwrap_or_default());
    }

    /// The artifact, if this is its content.
    pub fn of(
        self,
        content: &[u8],
        author: Handle,
        ticket: Option<TicketKey>,
        at: Timestamp,
    ) -> Result<Artifact, Failure> {
        self.check()?;
        if sha256(content) != self.sha256 {
            return Err(Failure::new(
                "artifact.incomplete",
                "The file did not reach the office whole. Publish it again.",
            ));
        }
        let Self { run, title, file, sha256 } = self;
        Ok(Artifact { title, author, run, ticket, file, size: content.len() as u64, sha256, published_at: at })
    }
}

/// Whether it names something visible in a folder, and leads nowhere else.
fn is_plain(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', '\0'])
}

impl Artifact {
    /// The folders that it may go in, the first that is free.
    pub fn folders(&self) -> impl Iterator<Item = String> + use<> {
        let first = format!("{}-{}", self.published_at.date(), crate::team::slug(&self.title));
        (1..).map(move |number: u32| if number == 1 { first.clone() } else { format!("{first}-{number}") })
    }

    /// Where a folder's `artifact.json` is; `None` for a name that no folder has.
    pub fn manifest_in(folder: &str) -> Option<String> {
        is_plain(folder).then(|| format!("{ARTIFACTS}/{folder}/{MANIFEST}"))
    }

    /// Reads an `artifact.json`.
    pub fn read(manifest: &[u8]) -> Option<Self> {
        serde_json::from_slice::<Self>(manifest).ok().filter(|artifact| is_plain(&artifact.file))
    }

    /// Where its file is.
    pub fn path_in(&self, folder: &str) -> String {
        format!("{ARTIFACTS}/{folder}/{}", self.file)
    }

    /// Whether it can go in a folder, given the `artifact.json` that is there.
    pub fn vacancy(&self, manifest: Option<&[u8]>) -> Vacancy {
        let Some(manifest) = manifest else { return Vacancy::Free };
        Self::read(manifest).filter(|earlier| self.repeats(earlier)).map_or(Vacancy::Taken, Vacancy::Repeat)
    }

    /// Whether a round that is run again has published the same once more.
    fn repeats(&self, earlier: &Self) -> bool {
        self.run.item == earlier.run.item
            && *self == Self { run: self.run, published_at: self.published_at, ..earlier.clone() }
    }

    /// The message of its commit.
    pub fn commit_message(&self) -> String {
        format!("Publish {}", self.title)
    }

    /// What puts it in a folder.
    pub fn changes(&self, folder: &str, content: Vec<u8>) -> VaultChanges {
        let manifest = format!("{:#}\n", serde_json::json!(self)).into_bytes();
        [(self.path_in(folder), Some(content)), (format!("{ARTIFACTS}/{folder}/{MANIFEST}"), Some(manifest))].into()
    }
}

/// What a folder is to an artifact that looks for one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Vacancy {
    /// It can go there.
    Free,
    /// An earlier run of its item put it there already, like this.
    Repeat(Artifact),
    /// Something else is there.
    Taken,
}

/// An artifact in its place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Published {
    /// `<owner of the vault>/<folder>`.
    pub id: String,
    /// What its `artifact.json` says.
    #[serde(flatten)]
    pub artifact: Artifact,
    /// Where a human can get it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
}
