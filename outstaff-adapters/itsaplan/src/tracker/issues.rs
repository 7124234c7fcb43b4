//! Reading issues.

use std::cmp::Reverse;
use std::collections::HashMap;

use outstaff_core::ids::TicketKey;
use outstaff_core::ticket::{Comment, LinkKind, Milestone, Status, Ticket, TicketDetail, TicketFilter};
use outstaff_core::time::{Timestamp, rfc3339};
use outstaff_http::{Method, once};
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;
use serde_json::Value;

use super::PlanTracker;
use super::development::DevelopmentLink;
use crate::project::Project;

/// From priority 1 on.
pub(super) const PRIORITIES: [&str; 4] = ["urgent", "high", "medium", "low"];

/// An issue that was read by itself.
#[derive(Deserialize)]
pub(super) struct Issue {
    #[serde(flatten)]
    facts: Facts,
    pub(super) links: Vec<Link>,
    parent: Option<Relative>,
    subtasks: Vec<Relative>,
    fields: Vec<FieldValue>,
    #[serde(default)]
    pub(super) development: Vec<DevelopmentLink>,
}

/// An issue on the board, which names others only by id.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Card {
    #[serde(flatten)]
    facts: Facts,
    links: Vec<CardLink>,
    subtask_count: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Facts {
    pub(super) id: u64,
    sequence_number: u64,
    pub(super) title: String,
    pub(super) description: String,
    column_id: u64,
    pub(super) assignee_user_id: Option<String>,
    parent_id: Option<u64>,
    priority: Option<String>,
    pub(super) label_ids: Vec<u64>,
    initiative: Option<Initiative>,
    archived_at: Option<String>,
    #[serde(deserialize_with = "rfc3339")]
    updated_at: Timestamp,
}

#[derive(Deserialize)]
struct Initiative {
    id: u64,
    title: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Relative {
    pub(super) id: u64,
    pub(super) sequence_number: u64,
}

#[derive(Deserialize)]
pub(super) struct Link {
    pub(super) id: u64,
    kind: String,
    direction: String,
    pub(super) issue: Relative,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CardLink {
    relation: String,
    issue_id: u64,
}

#[derive(Deserialize)]
struct FieldValue {
    name: String,
    value: Value,
}

#[derive(Deserialize)]
struct Board {
    issues: Vec<Card>,
}

impl Link {
    pub(super) fn kind(&self) -> Option<LinkKind> {
        match (self.kind.as_str(), self.direction.as_str()) {
            ("blocks", "outward") => Some(LinkKind::Blocks),
            ("blocks", _) => Some(LinkKind::BlockedBy),
            ("relates", _) => Some(LinkKind::Relates),
            _ => None,
        }
    }
}

impl std::ops::Deref for Issue {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.facts
    }
}

impl Issue {
    pub(super) fn numbers(&self) -> impl Iterator<Item = (&str, f64)> {
        self.fields.iter().filter_map(|field| Some((field.name.as_str(), field.value.as_f64()?)))
    }

    fn linked(&self, kind: LinkKind, project: &Project) -> Vec<TicketKey> {
        keys(project, self.links.iter().filter(|it| it.kind() == Some(kind)).map(|it| it.issue.sequence_number))
    }
}

impl Facts {
    fn is_known_to(&self, project: &Project) -> bool {
        project.column(self.column_id).is_some()
            && project.knows(&self.assignee_user_id)
            && self.label_ids.iter().all(|&label| project.label(label).is_some())
    }
}

fn keys(project: &Project, numbers: impl IntoIterator<Item = u64>) -> Vec<TicketKey> {
    let mut numbers = Vec::from_iter(numbers);
    numbers.sort_unstable();
    numbers.into_iter().map(|number| project.key_of(number)).collect()
}

impl PlanTracker {
    /// The ticket, without its author and its relatives. An issue that was archived while open counts as canceled.
    fn bare(&self, facts: &Facts, project: &Project) -> Ticket {
        let (number, key) = (facts.sequence_number, project.key_of(facts.sequence_number));
        let column = project.column(facts.column_id);
        let status = column.map_or(Status::Unmapped, |column| project.status(column, self.member.statuses()));
        let status = if facts.archived_at.is_some() && !status.is_closed() { Status::Canceled } else { status };
        let url = self.member.web_url.as_ref().map(|web| match &project.about.team_ref {
            Some(team) => format!("{web}/{team}/issue/{key}"),
            None => format!("{web}/project/{}/issue/{number}", project.about.key),
        });
        let initiative = facts.initiative.as_ref();
        Ticket {
            url,
            assignee: facts.assignee_user_id.as_deref().map(|user| project.login(Some(user))),
            labels: facts.label_ids.iter().filter_map(|&id| Some(project.label(id)?.name.as_str().into())).collect(),
            priority: (1..).zip(PRIORITIES).find(|(_, name)| facts.priority.as_deref() == Some(name)).map(|(at, _)| at),
            milestone: initiative.map(|it| Milestone { id: it.id.to_string().into(), title: it.title.clone() }),
            updated_at: facts.updated_at,
            ..Ticket::new(key, &facts.title, status)
        }
    }

