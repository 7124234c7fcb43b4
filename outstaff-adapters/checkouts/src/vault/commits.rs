//! Putting the commits that are not pushed on top of the code host's, with nothing in them that may not go there.

use git2::{DiffFile, FileMode, Index, IndexEntry, IndexTime, Oid, Repository, Signature, Sort, Time, Tree};
use outstaff_core::vault::{FIRST_COMMIT, LARGEST_FILE, WRITABLE, is_within, masked, merge};
use outstaff_ports::{Pen, Secret};

use super::repository::FETCHED;
use crate::Result;
use crate::saving::as_path;
use crate::tree::target;

/// What happened to a plain file. `None` is a file that does not exist.
pub(super) struct Change {
    pub(super) path: Vec<u8>,
    pub(super) from: Option<Vec<u8>>,
    pub(super) to: Option<Vec<u8>>,
    pub(super) mode: FileMode,
}

pub(super) fn tree_of(repo: &Repository, commit: Option<Oid>) -> Result<Tree<'_>> {
    Ok(match commit {
        Some(commit) => repo.find_commit(commit)?.tree()?,
        None => repo.find_tree(repo.treebuilder(None)?.write()?)?,
    })
}

/// Visits the changes between two commits, but for those to links, to files that are too large, and to paths that are
/// not `wanted`.
pub(super) fn each_change(
    repo: &Repository,
    (from, to): (Option<Oid>, Option<Oid>),
    wanted: impl Fn(&[u8]) -> bool,
    mut visit: impl FnMut(Change) -> Result<()>,
) -> Result<()> {
    let odb = repo.odb()?;
    let is_fit = |file: &DiffFile<'_>| {
        let is_plain = matches!(file.mode(), FileMode::Blob | FileMode::BlobExecutable | FileMode::BlobGroupWritable);
        !file.exists() || (is_plain && odb.read_header(file.id()).is_ok_and(|(size, _)| size <= LARGEST_FILE))
    };
    let content =
        |file: &DiffFile<'_>| file.exists().then(|| odb.read(file.id()).map(|it| it.data().to_vec())).transpose();
    let diff = repo.diff_tree_to_tree(Some(&tree_of(repo, from)?), Some(&tree_of(repo, to)?), None)?;
    // Removals first, so that a file can take a folder's place.
    let mut deltas = Vec::from_iter(diff.deltas());
    deltas.sort_by_key(|delta| delta.new_file().exists());
    for (old, new) in deltas.iter().map(|delta| (delta.old_file(), delta.new_file())) {
        let path = new.path_bytes().unwrap_or_default();
        if wanted(path) && is_fit(&old) && is_fit(&new) {
            visit(Change { path: path.to_vec(), from: content(&old)?, to: content(&new)?, mode: new.mode() })?;
        }
    }
    Ok(())
}

pub(super) fn signature(pen: &Pen, at: Option<Time>) -> Result<Signature<'static>> {
    let [name, email] =
        [&pen.name, &pen.email].map(|text| text.replace(|c: char| c.is_control() || "<>".contains(c), "_"));
    Ok(at.map_or_else(|| Signature::now(&name, &email), |at| Signature::new(&name, &email, &at))?)
}

/// A commit of a tree on top of `parent`, or `parent` itself if that has the same files.
pub(super) fn commit(
    repo: &Repository,
    parent: Option<Oid>,
    tree: Oid,
    author: &Signature<'_>,
    message: &str,
) -> Result<Option<Oid>> {
    if tree_of(repo, parent)?.id() == tree {
        return Ok(parent);
    }
    let parent = parent.map(|parent| repo.find_commit(parent)).transpose()?;
    let message = format!("{}\n", message.trim_end());
    Ok(Some(repo.commit(None, author, author, &message, &repo.find_tree(tree)?, &Vec::from_iter(&parent))?))
}

fn mask(content: &[u8], secrets: &[Secret]) -> Vec<u8> {
    masked(content, secrets.iter().map(Secret::expose))
}

/// The commits up to `tips` that are not up to any of `known`, oldest first.
pub(super) fn between(
    repo: &Repository,
    known: impl IntoIterator<Item = Oid>,
    tips: impl IntoIterator<Item = Oid>,
) -> Result<Vec<Oid>> {
    let mut walk = repo.revwalk()?;
    walk.set_sorting(Sort::TOPOLOGICAL | Sort::TIME | Sort::REVERSE)?;
    walk.simplify_first_parent()?;
    tips.into_iter().try_for_each(|tip| walk.push(tip))?;
    known.into_iter().try_for_each(|known| walk.hide(known))?;
    walk.map(|id| Ok(id?)).collect()
}

