//! Providing each person's vault, and keeping its protected files as the team file has them.

use std::sync::Arc;
use std::time::Duration;

use outstaff_core::ids::Handle;
use outstaff_core::ledger::Deed;
use outstaff_core::team::{Person, Team};
use outstaff_core::vault::{self, Mending, PROTECTED, Upkeep};
use outstaff_ports::{PortError, PortResult, VaultAdmin};

use crate::Office;
use crate::builder::Shared;
use crate::turns::Mail;

/// The round of all vaults waits this long, so that it does not slow a start. An agent that needs its own asks.
const AFTER_THE_START: Duration = Duration::from_secs(1);

/// Makes a person's vault, or puts its protection and its protected files right. Gives what had to be done, if anything.
pub async fn tend_vault(admin: &dyn VaultAdmin, team: &Team, person: &Person) -> PortResult<Option<Deed>> {
    let deed = |what, files| Deed::Vault { person: person.handle.clone(), what, files };
    let found = match admin.read(&person.handle, &PROTECTED).await {
        Err(PortError::NotFound(_)) => {
            let first_files = vault::first_files(team, person, admin.template().await?);
            return Ok(admin.provide(person, &first_files).await?.then(|| deed(Upkeep::Created, Vec::new())));
        }
        found => found?,
    };
    let wanted = vault::protected_files(team, person);
    admin.provide(person, &wanted).await?;
    let Some(Mending { what, message, changes }) = vault::mending(&found, &wanted) else { return Ok(None) };
    Ok(admin.write(&person.handle, &changes, message).await?.map(|_| deed(what, changes.into_keys().collect())))
}

impl Office {
    /// Returns once every person's vault is as the team file has it, or could not be made so, which is logged.
    pub async fn tend_vaults(&self) {
        self.0.tend_vaults().await;
    }

    /// The same for one person's vault.
    pub async fn tend_vault(&self, person: &Handle) {
        self.0.tend_vault(person, Vec::new()).await;
    }
}

impl Shared {
    pub(crate) async fn tend_vaults_soon(self: Arc<Self>) {
        let tend = async {
            self.clock.sleep(AFTER_THE_START).await;
            self.tend_vaults().await;
        };
        tokio::select! { biased; () = tend => {}, () = self.mailbox.closed() => {} }
    }

    pub(crate) async fn tend_vaults(&self) {
        for person in &self.terms().team.people {
            self.tend_vault(&person.handle, Vec::new()).await;
        }
    }

    /// `restored` are the files that the agent had to put right in its checkout.
    pub(crate) async fn tend_vault(&self, handle: &Handle, restored: Vec<String>) {
        if !restored.is_empty() {
            self.record(Deed::Vault { person: handle.clone(), what: Upkeep::RestoredInCheckout, files: restored });
        }
        let terms = self.terms();
        let (Some(admin), Some(person)) = (&terms.vaults, terms.team.person(handle)) else { return };
        match tend_vault(&**admin, &terms.team, person).await {
            Ok(deed) => deed.into_iter().for_each(|deed| self.record(deed)),
            Err(error) => tracing::error!("vaults: could not tend {handle}'s: {error}"),
        }
    }

    pub(crate) fn record(&self, deed: Deed) {
        if deed.undoes_tampering() {
            tracing::warn!("vaults: {deed}");
        }
        let visit = Mail::Visit(Box::new(move |mind, now| {
            mind.put_on_record(&deed, now);
            Box::new(|| ())
        }));
        // It fails only once the office has stopped.
        self.mailbox.send(visit).ok();
    }
}
