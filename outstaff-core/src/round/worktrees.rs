//! Which further checkouts a round gets, and which it may ask for.

use crate::failure::Failure;
use crate::ids::{Branch, ItemId, PrId, RepoName};
use crate::protocol::Offer;
use crate::pull_request::{PrState, PullRequest};
use crate::repository::{Access, Repository};
use crate::team::{Person, System, Team};
use crate::work::WorkKind;

/// The pull request that a round starts in a throwaway checkout of: the one that it reviews, or one that it is about
/// and cannot work on.
pub fn inspected<'a>(team: &Team, person: &Person, offer: &'a Offer) -> Option<&'a PrId> {
    let pr = offer.subject.pr().filter(|_| offer.kind != WorkKind::Chat)?;
    (team.access(person, &pr.repo)? == Access::Read || offer.kind == WorkKind::Review).then_some(pr)
}

/// Whether a pull request's code may run with its repository's secrets: only when someone on the team opened it.
pub fn vouched_for(team: &Team, pr: &PullRequest) -> bool {
    team.member(System::Vcs, &pr.author).is_some()
}

/// Whether a person may have a worktree in a repository.
pub fn may_add_worktree(team: &Team, person: &Person, repo: &RepoName) -> Result<(), Failure> {
    if team.access(person, repo) == Some(Access::Write) {
        return Ok(());
    }
    let message = format!("You may only read {repo}. `ost repo checkout {repo}` makes a copy to build and test in.");
    Err(Failure::new("repo.not_granted", message))
}

/// Whether a person who checks out a pull request of `repo` gets a worktree on its branch, and not a throwaway copy.
pub fn may_continue(team: &Team, person: &Person, repo: &RepoName, pr: &PullRequest) -> bool {
    let is_own = team.agent(System::Vcs, &pr.author) == Some(person);
    is_own && pr.state == PrState::Open && may_add_worktree(team, person, repo).is_ok()
}

/// Whether a worktree may be put on a branch of this name. Git has the last word on what a name may be.
pub fn check_branch(branch: &Branch, repository: &Repository) -> Result<(), Failure> {
    let name = branch.as_str();
    if *branch == repository.default_branch {
        let message = format!("Nobody works on {branch} itself. Name a branch of your own, or leave `--branch` out.");
        Err(Failure::new("branch.default", message))
    } else if name.len() > 200 || name.starts_with('-') || name.contains("@{") || name.contains(char::is_control) {
        Err(Failure::new("option.invalid", "That cannot be a branch's name. Choose one like `fix/ACME-1-totals`."))
    } else {
        Ok(())
    }
}

/// Another item's worktree is on the branch.
pub fn taken_branch(branch: &Branch, by: ItemId) -> Failure {
    let remedy =
        "Leave the change to that item, or use another branch. From chat, `ost work attach` adds a request to it.";
    Failure::new("branch.taken", format!("The worktree of {by} is on {branch}. {remedy}"))
}
