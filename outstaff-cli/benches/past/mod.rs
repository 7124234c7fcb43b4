//! Giving a team a long past.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use outstaff_adapters::store::{Location, SqlStore};
use outstaff_adapters::web::ApiClient;
use outstaff_core::event::Happening;
use outstaff_core::ids::{Subject, TicketKey};
use outstaff_core::office::{Changes, TraceFilter};
use outstaff_fixtures::site::Up;
use outstaff_ports::{Commit, Store, VerbRunner};
use serde_json::json;

pub(crate) fn client(up: &Up) -> ApiClient {
    ApiClient::new(&up.url, up.token.as_str().into()).unwrap()
}

/// Files tickets for Ada, which take these statuses in turn.
pub(crate) async fn file_tickets(office: &ApiClient, count: usize, statuses: &[&str]) {
    let file = async |number: usize| {
        let status = statuses[number % statuses.len()];
        let options = json!({ "title": format!("Ticket {number}"), "status": status, "assignee": "ada" });
        office.run("ticket_create", options, None).await.unwrap();
    };
    stream::iter(0..count).map(file).buffer_unordered(16).count().await;
}

/// Copies the trace of a comment on the first ticket, `each` times for every ticket, straight into a stopped store.
pub(crate) async fn add_events(location: &Location, tickets: usize, each: usize) {
    let store = SqlStore::open_at(location).await.unwrap();
    let of_the_first = TraceFilter { about: Some(Subject::Ticket("ACME-1".into())), ..TraceFilter::latest(50) };
    let mut traces = store.traces(&of_the_first).await.unwrap().into_iter();
    let model = traces.find(|trace| matches!(trace.event.what, Happening::TicketCommented { .. })).unwrap();
    let (epoch, _) = store.load().await.unwrap();
    for (number, first) in (1..).zip((0..tickets * each).step_by(1000)) {
        let copy = |at: usize| {
            let (mut trace, key) = (model.clone(), TicketKey::from(format!("ACME-{}", 1 + at % tickets)));
            trace.event.id = format!("tracker:copy-{at}").into();
            if let Some(ticket) = &mut trace.situation.ticket {
                Arc::make_mut(ticket).ticket.key = key.clone();
            }
            trace.event.what = Happening::TicketCommented { ticket: key, comment: "0".into(), body: "Thanks.".into() };
            trace
        };
        let changes = Changes { traces: (first..first + 1000).map(copy).collect(), ..Changes::default() };
        store.commit(&Commit { epoch, number, changes }).await.unwrap();
    }
    store.close().await;
}