/// Whether the office has begun the vault again since `synced`. A history that someone has rewritten either begins
/// with other words or keeps its date.
pub(super) fn is_made_anew(repo: &Repository, synced: Oid, theirs: Oid) -> Result<bool> {
    if repo.merge_base(synced, theirs).is_ok() {
        return Ok(false);
    }
    let began = |tip| -> Result<_> {
        // A code host may need a commit of its own before the office's.
        let earliest = between(repo, [], [tip])?.into_iter().take(2).filter_map(|id| repo.find_commit(id).ok());
        let mut first = earliest.filter(|commit| commit.message_bytes().trim_ascii() == FIRST_COMMIT.as_bytes());
        Ok(first.next().map(|commit| commit.author().when()))
    };
    let (old, new) = (began(synced)?, began(theirs)?);
    Ok(new.is_some() && new != old)
}

/// Makes these commits anew on top of `tip`, and gives the last.
pub(super) fn replay(repo: &Repository, commits: &[Oid], tip: Oid, pen: &Pen) -> Result<Oid> {
    let (mut tip, mut index) = (tip, Index::new()?);
    index.read_tree(&tree_of(repo, Some(tip))?)?;
    for &id in commits {
        let original = repo.find_commit(id)?;
        let span = (original.parent_id(0).ok(), Some(id));
        each_change(repo, span, |path| is_within(path, &WRITABLE), |change| stage(repo, &mut index, change, pen))?;
        let (author, message) = (signature(pen, Some(original.time()))?, mask(original.message_bytes(), &pen.secrets));
        let message = String::from_utf8_lossy(&message);
        tip = commit(repo, Some(tip), index.write_tree_to(repo)?, &author, &message)?.unwrap_or(tip);
    }
    Ok(tip)
}

/// Merges a change into an index, without its secrets.
pub(super) fn stage(repo: &Repository, index: &mut Index, change: Change, pen: &Pen) -> Result<()> {
    let path = mask(&change.path, &pen.secrets);
    let there = index.get_path(as_path(&path), 0).and_then(|entry| repo.find_blob(entry.id).ok());
    let [from, to] = [change.from, change.to].map(|content| Some(mask(&content?, &pen.secrets)));
    let merged = merge(from.as_deref(), there.as_ref().map(git2::Blob::content), to.as_deref());
    put(repo, index, path, merged.as_deref(), change.mode)
}

pub(super) fn put(
    repo: &Repository,
    index: &mut Index,
    path: Vec<u8>,
    content: Option<&[u8]>,
    mode: FileMode,
) -> Result<()> {
    match content {
        Some(content) => Ok(index.add(&entry(path, repo.blob(content)?, mode))?),
        None => Ok(index.remove_path(as_path(&path))?),
    }
}

/// Whether git takes the name. It refuses those that some file system would read as `.git`.
pub(super) fn is_nameable(path: &[u8]) -> bool {
    Index::new().and_then(|mut index| index.add(&entry(path.to_vec(), Oid::ZERO_SHA1, FileMode::Blob))).is_ok()
}

fn entry(path: Vec<u8>, id: Oid, mode: FileMode) -> IndexEntry {
    let (never, mode) = (IndexTime::new(0, 0), if mode == FileMode::BlobExecutable { mode } else { FileMode::Blob });
    let (mode, ctime, mtime) = (mode.into(), never, never);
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

/// Whether a commit on any branch that the code host does not have holds a secret, or a file that is too large to look
/// through.
pub(super) fn hold(repo: &Repository, secrets: &[Secret]) -> Result<bool> {
    let (odb, mut walk, mut found) = (repo.odb()?, repo.revwalk()?, false);
    let is_large = |id: Oid| odb.read_header(id).is_ok_and(|(size, _)| size > LARGEST_FILE);
    walk.push_glob("refs/heads/*")?;
    target(repo, "HEAD")?.map_or(Ok(()), |head| walk.push(head))?;
    target(repo, FETCHED)?.map_or(Ok(()), |fetched| walk.hide(fetched))?;
    let mut look = |content: &[u8]| found |= mask(content, secrets) != content;
    for id in walk {
        let commit = repo.find_commit(id?)?;
        let (before, after) = (tree_of(repo, commit.parent_id(0).ok())?, commit.tree()?);
        let diff = repo.diff_tree_to_tree(Some(&before), Some(&after), None)?;
        if diff.deltas().any(|delta| delta.new_file().exists() && is_large(delta.new_file().id())) {
            return Ok(true);
        }
        look(commit.message_bytes());
        each_change(
            repo,
            (commit.parent_id(0).ok(), Some(commit.id())),
            |_| true,
            |change| {
                [Some(change.path), change.to].iter().flatten().for_each(|content| look(content));
                Ok(())
            },
        )?;
    }
    Ok(found)
}
