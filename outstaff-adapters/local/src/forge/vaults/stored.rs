//! A vault as its operator has it: a folder, whether or not the workplace is open.

use std::path::{Path, PathBuf};

use outstaff_core::ids::{CommitId, Login, RepoName};
use outstaff_core::team::Team;
use outstaff_core::time::Timestamp;
use outstaff_core::vault::{BRANCH, PROTECTED, VaultChanges, is_within, merge};
use outstaff_ports::PortResult;

use crate::fault::refused;
use crate::forge::git::Graph;
use crate::forge::tokens::author;

pub(super) fn path(workplace: &Path, name: &RepoName) -> PathBuf {
    workplace.join("vaults").join(format!("{name}.git"))
}

/// A vault's bare repository. Anyone who can write to it may push straight to it, even while the forge runs.
#[derive(Clone, Debug)]
pub struct StoredVault(PathBuf);

impl StoredVault {
    /// The vault of this name in a workplace's folder, if there is one.
    pub fn find(workplace: &Path, name: &RepoName) -> Option<Self> {
        Some(path(workplace, name)).filter(|path| !name.as_str().contains('/') && path.is_dir()).map(Self)
    }

    /// As [`find`](Self::find), but makes an empty one if there is none, to fetch a vault from elsewhere into.
    pub fn make(workplace: &Path, name: &RepoName) -> PortResult<Self> {
        let path = path(workplace, name);
        Graph::init(&path, &BRANCH.into())?;
        Ok(Self(path))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Undoes a commit with a new one by this member of the team, and keeps the lines that were added since. `None`
    /// means that it is undone already. It blocks.
    pub fn revert(&self, commit: &str, team: &Team, by: &Login, at: Timestamp) -> PortResult<Option<CommitId>> {
        let graph = Graph::open(&self.0)?;
        let (commit, parent, subject) = graph.look_up(commit)?;
        let parent = parent.ok_or_else(|| refused("That commit began the vault. Name a later one."))?;
        let before = graph.changes(Some(&commit), &parent, |_| true)?;
        if let Some(path) = before.keys().find(|path| is_within(path, &PROTECTED)) {
            return Err(
                refused(format!("That commit changes {path}, which follows the team file. Change that.")).into()
            );
        }
        let after = graph.files(&commit, |path| before.contains_key(path))?;
        let undo = |tip: Option<&CommitId>| {
            let now =
                tip.map(|tip| graph.files(tip, |path| before.contains_key(path))).transpose()?.unwrap_or_default();
            let undone = before.iter().map(|(path, before)| {
                let [after, now] = [&after, &now].map(|files| files.get(path).map(Vec::as_slice));
                (path.clone(), merge(after, now, before.as_deref()))
            });
            Ok(VaultChanges::from_iter(undone))
        };
        let message = format!("Revert \"{subject}\"\n\nThis reverts commit {commit}.");
        Ok(graph.commit_on(&BRANCH.into(), (&author(team, by), at), &message, undo)?)
    }
}
