//! Reading and committing whole files, with no checkout.

use std::path::Path;

use git2::{Delta, FileMode, Index, IndexEntry, IndexTime, Repository, RepositoryInitOptions, Tree};
use outstaff_core::ids::{Branch, CommitId};
use outstaff_core::time::Timestamp;
use outstaff_core::vault::{Revision, VaultChanges, VaultFiles};

use super::graph::{commit_id, oid};
use super::{Author, Graph, branch_ref};
use crate::fault::{Outcome, not_found};

impl Graph {
    /// Makes a bare repository with no commit.
    pub(in crate::forge) fn init(path: &Path, branch: &Branch) -> Outcome<Self> {
        let mut options = RepositoryInitOptions::new();
        Repository::init_opts(path, options.bare(true).external_template(false).initial_head(branch.as_str())?)?;
        Self::open(path)
    }

    fn tree(&self, commit: Option<&CommitId>) -> Outcome<Option<Tree<'_>>> {
        commit.map(|commit| Ok(self.commit(commit)?.tree()?)).transpose()
    }

    /// The `wanted` paths that differ between two commits, as `to` has them. A submodule is an empty file.
    pub(in crate::forge) fn changes(
        &self,
        from: Option<&CommitId>,
        to: &CommitId,
        wanted: impl Fn(&str) -> bool,
    ) -> Outcome<VaultChanges> {
        let diff = self.0.diff_tree_to_tree(self.tree(from)?.as_ref(), self.tree(Some(to))?.as_ref(), None)?;
        let mut changes = VaultChanges::new();
        for delta in diff.deltas() {
            let (file, exists) = (delta.new_file(), delta.status() != Delta::Deleted);
            let path = String::from_utf8_lossy(file.path_bytes().unwrap_or_default());
            if wanted(&path) {
                let blob =
                    (exists && file.mode() != FileMode::Commit).then(|| self.0.find_blob(file.id())).transpose()?;
                changes.insert(path.into_owned(), exists.then(|| blob.map_or(Vec::new(), |it| it.content().into())));
            }
        }
        Ok(changes)
    }

    pub(in crate::forge) fn files(&self, commit: &CommitId, wanted: impl Fn(&str) -> bool) -> Outcome<VaultFiles> {
        Ok(self.changes(None, commit, wanted)?.into_iter().filter_map(|(path, it)| Some((path, it?))).collect())
    }

    /// The file or folder at a path, on a branch.
    pub(in crate::forge) fn object_at(&self, branch: &Branch, path: &str) -> Outcome<Option<git2::Object<'_>>> {
        let entry = self.tree(self.tip(branch)?.as_ref())?.and_then(|tree| tree.get_path(path.as_ref()).ok());
        Ok(entry
            .filter(|entry| entry.filemode() != i32::from(FileMode::Commit))
            .map(|it| it.to_object(&self.0))
            .transpose()?)
    }

    /// Whether a top-level file or folder is the very same in two commits.
    pub(in crate::forge) fn is_untouched(&self, name: &str, from: &CommitId, to: &CommitId) -> Outcome<bool> {
        let entry =
            |commit| Outcome::Ok(self.commit(commit)?.tree()?.get_name(name).map(|it| (it.id(), it.filemode())));
        Ok(entry(from)? == entry(to)?)
    }

    /// Commits on top of a branch, unless that would change nothing. `changes` is asked again if someone else, such as
    /// a git that pushes straight to the folder, moves the branch first.
    pub(in crate::forge) fn commit_on(
        &self,
        branch: &Branch,
        (author, at): (&Author, Timestamp),
        message: &str,
        changes: impl Fn(Option<&CommitId>) -> Outcome<VaultChanges>,
    ) -> Outcome<Option<CommitId>> {
        loop {
            let (tip, mut index) = (self.tip(branch)?, Index::new()?);
            let before = self.tree(tip.as_ref())?;
            before.iter().try_for_each(|tree| index.read_tree(tree))?;
            for (path, content) in changes(tip.as_ref())? {
                match content {
                    Some(content) => index.add(&plain_file(path, self.0.blob(&content)?))?,
                    None => index.remove_path(path.as_ref())?,
                }
            }
            let tree = self.0.find_tree(index.write_tree_to(&self.0)?)?;
            if before.is_some_and(|before| before.id() == tree.id()) {
                return Ok(None);
            }
            let (signature, parent) = (author.signature(at)?, tip.as_ref().map(|tip| self.commit(tip)).transpose()?);
            let message = format!("{message}\n");
            let commit =
                commit_id(self.0.commit(None, &signature, &signature, &message, &tree, &Vec::from_iter(&parent))?);
            if self.advance(branch, tip.as_ref(), &commit)? {
                return Ok(Some(commit));
            }
        }
    }

    /// Moves a branch if it is still at `from`, and says whether it was.
    pub(in crate::forge) fn advance(&self, branch: &Branch, from: Option<&CommitId>, to: &CommitId) -> Outcome<bool> {
        let (name, to) = (branch_ref(branch), oid(to)?);
        let lock = self.0.path().join(format!("{name}.lock")).metadata().and_then(|lock| lock.modified());
        if lock.is_ok_and(|since| since.elapsed().is_ok_and(|age| age.as_secs() >= 10)) {
            self.unlock(&name);
        }
        let moved = match from {
            Some(from) => self.0.reference_matching(&name, to, true, oid(from)?, ""),
            None => self.0.reference(&name, to, false, ""),
        };
        match moved {
            Err(_) if self.tip(branch)?.as_ref() != from => Ok(false),
            moved => Ok(moved.map(|_| true)?),
        }
    }

    /// The latest commits of a branch, along its first parents.
    pub(in crate::forge) fn history(&self, branch: &Branch, limit: usize) -> Outcome<Vec<Revision>> {
        let tip = self.tip(branch)?.map(|tip| self.commit(&tip)).transpose()?;
        let revision = |commit: git2::Commit<'_>| Revision {
            commit: commit_id(commit.id()),
            at: Timestamp(commit.time().seconds().saturating_mul(1000)),
            author: String::from_utf8_lossy(commit.author().name_bytes()).into_owned(),
            subject: String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned(),
        };
        Ok(std::iter::successors(tip, |commit| commit.parent(0).ok()).take(limit).map(revision).collect())
    }

    /// The commit that a name such as `HEAD~2` or the start of an id means, with its first parent and its subject.
    pub(in crate::forge) fn look_up(&self, name: &str) -> Outcome<(CommitId, Option<CommitId>, String)> {
        let found = self.0.revparse_single(name).and_then(|object| object.peel_to_commit());
        let commit =
            found.map_err(|_| not_found(format!("There is no commit `{name}`. `ost vault log` lists them.")))?;
        let subject = String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned();
        Ok((commit_id(commit.id()), commit.parent_id(0).ok().map(commit_id), subject))
    }
}

fn plain_file(path: String, id: git2::Oid) -> IndexEntry {
    let (never, path) = (IndexTime::new(0, 0), path.into_bytes());
    let (mode, ctime, mtime) = (FileMode::Blob.into(), never, never);
    IndexEntry {
        ctime,
        mtime,
        dev: 0,
        ino: 0,
        mode,
        uid: 0,
        gid: 0,
        file_size: 0,
        id,
        flags: 0,
        flags_extended: 0,
        path,
    }
}
