//! The activity log as the tracker's feed.

use outstaff_core::event::{FeedEntry, Happening, Page};
use outstaff_core::ids::{Cursor, Login};
use outstaff_core::ticket::Status;
use outstaff_core::time::Timestamp;
use outstaff_http::once;
use outstaff_issues::Windows;
use outstaff_ports::{PortError, PortResult};

use super::PlanTracker;
use super::activity::{Activity, Side};
use super::issues::Issue;
use crate::project::{Person, Project};

/// The changes after which a ticket is read again, besides moves and assignments.
const EDITS: [&str; 12] = [
    "archived",
    "initiative",
    "label_add",
    "label_remove",
    "link_add",
    "link_remove",
    "parent",
    "priority",
    "restored",
    "subtask_add",
    "subtask_remove",
    "title",
];

impl PlanTracker {
    pub(super) async fn read_feed(&self, cursor: Option<Cursor>) -> PortResult<Page> {
        let (mut windows, key) = (Windows::of(cursor.as_ref()), &self.member.api.project);
        let start = windows.start(key);
        let is_old = |row: &Activity, now: Timestamp| row.created_at < start.unwrap_or(now);
        let (mut rows, now) =
            self.activity_until(&[], |rows, now| rows.last().is_some_and(|it| is_old(it, now))).await?;
        rows.retain(|row| !is_old(row, now));
        rows.reverse();
        let entries = if rows.is_empty() { Vec::new() } else { self.entries(&rows).await? };
        windows.advance(key, now, entries);
        Ok(windows.page())
    }

    async fn entries(&self, rows: &[Activity]) -> PortResult<Vec<FeedEntry>> {
        let is_known = |row: &Activity, project: &Project| {
            let has_columns = || row.sides().iter().all(|side| self.status(side, project).is_some());
            // A display name is only as good as the list of members is fresh.
            project.knows(&row.actor_user_id) && !row.is("assignee") && (!row.is("status") || has_columns())
        };
        let project = &*self.member.project_where(|project| rows.iter().all(|row| is_known(row, project))).await?;
        let mut entries = Vec::new();
        for (at, row) in rows.iter().enumerate() {
            let ticket = project.key_of(row.issue_sequence);
            let what = match (row.comment(), row.action.as_deref().unwrap_or_default()) {
                (Some(body), _) => Happening::TicketCommented {
                    ticket,
                    comment: row.id.to_string().into(),
                    body: once::unmarked(body),
                },
                (_, "created") => Happening::TicketCreated { ticket },
                (_, "status") => match row.sides().map(|side| self.status_or_name(side, project)) {
                    [(from, _), (to, _)] if from == to => Happening::TicketEdited { ticket },
                    [(from, from_name), (to, to_name)] => {
                        Happening::TicketMoved { ticket, from, to, from_name, to_name }
                    }
                },
                (_, "assignee") => match self.assignee(row, &rows[at + 1..], project).await? {
                    Some(to) => Happening::TicketAssigned { ticket, to },
                    None => Happening::TicketEdited { ticket },
                },
                (_, action) if EDITS.contains(&action) => Happening::TicketEdited { ticket },
                _ => continue,
            };
            let by = project.account(row.actor_user_id.as_deref());
            entries.push(FeedEntry { id: row.id.to_string(), at: row.created_at, by, what });
        }
        Ok(entries)
    }

    fn status(&self, side: &Side, project: &Project) -> Option<Status> {
        let by_name = || project.columns.iter().find(|column| side.value.as_ref() == Some(&column.name));
        let column = side.id.as_u64().and_then(|id| project.column(id)).or_else(by_name)?;
        Some(project.status(column, self.member.statuses()))
    }

    fn status_or_name(&self, side: Side, project: &Project) -> (Status, Option<String>) {
        let status = self.status(&side, project).unwrap_or(Status::Unmapped);
        (status, side.value.filter(|_| status == Status::Unmapped))
    }

    /// Whom a row gave its issue to, if that can be told. Version 0.13.0 has only a display name, which anyone can
    /// change or share: when it is not one member's, the issue itself tells, but only of its last assignment.
    async fn assignee(
        &self,
        row: &Activity,
        later: &[Activity],
        project: &Project,
    ) -> PortResult<Option<Option<Login>>> {
        let [_, to] = row.sides();
        let person = match (to.id.as_str(), &to.value) {
            (None, None) => return Ok(Some(None)),
            (Some(user), _) => project.person(user),
            (None, Some(name)) => project.person_shown_as(name),
        };
        if person.is_some() || later.iter().any(|other| other.issue_id == row.issue_id && other.is("assignee")) {
            return Ok(person.map(Person::login).map(Some));
        }
        match self.member.issue::<Issue>(&project.key_of(row.issue_sequence)).await {
            Err(PortError::NotFound(_)) => Ok(None),
            issue => Ok(self.present(&issue?, None).await?.assignee.map(Some)),
        }
    }
}
