//! One repository's issues.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::event::Cue;
use outstaff_core::ids::{Login, MilestoneId, RepoName};
use outstaff_core::ticket::{Comment, Milestone, MilestoneDetail};
use outstaff_core::time::Timestamp;
use outstaff_http::{Method, StatusCode};
use outstaff_issues::{Change, Deed, Enough, Event, Issue, IssueHost, IssueQuery, IssueState, NewIssue, Relation};
use outstaff_ports::{Delivery, PortError, PortResult, Rejection};
use serde_json::json;

use crate::api::{Api, unless_gone, whole_title};
use crate::wire::{self, State, TimelineEntry, User};

pub(crate) struct GiteaIssues {
    pub(crate) api: Arc<Api>,
    pub(crate) repo: RepoName,
}

impl From<wire::Milestone> for MilestoneDetail {
    fn from(it: wire::Milestone) -> Self {
        Self {
            milestone: Milestone { id: it.id.to_string().into(), title: it.title },
            body: it.description,
            closed: it.state == State::Closed,
            open_tickets: it.open_issues,
            closed_tickets: it.closed_issues,
        }
    }
}

impl From<wire::Issue> for Issue {
    fn from(it: wire::Issue) -> Self {
        Self {
            number: it.number,
            title: it.title,
            body: it.body,
            url: it.html_url,
            state: if it.state == State::Open { IssueState::Open } else { IssueState::Closed },
            labels: it.labels.into_iter().map(|label| label.name).collect(),
            assignees: it.assignees.into_iter().map(|user| user.login).collect(),
            author: it.user.account(),
            milestone: it.milestone.map(|milestone| MilestoneDetail::from(milestone).milestone),
            may_have: vec![Relation::BlockedBy, Relation::Blocks],
            created_at: it.created_at,
            updated_at: it.updated_at,
        }
    }
}

fn event(entry: TimelineEntry) -> Option<Event> {
    let wire::Comment { id, body, user, created_at } = entry.comment;
    let deed = match entry.kind {
        wire::Deed::Label if body == "1" => Deed::Labeled(entry.label?.name),
        wire::Deed::Label => Deed::Unlabeled(entry.label?.name),
        wire::Deed::Assignees if entry.removed_assignee => Deed::Unassigned(entry.assignee?.login),
        wire::Deed::Assignees => Deed::Assigned(entry.assignee?.login),
        wire::Deed::Close => Deed::Became(IssueState::Closed),
        wire::Deed::Reopen => Deed::Became(IssueState::Open),
        wire::Deed::Comment => Deed::Commented(id.to_string().into(), body),
        _ => return None,
    };
    Some(Event { id: id.to_string(), at: created_at, by: user.account(), deed })
}

/// 0 stands for none.
fn milestone_number(id: Option<&MilestoneId>) -> PortResult<u64> {
    id.map_or(Ok(0), |id| id.as_str().parse().map_err(|_| PortError::NotFound(format!("There is no milestone {id}."))))
}

impl GiteaIssues {
    async fn depend(&self, method: Method, number: &str, blocker: u64) -> PortResult<()> {
        let place = self.api.place(&self.repo)?;
        let request = self.api.write(method, &self.repo, &["issues", number, "dependencies"]).await?;
        let blocker = json!({ "owner": place.owner, "repo": place.name, "index": blocker });
        request.json(&blocker).send().await?.accepted().map(drop)
    }
}

#[async_trait]
impl IssueHost for GiteaIssues {
    const STATES_REASONS: bool = false;

    fn keeps(&self, relation: Relation) -> bool {
        matches!(relation, Relation::BlockedBy | Relation::Blocks)
    }

    async fn writer(&self) -> PortResult<Login> {
        self.api.writer().await.cloned()
    }

    async fn issue(&self, number: u64) -> PortResult<Option<Issue>> {
        let found = self.api.get(&self.repo, &["issues", &number.to_string()])?.fetch_if_there::<wire::Issue>().await?;
        if found.is_none() {
            let list = self.api.get(&self.repo, &["issues"])?.query("type", "issues").query("limit", 1);
            unless_gone(&self.repo, "issues", list.send().await?.accepted())?;
        }
        Ok(found.filter(|issue| issue.pull_request.is_none()).map(Issue::from))
    }

    async fn issues(&self, query: IssueQuery<'_>, enough: Enough<'_>) -> PortResult<Vec<Issue>> {
        let state = query.open.map_or("all", |open| if open { "open" } else { "closed" });
        let list = self.api.get(&self.repo, &["issues"])?.query("type", "issues").query("state", state);
        let mut pages = self.api.pages::<wire::Issue>(list.query_if("milestones", query.milestone)).await?;
        let mut issues = Vec::new();
        while let Some(page) = unless_gone(&self.repo, "issues", pages.next().await)? {
            issues.extend(page.into_iter().map(Issue::from));
            if enough(&issues) {
                break;
            }
        }
        Ok(issues)
    }

    async fn changed(&self, since: Option<Timestamp>) -> PortResult<(Timestamp, Vec<Issue>)> {
        let now = self.api.now().await?;
        let changed = self.api.changed(&self.repo, "issues", since.unwrap_or(now)).await?;
        Ok((now, changed.into_iter().map(Issue::from).collect()))
    }

