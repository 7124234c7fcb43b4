//! The client API.

use outstaff_core::ids::ChannelId;
use outstaff_http::{Method, Request, Service};
use outstaff_ports::PortResult;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::event::Event;

const PAGE: usize = 100;

pub(crate) struct Api(pub(crate) Service);

impl Api {
    /// A path starts with its version of the API.
    pub(crate) fn request(&self, method: Method, path: &[&str]) -> Request<'_> {
        self.0.request(method, &[&["_matrix", "client"], path].concat())
    }

    pub(crate) fn in_room(&self, method: Method, room: &ChannelId, path: &[&str]) -> Request<'_> {
        self.request(method, &[&["v3", "rooms", room.as_str()], path].concat())
    }

    /// The events that relate to one in this way.
    pub(crate) fn relations(&self, room: &ChannelId, event: &str, relation: &str) -> Request<'_> {
        self.request(Method::GET, &["v1", "rooms", room.as_str(), "relations", event, relation])
    }
}

/// Sends a request and reads its answer. A reaction that is there already is no failure.
pub(crate) async fn ask<T: DeserializeOwned>(request: Request<'_>) -> PortResult<T> {
    let reply = request.send().await?;
    if !reply.status.is_success() {
        let fault: Value = reply.json().unwrap_or_default();
        if fault["errcode"] != "M_DUPLICATE_ANNOTATION" {
            return Err(reply.refusal(fault["error"].as_str().unwrap_or("it gave no reason")));
        }
    }
    reply.json()
}

#[derive(Deserialize)]
struct Page {
    chunk: Vec<Event>,
    #[serde(alias = "next_batch")]
    end: Option<String>,
}

/// At most the last `limit` events of a listing that are wanted, oldest first, reading backwards from a token.
pub(crate) async fn last<'a>(
    listing: impl Fn() -> Request<'a>,
    mut from: Option<String>,
    limit: usize,
    is_wanted: impl Fn(&Event) -> bool,
) -> PortResult<Vec<Event>> {
    let mut events = Vec::new();
    while events.len() < limit {
        let page: Page =
            ask(listing().query("dir", "b").query("limit", limit.min(PAGE)).query_if("from", from.as_ref())).await?;
        events.extend(page.chunk.into_iter().filter(&is_wanted));
        if page.end.is_none() || page.end == from {
            break;
        }
        from = page.end;
    }
    events.truncate(limit);
    events.reverse();
    Ok(events)
}
