//! Finding the work that would go with a worktree, and putting it under a ref.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use git2::{FileMode, IndexEntryExtendedFlag, IndexEntryFlag, Oid, Repository, Signature, Status, StatusOptions};
use outstaff_core::ids::ItemId;

use crate::Result;
use crate::leftovers::names_in;
use crate::tree::{Tree, target};

/// How a checkout differs from a fresh one.
pub(crate) struct Survey {
    pub(crate) head: Option<Oid>,
    /// Whether it has changes that git would show, untracked files among them.
    pub(crate) changed: bool,
    /// The untracked and ignored files and directories.
    pub(crate) strays: Vec<Vec<u8>>,
    /// The submodules that are checked out, each with the commit that the index has for it.
    submodules: Vec<(Vec<u8>, Oid)>,
    /// Whether the above is all: it has no submodule checked out, and no file that git was told to overlook.
    pub(crate) ordinary: bool,
}

impl Survey {
    pub(crate) fn of(tree: &Tree, repo: &Repository) -> Result<Self> {
        let statuses = repo.statuses(Some(StatusOptions::new().include_untracked(true).include_ignored(true)))?;
        let strays = statuses.iter().filter(|entry| entry.status().intersects(Status::WT_NEW | Status::IGNORED));
        let (mut overlooked, mut submodules) = (false, Vec::new());
        for entry in repo.index()?.iter() {
            overlooked |= entry.flags & IndexEntryFlag::VALID.bits() != 0
                || entry.flags_extended & IndexEntryExtendedFlag::SKIP_WORKTREE.bits() != 0;
            if entry.mode == u32::from(FileMode::Commit) && names_in(&tree.file(&entry.path)).next().is_some() {
                submodules.push((entry.path, entry.id));
            }
        }
        Ok(Self {
            head: target(repo, "HEAD")?,
            changed: statuses.iter().any(|entry| entry.status() != Status::IGNORED),
            strays: strays.map(|entry| entry.path_bytes().to_vec()).collect(),
            ordinary: !overlooked && submodules.is_empty(),
            submodules,
        })
    }
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn another_repository(path: &[u8]) -> Box<dyn std::error::Error + Send + Sync> {
    format!("{} holds a repository of its own, whose work cannot be saved here.", as_path(path).display()).into()
}

/// Puts a commit under a ref of the item's, and gives the ref's name.
pub(crate) fn keep(repo: &Repository, item: ItemId, commit: Oid) -> Result<String> {
    let name = format!("refs/outstaff/saved/{item}/{:.12}", commit.to_string());
    repo.reference(&name, commit, true, "saved before its worktree was removed")?;
    Ok(name)
}

/// Saves all that only the worktree has, apart from ignored files. `latest` is the tip of the default branch.
pub(crate) fn save(
    tree: &Tree,
    repo: &Repository,
    survey: &Survey,
    item: ItemId,
    latest: Option<Oid>,
) -> Result<Vec<String>> {
    for (path, commit) in &survey.submodules {
        let landed = latest.and_then(|latest| repo.find_commit(latest).ok()?.tree().ok()?.get_path(as_path(path)).ok());
        if landed.is_none_or(|entry| entry.id() != *commit) {
            return Err(another_repository(path));
        }
    }
    let snapshot = if survey.changed { snapshot(tree, repo, survey.head, item)? } else { None };
    let mut tips = left_behind(repo)?;
    tips.extend(snapshot.or(survey.head.filter(|_| tree.attached_to().is_none())));
    keep_unreachable(repo, item, tips, latest)
}

/// Saves those of the commits that no branch or tag leads to.
pub(crate) fn keep_unreachable(
    repo: &Repository,
    item: ItemId,
    mut tips: Vec<Oid>,
    latest: Option<Oid>,
) -> Result<Vec<String>> {
    tips.retain(|&tip| Some(tip) != latest);
    tips.dedup();
    let mut saved = Vec::new();
    for tip in tips {
        let mut walk = repo.revwalk()?;
        walk.push(tip)?;
        ["refs/heads/*", "refs/remotes/*", "refs/tags/*"].iter().try_for_each(|refs| walk.hide_glob(refs))?;
        if walk.next().transpose()?.is_some() {
            saved.push(keep(repo, item, tip)?);
        }
    }
    Ok(saved)
}

/// The commits at which a detached `HEAD` stood when something else was checked out.
fn left_behind(repo: &Repository) -> Result<Vec<Oid>> {
    let log = repo.reflog("HEAD")?;
    let left = log.iter().filter(|entry| {
        let from_detached = format!("checkout: moving from {} ", entry.id_old());
        entry.id_old() != entry.id_new()
            && entry.message_bytes().is_some_and(|it| it.starts_with(from_detached.as_bytes()))
    });
    Ok(left.map(|entry| entry.id_old()).collect())
}

/// A commit of the files as they are, on top of one of the index where that differs. `None` if both are `head`.
fn snapshot(tree: &Tree, repo: &Repository, head: Option<Oid>, item: ItemId) -> Result<Option<Oid>> {
    // The index is changed only in memory, so a worktree that has to stay is as it was.
    let mut index = repo.index()?;
    let staged = if index.has_conflicts() { None } else { Some(index.write_tree()?) };
    let changes = repo.statuses(Some(StatusOptions::new().include_untracked(true).recurse_untracked_dirs(true)))?;
    let mut present = Vec::new();
    for change in changes.iter() {
        let path = change.path_bytes();
        let file = tree.file(path);
        match file.symlink_metadata() {
            Ok(found) if !found.is_dir() => present.push(path.to_vec()),
            Ok(_) if file.join(".git").exists() => return Err(another_repository(path)),
            _ => index.remove_path(as_path(path))?,
        }
    }
    present.iter().try_for_each(|path| index.add_path(as_path(path)))?;

    let author = repo.signature().or_else(|_| Signature::now("Outstaff", "outstaff@localhost"))?;
    let mut last = head.map(|head| repo.find_commit(head)).transpose()?;
    for (files, what) in [(staged, "Staged"), (Some(index.write_tree()?), "Uncommitted")] {
        if let Some(files) = files.filter(|&files| last.as_ref().is_none_or(|commit| commit.tree_id() != files)) {
            let (message, parents) = (format!("{what} work of {item}\n"), Vec::from_iter(&last));
            let commit = repo.commit(None, &author, &author, &message, &repo.find_tree(files)?, &parents)?;
            last = Some(repo.find_commit(commit)?);
        }
    }
    Ok(last.map(|commit| commit.id()).filter(|&last| Some(last) != head))
}
