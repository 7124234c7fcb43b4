//! How a checkout differs from a fresh one.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;

use git2::{FileMode, IndexEntryExtendedFlag, IndexEntryFlag, Oid, Repository, Status, StatusOptions};

use crate::Result;
use crate::leftovers::names_in;
use crate::tree::{Tree, target};

pub(crate) struct Survey {
    pub(crate) head: Option<Oid>,
    /// Whether it has changes that git would show, untracked files among them.
    pub(crate) changed: bool,
    /// The untracked and ignored files and directories.
    pub(crate) strays: Vec<Vec<u8>>,
    /// The files that git was told to overlook.
    pub(crate) overlooked: Vec<Vec<u8>>,
    /// The tracked directories that hold another repository, or stand for one and are not empty.
    pub(crate) nested: Vec<Vec<u8>>,
    /// Whether it has something that git neither shows nor undoes: a socket, a second name for a file, or a file or
    /// directory that its owner cannot change.
    odd: bool,
}

impl Survey {
    pub(crate) fn of(tree: &Tree, repo: &Repository) -> Result<Self> {
        let statuses = repo.statuses(Some(StatusOptions::new().include_untracked(true).include_ignored(true)))?;
        let strays = statuses.iter().filter(|entry| entry.status().intersects(Status::WT_NEW | Status::IGNORED));
        let mut survey = Self {
            head: target(repo, "HEAD")?,
            changed: statuses.iter().any(|entry| entry.status() != Status::IGNORED),
            strays: strays.map(|entry| entry.path_bytes().to_vec()).collect(),
            overlooked: Vec::new(),
            nested: Vec::new(),
            odd: false,
        };
        let mut dirs = HashSet::from([Vec::new()]);
        for entry in repo.index()?.iter() {
            let mut parents = (0..entry.path.len()).rev().filter(|&at| entry.path[at] == b'/');
            while parents.next().is_some_and(|at| dirs.insert(entry.path[..at].to_vec())) {}
            if entry.mode == u32::from(FileMode::Commit) {
                survey.nested.extend(names_in(&tree.file(&entry.path)).next().map(|_| entry.path));
            } else if entry.flags & IndexEntryFlag::VALID.bits() != 0
                || entry.flags_extended & IndexEntryExtendedFlag::SKIP_WORKTREE.bits() != 0
            {
                survey.overlooked.push(entry.path);
            }
        }
        dirs.into_iter().for_each(|dir| survey.look_into(tree, dir));
        Ok(survey)
    }

    /// Whether cleaning it makes it just like a fresh one.
    pub(crate) fn is_ordinary(&self) -> bool {
        !self.odd && self.overlooked.is_empty() && self.nested.is_empty()
    }

    fn look_into(&mut self, tree: &Tree, dir: Vec<u8>) {
        let path = tree.file(&dir);
        let Some(found) = path.symlink_metadata().ok().filter(fs::Metadata::is_dir) else { return };
        self.odd |= found.mode() & 0o700 != 0o700;
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            self.odd |= !entry.metadata().is_ok_and(|found| {
                found.is_dir()
                    || found.is_symlink()
                    || (found.is_file() && found.nlink() == 1 && found.mode() & 0o600 == 0o600)
            });
            if entry.file_name() == ".git" && !dir.is_empty() {
                self.nested.push(dir.clone());
            }
        }
    }
}
