//! An Outstaff agent's clones and worktrees.
//!
//! What needs the user's transports or filters is done by the real `git`. The rest is done in process, and a
//! finished worktree is cleaned and kept as a spare, so that the next one is ready after a few renames.

mod branch;
mod clone;
mod confined;
mod damage;
mod git;
mod leftovers;
mod salvage;
mod saving;
mod settings;
mod spares;
mod survey;
mod throwaway;
mod tree;
mod vault;
mod worktrees;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use clone::{BaseClone, Memory};
use git::Git;
use outstaff_core::ids::{ItemId, RepoName};
use outstaff_core::pull_request::PullRequest;
use outstaff_core::round::{CloneState, Home};
use outstaff_ports::{
    Checkouts, Launcher, Origin, PortError, PortResult, SavedWork, Stop, Tip, VaultCheckout, Worktree,
};
use parking_lot::Mutex;
use tree::Tree;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The clones and worktrees in one agent's home.
pub struct GitCheckouts {
    home: Home,
    launcher: Arc<dyn Launcher>,
    clones: Mutex<HashMap<RepoName, Arc<tokio::sync::Mutex<Memory>>>>,
    vault: Arc<vault::GitVault>,
}

impl GitCheckouts {
    /// Keeps them in `home`, the same directory that the agent is given, and starts `git` through `launcher`.
    /// From then on libgit2 reads no git settings of the user's or the system's in this process.
    pub fn new(home: impl Into<PathBuf>, launcher: Arc<dyn Launcher>) -> Self {
        confined::ignore_outside_settings();
        let home = home.into();
        let home = Home::new(std::path::absolute(&home).unwrap_or(home));
        let vault = Arc::new(vault::GitVault::new(home.clone(), launcher.clone()));
        Self { home, launcher, clones: Mutex::default(), vault }
    }

    /// Does one job in a clone, when no other is being done there. Dropping the future ends any `git` that it runs.
    async fn in_clone<T: Send + 'static>(
        &self,
        repo: &RepoName,
        doing: &str,
        job: impl FnOnce(&mut BaseClone<'_>) -> Result<T> + Send + 'static,
    ) -> PortResult<T> {
        let memory = self.clones.lock().entry(repo.clone()).or_default().clone();
        let mut memory = memory.lock_owned().await;
        let abandoned = RaisedOnDrop(Stop::new());
        let git = Git::new(self.launcher.clone(), &self.home, repo, abandoned.0.clone());
        let (home, name) = (self.home.clone(), repo.clone());
        let done = confined::run(&self.launcher, &self.home, repo, move || {
            let mut clone = BaseClone::new(&home, &name, git, &mut memory);
            let done = clone.recover().and_then(|()| job(&mut clone));
            clone.trash.empty_later();
            done
        });
        let done = done.await;
        done.map_err(|cause| PortError::unavailable(format_args!("{doing} {repo}"), cause))
    }

    /// Reads from a checkout, beside whatever job is being done in its clone.
    async fn look_at<T: Send + 'static>(
        &self,
        tree: Tree,
        repo: &RepoName,
        read: impl FnOnce(&Tree) -> Result<T> + Send + 'static,
    ) -> PortResult<T> {
        let found = confined::run(&self.launcher, &self.home, repo, move || read(&tree)).await;
        found.map_err(|cause| PortError::unavailable(format_args!("read the checkout of {repo}"), cause))
    }

    /// Each item that has anything of a worktree, with its repository.
    fn worktrees(&self) -> Vec<(RepoName, ItemId)> {
        let repos = leftovers::names_in(&self.home.repos()).map(RepoName::from);
        repos.flat_map(|repo| Tree::items(&self.home, &repo).map(move |item| (repo.clone(), item))).collect()
    }
}

struct RaisedOnDrop(Stop);

impl Drop for RaisedOnDrop {
    fn drop(&mut self) {
        self.0.raise();
    }
}

#[async_trait]
impl Checkouts for GitCheckouts {
    async fn follow(&self, origin: &Origin) -> PortResult<()> {
        let (repo, origin) = (&origin.repository.name, origin.clone());
        self.in_clone(repo, "update the clone of", move |clone| clone.follow(&origin, None).map(drop)).await
    }

    async fn prepare(&self, origin: &Origin) -> PortResult<()> {
        let (repo, origin) = (&origin.repository.name, origin.clone());
        let prepare = move |clone: &mut BaseClone<'_>| match clone.follow(&origin, None)? {
            (_, Some(latest)) => clone.stock_spare(latest),
            (_, None) => Ok(()),
        };
        self.in_clone(repo, "update the clone of", prepare).await
    }

    async fn worktree(&self, origin: &Origin, item: ItemId, on: Option<Tip>) -> PortResult<Worktree> {
        let (repo, origin) = (&origin.repository.name, origin.clone());
        self.in_clone(repo, "make a worktree of", move |clone| clone.sound_worktree(&origin, item, on.as_ref())).await
    }

    async fn throwaway(&self, origin: &Origin, item: ItemId, pr: Option<PullRequest>) -> PortResult<bool> {
        let (repo, origin) = (&origin.repository.name, origin.clone());
        self.in_clone(repo, "make a throwaway checkout of", move |clone| clone.throwaway(&origin, item, pr.as_ref()))
            .await
    }

    async fn clone_state(&self, repo: &RepoName) -> PortResult<CloneState> {
        self.look_at(Tree::base(&self.home, repo), repo, |base| {
            let repo = base.open()?;
            let head = repo.refname_to_id("HEAD")?;
            Ok(CloneState {
                commit: head.to_string().into(),
                latest: tree::target(&repo, clone::LATEST)? == Some(head),
            })
        })
        .await
    }

    async fn tip(&self, repo: &RepoName, item: ItemId) -> PortResult<Option<Tip>> {
        let tree = Tree::of_item(&self.home, repo, item);
        if !tree.exists() {
            return Err(PortError::NotFound(format!("{item} has no worktree of {repo}.")));
        }
        self.look_at(tree, repo, Tree::tip).await
    }

    async fn items(&self) -> PortResult<Vec<ItemId>> {
        let items: std::collections::BTreeSet<_> = self.worktrees().into_iter().map(|(_, item)| item).collect();
        Ok(items.into_iter().collect())
    }

    async fn remove(&self, item: ItemId) -> PortResult<()> {
        let mut removed = Ok(());
        for repo in leftovers::names_in(&self.home.repos()).map(RepoName::from) {
            let tree = Tree::of_item(&self.home, &repo, item);
            if tree.files.exists() || tree.admin.exists() {
                let doing = format!("save the work in {}, a worktree of", tree.files.display());
                removed = removed.and(self.in_clone(&repo, &doing, move |clone| clone.remove(item)).await);
            }
        }
        removed
    }

    async fn saved(&self, item: ItemId) -> PortResult<Vec<SavedWork>> {
        let mut saved = Vec::new();
        for repo in leftovers::names_in(&self.home.repos()).map(RepoName::from) {
            let base = Tree::base(&self.home, &repo);
            if base.exists() {
                let references = self.look_at(base, &repo, move |base| saving::kept(&base.open()?, item)).await?;
                saved.extend(references.into_iter().map(|reference| SavedWork { repo: repo.clone(), reference }));
            }
        }
        Ok(saved)
    }

    fn vault(&self) -> Option<Arc<dyn VaultCheckout>> {
        Some(self.vault.clone())
    }
}
