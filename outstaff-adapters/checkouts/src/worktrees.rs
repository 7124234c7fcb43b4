//! An item's worktree, from its first round to its removal.

use std::fs;

use outstaff_core::ids::ItemId;
use outstaff_ports::{Origin, Tip, Worktree};

use crate::Result;
use crate::clone::{BaseClone, LATEST, NO_COMMITS};
use crate::leftovers::{clear_locks, names_in};
use crate::saving;
use crate::survey::Survey;
use crate::tree::{Tree, target};

const RECORD_LOST: &str = "Git's record of it was lost. Its files are as they were, and show as changes to the latest \
                           default branch, so check that you undo nobody's work.";

/// What there was of a worktree.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Found {
    Nothing,
    OnlyFiles,
    Whole,
}

impl BaseClone<'_> {
    pub(crate) fn worktree(&mut self, origin: &Origin, item: ItemId, on: Option<&Tip>) -> Result<Worktree> {
        // The last round may have been ended in the middle of a git command.
        clear_locks(&self.base.admin);
        let (repo, latest) = self.follow(origin, on)?;
        let latest = latest.ok_or(NO_COMMITS)?;
        let tree = Tree::of_item(self.home, self.name, item);
        if tree.files.join(".git").symlink_metadata().is_ok_and(|found| found.is_dir()) {
            self.set_aside(&tree.files.join(".git"))?;
        }
        let found = self.mend(&tree, item)?;
        let reused = found != Found::Nothing;
        if reused && let Some(head) = target(&tree.open()?, "HEAD")? {
            // A damaged clone shows here, and not in the middle of the round.
            repo.find_commit(head)?.tree()?;
        }
        let caveat = match (reused, on) {
            (true, Some(tip)) => self.catch_up(&tree, item, &tip.branch)?,
            (true, None) => None,
            (false, Some(tip)) => self.start_on(&repo, item, &tip.branch)?,
            (false, None) => self.place_spare(&tree, latest).map(|()| None)?,
        };
        let caveat = (found == Found::OnlyFiles).then(|| RECORD_LOST.to_owned()).or(caveat);
        let branch = tree.attached_to().and_then(|name| Some(name.strip_prefix("refs/heads/")?.into()));
        Ok(Worktree { reused, branch, caveat })
    }

    /// Removes the item's worktree, after saving its work.
    pub(crate) fn remove(&mut self, item: ItemId) -> Result<()> {
        self.forget_news_for(item);
        let tree = Tree::of_item(self.home, self.name, item);
        if !tree.files.exists() {
            return self.drop_admin(&tree, item);
        }
        if self.mend(&tree, item)? == Found::Nothing {
            return Ok(());
        }
        let repo = tree.open()?;
        let (survey, latest) = (Survey::of(&tree, &repo)?, target(&repo, LATEST)?);
        saving::save(&tree, &repo, &survey, item, latest)?;
        self.retire(&tree, &survey, latest)?;
        if let Some(latest) = latest
            && let Err(error) = self.delete_merged_branches(latest)
        {
            tracing::debug!(repo = %self.name, %error, "some merged branches stay");
        }
        Ok(())
    }

    /// Makes a worktree that has files usable, whatever was cut short or moved.
    fn mend(&mut self, tree: &Tree, item: ItemId) -> Result<Found> {
        let (head, index) = (tree.admin.join("HEAD"), tree.admin.join("index"));
        // A power cut leaves a file empty that was written just before.
        for file in [&head, &index].into_iter().filter(|file| file.metadata().is_ok_and(|it| it.len() == 0)) {
            fs::remove_file(file)?;
        }
        if names_in(&tree.files).all(|name| name == ".git") && !tree.exists() {
            self.drop_admin(tree, item)?;
            self.trash.take(&tree.files)?;
            return Ok(Found::Nothing);
        }
        let found = if tree.exists() { Found::Whole } else { Found::OnlyFiles };
        tree.link(&self.base.admin, &tree.files)?;
        clear_locks(&tree.admin);
        if found == Found::OnlyFiles {
            // The files may hold work, which now shows as changes to the default branch.
            tree.detach(self.base.open()?.refname_to_id(LATEST)?)?;
        }
        if found == Found::OnlyFiles || !index.exists() {
            let repo = tree.open()?;
            let mut index = repo.index()?;
            if let Some(head) = target(&repo, "HEAD")? {
                index.read_tree(&repo.find_commit(head)?.tree()?)?;
            }
            index.write()?;
        }
        Ok(found)
    }

    /// Removes the git directory of a worktree whose files are gone, after saving a detached `HEAD`.
    fn drop_admin(&mut self, tree: &Tree, item: ItemId) -> Result<()> {
        if let Ok(head) = fs::read_to_string(tree.admin.join("HEAD"))
            && tree.attached_to().is_none()
        {
            let repo = self.base.open()?;
            let commit = repo.revparse_single(head.trim()).map(|commit| commit.id());
            saving::keep_unreachable(&repo, item, commit.into_iter().collect(), target(&repo, LATEST)?)?;
        }
        Ok(self.trash.take(&tree.admin)?)
    }
}
