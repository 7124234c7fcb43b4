//! Where things are in an agent's home.

use std::path::{Path, PathBuf};

use crate::ids::{ItemId, RepoName};

/// An agent's home directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    /// The home at this absolute path.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self(root.into())
    }

    /// The directory itself.
    pub fn root(&self) -> &Path {
        &self.0
    }

    /// The runtime's working directory.
    pub fn work(&self) -> PathBuf {
        self.0.join("work")
    }

    /// The directory that comes first on a round's `PATH`.
    pub fn bin(&self) -> PathBuf {
        self.0.join("bin")
    }

    /// The link by which rounds reach `ost`.
    pub fn ost(&self) -> PathBuf {
        self.bin().join("ost")
    }

    /// The directory of the base clones.
    pub fn repos(&self) -> PathBuf {
        self.0.join("repos")
    }

    /// A repository's base clone.
    pub fn repo(&self, repo: &RepoName) -> PathBuf {
        self.repos().join(repo.as_str())
    }

    /// The directory of a repository's worktrees.
    pub fn worktrees(&self, repo: &RepoName) -> PathBuf {
        self.0.join("worktrees").join(repo.as_str())
    }

    /// An item's worktree in a repository.
    pub fn worktree(&self, repo: &RepoName, item: ItemId) -> PathBuf {
        self.worktrees(repo).join(item.to_string())
    }

    /// The worktree that a directory is in, if any.
    pub fn worktree_of(&self, dir: &Path) -> Option<(RepoName, ItemId)> {
        let mut parts = dir.strip_prefix(self.0.join("worktrees")).ok()?.iter().map(|part| part.to_str());
        Some((parts.next()??.into(), parts.next()??.parse().ok()?))
    }

    /// The directory of the scratch directories.
    pub fn scratches(&self) -> PathBuf {
        self.0.join("scratch")
    }

    /// An item's scratch directory.
    pub fn scratch(&self, item: ItemId) -> PathBuf {
        self.scratches().join(item.to_string())
    }

    /// An item's throwaway checkout of a repository: of the pull request with this number, or of the default branch.
    pub fn throwaway(&self, repo: &RepoName, item: ItemId, pr: Option<u64>) -> PathBuf {
        self.scratch(item).join(pr.map_or_else(|| repo.to_string(), |number| format!("{repo}-pr-{number}")))
    }

    /// The directory of the notes that are kept in the home.
    pub fn memory(&self) -> PathBuf {
        self.0.join("memory")
    }

    /// The home of one of the team's `mcp_servers`, which no round can write to.
    pub fn server(&self, name: &str) -> PathBuf {
        self.private().join("servers").join(name)
    }

    /// The directory for the agent's own bookkeeping, which no round has any business in.
    pub fn private(&self) -> PathBuf {
        self.0.join(".outstaff")
    }
}
