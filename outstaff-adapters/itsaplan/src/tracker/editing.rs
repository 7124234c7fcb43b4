//! Changing an issue. Its own fields change in one request, then its links, and the comments come last: a comment's
//! marker so shows that all the rest was done.

use outstaff_core::ids::{OnceKey, TicketKey};
use outstaff_core::ticket::EditOutcome::{Made, Overtaken, Unneeded};
use outstaff_core::ticket::{EditOutcome, LinkKind, Ticket, TicketEdit, plan_edits};
use outstaff_http::{Method, StatusCode, once};
use outstaff_ports::{PortError, PortResult};
use serde_json::{Map, Value, json};

use super::activity::Activity;
use super::filing::priority_name;
use super::issues::Issue;
use super::{MOST_REMEMBERED, PlanTracker};

/// A move or an assignment that was sent. It leaves no marker, but if it took effect the member has a later row in the
/// issue's history.
#[derive(Clone)]
pub(super) struct Attempt {
    after_row: u64,
    outcomes: Vec<EditOutcome>,
}

fn changes_standing(edit: &TicketEdit) -> bool {
    matches!(edit, TicketEdit::Move { .. } | TicketEdit::Assign { .. })
}

fn has_said(own: &[Activity], key: &OnceKey) -> bool {
    own.iter().filter_map(Activity::comment).any(|body| once::bears(body, key))
}

impl PlanTracker {
    pub(super) async fn make_edits(
        &self,
        ticket: &TicketKey,
        edits: &[TicketEdit],
        key: Option<&OnceKey>,
    ) -> PortResult<Vec<EditOutcome>> {
        let me = self.member.writer().await?;
        let key = key.filter(|_| edits.iter().any(|edit| changes_standing(edit) || edit.comment_text().is_some()));
        let mut issue: Issue = self.member.issue(ticket).await?;
        let mut own = Vec::new();
        if key.is_some() {
            own = self.history(issue.id, Some(me)).await?;
            // Expectations are held against the last thing read, so that a human has little time to come between.
            issue = self.member.issue(ticket).await?;
        }
        let ticket = self.present(&issue, None).await?;
        let mut outcomes = plan_edits(&ticket, edits);

        let was_said = |at| key.is_some_and(|key| has_said(&own, &once::key_of_part(key, at)));
        let last_said = (0..edits.len()).rfind(|&at| was_said(at));
        if let Some(last) = last_said {
            for (at, edit) in edits.iter().enumerate().filter(|(at, edit)| *at <= last || edit.comment_text().is_none())
            {
                outcomes[at] = if edit.comment_text().is_none() || was_said(at) { Made } else { Overtaken };
            }
        } else {
            let earlier =
                key.and_then(|key| self.attempt_that_took_effect(key, &own)).filter(|it| it.len() == edits.len());
            let is_due = |edit: &TicketEdit| earlier.is_none() || !changes_standing(edit);
            if let Some(earlier) = &earlier {
                outcomes.clone_from(earlier);
            } else if let Some(key) = key {
                self.note_attempt(key, &own, &outcomes);
            }
            let due = edits.iter().zip(&mut outcomes).filter(|(edit, outcome)| **outcome == Made && is_due(edit));
            self.change(&issue, &ticket, due.collect()).await?;
        }

        for (at, edit) in edits.iter().enumerate().filter(|(at, _)| outcomes[*at] == Made && Some(*at) > last_said) {
            if let Some(text) = edit.comment_text() {
                self.comment(issue.id, text, key.map(|key| once::key_of_part(key, at))).await?;
            }
        }
        Ok(outcomes)
    }

    fn note_attempt(&self, key: &OnceKey, own: &[Activity], outcomes: &[EditOutcome]) {
        let mut attempts = self.attempts.lock();
        if attempts.len() > MOST_REMEMBERED {
            attempts.clear();
        }
        let after_row = own.iter().map(|row| row.id).max().unwrap_or_default();
        attempts.insert(key.clone(), Attempt { after_row, outcomes: outcomes.to_vec() });
    }

    fn attempt_that_took_effect(&self, key: &OnceKey, own: &[Activity]) -> Option<Vec<EditOutcome>> {
        let attempt = self.attempts.lock().get(key)?.clone();
        let shows = |row: &Activity| row.id > attempt.after_row && (row.is("status") || row.is("assignee"));
        own.iter().any(shows).then_some(attempt.outcomes)
    }

    /// Makes all but the comments.
    async fn change(
        &self,
        issue: &Issue,
        ticket: &Ticket,
        mut due: Vec<(&TicketEdit, &mut EditOutcome)>,
    ) -> PortResult<()> {
        let (api, mut patch, mut labels) = (&self.member.api, Map::new(), issue.label_ids.clone());
        for (edit, outcome) in &mut due {
            if is_so_already(edit, issue, ticket) {
                **outcome = Unneeded;
            } else if let Some((field, value)) = self.field_change(edit, issue, &mut labels).await? {
                patch.insert(field.into(), value);
            }
        }
        if !patch.is_empty() {
            api.write(api.at(Method::PATCH, &format!("issues/{}", issue.id)).json(&patch.into())).await?;
        }
        for (edit, outcome) in due.into_iter().filter(|(_, outcome)| **outcome == Made) {
            *outcome = match edit {
                TicketEdit::Link { kind, other } => self.link(issue, *kind, other).await?,
                TicketEdit::Unlink { kind, other } => self.unlink(issue, *kind, other).await?,
                TicketEdit::LinkPr { pr, .. } => self.link_pull_request(issue, pr).await?,
                TicketEdit::SetField { name, value } => {
                    let path = format!("issues/{}/fields/{}", issue.id, self.field_id(name).await?);
                    api.write(api.at(Method::PUT, &path).json(&json!({ "value": value })).repeatable()).await?;
                    Made
                }
                _ => Made,
            };
        }
        Ok(())
    }

