//! Whether an approval lets an agent merge.

use std::fmt;

use super::PullRequest;
use crate::ids::Login;
use crate::team::{Approver, System, Team};

/// What `policies.merge` makes of a pull request's reviews.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Approval {
    /// An agent may merge it, on the approval of this account.
    Given(Login),
    /// Agents do not merge in its repository.
    NotEnabled,
    /// This account still asks for changes.
    ChangesRequested(Login),
    /// None of the allowed approvers has approved it.
    Missing,
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Given(by) => write!(f, "{by} approved it"),
            Self::NotEnabled => f.write_str("`policies.merge.on_approval` is off for its repository"),
            Self::ChangesRequested(by) => write!(f, "{by} still requests changes"),
            Self::Missing => f.write_str("none of `policies.merge.approvers` has approved it as it is now"),
        }
    }
}

/// Judges a pull request's reviews, and nothing else about it. `is_trusted_human` is asked about approvers who are
/// not agents, since without `humans:` only the code host knows.
pub fn approval(team: &Team, pr: &PullRequest, is_trusted_human: impl Fn(&Login) -> bool) -> Approval {
    let policy = &team.policies.merge;
    if !policy.applies_to(&pr.id.repo) {
        return Approval::NotEnabled;
    }
    let is_allowed = |login: &Login| {
        let agent = team.agent(System::Vcs, login);
        policy.approvers.iter().any(|approver| match approver {
            Approver::Humans => agent.is_none() && is_trusted_human(login),
            Approver::Role(role) => agent.is_some_and(|person| team.roles_of(person).contains(&role)),
            Approver::Handle(handle) => agent.is_some_and(|person| person.handle == *handle),
        })
    };
    // A stranger cannot hold a merge up, but a trusted human can even when only agents' approvals are needed.
    let may_object =
        |login: &&Login| is_allowed(login) || (team.agent(System::Vcs, login).is_none() && is_trusted_human(login));
    if let Some(by) = pr.changes_requested_by.iter().find(may_object) {
        return Approval::ChangesRequested(by.clone());
    }
    let approver = pr.approved_by.iter().find(|&login| *login != pr.author && is_allowed(login));
    approver.cloned().map_or(Approval::Missing, Approval::Given)
}
