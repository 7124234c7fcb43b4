//! The office's queries by name, as both `GET /api/<method>` and the office link answer them.

use axum::extract::Query;
use axum::http::Uri;
use outstaff_core::failure::Failure;
use outstaff_core::ids::EventId;
use outstaff_ports::OfficeQueries;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{ById, ByPerson, ByTicket, EventsQuery};

/// Every method that [`answer`] knows.
pub(crate) const METHODS: &[&str] =
    &["people", "items", "item", "needs_human", "events", "trace", "usage", "ticket_usage", "schedules", "health"];

/// What a method is asked with.
pub(crate) enum Params {
    Query(Uri),
    Object(Map<String, Value>),
}

impl Params {
    fn read<T: DeserializeOwned>(self) -> Result<T, Failure> {
        let read = match self {
            Self::Query(uri) => Query::try_from_uri(&uri).map(|query| query.0).map_err(|error| error.to_string()),
            Self::Object(keys) => serde_json::from_value(keys.into()).map_err(|error| error.to_string()),
        };
        read.map_err(|error| Failure::new("request.query", format!("{error}.")))
    }
}

/// A method's answer, as JSON.
pub(crate) async fn answer(office: &dyn OfficeQueries, method: &str, params: Params) -> Result<String, Failure> {
    match method {
        "people" => json(office.people().await),
        "items" => json(office.items(params.read::<ByPerson>()?.person).await),
        "item" => json(office.item(params.read::<ById<_>>()?.id).await),
        "needs_human" => json(office.needs_human().await),
        "events" => json(office.traces(params.read::<EventsQuery>()?.into()).await),
        "trace" => {
            let ById::<EventId> { id } = params.read()?;
            let missing = format!("No event {id} has been judged. `/api/events` lists the latest.");
            json(office.trace(id).await?.ok_or_else(|| Failure::new("event.not_found", missing)))
        }
        "usage" => json(office.usage(params.read()?).await),
        "ticket_usage" => {
            json(office.ticket_usage(params.read::<ByTicket>()?.key.as_str().to_ascii_uppercase().into()).await)
        }
        "schedules" => json(office.schedules().await),
        "health" => json(office.health().await),
        _ => Err(Failure::new("method.not_found", format!("The methods are {}.", METHODS.join(", ")))),
    }
}

fn json(answer: Result<impl Serialize, Failure>) -> Result<String, Failure> {
    Ok(serde_json::to_string(&answer?).expect("answers have only string keys"))
}
