//! Where a round works.

use crate::ids::Branch;
use crate::permissions::Profile;
use crate::protocol::Offer;
use crate::pull_request::PrState;
use crate::repository::Access;
use crate::team::{Person, Repo, Team};
use crate::work::WorkKind;

/// The files in which a repository usually says how work is done in it.
pub const CONVENTION_FILES: &[&str] = &[
    "CONTRIBUTING.md",
    "AGENTS.md",
    ".github/CONTRIBUTING.md",
    "docs/CONTRIBUTING.md",
    ".github/pull_request_template.md",
];

/// What a round of this kind may change.
pub fn profile(team: &Team, person: &Person, kind: WorkKind) -> Profile {
    if kind == WorkKind::Chat { Profile::Chat } else { team.profile(person) }
}

/// The repository in which a round has a worktree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site<'a> {
    /// The repository.
    pub repo: &'a Repo,
    /// The branch of the agent's own open pull request; `None` for new work, which starts detached.
    pub branch: Option<&'a Branch>,
}

impl<'a> Site<'a> {
    /// Where an offer is worked on: the repository of its pull request or its ticket's, else the primary one, else
    /// the first that the person may write. `None` when the round has only its scratch directory.
    pub fn of(team: &'a Team, person: &Person, offer: &'a Offer) -> Option<Self> {
        if !Self::is_for(offer.kind) {
            return None;
        }
        let writable = |repo: &&Repo| team.access(person, &repo.name) == Some(Access::Write);
        let pr = offer.pr();
        if let Some(id) = offer.subject.pr().or(pr.map(|brief| &brief.pr.id)) {
            let own = pr.filter(|brief| brief.own && brief.pr.state == PrState::Open);
            let repo = team.repo(&id.repo).filter(writable)?;
            return Some(Self { repo, branch: own.map(|brief| &brief.pr.head_ref) });
        }
        let of_ticket =
            offer.context.wake.prs.iter().filter(|brief| brief.ticket.is_some() && brief.ticket == offer.ticket);
        let named = of_ticket.filter_map(|brief| team.repo(&brief.pr.id.repo)).find(writable);
        Some(Self { repo: named.or_else(|| Self::usual_repo(team, person))?, branch: None })
    }

    /// Whether a round of this kind has a worktree, given a write grant.
    pub(crate) fn is_for(kind: WorkKind) -> bool {
        use WorkKind::{Chat, Milestone, Reconcile, Review, TicketClosed};
        !matches!(kind, Chat | Review | Milestone | Reconcile | TicketClosed)
    }

    /// Where a person's new work starts unless it says otherwise.
    pub fn usual_repo(team: &'a Team, person: &Person) -> Option<&'a Repo> {
        let mut repos = team.primary_repo().into_iter().chain(&team.repos);
        repos.find(|repo| team.access(person, &repo.name) == Some(Access::Write))
    }
}
