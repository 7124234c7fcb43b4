//! The checkout's repository: mending it, and bringing it and the files in line.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use git2::{Index, IndexAddOption, IndexEntryExtendedFlag, Oid, Repository, RepositoryInitOptions};
use outstaff_core::limits::in_units;
use outstaff_core::vault::{
    ARTIFACTS, BRANCH, JOURNAL, LARGEST_FILE, MEMORY, NOTES, PROTECTED, VaultFiles, WRITABLE, is_within,
};
use outstaff_ports::{Origin, Pen, Settled, remove_tree};

use super::commits::{self, Change, each_change, tree_of};
use super::{files, strays, synced};
use crate::saving::as_path;
use crate::tree::{Tree, contains, target};
use crate::{Result, settings};

pub(super) const MAIN: &str = "refs/heads/main";
/// The code host's branch as it was last fetched or pushed.
pub(super) const FETCHED: &str = "refs/remotes/origin/main";

/// What our own moves of the branch are logged as. To [`strays::visited`] they are commits like a round's.
const MOVED: &str = "commit: by Outstaff";

/// No git command in a vault takes this long, so an older lock was left by one that was killed.
const STALE_LOCK: Duration = Duration::from_secs(10);

/// Opens the repository. One that cannot be read is made anew, which loses no file.
pub(super) fn open(tree: &Tree) -> Result<Repository> {
    for locked in ["index", "HEAD", "config", "packed-refs", MAIN, FETCHED] {
        let lock = tree.admin.join(format!("{locked}.lock"));
        if lock
            .symlink_metadata()
            .and_then(|it| it.modified())
            .is_ok_and(|at| at.elapsed().is_ok_and(|age| age > STALE_LOCK))
        {
            fs::remove_file(lock)?;
        }
    }
    let sound = || -> Result<Repository> {
        let repo = tree.open()?;
        for name in [MAIN, FETCHED] {
            target(&repo, name)?.map_or(Ok(()), |commit| tree_of(&repo, Some(commit)).map(drop))?;
        }
        if repo.index().is_err() {
            remove_tree(&tree.admin.join("index"))?;
        }
        Ok(repo)
    };
    sound().or_else(|error| {
        for entry in fs::read_dir(&tree.admin)? {
            tracing::debug!(%error, "the vault's repository is made anew");
            remove_tree(&entry?.path())?;
        }
        Repository::init_opts(
            &tree.files,
            RepositoryInitOptions::new().external_template(false).initial_head(BRANCH)?,
        )?;
        tree.open()
    })
}

/// Points the repository at the origin, and says whether there is something to fetch.
pub(super) fn is_behind(tree: &Tree, origin: &Origin) -> Result<bool> {
    let repo = open(tree)?;
    settings::configure(&repo, origin)?;
    let fetched = target(&repo, FETCHED)?;
    // A round may have pushed by itself, and the fetch would hide that.
    if let (Some(synced), Some(fetched), Some(main)) = (synced::read(tree), fetched, target(&repo, MAIN)?)
        && contains(&repo, fetched, synced).unwrap_or(false)
        && contains(&repo, main, fetched)?
    {
        synced::write(tree, fetched)?;
    }
    Ok(origin.repository.head != fetched.map(|commit| commit.to_string().into()))
}

/// Commits one change that was made to a file, and nothing else that is pending.
pub(super) fn commit_alone(tree: &Tree, change: Change, message: &str, pen: &Pen) -> Result<()> {
    let repo = open(tree)?;
    let Some(main) = target(&repo, MAIN)? else { return Ok(()) };
    let (mut files, path) = (Index::new()?, as_path(&change.path).to_owned());
    files.read_tree(&tree_of(&repo, Some(main))?)?;
    commits::stage(&repo, &mut files, change, pen)?;
    let made =
        commits::commit(&repo, Some(main), files.write_tree_to(&repo)?, &commits::signature(pen, None)?, message)?;
    if let (Some(entry), Some(made)) = (files.get_path(&path, 0), made.filter(|&made| made != main)) {
        let mut index = repo.index()?;
        index.add(&entry)?;
        index.write()?;
        repo.reference_matching(MAIN, made, true, main, MOVED)?;
    }
    Ok(())
}

