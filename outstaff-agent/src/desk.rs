//! What an agent works with for as long as its team stays the same.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Weak};

use outstaff_core::catalog::Catalog;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{Branch, ItemId, RepoName};
use outstaff_core::repository::{Access, Repository};
use outstaff_core::round::UsageReports;
use outstaff_core::team::{Person, Team};
use outstaff_ports::{Acting, AdapterContext, Mailbox, Origin, PortResult, Stop, Tip, Workplace};
use parking_lot::Mutex;

use crate::acts::Acts;
use crate::agent::Kit;
use crate::borrowed::BorrowedOrigin;
use crate::clones::Refreshes;
use crate::engines::Engines;
use crate::notes::Notebook;
use crate::round::Messages;
use crate::vault::Vault;
use crate::working_files;

/// Whoever holds it is the only one to touch what an item has on disk.
pub(crate) type Claim = tokio::sync::OwnedMutexGuard<()>;

pub(crate) struct Desk {
    pub(crate) kit: Arc<Kit>,
    pub(crate) team: Arc<Team>,
    pub(crate) person: Person,
    pub(crate) catalog: Catalog,
    pub(crate) workplace: Workplace,
    pub(crate) engines: Engines,
    pub(crate) acts: Acts,
    pub(crate) messages: Messages,
    pub(crate) checkup_wanted: tokio::sync::Notify,
    /// Raised once whatever is written to the agent in chat will reach it, or chat has failed to say so.
    pub(crate) listening: Stop,
    pub(crate) notebook: Notebook,
    pub(crate) vault: Option<Arc<Vault>>,
    pub(crate) mailbox: Option<Arc<dyn Mailbox>>,
    pub(crate) usage: Mutex<UsageReports>,
    pub(crate) refreshes: Refreshes,
    /// Those that had a commit checked out when they were last opened.
    pub(crate) whole_clones: Mutex<BTreeSet<RepoName>>,
    /// Held by the one work item that runs.
    pub(crate) work_slot: tokio::sync::Mutex<()>,
    /// Held while the home is looked over.
    pub(crate) mending: Mutex<()>,
    claims: Mutex<HashMap<ItemId, Weak<tokio::sync::Mutex<()>>>>,
    repositories: Mutex<BTreeMap<RepoName, Repository>>,
}

impl Desk {
    pub(crate) async fn set_up(kit: Arc<Kit>, team: Arc<Team>) -> Result<Self, Failure> {
        let person = team.person(&kit.handle).cloned().ok_or_else(|| {
            Failure::new("person.unknown", "The office's team has no such person. Add them to `people`.")
        })?;
        let context = AdapterContext {
            team: team.clone(),
            acting: Acting::Agent(kit.handle.clone()),
            team_dir: kit.team_dir.clone(),
            secrets: kit.secrets.clone(),
            clock: kit.clock.clone(),
            launcher: kit.launcher.clone(),
        };
        let workplace = async { Ok(kit.registry.workplace(&context).await?) };
        let (workplace, engines) = tokio::try_join!(workplace, Engines::make(&kit, &context, &person))?;
        let vault = Vault::open(&kit, &context, &person).await?;
        Ok(Self {
            catalog: working_files::set_up(&team, &person, &kit.team_dir, &kit.home, &engines)?,
            notebook: Notebook::new(kit.clone(), &team, &person, &workplace, vault.clone()),
            vault,
            mailbox: kit.registry.mailbox(&context).await?,
            usage: Mutex::default(),
            refreshes: Refreshes::new(&team),
            whole_clones: Mutex::default(),
            kit,
            team,
            person,
            workplace,
            engines,
            acts: Acts::default(),
            messages: Messages::default(),
            checkup_wanted: tokio::sync::Notify::new(),
            listening: Stop::new(),
            work_slot: tokio::sync::Mutex::default(),
            mending: Mutex::default(),
            claims: Mutex::default(),
            repositories: Mutex::default(),
        })
    }

    /// The repositories that the person has a grant on.
    pub(crate) fn grants(&self) -> impl Iterator<Item = (&RepoName, Access)> {
        self.team.repos.iter().filter_map(|repo| Some((&repo.name, self.team.access(&self.person, &repo.name)?)))
    }

    /// A repository as it is now, with a way in.
    pub(crate) async fn origin(&self, repo: &RepoName, access: Access) -> PortResult<BorrowedOrigin> {
        let vcs = &self.workplace.vcs;
        let (repository, credentials) = tokio::try_join!(vcs.repository(repo), vcs.git_credentials(repo, access))?;
        self.repositories.lock().insert(repo.clone(), repository.clone());
        Ok(BorrowedOrigin { origin: Origin { repository, access, credentials }, lender: vcs.clone() })
    }

    /// A repository to work in, and the tip of this branch if the code host has it.
    pub(crate) async fn origin_with(
        &self,
        repo: &RepoName,
        branch: Option<&Branch>,
    ) -> PortResult<(BorrowedOrigin, Option<Tip>)> {
        let tip = async {
            let Some(branch) = branch else { return Ok(None) };
            let commit = self.workplace.vcs.branch_head(repo, branch).await?;
            Ok(commit.map(|commit| Tip { branch: branch.clone(), commit }))
        };
        tokio::try_join!(self.origin(repo, Access::Write), tip)
    }

    /// The repositories as they were last read.
    pub(crate) fn repositories(&self) -> Vec<Repository> {
        self.repositories.lock().values().cloned().collect()
    }

    /// The lock that gives an item's [`Claim`].
    pub(crate) fn claim(&self, item: ItemId) -> Arc<tokio::sync::Mutex<()>> {
        let mut claims = self.claims.lock();
        claims.retain(|_, lock| lock.strong_count() > 0);
        let lock = claims.get(&item).and_then(Weak::upgrade).unwrap_or_default();
        claims.insert(item, Arc::downgrade(&lock));
        lock
    }
}