    /// The field of the issue's own that an edit changes, if it is one of those, and its new value.
    async fn field_change(
        &self,
        edit: &TicketEdit,
        issue: &Issue,
        labels: &mut Vec<u64>,
    ) -> PortResult<Option<(&'static str, Value)>> {
        Ok(Some(match edit {
            TicketEdit::Move { to, .. } => ("columnId", self.column_id(*to).await?.into()),
            TicketEdit::Assign { to, .. } => ("assigneeUserId", self.user_id(to.as_ref()).await?.into()),
            TicketEdit::Retitle(title) => ("title", title.as_str().into()),
            TicketEdit::Describe(text) => {
                // The marker stays, or a round that is run again would file the ticket again.
                let marker = &issue.description[once::unmarked(&issue.description).len()..];
                ("description", format!("{text}{marker}").into())
            }
            TicketEdit::SetParent(parent) => ("parentId", self.parent_id(parent.as_ref()).await?.into()),
            TicketEdit::SetPriority(priority) => ("priority", priority_name(*priority)?.into()),
            TicketEdit::SetMilestone(id) => ("initiativeId", self.initiative_id(id.as_ref()).await?.into()),
            TicketEdit::AddLabel(label) | TicketEdit::RemoveLabel(label) => {
                let id = self.label_id(label).await?;
                labels.retain(|&other| other != id);
                labels.extend(matches!(edit, TicketEdit::AddLabel(_)).then_some(id));
                ("labelIds", labels.as_slice().into())
            }
            // It has a request of its own, but a missing field is refused before anything changes.
            TicketEdit::SetField { name, .. } => return self.field_id(name).await.map(|_| None),
            _ => return Ok(None),
        }))
    }

    async fn link(&self, issue: &Issue, kind: LinkKind, other: &TicketKey) -> PortResult<EditOutcome> {
        let api = &self.member.api;
        let link = json!({ "targetIssueId": self.member.issue_id(other).await?, "kind": kind.as_str() });
        let reply = api.send(api.at(Method::POST, &format!("issues/{}/links", issue.id)).json(&link)).await?;
        if reply.status == StatusCode::CONFLICT && self.is_linked(issue.id, kind, &link["targetIssueId"]).await? {
            return Ok(Unneeded);
        }
        reply.accepted().map(|_| Made)
    }

    /// The service also answers 409 when the two block each other the other way round.
    async fn is_linked(&self, issue: u64, kind: LinkKind, other: &Value) -> PortResult<bool> {
        let api = &self.member.api;
        let issue: Issue = api.fetch(api.at(Method::GET, &format!("issues/{issue}"))).await?;
        Ok(issue.links.iter().any(|link| link.kind() == Some(kind) && *other == link.issue.id))
    }

    async fn unlink(&self, issue: &Issue, kind: LinkKind, other: &TicketKey) -> PortResult<EditOutcome> {
        let (api, other) = (&self.member.api, self.member.issue_id(other).await?);
        let link = issue.links.iter().find(|link| link.kind() == Some(kind) && link.issue.id == other);
        let Some(link) = link else { return Ok(Unneeded) };
        match api.write(api.at(Method::DELETE, &format!("issues/{}/links/{}", issue.id, link.id))).await {
            Err(PortError::NotFound(_)) => Ok(Unneeded),
            removed => removed.map(|()| Made),
        }
    }

    async fn comment(&self, issue: u64, text: &str, key: Option<OnceKey>) -> PortResult<()> {
        let (me, api) = (self.member.writer().await?, &self.member.api);
        let find = |key| async move { Ok(has_said(&self.history(issue, Some(me)).await?, &key).then_some(())) };
        let comment = json!({ "body": once::marked(text, key.as_ref()) });
        let write = api.write(api.at(Method::POST, &format!("issues/{issue}/comments")).json(&comment));
        once::write(key.as_ref(), find, write).await
    }
}

fn is_so_already(edit: &TicketEdit, issue: &Issue, ticket: &Ticket) -> bool {
    let has = |label: &str| ticket.labels.iter().any(|known| known.as_str().eq_ignore_ascii_case(label));
    match edit {
        TicketEdit::Describe(text) => once::unmarked(&issue.description) == *text,
        TicketEdit::AddLabel(label) => has(label.as_str()),
        TicketEdit::RemoveLabel(label) => !has(label.as_str()),
        TicketEdit::SetField { name, value } => issue.numbers().any(|field| field == (name, *value)),
        _ => edit.shows_in(ticket),
    }
}