/// Gives a commit of the files as they are, and the commits that `theirs` is yet to get.
fn unpushed(tree: &Tree, repo: &Repository, theirs: Oid, message: &str, pen: &Pen) -> Result<(Option<Oid>, Vec<Oid>)> {
    let synced = synced::read(tree).filter(|&commit| tree_of(repo, Some(commit)).is_ok());
    // A branch that has lost its way there, as with a repository that was made anew, says nothing about the files.
    let is_sound = |main: &Oid| synced.is_some_and(|synced| contains(repo, *main, synced).unwrap_or(false));
    let start = target(repo, MAIN)?.filter(is_sound).or(synced);
    let visited = if synced.is_some() { strays::visited(tree, repo)? } else { Vec::new() };

    let mut before = start;
    if !visited.is_empty() {
        let versions = Vec::from_iter([start, Some(theirs)].into_iter().chain(visited.iter().copied().map(Some)));
        before = strays::before_edits(repo, snapshot(tree, repo, start, &WRITABLE, message, pen)?, &versions, pen)?;
    }
    let memory = snapshot(tree, repo, before, &[MEMORY, NOTES], message, pen)?;
    let ours = snapshot(tree, repo, memory, &[JOURNAL], "Add to the journal", pen)?;

    // What someone has taken out of the history stays out. But a vault that was made anew gets all that we have.
    let is_anew = synced.map_or(Ok(false), |synced| commits::is_made_anew(repo, synced, theirs))?;
    let known = synced.filter(|_| !is_anew).into_iter().chain([theirs]);
    let mut unpushed = commits::between(repo, known, start.into_iter().chain(visited))?;
    unpushed.extend(commits::between(repo, before, ours)?);
    Ok((ours, unpushed))
}

pub(super) fn settle(tree: &Tree, message: &str, pen: &Pen) -> Result<Settled> {
    let repo = open(tree)?;
    // Until something is fetched there is nothing to commit on, and the files wait as they are.
    let (main, Some(theirs)) = (target(&repo, MAIN)?, target(&repo, FETCHED)?) else { return Ok(Settled::default()) };
    let (ours, unpushed) = unpushed(tree, &repo, theirs, message, pen)?;
    let settled = commits::replay(&repo, &unpushed, theirs, pen)?;

    // The files go first. If the branch is never moved, they are committed again and come to the same.
    let mut written = Vec::new();
    // Nothing else is checked out, since a runtime may take a file in its working directory for settings.
    let is_checked_out = |path: &[u8]| is_within(path, &WRITABLE) || is_within(path, &[ARTIFACTS]);
    let is_safe =
        |path: &[u8]| path.split(|&byte| byte == b'/').all(|part| part != b".." && !part.eq_ignore_ascii_case(b".git"));
    each_change(
        &repo,
        (ours, Some(settled)),
        |path| is_checked_out(path) && is_safe(path),
        |Change { path, from, to, .. }| {
            files::change(tree, &path, from.as_deref(), to.as_deref())?;
            written.extend(to.map(|_| path));
            Ok(())
        },
    )?;
    if Some(settled) != main || ours != main || tree.attached_to().as_deref() != Some(MAIN) {
        write_index(&repo, settled, &written)?;
        repo.reference(MAIN, settled, true, MOVED)?;
        tree.attach(MAIN)?;
        repo.cleanup_state()?;
    }
    synced::write(tree, theirs)?;
    strays::forget(tree)?;

    let mut protected = VaultFiles::new();
    each_change(
        &repo,
        (None, Some(theirs)),
        |path| is_within(path, &PROTECTED),
        |Change { path, to, .. }| {
            protected.insert(String::from_utf8_lossy(&path).into_owned(), to.unwrap_or_default());
            Ok(())
        },
    )?;
    Ok(Settled { unpushed: (settled != theirs).then(|| settled.to_string().into()), protected })
}

/// A commit of these files as they are, on no branch. The index spares reading those that have not changed.
fn snapshot(
    tree: &Tree,
    repo: &Repository,
    parent: Option<Oid>,
    tops: &[&str],
    message: &str,
    pen: &Pen,
) -> Result<Option<Oid>> {
    let mut index = repo.index()?;
    index.read_tree(&tree_of(repo, parent)?)?;
    let mut skip_unfit = |path: &Path, _: &[u8]| {
        let file = tree.files.join(path);
        let is_unfit = file.symlink_metadata().is_ok_and(|found| {
            !files::is_fit(&found) || is_closed(&file) || !commits::is_nameable(path.as_os_str().as_encoded_bytes())
        });
        if is_unfit {
            tracing::warn!(
                ?path,
                "not committed to the vault: it is no plain, readable file of at most {} with a name that git takes",
                in_units(LARGEST_FILE)
            );
        }
        i32::from(is_unfit)
    };
    index.add_all(tops, IndexAddOption::DEFAULT, Some(&mut skip_unfit))?;
    commits::commit(repo, parent, index.write_tree()?, &commits::signature(pen, None)?, message)
}

/// Whether this user may not read it.
fn is_closed(file: &Path) -> bool {
    fs::File::open(file).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
}

/// Leaves the index so that a round's own git sees no change, not even in the files that are not checked out.
fn write_index(repo: &Repository, commit: Oid, written: &[Vec<u8>]) -> Result<()> {
    let mut index = repo.index()?;
    index.read_tree(&tree_of(repo, Some(commit))?)?;
    for path in written.iter().filter(|path| is_within(path, &WRITABLE)) {
        // It only saves reading the file next time.
        let _ = index.add_path(as_path(path));
    }
    for mut entry in Vec::from_iter(index.iter().filter(|entry| !is_within(&entry.path, &WRITABLE))) {
        entry.flags_extended |= IndexEntryExtendedFlag::SKIP_WORKTREE.bits();
        index.add(&entry)?;
    }
    Ok(index.write()?)
}
