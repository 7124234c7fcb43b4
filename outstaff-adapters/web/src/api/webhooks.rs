//! The routes that outside services call.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use outstaff_core::failure::Failure;
use outstaff_core::limits::WEBHOOK_BYTES;
use outstaff_ports::{Delivery, Rejection, Webhooks};

use super::server::{Refusal, whole_body};

/// `POST /webhooks/vcs` and `/webhooks/tracker`. A delivery's signature stands in for the API's token.
pub fn webhook_routes(office: Arc<dyn Webhooks>) -> Router {
    Router::new()
        .route("/webhooks/{source}", post(deliver))
        .layer(DefaultBodyLimit::max(WEBHOOK_BYTES))
        .with_state(office)
}

async fn deliver(
    State(office): State<Arc<dyn Webhooks>>,
    Path(source): Path<String>,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Result<StatusCode, Refusal> {
    let source = source.parse().map_err(|_| Failure::from(Rejection::Unsupported))?;
    let headers = headers.iter().filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
    office
        .deliver(source, Delivery { headers: headers.collect(), body: whole_body(body, WEBHOOK_BYTES)?.into() })
        .await?;
    Ok(StatusCode::ACCEPTED)
}
