//! Where the office keeps what its agents' rounds did.

use std::collections::BTreeSet;

use async_trait::async_trait;
use outstaff_core::transcript::{Part, Seal};

use crate::PortResult;

/// The transcripts of runs, out of every agent's reach. After an outage the office repeats a write; after any
/// other error it goes on without.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait Transcripts: Send + Sync {
    /// Adds whole lines to a part, which it begins if need be.
    async fn append(&self, part: Part, lines: String) -> PortResult<()>;

    /// Makes a part durable, and gives its seal; `None` if there is no such part.
    async fn seal(&self, part: Part) -> PortResult<Option<Seal>>;

    /// The seal that a part would have as it is now. Nothing is written.
    async fn measure(&self, part: Part) -> PortResult<Option<Seal>>;

    /// Every part that is kept.
    async fn parts(&self) -> PortResult<BTreeSet<Part>>;

    /// A part's text.
    async fn read(&self, part: Part) -> PortResult<Option<String>>;
}
