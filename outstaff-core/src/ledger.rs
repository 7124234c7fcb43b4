//! The ledger: an append-only hash chain of what was done, in which a later change shows.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::act::ActResult;
use crate::ids::{Handle, Subject};
use crate::scheduler::Run;
use crate::time::Timestamp;

/// Something that the ledger records.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Deed<'a> {
    Run { person: &'a Handle, subject: &'a Subject, run: &'a Run },
    Act { person: &'a Handle, result: &'a ActResult },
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

/// The end of the chain.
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
        self.hash = hex::encode(Sha256::new().chain_update(&self.hash).chain_update(&body).finalize());
        LedgerEntry { number: self.length, body, hash: self.hash.clone() }
    }

    pub(crate) fn record(&mut self, at: Timestamp, deed: &Deed<'_>) -> LedgerEntry {
        self.append(serde_json::json!({ "at": at, "deed": deed }).to_string())
    }
}
