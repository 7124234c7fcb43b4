//! Getting past a clone that a round or a power cut has damaged. What is damaged is set aside, never deleted.

use std::fs;
use std::path::{Path, PathBuf};

use outstaff_core::ids::ItemId;
use outstaff_ports::{Origin, Tip, Worktree, random_token};

use crate::Result;
use crate::clone::{BaseClone, private_dir};
use crate::git::GitFailed;

impl BaseClone<'_> {
    /// An item's worktree, from a new clone if it cannot be had from a damaged one.
    pub(crate) fn sound_worktree(&mut self, origin: &Origin, item: ItemId, on: Option<&Tip>) -> Result<Worktree> {
        match self.worktree(origin, item, on) {
            Err(_) if self.is_damaged() => {
                let kept = self.set_aside(&self.base.files)?;
                let worktree = self.worktree(origin, item, on)?;
                let news =
                    format!("The clone was damaged and is new. A human finds the old one in {}.", kept.display());
                let caveat = Vec::from_iter([news].into_iter().chain(worktree.caveat)).join(" ");
                Ok(Worktree { caveat: Some(caveat), ..worktree })
            }
            made => made,
        }
    }

    fn is_damaged(&self) -> bool {
        let check = || self.git.run(&self.base, &["fsck", "--connectivity-only", "--no-reflogs", "--no-dangling"]);
        self.base.exists() && check().is_err_and(|error| error.is::<GitFailed>())
    }

    /// Moves something out of the way, and says where to.
    pub(crate) fn set_aside(&self, path: &Path) -> Result<PathBuf> {
        let shelf = private_dir(self.home, self.name).join("damaged");
        let kept = shelf.join(&random_token().expose()[..8]);
        fs::create_dir_all(shelf)?;
        fs::rename(path, &kept)?;
        tracing::warn!(from = %path.display(), to = %kept.display(), "set aside what git cannot work with");
        Ok(kept)
    }
}
