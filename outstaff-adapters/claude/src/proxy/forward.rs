//! Passing one model call on, and its answer back, as they stream.

use std::error::Error;

use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, Method, Request, Response, StatusCode};
use outstaff_ports::TokenDigest;
use reqwest::{Body, Client};
use serde_json::json;

use super::{Credential, Upstream};

/// A stand-in buys model calls, and nothing else that the credential could do.
const MODEL_PATHS: &[&str] = &["/v1/messages", "/v1/messages/count_tokens"];

/// Headers that belong to one connection, or that carry a credential.
const NOT_PASSED_ON: &[&str] = &[
    "authorization",
    "connection",
    "cookie",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "set-cookie",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "x-api-key",
];

pub(super) struct Forwarder {
    pub(super) client: Client,
    pub(super) upstream: Upstream,
    pub(super) stand_in: TokenDigest,
    pub(super) credential: Credential,
}

impl Forwarder {
    pub(super) async fn answer(&self, request: Request<Incoming>) -> Response<Body> {
        let (mut request, body) = request.into_parts();
        let (header, scheme) = self.credential.kind.header();
        let shown = request.headers.get(&header).and_then(|value| value.to_str().ok()?.strip_prefix(scheme));
        if !shown.is_some_and(|token| self.stand_in.matches(token)) {
            return refusal(StatusCode::UNAUTHORIZED, "This port serves one session of Claude Code.");
        }
        if request.method != Method::POST || !MODEL_PATHS.contains(&request.uri.path()) {
            return refusal(StatusCode::FORBIDDEN, "Outstaff passes on model calls only.");
        }
        strip(&mut request.headers);
        request.headers.insert(header, self.credential.value.clone());
        let call = self.client.post(self.upstream.url(&request.uri)).headers(request.headers).body(Body::wrap(body));
        match call.send().await {
            // Following it would take the credential elsewhere, and the CLI would take the prompt there.
            Ok(answer) if answer.status().is_redirection() => {
                let origin = self.upstream.origin();
                refusal(StatusCode::BAD_GATEWAY, &format!("{origin} redirects. Set `base_url` to the final address."))
            }
            Ok(mut answer) => {
                strip(answer.headers_mut());
                answer.into()
            }
            Err(error) => {
                let message =
                    format!("Could not reach {}: {}.", self.upstream.origin(), root_cause(&error.without_url()));
                failure(StatusCode::BAD_GATEWAY, &message)
            }
        }
    }
}

pub(super) fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn strip(headers: &mut HeaderMap) {
    for &name in NOT_PASSED_ON {
        headers.remove(name);
    }
}

/// An error in the API's own shape, so that the CLI repeats its message.
fn failure(status: StatusCode, message: &str) -> Response<Body> {
    let error = json!({ "type": "error", "error": { "type": "api_error", "message": message } });
    let mut response = Response::new(error.to_string().into());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// A failure that trying again will not mend.
fn refusal(status: StatusCode, message: &str) -> Response<Body> {
    let mut response = failure(status, message);
    response.headers_mut().insert("x-should-retry", HeaderValue::from_static("false"));
    response
}
