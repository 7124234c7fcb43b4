//! The base clones, for rounds that read them, and throwaway copies of them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::join_all;
use outstaff_core::ids::{ItemId, RepoName};
use outstaff_core::pull_request::PullRequest;
use outstaff_core::repository::Access;
use outstaff_core::round::CloneState;
use outstaff_core::team::Team;
use outstaff_core::time::Timestamp;
use outstaff_ports::PortResult;
use tokio::sync::Mutex;

use crate::desk::Desk;

/// When each clone was last refreshed for a round, and whether the code host could be reached then.
pub(crate) struct Refreshes(BTreeMap<RepoName, Mutex<Option<(Timestamp, bool)>>>);

impl Refreshes {
    pub(crate) fn new(team: &Team) -> Self {
        Self(team.repos.iter().map(|repo| (repo.name.clone(), Mutex::default())).collect())
    }
}

impl Desk {
    /// Brings up to date every clone that was not refreshed `within` this long, and says where all of them are. One
    /// that cannot be updated is read as it is.
    pub(crate) async fn refresh_clones(&self, within: Duration) -> BTreeMap<RepoName, CloneState> {
        let refreshed = join_all(self.grants().map(|(repo, access)| self.refresh(repo, access, within))).await;
        refreshed.into_iter().flatten().collect()
    }

    async fn refresh(&self, repo: &RepoName, access: Access, within: Duration) -> Option<(RepoName, CloneState)> {
        let (kit, mut last) = (&self.kit, self.refreshes.0.get(repo)?.lock().await);
        let now = kit.clock.now();
        if last.is_none_or(|(at, _)| now.since(at) >= within) {
            let followed = async { kit.checkouts.follow(&*self.origin(repo, access).await?).await }.await;
            let followed = followed.inspect_err(|error| tracing::warn!(%repo, %error, "could not update a clone"));
            *last = Some((now, followed.is_ok()));
        }
        let state = self.clone_state(repo).await?;
        Some((repo.clone(), CloneState { latest: state.latest && last.is_some_and(|(_, reached)| reached), ..state }))
    }

    /// Whether a clone has files to read, which one that is still being fetched has not. It is opened only until it has.
    pub(crate) async fn has_whole_clone(&self, repo: &RepoName) -> bool {
        let was_whole = self.whole_clones.lock().contains(repo);
        (was_whole && self.kit.home.repo(repo).is_dir()) || self.clone_state(repo).await.is_some()
    }

    async fn clone_state(&self, repo: &RepoName) -> Option<CloneState> {
        let state = self.kit.checkouts.clone_state(repo).await.ok();
        let mut whole = self.whole_clones.lock();
        if state.is_some() {
            whole.insert(repo.clone());
        } else {
            whole.remove(repo);
        }
        state
    }

    /// Makes a throwaway checkout of a pull request or else the default branch. Gives it, and whether it is new.
    pub(crate) async fn throwaway(
        &self,
        repo: &RepoName,
        item: ItemId,
        pr: Option<&PullRequest>,
    ) -> PortResult<(PathBuf, bool)> {
        let origin = self.origin(repo, self.team.access(&self.person, repo).unwrap_or(Access::Read)).await?;
        let new = self.kit.checkouts.throwaway(&origin, item, pr.cloned()).await?;
        Ok((self.kit.home.throwaway(repo, item, pr.map(|pr| pr.id.number)), new))
    }
}
