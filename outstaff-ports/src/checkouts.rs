//! An agent's clones and worktrees.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use async_trait::async_trait;
use outstaff_core::ids::{Branch, CommitId, ItemId, RepoName};
use outstaff_core::pull_request::PullRequest;
use outstaff_core::repository::{Access, Repository};
use outstaff_core::round::CloneState;

use crate::{GitCredentials, PortResult, VaultCheckout};

/// A repository as the code host has it now, with the agent's way in.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The repository.
    pub repository: Repository,
    /// What the agent may do there.
    pub access: Access,
    /// For fetching, and for the name on commits. The token is never stored.
    pub credentials: GitCredentials,
}

/// A branch and the commit at its tip.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tip {
    /// The branch.
    pub branch: Branch,
    /// The commit.
    pub commit: CommitId,
}

/// A worktree that is ready for a round.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Worktree {
    /// Whether an earlier round left it, perhaps with unfinished work.
    pub reused: bool,
    /// The branch that it is on; `None` when it is detached.
    pub branch: Option<Branch>,
    /// What the round must know about it, such as why it is not up to date, in whole sentences.
    pub caveat: Option<String>,
}

/// Work that was put under a ref before its worktree was removed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedWork {
    /// The clone that holds it.
    pub repo: RepoName,
    /// The ref's full name.
    pub reference: String,
}

/// The clones and worktrees in one agent's [`Home`](outstaff_core::round::Home). Every method can be repeated, and
/// recovers from whatever a killed process left.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait Checkouts: Send + Sync {
    /// Makes the base clone, or brings it up to the tip of the default branch.
    async fn follow(&self, origin: &Origin) -> PortResult<()>;

    /// Follows, and also does ahead of time whatever makes the next worktree quick.
    async fn prepare(&self, origin: &Origin) -> PortResult<()>;

    /// The item's worktree: on this branch of the code host's, or else detached at the default branch. One that
    /// exists keeps its unfinished work. No round may be working in the repository meanwhile.
    async fn worktree(&self, origin: &Origin, item: ItemId, on: Option<Tip>) -> PortResult<Worktree>;

    /// Makes the item's [throwaway checkout](outstaff_core::round::Home::throwaway) of a pull request's head, or else
    /// of the default branch, and says whether it is new. One that is at that commit already stays as it is.
    async fn throwaway(&self, origin: &Origin, item: ItemId, pr: Option<PullRequest>) -> PortResult<bool>;

    /// Where the base clone's files are.
    async fn clone_state(&self, repo: &RepoName) -> PortResult<CloneState>;

    /// The branch that an item's worktree is on; `None` when it is detached or has no commit.
    async fn tip(&self, repo: &RepoName, item: ItemId) -> PortResult<Option<Tip>>;

    /// The items that have a worktree.
    async fn items(&self) -> PortResult<Vec<ItemId>>;

    /// Removes an item's worktrees, after saving what is uncommitted or on no branch. A worktree whose work cannot
    /// be saved stays, and the error says why.
    async fn remove(&self, item: ItemId) -> PortResult<()>;

    /// All of an item's work that was ever saved.
    async fn saved(&self, item: ItemId) -> PortResult<Vec<SavedWork>>;

    /// The checkout of the agent's vault. Without one, its notes are kept in its home.
    fn vault(&self) -> Option<Arc<dyn VaultCheckout>> {
        None
    }
}

/// Removes whatever a round left at `path`, directories that it made read-only too, as Go does with its modules. It
/// blocks, and follows no link.
pub fn remove_tree(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Ok(found) if !found.is_dir() => fs::remove_file(path),
        _ => fs::remove_dir_all(path).or_else(|_| {
            let mut dirs = vec![path.to_owned()];
            while let Some(dir) = dirs.pop() {
                fs::set_permissions(&dir, fs::Permissions::from_mode(0o700))?;
                let inside = fs::read_dir(dir)?.flatten().filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()));
                dirs.extend(inside.map(|entry| entry.path()));
            }
            fs::remove_dir_all(path)
        }),
    }
}