    async fn history(&self, number: u64) -> PortResult<Vec<Event>> {
        Ok(self.api.timeline(&self.repo, number, 0).await?.into_iter().filter_map(event).collect())
    }

    async fn comments(&self, number: u64) -> PortResult<Vec<Comment>> {
        Ok(self.api.comments(&self.repo, number).await?.iter().map(wire::Comment::raw).collect())
    }

    async fn linked(&self, number: u64, relation: Relation) -> PortResult<Vec<u64>> {
        let list = if relation == Relation::Blocks { "blocks" } else { "dependencies" };
        let linked: Vec<wire::Issue> =
            match self.api.all(self.api.get(&self.repo, &["issues", &number.to_string(), list])?).await {
                // Dependencies can be switched off.
                Err(PortError::NotFound(_)) => Vec::new(),
                linked => linked?,
            };
        let is_ticket = |issue: &&wire::Issue| {
            let repo = issue.repository.as_ref().and_then(|it| self.api.repo_named(&it.full_name));
            issue.pull_request.is_none() && repo == Some(&self.repo)
        };
        Ok(linked.iter().filter(is_ticket).map(|issue| issue.number).collect())
    }

    async fn is_assignable(&self, login: &Login) -> PortResult<bool> {
        let users: Option<Vec<User>> = self.api.get(&self.repo, &["assignees"])?.fetch().await?;
        Ok(users.into_iter().flatten().any(|user| user.login == *login))
    }

    async fn create(&self, issue: &NewIssue<'_>) -> PortResult<Issue> {
        // For anyone else the server would file it, and leave out its labels and its assignee.
        let writer = self.api.writer().await?;
        if !self.is_assignable(writer).await? {
            let repo = &self.repo;
            return Err(PortError::Forbidden(format!("{writer} needs write access to the issues of {repo}.")));
        }
        let new = json!({
            "title": whole_title(issue.title)?,
            "body": issue.body,
            "labels": self.label_ids(&issue.labels).await?,
            "assignees": issue.assignee.as_slice(),
            "milestone": milestone_number(issue.milestone)?,
        });
        let request = self.api.write(Method::POST, &self.repo, &["issues"]).await?;
        request.json(&new).fetch::<wire::Issue>().await.map(Issue::from)
    }

    async fn change(&self, number: u64, change: Change<'_>) -> PortResult<()> {
        let number = &number.to_string();
        let fields = match change {
            Change::Title(title) => json!({ "title": whole_title(title)? }),
            Change::Body(body) => json!({ "body": body }),
            Change::State(state) => json!({ "state": if state == IssueState::Open { "open" } else { "closed" } }),
            Change::Milestone(id) => json!({ "milestone": milestone_number(id)? }),
            Change::Assignee(login) => json!({ "assignees": login.as_slice() }),
            Change::AddLabel(name) => return self.add_label(number, name).await,
            Change::RemoveLabel(name) => return self.remove_label(number, name).await,
            Change::Link(_, blocker) => return self.depend(Method::POST, number, blocker).await,
            Change::Unlink(_, blocker) => return self.depend(Method::DELETE, number, blocker).await,
        };
        let request = self.api.write(Method::PATCH, &self.repo, &["issues", number]).await?;
        let reply = request.json(&fields).repeatable().send().await?;
        if reply.status == StatusCode::PRECONDITION_FAILED {
            return Err(reply.refusal("an issue with open blockers cannot be closed. Close or unlink them first"));
        }
        reply.accepted().map(drop)
    }

    async fn comment(&self, number: u64, body: &str) -> PortResult<()> {
        self.api.comment(&self.repo, number, body).await.map(drop)
    }

    async fn milestones(&self, with_closed: bool) -> PortResult<Vec<MilestoneDetail>> {
        let list = self.api.get(&self.repo, &["milestones"])?.query("state", if with_closed { "all" } else { "open" });
        let mut milestones: Vec<wire::Milestone> = self.api.all(list).await?;
        milestones.sort_by_key(|milestone| milestone.id);
        Ok(milestones.into_iter().map(MilestoneDetail::from).collect())
    }

    async fn milestone(&self, id: &MilestoneId) -> PortResult<MilestoneDetail> {
        self.api.get(&self.repo, &["milestones", id.as_str()])?.fetch::<wire::Milestone>().await.map(Into::into)
    }

    async fn create_milestone(&self, title: &str, body: &str) -> PortResult<MilestoneDetail> {
        let request = self.api.write(Method::POST, &self.repo, &["milestones"]).await?;
        request.json(&json!({ "title": title, "description": body })).fetch::<wire::Milestone>().await.map(Into::into)
    }

    async fn close_milestone(&self, id: &MilestoneId) -> PortResult<MilestoneDetail> {
        let request = self.api.write(Method::PATCH, &self.repo, &["milestones", id.as_str()]).await?;
        request.json(&json!({ "state": "closed" })).repeatable().fetch::<wire::Milestone>().await.map(Into::into)
    }

    fn receive(&self, delivery: &Delivery) -> Result<Vec<Cue>, Rejection> {
        self.api.receive(delivery)
    }
}
