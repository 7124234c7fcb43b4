//! What a round's own git leaves when it pulls, rebases, resets or switches branches.
//!
//! The sandbox does not let git replace `MEMORY.md`, so such a command fails halfway. Then commits are on no branch of
//! ours, and each file may be that of any commit involved, without the agent having changed it.

use git2::{Index, Oid, Repository};
use outstaff_core::vault::{WRITABLE, is_within, nearest};
use outstaff_ports::{Pen, remove_tree};

use super::commits::{self, each_change, tree_of};
use crate::Result;
use crate::saving::as_path;
use crate::tree::{Tree, target};

/// Of a command that failed, nothing else tells. Our own fetch writes neither.
const TRACES: [&str; 2] = ["FETCH_HEAD", "ORIG_HEAD"];

/// The commits that the round's git has been on, or none if it has only committed.
pub(super) fn visited(tree: &Tree, repo: &Repository) -> Result<Vec<Oid>> {
    let mut visited = Vec::new();
    for entry in repo.reflog("HEAD").iter().flat_map(|log| log.iter().rev()) {
        if !entry.message_bytes().is_some_and(|message| message.starts_with(b"commit")) {
            visited.extend([entry.id_old(), entry.id_new()]);
        }
    }
    if !visited.is_empty() || TRACES.iter().any(|trace| tree.admin.join(trace).exists()) {
        visited.extend(target(repo, "HEAD")?);
    }
    visited.retain(|&commit| tree_of(repo, Some(commit)).is_ok());
    visited.dedup();
    Ok(visited)
}

/// Once what they tell of is dealt with.
pub(super) fn forget(tree: &Tree) -> Result<()> {
    Ok(TRACES.iter().chain(&["logs/HEAD"]).try_for_each(|trace| remove_tree(&tree.admin.join(trace)))?)
}

/// A commit with what the files in `found` were before the agent edited them: each as the first of `versions` has it,
/// unless it is more like another's.
pub(super) fn before_edits(
    repo: &Repository,
    found: Option<Oid>,
    versions: &[Option<Oid>],
    pen: &Pen,
) -> Result<Option<Oid>> {
    let trees = versions.iter().map(|&commit| tree_of(repo, commit)).collect::<Result<Vec<_>>>()?;
    let mut index = Index::new()?;
    index.read_tree(&trees[0])?;
    each_change(
        repo,
        (versions[0], found),
        |path| is_within(path, &WRITABLE),
        |change| {
            let path = as_path(&change.path);
            let blobs = Vec::from_iter(trees.iter().map(|tree| repo.find_blob(tree.get_path(path).ok()?.id()).ok()));
            let contents = Vec::from_iter(blobs.iter().map(|blob| blob.as_ref().map(git2::Blob::content)));
            let was = nearest(change.to.as_deref(), &contents).and_then(|at| contents[at]);
            commits::put(repo, &mut index, change.path.clone(), was, change.mode)
        },
    )?;
    commits::commit(repo, versions[0], index.write_tree_to(repo)?, &commits::signature(pen, None)?, "As it was")
}
