//! Writing to an issue.

use outstaff_core::ids::{Login, MilestoneId};
use outstaff_http::{Method, Request};
use outstaff_issues::{Change, Issue, IssueState, NewIssue, Relation};
use outstaff_ports::{PortError, PortResult};
use serde_json::{Value, json};

use super::wire;
use crate::client::Repo;

pub(super) fn milestone_number(id: &MilestoneId) -> PortResult<u64> {
    id.as_str().parse().map_err(|_| PortError::NotFound(format!("There is no milestone {id}. Give its number.")))
}

impl Repo<'_> {
    pub(super) async fn create_issue(&self, new: &NewIssue<'_>) -> PortResult<Issue> {
        let signature = self.client.own_label();
        let body = json!({
            "title": new.title,
            "body": self.client.signed(&new.body),
            "labels": Vec::from_iter(signature.iter().chain(&new.labels)),
            "assignees": Vec::from_iter(new.assignee),
            "milestone": new.milestone.map(milestone_number).transpose()?,
        });
        let made: wire::Issue = self.write(Method::POST, &[&"issues"]).json(body).fetch().await?;
        if let Some(label) = &signature {
            self.apply(made.number, Change::RemoveLabel(label)).await?;
        }
        check_assigned(&made, new.assignee)?;
        made.read(self.client).ok_or_else(|| PortError::Refused("GitHub made a pull request of the issue.".into()))
    }

    pub(super) async fn change_issue(&self, number: u64, change: Change<'_>) -> PortResult<()> {
        let is_judged =
            matches!(change, Change::State(_) | Change::Assignee(_) | Change::AddLabel(_) | Change::RemoveLabel(_));
        let Some(signature) = self.client.own_label().filter(|_| is_judged) else {
            return self.apply(number, change).await;
        };
        // One that a crash left on would make no new event.
        self.apply(number, Change::RemoveLabel(&signature)).await?;
        self.apply(number, Change::AddLabel(&signature)).await?;
        let outcome = self.apply(number, change).await;
        self.apply(number, Change::RemoveLabel(&signature)).await.and(outcome)
    }

    async fn apply(&self, number: u64, change: Change<'_>) -> PortResult<()> {
        let call = match change {
            Change::Title(title) => return self.patch(number, json!({ "title": title })).await.map(drop),
            Change::Body(body) => {
                let author = self.raw_issue(number).await?.read(self.client).map(|issue| issue.author);
                let body = author.map_or_else(|| body.to_owned(), |author| self.client.signed_like(body, &author));
                return self.patch(number, json!({ "body": body })).await.map(drop);
            }
            Change::State(state) => {
                let fields = match state {
                    IssueState::Open => json!({ "state": "open" }),
                    IssueState::NotPlanned => json!({ "state": "closed", "state_reason": "not_planned" }),
                    IssueState::Closed | IssueState::Completed => {
                        json!({ "state": "closed", "state_reason": "completed" })
                    }
                };
                return self.patch(number, fields).await.map(drop);
            }
            Change::Milestone(id) => {
                return self
                    .patch(number, json!({ "milestone": id.map(milestone_number).transpose()? }))
                    .await
                    .map(drop);
            }
            Change::Assignee(login) => {
                return check_assigned(
                    &self.patch(number, json!({ "assignees": Vec::from_iter(login) })).await?,
                    login,
                );
            }
            Change::AddLabel(label) => {
                let call = self.write(Method::POST, &[&"issues", &number, &"labels"]);
                call.json(json!({ "labels": [label] })).with(Request::repeatable)
            }
            Change::RemoveLabel(label) => {
                let call = self.write(Method::DELETE, &[&"issues", &number, &"labels", &label]);
                return call.with(Request::repeatable).fetch_if_there::<Value>().await.map(drop);
            }
            // These take an issue's id, and not its number.
            Change::Link(Relation::Parent, parent) => {
                let child = json!({ "sub_issue_id": self.raw_issue(number).await?.id, "replace_parent": true });
                self.write(Method::POST, &[&"issues", &parent, &"sub_issues"]).json(child)
            }
            Change::Unlink(Relation::Parent, parent) => {
                let child = json!({ "sub_issue_id": self.raw_issue(number).await?.id });
                self.write(Method::DELETE, &[&"issues", &parent, &"sub_issue"]).json(child)
            }
            Change::Link(_, blocker) => {
                let blocker = json!({ "issue_id": self.raw_issue(blocker).await?.id });
                self.write(Method::POST, &[&"issues", &number, &"dependencies", &"blocked_by"]).json(blocker)
            }
            Change::Unlink(_, blocker) => {
                let blocker = self.raw_issue(blocker).await?.id;
                self.write(Method::DELETE, &[&"issues", &number, &"dependencies", &"blocked_by", &blocker])
            }
        };
        call.send().await.map(drop)
    }

    pub(super) async fn raw_issue(&self, number: u64) -> PortResult<wire::Issue> {
        self.get(&[&"issues", &number]).fetch().await
    }

    async fn patch(&self, number: u64, fields: Value) -> PortResult<wire::Issue> {
        self.write(Method::PATCH, &[&"issues", &number]).json(fields).with(Request::repeatable).fetch().await
    }
}

/// GitHub drops an assignee that it will not have, and says nothing.
fn check_assigned(issue: &wire::Issue, login: Option<&Login>) -> PortResult<()> {
    match login.filter(|&login| issue.assignees.iter().flatten().all(|user| user.login != *login)) {
        Some(login) => Err(PortError::Refused(format!(
            "GitHub did not assign issue {} to {login}. Check that both accounts have access to the repository.",
            issue.number
        ))),
        None => Ok(()),
    }
}
