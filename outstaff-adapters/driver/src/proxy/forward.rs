//! Passing one model call on, and its answer back as it streams.

use std::future::ready;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use hyper::body::Incoming;
use hyper::header::{ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, Method, Request, Response, StatusCode, Uri};
use outstaff_core::round::SHORTEST_SECRET;
use outstaff_core::spend::Tally;
use outstaff_ports::{TokenDigest, root_cause};
use reqwest::{Body, Client, Url};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::trouble::{Failed, Trouble};
use super::{Credential, ModelAccess, Readings};
use crate::Events;

/// The most that is read of an answer that does not stream.
const MOST_BYTES: usize = 16 << 20;

const SHOULD_RETRY: &str = "x-should-retry";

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
    pub(super) access: ModelAccess,
    pub(super) stand_in: TokenDigest,
    pub(super) credential: Credential,
    pub(super) readings: watch::Sender<Readings>,
}

impl Forwarder {
    pub(super) async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response<Body> {
        let (mut request, body) = request.into_parts();
        let (header, scheme) = self.credential.kind.header;
        let shown = request.headers.get(header).and_then(|value| value.to_str().ok()?.strip_prefix(scheme));
        if !shown.is_some_and(|token| self.stand_in.matches(token)) {
            return refusal(StatusCode::UNAUTHORIZED, "This port serves one session of a runtime.");
        }
        if request.method != Method::POST || !self.access.api.paths.contains(&request.uri.path()) {
            return refusal(StatusCode::FORBIDDEN, "Outstaff passes on model calls only.");
        }
        strip(&mut request.headers);
        // The answer is read on its way.
        request.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        if let Some((_, value)) = &self.credential.value {
            request.headers.insert(header, value.clone());
        }
        let Ok(asked) = reqwest::Response::from(Response::new(Body::wrap(body))).bytes().await else {
            return failure(StatusCode::BAD_REQUEST, "The call broke off.");
        };
        let call = self.client.post(self.url(&request.uri)).headers(request.headers).body(asked.clone());
        let origin = self.access.route.origin();
        match call.send().await {
            // The CLI would take the prompt there.
            Ok(answer) if answer.status().is_redirection() => {
                let message = format!("{origin} redirects. Set `base_url` to the final address.");
                self.note(Trouble { is_final: true, ..Trouble::outage(message.clone()) });
                refusal(StatusCode::BAD_GATEWAY, &message)
            }
            Ok(mut answer) => {
                strip(answer.headers_mut());
                let content_type = answer.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes);
                if answer.status().is_success() && !content_type.is_some_and(|it| it.starts_with(b"application/json")) {
                    self.stream(answer)
                } else {
                    self.whole(answer, &asked).await
                }
            }
            Err(error) => {
                let message = format!("Could not reach {origin}: {}.", root_cause(&error.without_url()));
                self.note(Trouble::outage(message.clone()));
                failure(StatusCode::BAD_GATEWAY, &message)
            }
        }
    }

    fn url(&self, asked: &Uri) -> Url {
        let base = &self.access.route.url;
        let mut url = base.clone();
        url.set_path(&format!("{}{}", base.path().trim_end_matches('/'), asked.path()));
        url.set_query(asked.query().or(base.query()));
        url
    }

    fn stream(self: Arc<Self>, answer: reqwest::Response) -> Response<Body> {
        self.readings.send_modify(|readings| readings.trouble = None);
        let (status, mut headers) = (answer.status(), answer.headers().clone());
        // With it, the CLI could have the whole answer before we have seen its end.
        headers.remove(CONTENT_LENGTH);
        let (mut events, mut counted, head) = (Events::default(), Tally::default(), headers.clone());
        // Whether it has given its last event, or an error.
        let mut is_over = false;
        let pieces = answer.bytes_stream().map(Some).chain(stream::iter([None])).filter_map(move |piece| {
            // A server may leave out the blank line after its last event.
            let bytes: &[u8] = if let Some(Ok(bytes)) = &piece { bytes } else { b"\n\n" };
            for event in events.take(bytes).iter().map(|event| String::from_utf8_lossy(event)) {
                if event.contains(r#""usage""#) || event.contains(r#"error""#) {
                    is_over |= self.read(status, &head, &self.masked(&event), &mut counted).is_some();
                }
                if !is_over && is_last(&event) {
                    is_over = true;
                    self.readings.send_modify(Readings::answered);
                }
            }
            // A CLI may take half an answer for a whole one, or ask again without end.
            if !is_over && !matches!(piece, Some(Ok(_))) {
                is_over = true;
                let cause = if let Some(Err(error)) = &piece { root_cause(error) } else { "it has no end".into() };
                let origin = self.access.route.origin();
                self.note(Trouble::outage(format!("An answer from {origin} broke off: {cause}.")));
            }
            ready(piece)
        });
        respond(status, headers, Body::wrap_stream(pieces))
    }

    async fn whole(&self, mut answer: reqwest::Response, asked: &[u8]) -> Response<Body> {
        let mut body = Vec::new();
        while body.len() < MOST_BYTES
            && let Ok(Some(piece)) = answer.chunk().await
        {
            body.extend_from_slice(&piece);
        }
        let (status, mut headers) = (answer.status(), answer.headers().clone());
        let mut body = String::from_utf8_lossy(&body).into_owned();
        match self.read(status, &headers, &self.masked(&body), &mut Tally::default()) {
            Some(trouble) => {
                body = self.masked(&body);
                if trouble.is_final {
                    headers.insert(SHOULD_RETRY, HeaderValue::from_static("false"));
                }
            }
            // A CLI finds no events in it, and may ask again without end.
            None if serde_json::from_slice::<Value>(asked).is_ok_and(|asked| asked["stream"] == true) => {
                let origin = self.access.route.origin();
                self.note(Trouble::outage(format!("{origin} does not stream its answers. Check `base_url`.")));
            }
            None => self.readings.send_modify(Readings::answered),
        }
        headers.remove(CONTENT_LENGTH);
        respond(status, headers, body.into())
    }

    /// Takes in an answer or an event, and gives the trouble that it tells of.
    fn read(&self, status: StatusCode, headers: &HeaderMap, text: &str, counted: &mut Tally) -> Option<Trouble> {
        let answer: Value = serde_json::from_str(text).unwrap_or_default();
        let is_error = !status.is_success() || answer["type"] == "error";
        let found = [&answer["error"], &answer["response"]["error"]].into_iter().find(|it| !it.is_null());
        let trouble = found.or(is_error.then_some(&answer)).map(|error| {
            let failed = Failed { origin: &self.access.route.origin(), status, headers, error };
            Trouble::of(failed, &self.credential.remedy, self.access.clock.now())
        });
        trouble.iter().for_each(|trouble| self.note(trouble.clone()));
        self.readings.send_modify(|readings| readings.count(&answer, counted));
        trouble
    }

    fn note(&self, trouble: Trouble) {
        self.readings.send_modify(|readings| readings.failed(trouble));
    }

    /// A server's complaint may repeat the key.
    fn masked(&self, text: &str) -> String {
        let secret = self.credential.value.as_ref().map(|(secret, _)| secret.expose());
        secret.filter(|it| it.len() >= SHORTEST_SECRET).map_or_else(|| text.to_owned(), |it| text.replace(it, "***"))
    }
}

/// Whether this event completes an answer, in any of the APIs.
fn is_last(event: &str) -> bool {
    let told: Value = serde_json::from_str(event).unwrap_or_default();
    matches!(told["type"].as_str(), Some("message_stop" | "response.completed" | "response.incomplete"))
        || told["choices"][0]["finish_reason"].as_str().is_some_and(|reason| !reason.is_empty())
        || event.trim() == "[DONE]"
}

fn respond(status: StatusCode, headers: HeaderMap, body: Body) -> Response<Body> {
    let mut response = Response::new(body);
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    response
}

fn strip(headers: &mut HeaderMap) {
    for &name in NOT_PASSED_ON {
        headers.remove(name);
    }
}

/// An error in the APIs' own shape, so that the CLI repeats its message.
fn failure(status: StatusCode, message: &str) -> Response<Body> {
    let error = json!({ "type": "error", "error": { "type": "api_error", "message": message } });
    let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    respond(status, headers, error.to_string().into())
}

/// A failure that trying again will not mend.
fn refusal(status: StatusCode, message: &str) -> Response<Body> {
    let mut response = failure(status, message);
    response.headers_mut().insert(SHOULD_RETRY, HeaderValue::from_static("false"));
    response
}
