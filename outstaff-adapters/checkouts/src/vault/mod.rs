//! The checkout of an agent's vault.

mod commits;
mod files;
mod repository;
mod strays;
mod synced;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;
use commits::Change;
use git2::FileMode;
use outstaff_core::ids::CommitId;
use outstaff_core::round::Home;
use outstaff_core::sandbox::Confinement;
use outstaff_ports::{Launcher, Origin, Pen, PortError, PortResult, Secret, Settled, Stop, VaultCheckout};
use repository::{FETCHED, MAIN};
use tokio::sync::Mutex;

use crate::git::Git;
use crate::tree::Tree;
use crate::{RaisedOnDrop, Result, confined};

/// Loose objects are packed early, for an agent that is often restarted, and then now and again.
const PUSHES_BETWEEN_PACKING: u64 = 100;
const FIRST_PACKING_AFTER: u64 = 5;

pub(crate) struct GitVault {
    home: Home,
    launcher: Arc<dyn Launcher>,
    turn: Arc<Mutex<()>>,
    pushes: AtomicU64,
}

fn tree(work: &Path) -> Tree {
    Tree { files: work.to_owned(), admin: work.join(".git") }
}

impl GitVault {
    pub(crate) fn new(home: Home, launcher: Arc<dyn Launcher>) -> Self {
        Self { home, launcher, turn: Arc::default(), pushes: AtomicU64::new(0) }
    }

    /// Does one job in process, when no other is being done.
    async fn job<T: Send + 'static>(
        &self,
        doing: &str,
        job: impl FnOnce(&Tree) -> Result<T> + Send + 'static,
    ) -> PortResult<T> {
        let (turn, tree) = (self.turn.clone().lock_owned().await, tree(&self.home.work()));
        let mut confinement = Confinement { home: None, ..Confinement::vault_upkeep(&self.home) };
        confinement.write.push(synced::folder(&tree));
        let done = confined::run_within(&self.launcher, Vec::new(), confinement, move || {
            let _turn = turn;
            job(&tree)
        });
        done.await.map_err(|cause| PortError::unavailable(format_args!("{doing} the vault"), cause))
    }

    /// Runs the real git, in the sandbox. Dropping the future ends it.
    async fn git(&self, origin: &Origin, args: &[&str]) -> PortResult<()> {
        let abandoned = RaisedOnDrop(Stop::new());
        let (group, confinement) = (self.home.private().join("vault"), Confinement::vault_upkeep(&self.home));
        let mut git = Git::within(self.launcher.clone(), &self.home, group, confinement, abandoned.0.clone());
        git.sign_in(origin);
        let (tree, args) = (tree(&self.home.work()), Vec::from_iter(args.iter().map(|&arg| arg.to_owned())));
        let run = move || git.run(&tree, &Vec::from_iter(args.iter().map(String::as_str)));
        let ran = tokio::task::spawn_blocking(run).await.unwrap_or_else(|crash| Err(crash.into()));
        ran.map_err(|cause| PortError::unavailable("reach the vault", cause))
    }
}

#[async_trait]
impl VaultCheckout for GitVault {
    async fn edit(&self, path: String, from: String, to: String, message: String, pen: Pen) -> PortResult<()> {
        self.job("write to", move |tree| {
            files::change(tree, path.as_bytes(), Some(from.as_bytes()), Some(to.as_bytes()))?;
            std::fs::File::open(tree.files.join(&path))?.sync_data()?;
            let change =
                Change { path: path.into(), from: Some(from.into()), to: Some(to.into()), mode: FileMode::Blob };
            if let Err(error) = repository::commit_alone(tree, change, &message, &pen) {
                tracing::warn!(%error, "could not commit a note yet");
            }
            Ok(())
        })
        .await
    }

    async fn append(&self, path: String, text: String) -> PortResult<()> {
        self.job("write to", move |tree| files::append(&tree.files.join(path), text.as_bytes())).await
    }

    async fn follow(&self, origin: &Origin) -> PortResult<()> {
        let known = origin.clone();
        if self.job("open", move |tree| repository::is_behind(tree, &known)).await? {
            let quietly = ["--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", "--no-write-fetch-head"];
            self.git(origin, &[&["fetch"], &quietly[..], &["origin", &format!("+{MAIN}:{FETCHED}")]].concat()).await?;
        }
        Ok(())
    }

    async fn settle(&self, message: String, pen: Pen) -> PortResult<Settled> {
        self.job("commit to", move |tree| repository::settle(tree, &message, &pen)).await
    }

    async fn push(&self, origin: &Origin, commit: &CommitId) -> PortResult<()> {
        self.git(origin, &["push", "--quiet", "--no-follow-tags", "origin", &format!("{commit}:{MAIN}")]).await?;
        synced::advance(&tree(&self.home.work()), commit)
            .map_err(|cause| PortError::unavailable("write to the vault", cause))?;
        if self.pushes.fetch_add(1, Ordering::Relaxed) % PUSHES_BETWEEN_PACKING == FIRST_PACKING_AFTER
            && let Err(error) = self.git(origin, &["gc", "--auto", "--quiet"]).await
        {
            tracing::warn!(%error, "could not pack the vault's checkout");
        }
        Ok(())
    }

    async fn holds(&self, secrets: Vec<Secret>) -> PortResult<bool> {
        self.job("read", move |tree| commits::hold(&repository::open(tree)?, &secrets)).await
    }
}
