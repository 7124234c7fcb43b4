//! Getting past a clone that a round or a power cut has damaged. What is damaged is set aside, never deleted.

use std::fs;
use std::path::{Path, PathBuf};

use outstaff_core::ids::ItemId;
use outstaff_core::text::{clip, printable};
use outstaff_ports::{Origin, Tip, Worktree, random_token};

use crate::Result;
use crate::clone::{BaseClone, private_dir};
use crate::git::GitFailed;
use crate::leftovers::names_in;
use crate::tree::Tree;

/// The most characters of the list of refs that a round is told of.
const LIST_CHARS: usize = 500;

/// What is still to be done about a clone that was set aside. It is on disk, so that no failure loses it.
struct Aftermath {
    /// Has a file for each item that is yet to be told, and [`Aftermath::unread`] once the salvage is done.
    notes: PathBuf,
    old_clone: PathBuf,
}

impl Aftermath {
    /// Lists the refs that could not be brought back.
    fn unread(&self) -> PathBuf {
        self.notes.join("unread")
    }

    fn untold(&self, item: ItemId) -> PathBuf {
        self.notes.join(item.to_string())
    }

    fn news(&self) -> String {
        let but = match fs::read_to_string(self.unread()).unwrap_or_default().as_str() {
            "" => String::new(),
            refs => format!(", but for those that could not be read: {}", printable(&clip(refs, LIST_CHARS))),
        };
        format!(
            "The clone was damaged and is new. It has the old one's branches and saved work{but}. A human finds the \
             old one in {}.",
            self.old_clone.display()
        )
    }
}

impl BaseClone<'_> {
    /// An item's worktree, from a new clone if it cannot be had from a damaged one.
    pub(crate) fn sound_worktree(&mut self, origin: &Origin, item: ItemId, on: Option<&Tip>) -> Result<Worktree> {
        let worktree = match self.worktree(origin, item, on) {
            Err(_) if self.is_damaged() => {
                self.set_clone_aside(Some(item))?;
                self.worktree(origin, item, on)
            }
            made => made,
        }?;
        let news = self.aftermaths().filter(|it| it.untold(item).exists() && it.old_clone.exists()).map(|it| it.news());
        let caveat = news.chain(worktree.caveat).reduce(|first, next| format!("{first} {next}"));
        self.forget_news_for(item);
        Ok(Worktree { caveat, ..worktree })
    }

    fn is_damaged(&self) -> bool {
        let check = || self.git.run(&self.base, &["fsck", "--connectivity-only", "--no-reflogs", "--no-dangling"]);
        self.base.exists() && check().is_err_and(|error| error.is::<GitFailed>())
    }

    /// Moves the clone out of the way. Every item with a worktree is to hear of that, and so is `also`.
    pub(crate) fn set_clone_aside(&self, also: Option<ItemId>) -> Result<()> {
        let aftermath = self.aftermath(&new_name());
        fs::create_dir_all(&aftermath.notes)?;
        Tree::items(self.home, self.name).chain(also).try_for_each(|item| fs::write(aftermath.untold(item), ""))?;
        move_aside(&self.base.files, &aftermath.old_clone)
    }

    /// Moves something else out of the way.
    pub(crate) fn set_aside(&self, path: &Path) -> Result<()> {
        move_aside(path, &self.shelf().join(new_name()))
    }

    /// Brings into a clone that has been fetched what can be read of those before it, unless that has been done.
    pub(crate) fn salvage_once(&self) -> Result<()> {
        for aftermath in self.aftermaths().filter(|it| !it.unread().exists()) {
            fs::write(aftermath.unread(), self.salvage(&aftermath.old_clone.join(".git"))?.join(", "))?;
        }
        Ok(())
    }

    pub(crate) fn forget_news_for(&self, item: ItemId) {
        for aftermath in self.aftermaths() {
            let _ = fs::remove_file(aftermath.untold(item));
            if aftermath.unread().exists() && names_in(&aftermath.notes).count() == 1 {
                let _ = fs::remove_dir_all(&aftermath.notes);
            }
        }
    }

    fn shelf(&self) -> PathBuf {
        private_dir(self.home, self.name).join("damaged")
    }

    fn notes(&self) -> PathBuf {
        private_dir(self.home, self.name).join("aftermath")
    }

    fn aftermath(&self, name: &str) -> Aftermath {
        Aftermath { notes: self.notes().join(name), old_clone: self.shelf().join(name) }
    }

    fn aftermaths(&self) -> impl Iterator<Item = Aftermath> {
        names_in(&self.notes()).map(|name| self.aftermath(&name))
    }
}

fn new_name() -> String {
    random_token().expose()[..8].to_owned()
}

fn move_aside(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::rename(from, to)?;
    tracing::warn!(from = %from.display(), to = %to.display(), "set aside what git cannot work with");
    Ok(())
}