    pub(super) async fn present(&self, issue: &Issue, author: Option<String>) -> PortResult<Ticket> {
        let project =
            &*self.member.project_where(|project| issue.is_known_to(project) && project.knows(&author)).await?;
        Ok(Ticket {
            author: project.account(author.as_deref()).map(|account| account.login),
            parent: issue.parent.as_ref().map(|parent| project.key_of(parent.sequence_number)),
            children: keys(project, issue.subtasks.iter().map(|child| child.sequence_number)),
            blocked_by: issue.linked(LinkKind::BlockedBy, project),
            blocks: issue.linked(LinkKind::Blocks, project),
            ..self.bare(issue, project)
        })
    }

    pub(super) async fn read_detail(&self, key: &TicketKey, wanted: usize) -> PortResult<TicketDetail> {
        let issue: Issue = self.member.issue(key).await?;
        let history = self.history(issue.id, None).await?;
        let author = history.iter().find(|row| row.is("created")).and_then(|row| row.actor_user_id.clone());
        let ticket = self.present(&issue, author).await?;
        let project = self.member.project_where(|it| history.iter().all(|row| it.knows(&row.actor_user_id))).await?;
        let mut said = history.iter().filter_map(|row| Some((row, row.comment()?)));
        let latest = said.by_ref().take(wanted).map(|(row, body)| Comment {
            id: row.id.to_string().into(),
            author: project.login(row.actor_user_id.as_deref()),
            body: once::unmarked(body),
            at: row.created_at,
        });
        let mut comments = Vec::from_iter(latest);
        comments.reverse();
        Ok(TicketDetail {
            ticket,
            body: once::unmarked(&issue.description),
            comments,
            earlier_comments: said.count(),
            prs: issue.development.iter().filter_map(|link| link.pull_request(&self.member.team)).collect(),
            related: issue.linked(LinkKind::Relates, &project),
        })
    }

    /// The service's lists stop at 500 and leave links out, so this reads the board, which has all but the archived.
    pub(super) async fn read_board(&self, filter: &TicketFilter) -> PortResult<Vec<Ticket>> {
        let api = &self.member.api;
        let Board { issues: mut cards } = api.fetch(api.in_project(Method::GET, "issues/board")).await?;
        cards.sort_by_key(|card| Reverse(card.facts.sequence_number));
        let project = &*self.member.project_where(|it| cards.iter().all(|card| card.facts.is_known_to(it))).await?;
        let chosen =
            cards.iter().map(|card| (card, self.bare(&card.facts, project))).filter(|(_, it)| filter.passes(it));
        let chosen: Vec<_> = chosen.take(filter.limit.unwrap_or(usize::MAX)).collect();
        let mut authors = self.authors(&Vec::from_iter(chosen.iter().map(|(card, _)| card.facts.id))).await?;
        let (family, mut tickets) = (Family::of(&cards), Vec::new());
        for (card, bare) in chosen {
            let (author, key) = (authors.remove(&card.facts.id), bare.key.clone());
            let bare = Ticket { author: project.account(author.as_deref()).map(|account| account.login), ..bare };
            tickets.push(match family.complete(bare, card, project) {
                Some(ticket) => ticket,
                None => match self.member.issue(&key).await {
                    Err(PortError::NotFound(_)) => continue,
                    issue => self.present(&issue?, author).await?,
                },
            });
        }
        Ok(tickets)
    }
}

/// By an issue's id: its number, and the numbers of its subtasks.
#[derive(Default)]
struct Family {
    numbers: HashMap<u64, u64>,
    children: HashMap<u64, Vec<u64>>,
}

impl Family {
    fn of(cards: &[Card]) -> Self {
        let mut family = Self::default();
        for Card { facts, .. } in cards {
            family.numbers.insert(facts.id, facts.sequence_number);
            if let Some(parent) = facts.parent_id {
                family.children.entry(parent).or_default().push(facts.sequence_number);
            }
        }
        family
    }

    /// The ticket with its relatives, unless one of them is archived, and so not on the board.
    fn complete(&self, ticket: Ticket, card: &Card, project: &Project) -> Option<Ticket> {
        let on_board = |ids: Vec<u64>| {
            let numbers: Option<Vec<_>> = ids.iter().map(|id| self.numbers.get(id).copied()).collect();
            Some(keys(project, numbers?))
        };
        let linked = |kind: LinkKind| {
            on_board(card.links.iter().filter(|it| it.relation == kind.as_str()).map(|it| it.issue_id).collect())
        };
        let children = self.children.get(&card.facts.id).cloned().unwrap_or_default();
        Some(Ticket {
            parent: on_board(Vec::from_iter(card.facts.parent_id))?.pop(),
            children: (children.len() == card.subtask_count).then(|| keys(project, children))?,
            blocked_by: linked(LinkKind::BlockedBy)?,
            blocks: linked(LinkKind::Blocks)?,
            ..ticket
        })
    }
}
