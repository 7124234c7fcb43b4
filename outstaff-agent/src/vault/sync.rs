//! Exchanging commits with the code host.

use std::sync::Arc;
use std::time::Duration;

use outstaff_core::protocol::AgentMessage;
use outstaff_core::repository::Access;
use outstaff_ports::{Origin, PortError, PortResult, within};
use tokio::task::JoinHandle;
use tracing::Instrument;

use super::{LEFT_OVER, SYNCING, Vault, files};
use crate::waiting::pauses;

/// How long no round must have run before what is owed is pushed.
const QUIET: Duration = Duration::from_secs(3);

/// How often one sync starts over because the vault moved meanwhile.
const ATTEMPTS: usize = 4;

impl Vault {
    /// Syncs, and returns once that is done or has taken too long to wait for.
    pub(super) async fn sync_in_time(self: &Arc<Self>, message: String) {
        if within(&*self.kit.clock, SYNCING, self.sync_aside(message)).await.is_none() {
            tracing::warn!("the vault is slow to sync: work goes on meanwhile");
        }
    }

    /// In a task, so that its token is revoked even if nobody waits any more.
    fn sync_aside(self: &Arc<Self>, message: String) -> JoinHandle<PortResult<()>> {
        let vault = self.clone();
        let sync = async move {
            vault.load.send_modify(|load| load.is_owed = false);
            vault.sync(message).await.inspect_err(|error| {
                tracing::warn!(%error, "could not sync the vault: its changes are kept for the next try");
                vault.owe();
            })
        };
        tokio::spawn(sync.in_current_span())
    }

    /// Syncs now. At the start, that also pushes what a killed process left.
    pub(crate) async fn catch_up(self: &Arc<Self>) {
        self.sync_in_time(LEFT_OVER.to_owned()).await;
    }

    /// Syncs what is owed whenever no round has run for a moment, so as not to move a branch under a round's own git.
    pub(crate) async fn keep_syncing(self: &Arc<Self>) {
        let (mut load, mut after_failure) = (self.load.subscribe(), pauses());
        while load.wait_for(|load| load.rounds == 0 && load.is_owed).await.is_ok() {
            if within(&*self.kit.clock, QUIET, load.changed()).await.is_some() {
                continue;
            }
            match self.sync_aside(LEFT_OVER.to_owned()).await {
                Ok(Ok(())) => after_failure = pauses(),
                Ok(Err(error)) if error.is_outage() => {
                    self.kit.clock.sleep(after_failure.next().unwrap_or_default()).await;
                }
                // Waiting will not mend it, so the next try comes with the next round.
                _ => _ = load.wait_for(|load| load.rounds > 0).await.is_ok(),
            }
        }
    }

    /// Pushes what is owed, and lets a push that is under way finish.
    pub(crate) async fn close(self: &Arc<Self>) {
        let is_owed = self.load.borrow().is_owed;
        if is_owed {
            self.sync_in_time(LEFT_OVER.to_owned()).await;
        } else {
            within(&*self.kit.clock, SYNCING, self.line.lock()).await;
        }
    }

    async fn sync(&self, message: String) -> PortResult<()> {
        let _line = self.line.lock().await;
        let exchanged = async {
            let repository = match self.access.vault().await {
                Err(PortError::NotFound(_)) => {
                    self.have_it_tended().await;
                    self.access.vault().await?
                }
                found => found?,
            };
            let credentials = self.access.credentials(Access::Write).await?;
            {
                let mut known = self.known.lock();
                known.author = (credentials.author_name.clone(), credentials.author_email.clone());
                known.url = Some(repository.clone_url.clone());
            }
            let mut origin = Origin { repository, access: Access::Write, credentials };
            let exchanged = self.exchange(&mut origin, &message).await;
            exchanged.and(self.access.revoke(&origin.credentials).await)
        };
        let exchanged = exchanged.await;
        if exchanged.is_err() {
            self.settle(&message).await?;
        }
        exchanged
    }

    async fn exchange(&self, origin: &mut Origin, message: &str) -> PortResult<()> {
        let mut tended = false;
        for _ in 0..ATTEMPTS {
            self.checkout.follow(origin).await?;
            let settled = self.settle(message).await?;
            let before = origin.repository.head.clone();
            self.known.lock().head.clone_from(&before);
            let mut pushed = Ok(());
            if settled.protected != self.protected && !std::mem::replace(&mut tended, true) {
                self.have_it_tended().await;
            } else {
                let Some(commit) = settled.unpushed else { return Ok(()) };
                pushed = self.checkout.push(origin, &commit).await;
                if pushed.is_ok() {
                    self.known.lock().head = Some(commit);
                    return pushed;
                }
            }
            origin.repository = self.access.vault().await?;
            if origin.repository.head == before {
                pushed?;
            }
        }
        Err(PortError::Unavailable("The vault keeps changing on the code host.".into()))
    }

    async fn settle(&self, message: &str) -> PortResult<outstaff_ports::Settled> {
        let settled = self.checkout.settle(message.to_owned(), self.pen()).await?;
        self.known.lock().fingerprint = files::fingerprint(&self.kit.home.work());
        Ok(settled)
    }

    /// Only the office can make the vault, or put its protected files right.
    async fn have_it_tended(&self) {
        within(&*self.kit.clock, SYNCING, self.kit.office.ask(AgentMessage::TendVault { restored: Vec::new() })).await;
    }
}
