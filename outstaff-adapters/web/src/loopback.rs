//! Keeping web pages away from what listens on loopback.

use axum::Router;
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use outstaff_core::failure::Failure;

use crate::api::Refusal;

/// The same routes, closed to a page of another origin and to a name that someone has pointed at this machine. Any
/// port is taken, so a tunnel works.
pub fn for_loopback_only(routes: Router) -> Router {
    routes.layer(from_fn(refuse_strangers))
}

fn is_from_here(headers: &HeaderMap) -> bool {
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = header(HOST).unwrap_or("localhost");
    host.parse::<Authority>().is_ok_and(|it| matches!(it.host(), "127.0.0.1" | "localhost" | "[::1]"))
        && header(ORIGIN).is_none_or(|origin| origin.split_once("://").is_some_and(|(_, own)| own == host))
}

async fn refuse_strangers(request: Request, next: Next) -> Response {
    if is_from_here(request.headers()) || matches!(request.uri().path(), "/healthz" | "/readyz") {
        return next.run(request).await;
    }
    let message =
        "This office answers only as 127.0.0.1 or localhost, and not to other sites' pages. Use that address.";
    Refusal::from(Failure::new("request.forbidden", message)).into_response()
}
