//! What the office has on file, for those who show it.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{CommitId, Handle, PrId, TicketKey};
use outstaff_core::ledger::{Flaw, LedgerEntry, LedgerHead};
use outstaff_core::office::{Lookup, Record, RecordKey};
use outstaff_core::scheduler::Run;
use outstaff_core::team::Team;
use outstaff_core::transcript::Line;
use outstaff_core::vault::Revision;
use outstaff_core::world::{PrRecord, TicketRecord};
use outstaff_ports::{Bell, OfficeRecords, Transcripts, VaultAdmin};

use crate::{Office, ledger_head, read_transcript, verify_ledger};

impl Office {
    async fn on_file(&self, records: Vec<RecordKey>) -> Result<Vec<Record>, Failure> {
        self.ask(|_, _| ()).await?;
        Ok(self.0.store.look_up(&Lookup { records, ..Lookup::default() }).await?.records)
    }

    fn transcripts(&self) -> Result<&dyn Transcripts, Failure> {
        let message = "This office keeps no transcripts. Give its builder a place for them.";
        self.0.transcripts.as_deref().ok_or_else(|| Failure::new("transcripts.missing", message))
    }

    fn vault_admin(&self) -> Result<Arc<dyn VaultAdmin>, Failure> {
        let message = "This team has no vaults. Set `memory.store: vault` in the team file.";
        self.0.terms().vaults.clone().ok_or_else(|| Failure::new("vault.required", message))
    }
}

#[async_trait]
impl OfficeRecords for Office {
    fn team(&self) -> Arc<Team> {
        self.0.terms().team.clone()
    }

    fn bell(&self) -> Bell {
        self.0.bell.clone()
    }

    async fn open_tickets(&self, limit: usize) -> Result<Vec<Arc<TicketRecord>>, Failure> {
        self.ask(move |mind, _| mind.open_tickets(limit)).await
    }

    async fn open_prs(&self, limit: usize) -> Result<Vec<Arc<PrRecord>>, Failure> {
        self.ask(move |mind, _| mind.open_prs(limit)).await
    }

    async fn known_ticket(&self, key: &TicketKey) -> Result<Option<Arc<TicketRecord>>, Failure> {
        let found = self.on_file(vec![RecordKey::Ticket(key.clone())]).await?.pop();
        Ok(if let Some(Record::Ticket(ticket)) = found { Some(ticket) } else { None })
    }

    async fn known_prs(&self, ids: &[PrId]) -> Result<Vec<Arc<PrRecord>>, Failure> {
        let found = self.on_file(ids.iter().cloned().map(RecordKey::Pr).collect()).await?;
        Ok(found.into_iter().filter_map(|record| if let Record::Pr(pr) = record { Some(pr) } else { None }).collect())
    }

    async fn transcript(&self, run: &Run) -> Result<Vec<Vec<Line>>, Failure> {
        Ok(read_transcript(self.transcripts()?, run).await?)
    }

    async fn ledger(&self, limit: usize) -> Result<Vec<LedgerEntry>, Failure> {
        let head = ledger_head(&*self.0.store).await?;
        Ok(self.0.store.ledger(head.length.saturating_sub(limit as u64), limit).await?)
    }

    async fn verify_ledger(&self) -> Result<Result<LedgerHead, Flaw>, Failure> {
        Ok(verify_ledger(&*self.0.store, self.transcripts()?, None).await?)
    }

    async fn vault_file(&self, owner: &Handle, path: &str) -> Result<Option<Vec<u8>>, Failure> {
        Ok(self.vault_admin()?.file(owner, path).await?)
    }

    async fn vault_history(&self, owner: &Handle, limit: usize) -> Result<Vec<Revision>, Failure> {
        Ok(self.vault_admin()?.history(owner, limit).await?)
    }

    async fn vault_patch(&self, owner: &Handle, commit: &CommitId) -> Result<String, Failure> {
        Ok(self.vault_admin()?.patch(owner, commit).await?)
    }
}
