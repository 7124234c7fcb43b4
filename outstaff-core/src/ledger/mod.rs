//! The ledger: an append-only hash chain of what was done, in which a later change shows.

mod audit;
mod deed;

use std::fmt;

pub use audit::{Anchor, Audit, Flaw};
pub use deed::Deed;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::time::Timestamp;
use crate::transcript::Seal;

/// The SHA-256 of some bytes, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// One link of the chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LedgerEntry {
    /// Its position, from 1.
    pub number: u64,
    /// What was done, as JSON. These very bytes are hashed, so they must be stored as they are.
    pub body: String,
    /// The SHA-256 of the previous entry's hash and this body, in hexadecimal.
    pub hash: String,
}

#[derive(Serialize, Deserialize)]
struct Body<D> {
    at: Timestamp,
    deed: D,
}

impl LedgerEntry {
    /// What was done, and when; `None` for a body that this version cannot read.
    pub fn deed(&self) -> Option<(Timestamp, Deed)> {
        serde_json::from_str(&self.body).ok().map(|Body { at, deed }| (at, deed))
    }

    /// The transcript that it vouches for.
    pub fn seal(&self) -> Option<Seal> {
        #[derive(Deserialize)]
        struct Sealed {
            transcript: Option<Seal>,
        }
        serde_json::from_str::<Body<Sealed>>(&self.body).ok()?.deed.transcript
    }

    fn follows(&self, previous: &str) -> bool {
        self.hash == link(previous, &self.body)
    }
}

fn link(previous: &str, body: &str) -> String {
    hex::encode(Sha256::new().chain_update(previous).chain_update(body).finalize())
}

/// The end of the chain. `Display` gives `<length>:<hash>`, which reads back as an [`Anchor`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LedgerHead {
    /// How many entries there are.
    pub length: u64,
    /// The last one's hash; empty while there is none.
    pub hash: String,
}

impl LedgerHead {
    /// Moves on by an entry with this body, and returns the entry.
    pub fn append(&mut self, body: String) -> LedgerEntry {
        self.length += 1;
        self.hash = link(&self.hash, &body);
        LedgerEntry { number: self.length, body, hash: self.hash.clone() }
    }

    /// Moves on by an entry for a deed, and returns the entry.
    pub fn record(&mut self, at: Timestamp, deed: &Deed) -> LedgerEntry {
        self.append(serde_json::to_string(&Body { at, deed }).expect("a deed is plain data"))
    }
}

impl fmt::Display for LedgerHead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.length, self.hash)
    }
}
