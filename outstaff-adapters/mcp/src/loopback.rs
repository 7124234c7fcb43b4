//! Serving one session's tools over HTTP.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use outstaff_core::limits::{PROGRAM_MESSAGE_BYTES, in_units};
use outstaff_driver::{Listener, Serving};
use outstaff_ports::{PortResult, Secret, TokenDigest, Tool, random_token};
use reqwest::Body;
use serde_json::Value;

use crate::remote::read_body;
use crate::{answer, unreadable};

/// A client gives up on a connection that is silent for minutes, as a build can be.
const KEEP_ALIVE: Duration = Duration::from_secs(20);

/// A server on a port of loopback, until it is dropped.
pub struct LoopbackServer {
    /// Its address.
    pub url: String,
    /// The `Authorization` header that it takes.
    pub authorization: Secret,
    _serving: Serving,
}

impl LoopbackServer {
    /// Serves these tools. A call is dropped when its client hangs up.
    pub async fn start<C, F>(tools: Vec<Tool>, call: C) -> PortResult<Self>
    where
        C: Fn(Tool, Value) -> F + Clone + Send + Sync + 'static,
        F: Future<Output = Result<String, String>> + Send + 'static,
    {
        let (listener, authorization) = (Listener::open().await?, format!("Bearer {}", random_token().expose()));
        let (url, digest, tools) =
            (format!("{}/mcp", listener.url()), TokenDigest::of(&authorization), Arc::new(tools));
        let serving = listener.serve(move |request| {
            let (tools, call) = (tools.clone(), call.clone());
            async move {
                match read(request, digest).await {
                    Ok(message) => patiently(async move { answer(message, &tools, call).await }),
                    Err(response) => *response,
                }
            }
        });
        Ok(Self { url, authorization: authorization.into(), _serving: serving })
    }
}

/// The message, if it is a request; or else the whole response.
async fn read(request: Request<Incoming>, digest: TokenDigest) -> Result<Value, Box<Response<Body>>> {
    let shown = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    let (status, body) = if !shown.is_some_and(|shown| digest.matches(shown)) {
        (StatusCode::UNAUTHORIZED, String::new())
    } else if request.method() != Method::POST {
        (StatusCode::METHOD_NOT_ALLOWED, String::new())
    } else {
        let body = read_body(Response::new(Body::wrap(request.into_body())).into()).await;
        match body.and_then(|body| serde_json::from_slice::<Value>(&body).ok()) {
            Some(message) if message.get("id").is_some() && message["method"].is_string() => return Ok(message),
            Some(_) => (StatusCode::ACCEPTED, String::new()),
            None => {
                let why = format!("That is not JSON of at most {}.", in_units(PROGRAM_MESSAGE_BYTES));
                (StatusCode::BAD_REQUEST, unreadable(&why).to_string())
            }
        }
    };
    Err(Box::new(respond(status, body.into())))
}

/// JSON may begin with any amount of white space.
fn patiently(answering: impl Future<Output = Option<Value>> + Send + 'static) -> Response<Body> {
    let pieces = stream::unfold(Some(Box::pin(answering)), |answering| async move {
        let mut answering = answering?;
        Some(match tokio::time::timeout(KEEP_ALIVE, &mut answering).await {
            Ok(answer) => (answer?.to_string(), None),
            Err(_) => ("\n".to_owned(), Some(answering)),
        })
    });
    respond(StatusCode::OK, Body::wrap_stream(pieces.map(Ok::<_, Infallible>)))
}

fn respond(status: StatusCode, body: Body) -> Response<Body> {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
