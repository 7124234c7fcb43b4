//! GitHub's JSON for issues and milestones.

use outstaff_core::ticket::{self, MilestoneDetail};
use outstaff_issues::{IssueState, Relation};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::client::Client;
use crate::wire::{Label, Moment, User};

#[derive(Deserialize)]
pub(super) struct Issue {
    pub(super) id: u64,
    pub(super) number: u64,
    pub(super) repository_url: String,
    pub(super) updated_at: Moment,
    title: String,
    body: Option<String>,
    html_url: String,
    state: String,
    state_reason: Option<String>,
    labels: Vec<Label>,
    pub(super) assignees: Option<Vec<User>>,
    user: Option<User>,
    milestone: Option<Milestone>,
    created_at: Moment,
    pull_request: Option<IgnoredAny>,
    parent_issue_url: Option<IgnoredAny>,
    sub_issues_summary: Option<SubIssues>,
    issue_dependencies_summary: Option<Dependencies>,
}

#[derive(Deserialize)]
struct SubIssues {
    total: u64,
}

#[derive(Deserialize)]
struct Dependencies {
    total_blocked_by: u64,
    total_blocking: u64,
}

impl Issue {
    /// `None` for a pull request, which GitHub counts as an issue.
    pub(super) fn read(&self, client: &Client) -> Option<outstaff_issues::Issue> {
        let (author, body) = client.authorship(self.user.as_ref(), self.body.as_deref());
        let dependencies = self.issue_dependencies_summary.as_ref();
        let links = [
            (Relation::Parent, self.parent_issue_url.is_some()),
            (Relation::Child, self.sub_issues_summary.as_ref().is_some_and(|it| it.total > 0)),
            (Relation::BlockedBy, dependencies.is_some_and(|it| it.total_blocked_by > 0)),
            (Relation::Blocks, dependencies.is_some_and(|it| it.total_blocking > 0)),
        ];
        self.pull_request.is_none().then(|| outstaff_issues::Issue {
            number: self.number,
            title: self.title.clone(),
            body,
            url: self.html_url.clone(),
            state: if self.state == "open" { IssueState::Open } else { closed_as(self.state_reason.as_deref()) },
            labels: self
                .labels
                .iter()
                .map(|label| label.name.clone())
                .filter(|it| !client.is_signing_label(it))
                .collect(),
            assignees: self.assignees.iter().flatten().map(|user| user.login.clone()).collect(),
            author,
            milestone: self.milestone.as_ref().map(|milestone| milestone.read().milestone),
            may_have: links.into_iter().filter_map(|(relation, has)| has.then_some(relation)).collect(),
            created_at: self.created_at.0,
            updated_at: self.updated_at.0,
        })
    }
}

pub(super) fn closed_as(reason: Option<&str>) -> IssueState {
    if matches!(reason, Some("not_planned" | "duplicate")) { IssueState::NotPlanned } else { IssueState::Completed }
}

#[derive(Deserialize)]
pub(super) struct Milestone {
    pub(super) number: u64,
    title: String,
    description: Option<String>,
    state: String,
    open_issues: u64,
    closed_issues: u64,
}

impl Milestone {
    pub(super) fn read(&self) -> MilestoneDetail {
        MilestoneDetail {
            milestone: ticket::Milestone { id: self.number.to_string().into(), title: self.title.clone() },
            body: self.description.clone().unwrap_or_default(),
            closed: self.state != "open",
            open_tickets: self.open_issues,
            closed_tickets: self.closed_issues,
        }
    }
}
