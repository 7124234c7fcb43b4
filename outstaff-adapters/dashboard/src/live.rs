//! Telling an open page that something has changed.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use futures_util::future::select_all;
use futures_util::{StreamExt, stream};
use outstaff_core::office::Doing;
use outstaff_ports::{Bell, BellListener, Watcher};

use crate::visit::Visit;

/// Changes that come closer together than this share a message.
const GAP: Duration = Duration::from_millis(15);

struct Following {
    bells: Vec<BellListener>,
    watcher: Box<dyn Watcher>,
}

impl Following {
    /// The next server-sent event, or `None` once the office has stopped.
    async fn next(&mut self) -> Option<String> {
        loop {
            let rung = select_all(self.bells.iter_mut().map(|bell| Box::pin(bell.rung())));
            tokio::select! {
                biased;
                _ = rung => break,
                activity = self.watcher.next() => if let Doing::Step { run, .. } = activity?.what {
                    return Some(format!("event: step\ndata: {}\n\n", run.item));
                },
            }
        }
        Some("event: change\ndata:\n\n".to_owned())
    }
}

/// Nothing is queued for a browser: one that has stalled is not asked for, and later hears of one change.
pub(crate) async fn changes(visit: Visit) -> Result<impl IntoResponse, StatusCode> {
    let watcher = visit.office.watch().await.map_err(|_| StatusCode::SERVICE_UNAVAILABLE)?;
    let bells = visit.bells.iter().chain([&visit.records.bell()]).map(Bell::listen).collect();
    let events = stream::unfold((Following { bells, watcher }, false), async |(mut following, rests)| {
        if rests {
            tokio::time::sleep(GAP).await;
        }
        let event = following.next().await?;
        let rests = event.starts_with("event: change");
        Some((event, (following, rests)))
    });
    let events = stream::iter(["retry: 1000\n\n".to_owned()]).chain(events).map(Ok::<_, Infallible>);
    Ok(([(CONTENT_TYPE, "text/event-stream")], Body::from_stream(events)))
}
