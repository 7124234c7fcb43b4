//! Putting a worktree on a pull request's branch.

use git2::{BranchType, Oid, Repository, RepositoryState};
use outstaff_core::ids::{Branch, ItemId};

use crate::clone::{BaseClone, tracking};
use crate::tree::{Changes, Tree, contains, target};
use crate::{Result, saving};

fn local(branch: &Branch) -> String {
    format!("refs/heads/{branch}")
}

/// How a local branch stands to the origin's.
enum Standing {
    /// One contains the other, and this is the later.
    InLine(Oid),
    /// All of it was pushed, and then someone rewrote the origin's.
    Rewritten,
    /// Each has commits that the other lacks.
    Diverged,
}

fn standing(repo: &Repository, branch: &Branch) -> Result<Standing> {
    let theirs = repo.refname_to_id(&tracking(branch))?;
    let Some(ours) = target(repo, &local(branch))? else { return Ok(Standing::InLine(theirs)) };
    let was_pushed = |entry: git2::ReflogEntry<'_>| contains(repo, entry.id_new(), ours).unwrap_or(false);
    Ok(if contains(repo, theirs, ours)? {
        Standing::InLine(theirs)
    } else if repo.reflog(&tracking(branch))?.iter().any(was_pushed) {
        Standing::Rewritten
    } else if contains(repo, ours, theirs)? {
        Standing::InLine(ours)
    } else {
        Standing::Diverged
    })
}

/// Saves the local branch, which is about to be replaced. Gives the origin's tip, and what the round must know.
fn set_aside(repo: &Repository, item: ItemId, branch: &Branch) -> Result<(Oid, Option<String>)> {
    let kept = saving::keep(repo, item, repo.refname_to_id(&local(branch))?)?;
    let caveat = format!("The branch is as it was last pushed. Local commits that it lacks are kept as {kept}.");
    Ok((repo.refname_to_id(&tracking(branch))?, Some(caveat)))
}

impl BaseClone<'_> {
    /// Makes a new worktree on a branch. Gives what the round must know about that.
    pub(crate) fn start_on(&mut self, repo: &Repository, item: ItemId, branch: &Branch) -> Result<Option<String>> {
        let (commit, caveat) = match standing(repo, branch)? {
            Standing::InLine(commit) => (commit, None),
            Standing::Rewritten | Standing::Diverged => set_aside(repo, item, branch)?,
        };
        let tree = Tree::of_item(self.home, self.name, item);
        self.place_spare(&tree, commit)?;
        self.take_branch(repo, &tree, branch, commit)?;
        Ok(caveat)
    }

    /// Brings a worktree that has been worked in up to date on a branch, or else says why it is left as it is.
    pub(crate) fn catch_up(&mut self, tree: &Tree, item: ItemId, branch: &Branch) -> Result<Option<String>> {
        let repo = tree.open()?;
        let left = |why: &str| Ok(Some(format!("It was not brought up to date with origin/{branch}: {why}.")));
        if repo.state() != RepositoryState::Clean {
            return left("a rebase, merge or the like is under way in it");
        }
        let (commit, caveat) = match standing(&repo, branch)? {
            Standing::InLine(commit) => (commit, None),
            Standing::Rewritten => set_aside(&repo, item, branch)?,
            Standing::Diverged => return left("each has commits that the other lacks"),
        };
        let head = repo.refname_to_id("HEAD").ok();
        match tree.attached_to() {
            Some(other) if other != local(branch) => return left("it is on another branch"),
            None if !head.map_or(Ok(false), |head| contains(&repo, commit, head))? => {
                return left("it is detached at a commit that the branch lacks");
            }
            _ => {}
        }
        if head != Some(commit) && tree.check_out(&repo, &self.git, commit, Changes::Keep).is_err() {
            return left("uncommitted changes are in the way");
        }
        self.take_branch(&repo, tree, branch, commit).map(|()| caveat)
    }

    /// Puts the branch at `commit`, where `tree` already is, and `tree` on the branch. Any other item's worktree that
    /// is on it is detached where it stands, with its files untouched.
    fn take_branch(&self, repo: &Repository, tree: &Tree, branch: &Branch, commit: Oid) -> Result<()> {
        let reference = local(branch);
        let was = target(repo, &reference)?;
        for other in Tree::items(self.home, self.name).map(|item| Tree::of_item(self.home, self.name, item)) {
            if other.admin != tree.admin && other.attached_to().as_ref() == Some(&reference) {
                other.detach(was.unwrap_or(commit))?;
            }
        }
        if was != Some(commit) {
            repo.reference(&reference, commit, true, "brought up to date for a round")?;
        }
        let mut local = repo.find_branch(branch.as_str(), BranchType::Local)?;
        if !local.upstream().is_ok_and(|upstream| upstream.get().name_bytes() == tracking(branch).as_bytes()) {
            local.set_upstream(Some(&format!("origin/{branch}")))?;
        }
        tree.attach(&reference)
    }
}
