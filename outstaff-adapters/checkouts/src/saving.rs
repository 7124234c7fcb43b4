//! Finding the work that would go with a worktree, and putting it under a ref.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use git2::{Oid, Repository, Signature, StatusOptions};
use outstaff_core::ids::ItemId;

use crate::Result;
use crate::survey::Survey;
use crate::tree::Tree;

/// The files of a git directory that alone may name commits while a rebase or a merge is under way.
const UNDER_WAY: [&str; 6] = [
    "rebase-merge/orig-head",
    "rebase-merge/autostash",
    "rebase-apply/orig-head",
    "rebase-apply/autostash",
    "MERGE_HEAD",
    "MERGE_AUTOSTASH",
];

pub(crate) fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Fails if another repository inside a worktree may have work of its own. `published` is a commit that is known to
/// be elsewhere too.
fn check_nested(dir: &Path, published: Option<Oid>) -> Result<()> {
    if has_own_work(dir, published).unwrap_or(true) {
        return Err(format!("{} holds a repository of its own, whose work cannot be saved here.", dir.display()).into());
    }
    Ok(())
}

fn has_own_work(dir: &Path, published: Option<Oid>) -> Result<bool> {
    let repo = Repository::open(dir)?;
    if !repo.statuses(Some(StatusOptions::new().include_untracked(true)))?.is_empty() {
        return Ok(true);
    }
    let mut walk = repo.revwalk()?;
    walk.push_head()?;
    walk.push_glob("refs/heads/*")?;
    walk.hide_glob("refs/remotes/*")?;
    published.filter(|&commit| repo.find_commit(commit).is_ok()).map_or(Ok(()), |commit| walk.hide(commit))?;
    if walk.next().is_some() || repo.find_reference("refs/stash").is_ok() {
        return Ok(true);
    }
    for inner in repo.submodules()?.iter().filter(|inner| inner.workdir_id().is_some()) {
        if has_own_work(&dir.join(inner.path()), inner.head_id())? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn shelf(item: ItemId) -> String {
    format!("refs/outstaff/saved/{item}")
}

/// Puts a commit under a ref of the item's, and gives the ref's name.
pub(crate) fn keep(repo: &Repository, item: ItemId, commit: Oid) -> Result<String> {
    let name = format!("{}/{:.12}", shelf(item), commit.to_string());
    repo.reference(&name, commit, true, "saved before its worktree was removed")?;
    Ok(name)
}

/// The refs under which an item's work is kept.
pub(crate) fn kept(repo: &Repository, item: ItemId) -> Result<Vec<String>> {
    let mut references = repo.references_glob(&format!("{}/*", shelf(item)))?;
    references.names().map(|name| Ok(name?.to_owned())).collect()
}

/// Saves all that only the worktree has, apart from ignored files. `latest` is the tip of the default branch.
pub(crate) fn save(tree: &Tree, repo: &Repository, survey: &Survey, item: ItemId, latest: Option<Oid>) -> Result<()> {
    for path in &survey.nested {
        let landed = latest.and_then(|latest| repo.find_commit(latest).ok()?.tree().ok()?.get_path(as_path(path)).ok());
        check_nested(&tree.file(path), landed.map(|entry| entry.id()))?;
    }
    let dirty = survey.changed || !survey.overlooked.is_empty();
    let snapshot = if dirty { snapshot(tree, repo, survey, item)? } else { None };
    let mut tips = left_behind(repo)?;
    tips.extend(UNDER_WAY.iter().filter_map(|name| {
        let named = std::fs::read_to_string(Some(tree.admin.join(name)).filter(|file| file.is_file())?).ok()?;
        Some(repo.revparse_single(named.lines().next()?).ok()?.id())
    }));
    tips.extend(snapshot.or(survey.head.filter(|_| tree.attached_to().is_none())));
    keep_unreachable(repo, item, tips, latest)
}

/// Saves those of the commits that no branch or tag leads to.
pub(crate) fn keep_unreachable(repo: &Repository, item: ItemId, tips: Vec<Oid>, latest: Option<Oid>) -> Result<()> {
    for tip in tips.into_iter().filter(|&tip| Some(tip) != latest) {
        let mut walk = repo.revwalk()?;
        walk.push(tip)?;
        ["refs/heads/*", "refs/remotes/*", "refs/tags/*"].iter().try_for_each(|refs| walk.hide_glob(refs))?;
        if walk.next().transpose()?.is_some() {
            keep(repo, item, tip)?;
        }
    }
    Ok(())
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
fn snapshot(tree: &Tree, repo: &Repository, survey: &Survey, item: ItemId) -> Result<Option<Oid>> {
    // The index is changed only in memory, so a worktree that has to stay is as it was.
    let (mut index, head) = (repo.index()?, survey.head);
    let staged = if index.has_conflicts() { None } else { Some(index.write_tree()?) };
    let changes = repo.statuses(Some(StatusOptions::new().include_untracked(true).recurse_untracked_dirs(true)))?;
    let is_there = |path: &&Vec<u8>| tree.file(path).symlink_metadata().is_ok_and(|found| !found.is_dir());
    let mut present: Vec<_> = survey.overlooked.iter().filter(is_there).cloned().collect();
    for change in changes.iter() {
        let path = change.path_bytes();
        let file = tree.file(path);
        match file.symlink_metadata() {
            Ok(found) if !found.is_dir() => present.push(path.to_vec()),
            Ok(_) if survey.nested.iter().any(|checked| checked == path) => {}
            Ok(_) if file.join(".git").exists() => check_nested(&file, None)?,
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
