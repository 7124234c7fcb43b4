//! The HTTP API: verbs, the office's queries and its orders.

mod client;
mod health;
pub(crate) mod methods;
mod metrics;
mod openapi;
mod server;
mod webhooks;

use outstaff_core::doctor::StoredCheck;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{EventId, Handle, PrId, Subject, TicketKey};
use outstaff_core::office::TraceFilter;
use outstaff_core::time::Timestamp;
use serde::{Deserialize, Serialize};

pub use client::ApiClient;
pub use health::{Standing, health_routes};
pub use server::api_routes;
pub(crate) use server::{Refusal, whole_body};
pub use webhooks::webhook_routes;

/// The key, among a verb's options, of the human to act as.
const ACTING_AS: &str = "as";

#[derive(Serialize, Deserialize)]
pub(crate) struct ErrorBody {
    pub(crate) error: Failure,
}

#[derive(Serialize, Deserialize)]
struct DoctorBody {
    ok: bool,
    checks: Vec<StoredCheck>,
}

impl From<Vec<StoredCheck>> for DoctorBody {
    fn from(checks: Vec<StoredCheck>) -> Self {
        Self { ok: !checks.iter().any(StoredCheck::has_failed), checks }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ById<T> {
    id: T,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ByPerson {
    person: Option<Handle>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ByTicket {
    #[serde(alias = "ticket")]
    key: TicketKey,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct EventsQuery {
    ticket: Option<TicketKey>,
    pr: Option<PrId>,
    before: Option<EventId>,
    since: Option<i64>,
    limit: Option<usize>,
}

impl From<EventsQuery> for TraceFilter {
    fn from(query: EventsQuery) -> Self {
        Self {
            about: query
                .pr
                .map(Subject::Pr)
                .or(query.ticket.map(|key| Subject::Ticket(key.as_str().to_ascii_uppercase().into()))),
            before: query.before,
            since: query.since.map(Timestamp),
            limit: query.limit.unwrap_or(50),
        }
    }
}

impl From<TraceFilter> for EventsQuery {
    fn from(filter: TraceFilter) -> Self {
        Self {
            ticket: filter.about.as_ref().and_then(Subject::ticket).cloned(),
            pr: filter.about.as_ref().and_then(Subject::pr).cloned(),
            before: filter.before,
            since: filter.since.map(|since| since.0),
            limit: Some(filter.limit),
        }
    }
}
