//! Reading what an office in the same process has on file. The dashboard drives it.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{CommitId, Handle, PrId, TicketKey};
use outstaff_core::ledger::{Flaw, LedgerEntry, LedgerHead};
use outstaff_core::scheduler::Run;
use outstaff_core::team::Team;
use outstaff_core::transcript::Line;
use outstaff_core::vault::Revision;
use outstaff_core::world::{PrRecord, TicketRecord};

use crate::Bell;

/// What an office has on file, beyond its [queries](crate::OfficeQueries). None of it asks the tracker or the code
/// host, but for the vaults.
#[async_trait]
pub trait OfficeRecords: Send + Sync {
    /// The team that it works by now.
    fn team(&self) -> Arc<Team>;

    /// Rings when an answer of the office may have changed.
    fn bell(&self) -> Bell;

    /// At most `limit` of the open tickets that it knows, the last changed first.
    async fn open_tickets(&self, limit: usize) -> Result<Vec<Arc<TicketRecord>>, Failure>;

    /// At most `limit` of the open pull requests that it knows, the last changed first.
    async fn open_prs(&self, limit: usize) -> Result<Vec<Arc<PrRecord>>, Failure>;

    /// A ticket, open or closed, as it last read it.
    async fn known_ticket(&self, key: &TicketKey) -> Result<Option<Arc<TicketRecord>>, Failure>;

    /// Those of these pull requests that it knows, open or closed, as it last read them.
    async fn known_prs(&self, ids: &[PrId]) -> Result<Vec<Arc<PrRecord>>, Failure>;

    /// The steps of a run so far: a list for each time that it was taken up.
    async fn transcript(&self, run: &Run) -> Result<Vec<Vec<Line>>, Failure>;

    /// The ledger's latest entries, oldest first.
    async fn ledger(&self, limit: usize) -> Result<Vec<LedgerEntry>, Failure>;

    /// Checks the whole ledger and its transcripts. Gives its head, or its first flaw.
    async fn verify_ledger(&self) -> Result<Result<LedgerHead, Flaw>, Failure>;

    /// A file in an agent's vault.
    async fn vault_file(&self, owner: &Handle, path: &str) -> Result<Option<Vec<u8>>, Failure>;

    /// The latest commits of an agent's vault, the newest first.
    async fn vault_history(&self, owner: &Handle, limit: usize) -> Result<Vec<Revision>, Failure>;

    /// What one of those changed, as a unified diff.
    async fn vault_patch(&self, owner: &Handle, commit: &CommitId) -> Result<String, Failure>;
}
