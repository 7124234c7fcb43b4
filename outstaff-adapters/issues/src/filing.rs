//! Filing a ticket.

use outstaff_core::ids::{Login, OnceKey};
use outstaff_core::ticket::{NewTicket, Ticket};
use outstaff_http::once;
use outstaff_ports::PortResult;

use crate::editing::Editor;
use crate::labels::{Labels, Marks};
use crate::{Issue, IssueHost, IssueQuery, IssueTracker, NewIssue};

/// How far back a repeat looks for the issue that it filed before. The host's search lags, so it cannot tell.
const RECENT_ISSUES: usize = 100;

/// The issue that this account filed under a key, if it did.
pub(crate) async fn filed_before(host: &impl IssueHost, writer: &Login, key: OnceKey) -> PortResult<Option<Issue>> {
    let enough = |issues: &[Issue]| issues.len() >= RECENT_ISSUES;
    let recent = host.issues(IssueQuery::default(), &enough).await?;
    Ok(recent.into_iter().find(|issue| issue.author.login == *writer && once::bears(&issue.body, &key)))
}

impl<Host: IssueHost> IssueTracker<Host> {
    pub(crate) async fn file(&self, new: &NewTicket, once: Option<&OnceKey>) -> PortResult<Ticket> {
        let writer = &self.host.writer().await?;
        let draft = self.draft(new, once).await?;
        let parent = match &new.parent {
            Some(parent) => Some(self.issue_of(parent).await?.number),
            None => None,
        };
        let find = |key| filed_before(&self.host, writer, key);
        let mut issue = once::write(once, find, self.host.create(&draft)).await?;
        if new.status.is_closed() {
            Editor { tracker: self, marks: Marks::of(&issue, &[]), issue: &issue }.move_to(new.status).await?;
        }
        if parent.is_some() {
            self.set_parent(issue.number, parent).await?;
        }
        if new.status.is_closed() || parent.is_some() {
            issue = self.issue(issue.number).await?;
        }
        self.ticket_of(&issue).await
    }

    async fn draft<'a>(&self, new: &'a NewTicket, once: Option<&OnceKey>) -> PortResult<NewIssue<'a>> {
        let ours = self.labels();
        new.labels.iter().try_for_each(|label| ours.check_plain(label.as_str()))?;
        self.check_holder(new.assignee.as_ref()).await?;
        let status = Some(ours.for_status(new.status)?).filter(|_| !new.status.is_closed());
        let agent = new.assignee.as_ref().and_then(|login| ours.for_holder(login));
        let assignee = new.assignee.as_ref().filter(|_| agent.is_none());
        let priority = new.priority.map(Labels::for_priority).transpose()?;
        let labels = new.labels.iter().map(ToString::to_string).chain(status).chain(priority).chain(agent).collect();
        let (title, milestone) = (&new.title, new.milestone.as_ref());
        Ok(NewIssue { title, body: once::marked(&new.body, once), labels, assignee, milestone })
    }
}
