//! Checking a chain as it is read, in constant memory.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::{LedgerEntry, LedgerHead};
use crate::failure::Failure;

/// A head that the chain once had, and so must still pass through.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anchor {
    number: Option<u64>,
    hash: String,
}

impl From<LedgerHead> for Anchor {
    fn from(head: LedgerHead) -> Self {
        Self { number: Some(head.length), hash: head.hash }
    }
}

/// Reads `<length>:<hash>`, or a hash alone.
impl FromStr for Anchor {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        let (number, hash) = text.trim().split_once(':').map_or((None, text.trim()), |(at, hash)| (Some(at), hash));
        let is_hash = hash.len() == 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
        match number.map(str::parse).transpose() {
            Ok(Some(0)) if hash.is_empty() => Ok(LedgerHead::default().into()),
            Ok(number) if is_hash => Ok(Self { number, hash: hash.to_ascii_lowercase() }),
            _ => Err(Failure::new("option.invalid", "That is no head. Give what `ost ledger head` printed.")),
        }
    }
}

/// The first thing that is wrong with a ledger. `Display` gives a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Flaw {
    /// This entry does not fit its hash.
    Changed { entry: u64 },
    /// This entry is gone.
    Removed { entry: u64 },
    /// This entry now stands at another place.
    Reordered { entry: u64, found_at: u64 },
    /// The entries from this one on are gone.
    CutOff { entry: u64 },
    /// The chain is whole in itself, but does not pass through a head that it had, with this number if that is known.
    Rewritten { entry: Option<u64> },
    /// The transcript that this entry vouches for is no longer the same.
    TranscriptChanged { entry: u64, file: String },
    /// It is gone.
    TranscriptRemoved { entry: u64, file: String },
    /// No entry vouches for this transcript, and no run is still writing it.
    TranscriptAdded { file: String },
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed { entry } => write!(f, "Entry {entry} was changed, or another was put in its place."),
            Self::Removed { entry } => write!(f, "Entry {entry} was removed."),
            Self::Reordered { entry, found_at } => write!(f, "Entry {entry} was reordered: it is now at {found_at}."),
            Self::CutOff { entry } => write!(f, "The ledger was cut off: entry {entry} and all after it are gone."),
            Self::Rewritten { entry: Some(entry) } => write!(f, "The ledger was rewritten at or before entry {entry}."),
            Self::Rewritten { entry: None } => {
                f.write_str("No entry has that hash: the ledger was cut off or rewritten.")
            }
            Self::TranscriptChanged { entry, file } => write!(f, "The transcript {file} of entry {entry} was changed."),
            Self::TranscriptRemoved { entry, file } => write!(f, "The transcript {file} of entry {entry} was removed."),
            Self::TranscriptAdded { file } => write!(f, "The transcript {file} is in no entry: it was added."),
        }
    }
}

/// Takes a ledger's entries in order.
#[derive(Debug)]
pub struct Audit {
    /// The end of the part that is sound.
    head: LedgerHead,
    /// Those that it has yet to pass through.
    anchors: Vec<Anchor>,
    flaw: Option<Flaw>,
}

impl Audit {
    /// Begins at the first entry.
    pub fn new(anchors: impl IntoIterator<Item = Anchor>) -> Self {
        let anchors = anchors.into_iter().filter(|anchor| !anchor.hash.is_empty()).collect();
        Self { head: LedgerHead::default(), anchors, flaw: None }
    }

    /// Takes the next entry, and says whether all is sound so far. After a flaw, the rest tell whether the entry that
    /// belongs there was only moved.
    pub fn take(&mut self, entry: &LedgerEntry) -> bool {
        let (expected, follows) = (self.head.length + 1, entry.follows(&self.head.hash));
        self.flaw = match self.flaw.take() {
            Some(Flaw::Changed { .. } | Flaw::Removed { .. }) | None if follows && entry.number != expected => {
                Some(Flaw::Reordered { entry: expected, found_at: entry.number })
            }
            Some(flaw) => Some(flaw),
            None if entry.number != expected => Some(Flaw::Removed { entry: expected }),
            None if !follows => Some(Flaw::Changed { entry: expected }),
            None => {
                self.head.length = expected;
                self.head.hash.clone_from(&entry.hash);
                self.anchors.retain(|it| it.hash != entry.hash || it.number.is_some_and(|at| at != expected));
                None
            }
        };
        self.flaw.is_none()
    }

    /// The chain's head, once every entry was taken.
    pub fn finish(self) -> Result<LedgerHead, Flaw> {
        let missed = self.anchors.first().map(|anchor| match anchor.number {
            Some(number) if number > self.head.length => Flaw::CutOff { entry: self.head.length + 1 },
            entry => Flaw::Rewritten { entry },
        });
        self.flaw.or(missed).map_or(Ok(self.head), Err)
    }
}
