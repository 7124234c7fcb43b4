//! The built-in forge: bare repositories on disk, and what is known about them in the database.
//!
//! Whatever changes a repository's refs or pull requests does so in its [`Turn`](refs::Turn), one at a time.

mod checks;
mod git;
mod hosted;
mod http;
mod import;
mod kinship;
mod port;
mod pulls;
mod refs;
mod tokens;
mod vaults;

use std::collections::BTreeMap;
use std::sync::Arc;

use outstaff_core::adapter::PortKind;
use outstaff_core::ids::RepoName;
use outstaff_core::repository::Access;
use outstaff_core::team::{Member, Team};
use outstaff_ports::{PortError, Stop};
use tokio_util::task::TaskTracker;

pub(crate) use port::LocalVcs;
pub use vaults::StoredVault;
pub(crate) use vaults::{LocalMailbox, LocalVaultAccess, LocalVaultAdmin};

use crate::account::Account;
use crate::fault::{Outcome, forbidden, not_found};
use crate::records::{RETRY_EVERY, Records};
use crate::workplace::{self, Settings};
use hosted::Hosted;
use parking_lot::RwLock;

pub(crate) struct Forge {
    settings: Settings,
    team: RwLock<Arc<Team>>,
    records: Records,
    repos: BTreeMap<RepoName, Arc<Hosted>>,
    vaults: vaults::Vaults,
    tokens: tokens::Tokens,
    slots: checks::Slots,
    tasks: TaskTracker,
    closing: Stop,
}

impl Forge {
    pub(crate) async fn open(settings: Settings, records: Records) -> Outcome<Arc<Self>> {
        let mut repos = BTreeMap::new();
        if workplace::serves(&settings.team, PortKind::Vcs) {
            let git = git::Program::find(settings.launcher.base_env())?;
            for repo in &settings.team.repos {
                repos.insert(repo.name.clone(), Arc::new(Hosted::open(&settings, &records, &git, repo).await?));
            }
        }
        let forge = Arc::new(Self {
            team: RwLock::new(settings.team.clone()),
            settings,
            records,
            repos,
            vaults: vaults::Vaults::default(),
            tokens: tokens::Tokens::default(),
            slots: checks::Slots::new(),
            tasks: TaskTracker::new(),
            closing: Stop::new(),
        });
        let resumed = async {
            forge.resume_checks().await?;
            forge.resume_movements().await
        };
        if let Err(fault) = resumed.await {
            forge.close().await;
            return Err(fault);
        }
        Ok(forge)
    }

    pub(crate) async fn close(&self) {
        self.closing.raise();
        self.tasks.close();
        self.tasks.wait().await;
    }

    pub(crate) fn team(&self) -> Arc<Team> {
        self.team.read().clone()
    }

    pub(crate) fn change_team(&self, team: Arc<Team>) {
        *self.team.write() = team.clone();
        self.revoke_all(|grant| match grant.account.member() {
            None => false,
            Some(Member::Human(human)) => team.humans().iter().all(|it| it.identities.vcs != human.identities.vcs),
            Some(Member::Agent(person)) if !self.repos.contains_key(&grant.repo) => {
                team.person(&person.handle).is_none()
            }
            agent => self.access(agent, &grant.repo) < Some(grant.access),
        });
    }

    fn repo(&self, name: &RepoName) -> Outcome<&Arc<Hosted>> {
        self.repos.get(name).ok_or_else(|| {
            not_found(format!("The built-in forge has no repository `{name}`. `ost team` lists the team's."))
        })
    }

    fn clone_url(&self, name: &RepoName) -> String {
        format!("{}/git/{name}.git", self.settings.base_url.trim_end_matches('/'))
    }

    /// A repository that the account may do this much to.
    fn repo_for(&self, account: &Account, name: &RepoName, wanted: Access) -> Outcome<&Arc<Hosted>> {
        let repo = self.repo(name)?;
        if wanted == Access::Write {
            account.writer()?;
        }
        if self.access(account.member(), name) < Some(wanted) {
            return Err(forbidden(format!(
                "{} may not {wanted} `{name}`. A human can grant that under `people[].repos` in the team file; \
                 the role must allow it too.",
                account.writer()?
            )));
        }
        Ok(repo)
    }

    /// What a member, or with none the office, may do to a repository.
    fn access(&self, member: Option<Member<'_>>, repo: &RepoName) -> Option<Access> {
        self.repos.get(repo)?;
        match member {
            None => Some(Access::Read),
            Some(Member::Human(_)) => Some(Access::Write),
            Some(Member::Agent(person)) => {
                let team = self.team();
                team.access(team.person(&person.handle)?, repo)
            }
        }
    }

    /// Does work that must run to its end even if the caller gives up. Closing waits for it.
    async fn whole<T: Send + 'static>(&self, work: impl Future<Output = Outcome<T>> + Send + 'static) -> Outcome<T> {
        if self.closing.is_raised() {
            return Err(PortError::unavailable("reach the built-in forge", "it is shutting down").into());
        }
        self.tasks.spawn(work).await?
    }

    /// Does work that nobody waits for, and that closing breaks off.
    fn in_background(&self, work: impl Future<Output = ()> + Send + 'static) {
        let closing = self.closing.clone();
        self.tasks.spawn(async move { closing.unless_raised(work).await });
    }

    /// Repeats work that is owed until it succeeds. What stops it, such as a full disk, needs a person.
    async fn insist<T, F: Future<Output = Outcome<T>>>(&self, doing: &str, work: impl Fn() -> F) -> T {
        let mut told = None;
        loop {
            let error = match work().await {
                Ok(done) => return done,
                Err(fault) => fault.0,
            };
            if told.replace(error.clone()).as_ref() != Some(&error) {
                tracing::warn!(%error, "The built-in forge could not {doing}, and will try again");
            }
            self.settings.clock.sleep(RETRY_EVERY).await;
        }
    }
}
