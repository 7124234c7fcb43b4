//! The project's log of comments and changes, newest first.

use std::collections::HashMap;

use outstaff_core::time::{Timestamp, rfc3339};
use outstaff_http::Method;
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;
use serde_json::Value;

use super::{MOST_REMEMBERED, PlanTracker};

const PAGE_SIZE: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Activity {
    pub(super) id: u64,
    pub(super) issue_id: u64,
    pub(super) issue_sequence: u64,
    kind: String,
    pub(super) actor_user_id: Option<String>,
    body: Option<String>,
    pub(super) action: Option<String>,
    #[serde(deserialize_with = "rfc3339")]
    pub(super) created_at: Timestamp,
    /// Version 0.13.0 has the texts; later ones have the payload.
    from_text: Option<String>,
    to_text: Option<String>,
    payload: Option<Payload>,
}

#[derive(Clone, Default, Deserialize)]
struct Payload {
    from: Option<Side>,
    to: Option<Side>,
}

/// What something was before a change, or after it.
#[derive(Clone, Default, Deserialize)]
pub(super) struct Side {
    /// As it was shown then.
    pub(super) value: Option<String>,
    /// A column's number or a member's id, where the version gives it.
    #[serde(default)]
    pub(super) id: Value,
}

impl Activity {
    pub(super) fn is(&self, action: &str) -> bool {
        self.action.as_deref() == Some(action)
    }

    /// Its text, if it is a comment.
    pub(super) fn comment(&self) -> Option<&str> {
        self.body.as_deref().filter(|_| self.kind == "comment")
    }

    /// Before and after.
    pub(super) fn sides(&self) -> [Side; 2] {
        let Payload { from, to } = self.payload.clone().unwrap_or_default();
        [(from, &self.from_text), (to, &self.to_text)]
            .map(|(side, text)| side.unwrap_or_else(|| Side { value: text.clone(), id: Value::Null }))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ActivityPage {
    items: Vec<Activity>,
    #[serde(default)]
    next_cursor: Value,
}

impl PlanTracker {
    /// The rows that pass a filter, page after page until they are enough, and when the service began to give them.
    pub(super) async fn activity_until(
        &self,
        filter: &[(&str, &str)],
        are_enough: impl Fn(&[Activity], Timestamp) -> bool,
    ) -> PortResult<(Vec<Activity>, Timestamp)> {
        let (api, mut rows, mut cursors, mut began) = (&self.member.api, Vec::new(), Vec::<Value>::new(), None);
        loop {
            let request = api.in_project(Method::GET, "analytics/activity").query("limit", PAGE_SIZE);
            let request = filter.iter().fold(request, |request, (name, value)| request.query(name, value));
            let reply = api.send(request.query_if("cursor", cursors.last())).await?.accepted()?;
            let page: ActivityPage = reply.json()?;
            let began = *began.get_or_insert_with(|| self.member.sent_at(&reply));
            rows.extend(page.items);
            if page.next_cursor.is_null() || are_enough(&rows, began) {
                return Ok((rows, began));
            }
            // It answers a cursor that it cannot read with the first page.
            if cursors.contains(&page.next_cursor) {
                return Err(PortError::Unavailable("It's a Plan's activity feed leads in a circle.".into()));
            }
            cursors.push(page.next_cursor);
        }
    }

    /// All that happened on an issue, or all that one member did there.
    pub(super) async fn history(&self, issue: u64, by: Option<&str>) -> PortResult<Vec<Activity>> {
        let id = issue.to_string();
        let filter = Vec::from_iter([("issueIds", id.as_str())].into_iter().chain(by.map(|by| ("actorUserId", by))));
        let (mut rows, _) = self.activity_until(&filter, |_, _| false).await?;
        rows.retain(|row| row.issue_id == issue && by.is_none_or(|by| row.actor_user_id.as_deref() == Some(by)));
        Ok(rows)
    }

    /// The ids of those who filed these issues, where the service still knows them.
    pub(super) async fn authors(&self, issues: &[u64]) -> PortResult<HashMap<u64, String>> {
        let known = |&issue: &u64| Some((issue, self.authors.lock().get(&issue)?.clone()));
        let mut authors: HashMap<_, _> = issues.iter().filter_map(known).collect();
        let unknown: Vec<_> = issues.iter().filter(|issue| !authors.contains_key(issue)).map(u64::to_string).collect();
        for batch in unknown.chunks(PAGE_SIZE) {
            let (rows, _) =
                self.activity_until(&[("action", "created"), ("issueIds", &batch.join(","))], |_, _| false).await?;
            authors
                .extend(rows.into_iter().filter(|row| row.is("created")).map(|row| (row.issue_id, row.actor_user_id)));
        }
        let mut remembered = self.authors.lock();
        if remembered.len() > MOST_REMEMBERED {
            remembered.clear();
        }
        remembered.extend(authors.clone());
        Ok(authors.into_iter().filter_map(|(issue, author)| Some((issue, author?))).collect())
    }
}
