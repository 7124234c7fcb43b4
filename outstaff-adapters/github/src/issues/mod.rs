//! GitHub Issues, as the host of a tracker.

mod changes;
mod history;
mod labels;
mod wire;

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::event::Cue;
use outstaff_core::ids::{Login, MilestoneId, RepoName};
use outstaff_core::team::System;
use outstaff_core::ticket::{Comment, MilestoneDetail};
use outstaff_core::time::Timestamp;
use outstaff_http::{Method, Request};
use outstaff_issues::{Change, Enough, Event, Issue, IssueHost, IssueQuery, NewIssue, Project, Relation};
use outstaff_ports::{AdapterContext, Delivery, PortError, PortResult, Rejection};
use serde::de::IgnoredAny;
use serde_json::json;

use self::changes::milestone_number;
use crate::client::{Client, Repo};

pub(crate) struct GitHubIssues {
    pub(crate) client: Arc<Client>,
    pub(crate) name: RepoName,
}

impl GitHubIssues {
    pub(crate) fn of(context: &AdapterContext, project: &Project) -> PortResult<Self> {
        Ok(Self { client: Client::new(context, System::Tracker)?.into(), name: project.repo.clone() })
    }

    fn repo(&self) -> PortResult<Repo<'_>> {
        self.client.repo(&self.name)
    }

    fn read(&self, issues: &[wire::Issue]) -> Vec<Issue> {
        issues.iter().filter_map(|issue| issue.read(&self.client)).collect()
    }

    /// It may well come back, with its tickets, so events wait for it.
    fn out_of_sight(&self, error: PortError) -> PortError {
        match error {
            PortError::NotFound(why) => {
                PortError::Unavailable(format!("The issues of {} are out of sight. {why}", self.name))
            }
            other => other,
        }
    }
}

#[async_trait]
impl IssueHost for GitHubIssues {
    const STATES_REASONS: bool = true;

    /// Enterprise Server has no API for sub-issues, and one for dependencies only since 3.19.
    fn keeps(&self, relation: Relation) -> bool {
        relation != Relation::Related && !self.client.addresses.is_enterprise_server()
    }

    async fn writer(&self) -> PortResult<Login> {
        self.repo()?.writer().await
    }

    async fn issue(&self, number: u64) -> PortResult<Option<Issue>> {
        let repo = self.repo()?;
        match repo.raw_issue(number).await {
            Ok(issue) => Ok(issue.read(&self.client)),
            Err(PortError::NotFound(_)) => {
                repo.get(&[]).fetch::<IgnoredAny>().await.map(|_| None).map_err(|error| self.out_of_sight(error))
            }
            Err(error) => Err(error),
        }
    }

    async fn issues(&self, query: IssueQuery<'_>, enough: Enough<'_>) -> PortResult<Vec<Issue>> {
        let state = query.open.map_or("all", |open| if open { "open" } else { "closed" });
        let (repo, milestone) = (self.repo()?, query.milestone.map(milestone_number).transpose()?);
        let call =
            repo.get(&[&"issues"]).query("state", state).with(|request| request.query_if("milestone", milestone));
        Ok(self.read(&call.until(|issues| enough(&self.read(issues))).await?))
    }

    async fn changed(&self, since: Option<Timestamp>) -> PortResult<(Timestamp, Vec<Issue>)> {
        let repo = self.repo()?;
        let call = repo.get(&[&"issues"]).query("state", "all");
        let (now, issues) = call.latest("updated", since, |issue: &wire::Issue| issue.updated_at.0).await?;
        Ok((now, self.read(&issues)))
    }

    async fn history(&self, number: u64) -> PortResult<Vec<Event>> {
        self.repo()?.history(number).await
    }

    async fn comments(&self, number: u64) -> PortResult<Vec<Comment>> {
        self.repo()?.comments(number).await
    }

    async fn linked(&self, number: u64, relation: Relation) -> PortResult<Vec<u64>> {
        let repo = self.repo()?;
        let linked: PortResult<Vec<wire::Issue>> = match relation {
            Relation::Parent => repo.get(&[&"issues", &number, &"parent"]).fetch().await.map(|parent| vec![parent]),
            Relation::Child => repo.get(&[&"issues", &number, &"sub_issues"]).all().await,
            Relation::BlockedBy => repo.get(&[&"issues", &number, &"dependencies", &"blocked_by"]).all().await,
            Relation::Blocks => repo.get(&[&"issues", &number, &"dependencies", &"blocking"]).all().await,
            Relation::Related => Ok(Vec::new()),
        };
        let home = format!("/repos/{}/{}", repo.hosted.owner, repo.hosted.name).to_ascii_lowercase();
        let is_ours = |issue: &wire::Issue| issue.repository_url.to_ascii_lowercase().ends_with(&home);
        match linked {
            Err(PortError::NotFound(_)) => Ok(Vec::new()),
            linked => Ok(linked?.into_iter().filter(is_ours).map(|issue| issue.number).collect()),
        }
    }

    async fn is_assignable(&self, login: &Login) -> PortResult<bool> {
        match self.repo()?.get(&[&"assignees", login]).send().await {
            Err(PortError::NotFound(_)) => Ok(false),
            reply => reply.map(|_| true),
        }
    }

    async fn create(&self, issue: &NewIssue<'_>) -> PortResult<Issue> {
        self.repo()?.create_issue(issue).await
    }

    async fn change(&self, number: u64, change: Change<'_>) -> PortResult<()> {
        self.repo()?.change_issue(number, change).await
    }

    async fn comment(&self, number: u64, body: &str) -> PortResult<()> {
        self.repo()?.post_comment(number, body).await.map(drop)
    }

    async fn milestones(&self, with_closed: bool) -> PortResult<Vec<MilestoneDetail>> {
        let state = if with_closed { "all" } else { "open" };
        let mut milestones: Vec<wire::Milestone> =
            self.repo()?.get(&[&"milestones"]).query("state", state).all().await?;
        milestones.sort_by_key(|milestone| milestone.number);
        Ok(milestones.iter().map(wire::Milestone::read).collect())
    }

    async fn milestone(&self, id: &MilestoneId) -> PortResult<MilestoneDetail> {
        Ok(self.repo()?.get(&[&"milestones", &milestone_number(id)?]).fetch::<wire::Milestone>().await?.read())
    }

    async fn create_milestone(&self, title: &str, body: &str) -> PortResult<MilestoneDetail> {
        let fields = json!({ "title": title, "description": body });
        Ok(self.repo()?.write(Method::POST, &[&"milestones"]).json(fields).fetch::<wire::Milestone>().await?.read())
    }

    async fn close_milestone(&self, id: &MilestoneId) -> PortResult<MilestoneDetail> {
        let repo = self.repo()?;
        let call = repo.write(Method::PATCH, &[&"milestones", &milestone_number(id)?]).with(Request::repeatable);
        Ok(call.json(json!({ "state": "closed" })).fetch::<wire::Milestone>().await?.read())
    }

    fn receive(&self, delivery: &Delivery) -> Result<Vec<Cue>, Rejection> {
        self.client.receive(delivery)
    }
}
