//! From issues to tickets.

use std::collections::BTreeSet;

use outstaff_core::ids::TicketKey;
use outstaff_core::ticket::{Comment, Standing, Ticket, TicketDetail, TicketFilter};
use outstaff_http::once;
use outstaff_ports::PortResult;

use crate::description::Description;
use crate::labels::{Marks, Meaning};
use crate::{Issue, IssueHost, IssueQuery, IssueTracker, Relation, read_all};

/// Each link in a description costs a request, so a list of false ones is not followed to its end.
const MOST_UNCONFIRMED: usize = 5;

impl<Host: IssueHost> IssueTracker<Host> {
    pub(crate) async fn issue(&self, number: u64) -> PortResult<Issue> {
        self.host.issue(number).await?.ok_or_else(|| self.project.no_ticket(&self.project.key(number)))
    }

    pub(crate) async fn issue_of(&self, key: &TicketKey) -> PortResult<Issue> {
        self.issue(self.project.number(key)?).await
    }

    pub(crate) async fn marks(&self, issue: &Issue) -> PortResult<Marks> {
        let history = if self.labels().is_ambiguous(issue) { self.host.history(issue.number).await? } else { vec![] };
        Ok(Marks::of(issue, &history))
    }

    /// The issues that it is linked to in one way, by the host or in its description.
    pub(crate) async fn linked(&self, issue: &Issue, relation: Relation) -> PortResult<BTreeSet<u64>> {
        let (mut numbers, mut doubts) = (BTreeSet::new(), 0);
        // A stranger can write anything in their own issue, so the other end must say so too.
        let confirms =
            |other: Issue| Description::parse(&other.body).links.contains(&(relation.inverse(), issue.number));
        for (_, number) in Description::parse(&issue.body).links.into_iter().filter(|link| link.0 == relation) {
            if doubts == MOST_UNCONFIRMED {
                break;
            } else if self.host.issue(number).await?.is_some_and(confirms) {
                numbers.insert(number);
            } else {
                doubts += 1;
            }
        }
        if issue.may_have.contains(&relation) {
            numbers.extend(self.host.linked(issue.number, relation).await?);
        }
        Ok(numbers)
    }

    async fn linked_keys(&self, issue: &Issue, relation: Relation) -> PortResult<Vec<TicketKey>> {
        Ok(self.linked(issue, relation).await?.into_iter().map(|number| self.project.key(number)).collect())
    }

    pub(crate) async fn ticket_of(&self, issue: &Issue) -> PortResult<Ticket> {
        let labels = self.labels();
        let Standing { status, assignee } = labels.standing(&self.marks(issue).await?);
        let priority = |label: &String| if let Meaning::Priority(it) = labels.meaning(label) { Some(it) } else { None };
        let plain = issue.labels.iter().filter(|label| labels.meaning(label) == Meaning::Plain);
        Ok(Ticket {
            key: self.project.key(issue.number),
            title: issue.title.clone(),
            url: Some(issue.url.clone()),
            status,
            assignee,
            author: Some(issue.author.login.clone()),
            labels: plain.map(|label| label.as_str().into()).collect(),
            priority: issue.labels.iter().filter_map(priority).min(),
            milestone: issue.milestone.clone(),
            parent: self.linked_keys(issue, Relation::Parent).await?.pop(),
            children: self.linked_keys(issue, Relation::Child).await?,
            blocked_by: self.linked_keys(issue, Relation::BlockedBy).await?,
            blocks: self.linked_keys(issue, Relation::Blocks).await?,
            updated_at: issue.updated_at,
        })
    }

    pub(crate) async fn detail_of(&self, issue: &Issue, last_comments: usize) -> PortResult<TicketDetail> {
        let comments = self.host.comments(issue.number).await?;
        let earlier_comments = comments.len().saturating_sub(last_comments);
        let shown = comments.into_iter().skip(earlier_comments);
        Ok(TicketDetail {
            ticket: self.ticket_of(issue).await?,
            body: Description::parse(&issue.body).text,
            comments: shown.map(|comment| Comment { body: once::unmarked(&comment.body), ..comment }).collect(),
            earlier_comments,
            prs: Vec::new(),
            related: self.linked_keys(issue, Relation::Related).await?,
        })
    }

    pub(crate) async fn tickets(&self, filter: &TicketFilter) -> PortResult<Vec<Ticket>> {
        let (labels, limit) = (self.labels(), filter.limit.unwrap_or(usize::MAX));
        let in_milestone = |issue: &Issue| filter.passes_milestone(issue.milestone.as_ref());
        let surely_passes = |issue: &Issue| {
            in_milestone(issue)
                && !labels.is_ambiguous(issue)
                && filter.passes_standing(&labels.standing(&Marks::of(issue, &[])))
        };
        let wants = |closed| filter.statuses.iter().any(|status| status.is_closed() == closed);
        let query = IssueQuery {
            open: (wants(true) != wants(false)).then(|| wants(false)),
            milestone: filter.milestone.as_ref(),
        };
        let enough = |issues: &[Issue]| {
            issues.len() >= limit && issues.iter().filter(|issue| surely_passes(issue)).count() >= limit
        };
        let (mut sure, mut candidates) = (0, self.host.issues(query, &enough).await?);
        // One that was filed between two pages pushes another onto both.
        candidates.sort_by_key(|issue| std::cmp::Reverse(issue.number));
        candidates.dedup_by_key(|issue| issue.number);
        candidates.retain(|issue| {
            let (is_needed, is_sure) = (sure < limit, surely_passes(issue));
            sure += usize::from(is_sure);
            is_needed && (is_sure || (in_milestone(issue) && labels.is_ambiguous(issue)))
        });
        let tickets = read_all(candidates.iter().map(|issue| self.ticket_of(issue)).collect()).await?;
        Ok(tickets.into_iter().filter(|ticket| filter.passes(ticket)).take(limit).collect())
    }
}
