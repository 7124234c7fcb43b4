//! Making the commits of a merge. No ref is moved here.

use git2::{Commit, Index, Oid, Signature, Sort, Time};
use outstaff_core::ids::CommitId;
use outstaff_core::pull_request::MergeMethod;
use outstaff_core::time::Timestamp;

use super::Graph;
use super::graph::commit_id;
use crate::fault::{Outcome, refused};

const CONFLICTS_NAMED: usize = 10;

/// A name on a commit.
#[derive(Clone)]
pub(in crate::forge) struct Author {
    pub(in crate::forge) name: String,
    pub(in crate::forge) email: String,
}

impl Author {
    pub(super) fn signature(&self, at: Timestamp) -> Outcome<Signature<'static>> {
        let plain = |text: &str| text.replace(|c: char| c.is_control() || c == '<' || c == '>', "_");
        Ok(Signature::new(&plain(&self.name), &plain(&self.email), &Time::new(at.0 / 1000, 0))?)
    }
}

pub(in crate::forge) struct MergeRequest {
    pub(in crate::forge) method: MergeMethod,
    pub(in crate::forge) base: CommitId,
    pub(in crate::forge) head: CommitId,
    /// For the one new commit of a merge or a squash.
    pub(in crate::forge) message: String,
    /// Whose work a squash is.
    pub(in crate::forge) author: Author,
    pub(in crate::forge) merger: Author,
    pub(in crate::forge) at: Timestamp,
}

impl Graph {
    pub(in crate::forge) fn merges_cleanly(&self, base: &CommitId, head: &CommitId) -> Outcome<bool> {
        Ok(match self.fork_point(base, head)? {
            None => false,
            Some(fork) => fork == *base || !self.merged_index(base, head)?.has_conflicts(),
        })
    }

    /// Whether merging either head gives the base the same files, as after a rebase that changed nothing else.
    pub(in crate::forge) fn same_change(&self, base: &CommitId, one: &CommitId, other: &CommitId) -> Outcome<bool> {
        let one = self.merged_tree(base, one)?;
        Ok(one.is_ok() && one == self.merged_tree(base, other)?)
    }

    /// The commit that the base is to move to.
    pub(in crate::forge) fn merge(&self, request: &MergeRequest) -> Outcome<CommitId> {
        let MergeRequest { base, head, message, at, .. } = request;
        match self.fork_point(base, head)? {
            None => return Err(refused("The branch has no history in common with its base. Rebase it on the base.")),
            Some(fork) if fork == *head => return Err(nothing_to_merge()),
            Some(_) => {}
        }
        let tree = self.merged_tree(base, head)?.map_err(|paths| {
            refused(format!("The branch conflicts with its base in {paths}. Rebase it, settle that, and push."))
        })?;
        let (base, head, merger) = (self.commit(base)?, self.commit(head)?, request.merger.signature(*at)?);
        let (author, parents) = match request.method {
            MergeMethod::Merge => (merger.clone(), vec![&base, &head]),
            MergeMethod::Squash => (request.author.signature(*at)?, vec![&base]),
            MergeMethod::Rebase => return self.replay(base, &head, tree, &merger).map(commit_id),
        };
        Ok(commit_id(self.0.commit(None, &author, &merger, message, &self.0.find_tree(tree)?, &parents)?))
    }

    /// Puts the head's commits on the base one by one. They must add up to `merged`, the tree that was reviewed.
    fn replay<'a>(&'a self, base: Commit<'a>, head: &Commit, merged: Oid, committer: &Signature) -> Outcome<Oid> {
        let tangled =
            || refused("The branch's commits cannot be replayed on its base one by one. Merge or squash it instead.");
        let mut walk = self.0.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
        walk.push(head.id())?;
        walk.hide(base.id())?;
        let (start, mut tip) = (base.id(), base);
        for id in walk {
            let commit = self.0.find_commit(id?)?;
            if commit.parent_count() > 1 {
                continue;
            }
            if commit.parent_ids().next() == Some(tip.id()) {
                tip = commit;
                continue;
            }
            let tree = self.write_tree(self.0.cherrypick_commit(&commit, &tip, 0, None)?)?.map_err(|_| tangled())?;
            if tree != tip.tree_id() {
                let (message, tree) = (String::from_utf8_lossy(commit.message_bytes()), self.0.find_tree(tree)?);
                let replayed = self.0.commit(None, &commit.author(), committer, &message, &tree, &[&tip])?;
                tip = self.0.find_commit(replayed)?;
            }
        }
        match tip {
            _ if tip.tree_id() != merged => Err(tangled()),
            _ if tip.id() == start => Err(nothing_to_merge()),
            _ => Ok(tip.id()),
        }
    }

    fn merged_index(&self, base: &CommitId, head: &CommitId) -> Outcome<Index> {
        Ok(self.0.merge_commits(&self.commit(base)?, &self.commit(head)?, None)?)
    }

    fn merged_tree(&self, base: &CommitId, head: &CommitId) -> Outcome<Result<Oid, String>> {
        if self.contains(head, base)? {
            return Ok(Ok(self.commit(head)?.tree_id()));
        }
        self.write_tree(self.merged_index(base, head)?)
    }

    /// The index as a tree, or the paths that conflict in it.
    fn write_tree(&self, mut index: Index) -> Outcome<Result<Oid, String>> {
        if !index.has_conflicts() {
            return Ok(Ok(index.write_tree_to(&self.0)?));
        }
        let entries = index.conflicts()?.flatten().filter_map(|sides| sides.our.or(sides.their).or(sides.ancestor));
        let paths: Vec<_> =
            entries.take(CONFLICTS_NAMED).map(|entry| String::from_utf8_lossy(&entry.path).into_owned()).collect();
        Ok(Err(paths.join(", ")))
    }
}

fn nothing_to_merge() -> crate::fault::Fault {
    refused("The base already has all that the branch changes. Push more commits, or close the pull request.")
}
