//! The agent's vault around its rounds. Nothing here fails a round, or holds one up for long.

mod files;
mod sync;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use outstaff_core::failure::Failure;
use outstaff_core::ids::{CommitId, RepoName};
use outstaff_core::limits::in_units;
use outstaff_core::protocol::{AgentMessage, HandBack, Offer};
use outstaff_core::repository::Access;
use outstaff_core::round::{SHORTEST_SECRET, asks_for};
use outstaff_core::team::{EnvValue, MemoryStore, Person};
use outstaff_core::time::Timestamp;
use outstaff_core::vault::{self, MEMORY, VaultFiles};
use outstaff_ports::{
    AdapterContext, GitCredentials, Pen, PortError, PortResult, Secret, VaultAccess, VaultCheckout, within,
};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::agent::Kit;
use crate::working_files::unwritable;

/// How long a round waits to hear whether the vault has changed, and then for the change or for its own push.
const ASKING: Duration = Duration::from_secs(2);
const SYNCING: Duration = Duration::from_secs(10);

/// Rounds that end within this long of a push share the next one.
const BETWEEN_PUSHES: Duration = Duration::from_secs(60);

/// How many of the latest rounds' tokens are kept out of commits. Earlier ones are dead.
const TOKENS_KEPT: usize = 64;

const LEFT_OVER: &str = "Uncommitted changes";

pub(crate) struct Vault {
    kit: Arc<Kit>,
    access: Arc<dyn VaultAccess>,
    checkout: Arc<dyn VaultCheckout>,
    protected: VaultFiles,
    repos: Vec<RepoName>,
    /// The names of the secrets that the agent's rounds can get.
    secret_names: Vec<String>,
    known: Mutex<Known>,
    load: watch::Sender<Load>,
    /// Held while the code host is fetched from or pushed to.
    line: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Known {
    /// The code host's commit that the files were last brought in line with.
    head: Option<CommitId>,
    url: Option<String>,
    /// Of the files, when they were last to be pushed.
    fingerprint: u64,
    /// When a round last waited for its push.
    pushed_at: Option<Timestamp>,
    author: (String, String),
    tokens: VecDeque<Secret>,
}

#[derive(Default)]
struct Load {
    rounds: usize,
    /// Whether there may be something to sync.
    is_owed: bool,
}

impl Vault {
    /// The person's vault, if the team keeps its memory in vaults and its code host has them.
    pub(crate) async fn open(
        kit: &Arc<Kit>,
        context: &AdapterContext,
        person: &Person,
    ) -> Result<Option<Arc<Self>>, Failure> {
        let team = &context.team;
        let Some(checkout) = kit.checkouts.vault().filter(|_| team.memory_store() == MemoryStore::Vault) else {
            return Ok(None);
        };
        let access = match kit.registry.vault_access(context).await {
            Err(PortError::Unsupported(why)) => {
                tracing::warn!("{why} The notes are kept in the agent's home.");
                return Ok(None);
            }
            access => access?,
        };
        let granted = team.repos.iter().filter(|repo| team.access(person, &repo.name).is_some());
        let secret_names = granted.clone().flat_map(|repo| repo.env.values()).filter_map(|value| match value {
            EnvValue::Secret { secret } => Some(secret.clone()),
            EnvValue::Text(_) => None,
        });
        let email = person.identities.email.clone().unwrap_or_else(|| format!("{}@outstaff.invalid", person.handle));
        let vault = Self {
            kit: kit.clone(),
            access,
            checkout,
            protected: vault::protected_files(team, person),
            secret_names: secret_names.collect(),
            repos: granted.map(|repo| repo.name.clone()).collect(),
            known: Mutex::new(Known { author: (person.name.clone(), email), ..Known::default() }),
            load: watch::Sender::default(),
            line: tokio::sync::Mutex::default(),
        };
        vault.furnish()?;
        Ok(Some(Arc::new(vault)))
    }

    /// Makes whatever the checkout lacks. The next round then waits for a sync.
    pub(crate) fn furnish(&self) -> Result<(), Failure> {
        let work = self.kit.home.work();
        self.known.lock().head = None;
        let furnished = files::furnish(&work, &self.repos).and_then(|()| files::restore(&work, &self.protected));
        furnished.map(drop).map_err(|error| unwritable(&work, &error))
    }

    /// Checks the protected files, and brings in what the code host has got since the last round.
    pub(crate) async fn before_round(self: &Arc<Self>) {
        let (began, work) = (Instant::now(), self.kit.home.work());
        match files::restore(&work, &self.protected) {
            Ok(restored) if restored.is_empty() => {}
            Ok(restored) => {
                self.known.lock().head = None;
                self.kit.office.tell(AgentMessage::TendVault { restored });
            }
            Err(error) => tracing::error!(%error, "could not restore the vault's protected files"),
        }
        if !files::is_furnished(&work)
            && let Err(error) = self.furnish()
        {
            tracing::error!(%error, "could not mend the vault's checkout");
        }
        match within(&*self.kit.clock, ASKING, self.access.vault()).await {
            Some(Ok(vault)) if vault.head.is_some() && vault.head == self.known.lock().head => {
                tracing::debug!(micros = began.elapsed().as_micros(), "the vault has nothing to sync");
            }
            Some(Ok(_) | Err(PortError::NotFound(_))) => self.sync_in_time(LEFT_OVER.to_owned()).await,
            _ => {
                tracing::warn!("the vault's code host does not answer: a round runs with the memory as it was");
                self.owe();
            }
        }
    }

    /// Plays a round, and then keeps its journal entry and what it wrote. That is pushed before the round is handed
    /// back. But in a burst a journal entry alone waits for a quiet moment: a push costs more than all else in a round.
    pub(crate) async fn around(
        vault: Option<&Arc<Self>>,
        offer: &Offer,
        round: impl Future<Output = Option<AgentMessage>>,
    ) -> Option<AgentMessage> {
        let Some(vault) = vault else { return round.await };
        vault.load.send_modify(|load| load.rounds += 1);
        let end = round.await;
        let now = vault.kit.clock.now();
        if let Some(AgentMessage::Handback(HandBack { journal: Some(entry), .. })) = &end {
            let (path, text) = vault::journal_entry(now, offer, entry);
            if let Err(error) = vault.checkout.append(path, text).await {
                tracing::warn!(%error, "could not add to the vault's journal");
            }
        }
        vault.owe();
        let is_due = vault.known.lock().pushed_at.is_none_or(|at| now.since(at) >= BETWEEN_PUSHES);
        if is_due || files::fingerprint(&vault.kit.home.work()) != vault.known.lock().fingerprint {
            vault.known.lock().pushed_at = Some(now);
            vault.sync_in_time(format!("run {}: uncommitted changes", offer.run)).await;
        }
        vault.load.send_modify(|load| load.rounds -= 1);
        end
    }

    /// Changes `MEMORY.md`, in a commit of its own so that it can be reverted alone.
    pub(crate) async fn remember(&self, from: String, to: String, message: String) -> PortResult<()> {
        self.checkout.edit(MEMORY.to_owned(), from, to, message, self.pen()).await?;
        self.owe();
        Ok(())
    }

    /// A token for a round's own git, if it asks for the vault. It gets none for commits that have a secret.
    pub(crate) async fn credentials_for(
        &self,
        request: &str,
        access: Access,
    ) -> Result<Option<GitCredentials>, Failure> {
        if !self.known.lock().url.as_ref().is_some_and(|url| asks_for(request, url)) {
            return Ok(None);
        }
        if self.checkout.holds(self.pen().secrets).await? {
            let message = format!(
                "A commit in your vault has a secret or a file over {}. Leave it: it is pushed without them when the \
                 round ends.",
                in_units(vault::LARGEST_FILE)
            );
            return Err(Failure::new("vault.secret", message));
        }
        Ok(Some(self.access.credentials(access).await?))
    }

    pub(crate) async fn revoke(&self, credentials: &GitCredentials) -> PortResult<()> {
        self.access.revoke(credentials).await
    }

    /// Keeps a token that a round was given out of the commits.
    pub(crate) fn keep_out(&self, token: &Secret) {
        let tokens = &mut self.known.lock().tokens;
        tokens.truncate(TOKENS_KEPT - 1);
        tokens.push_front(token.clone());
    }

    pub(crate) fn finds_secret_in(&self, content: &[u8]) -> bool {
        vault::masked(content, self.pen().secrets.iter().map(Secret::expose)) != content
    }

    fn pen(&self) -> Pen {
        let named = self.secret_names.iter().filter_map(|name| self.kit.secrets.get(name).ok()?);
        let known = self.known.lock();
        let secrets = named.chain(known.tokens.iter().cloned()).filter(|it| it.expose().len() >= SHORTEST_SECRET);
        let (name, email) = known.author.clone();
        Pen { name, email, secrets: secrets.collect() }
    }

    fn owe(&self) {
        self.load.send_modify(|load| load.is_owed = true);
    }
}
