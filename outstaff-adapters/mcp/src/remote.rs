//! A server on the network: each message is a POST, which is answered with JSON or with a stream of events.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use outstaff_core::limits::PROGRAM_MESSAGE_BYTES;
use outstaff_core::round::Env;
use outstaff_driver::{Events, Route};
use outstaff_ports::{PortError, PortResult, Secret, root_cause};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::{Value, json};

const SESSION: &str = "mcp-session-id";

pub(crate) struct Remote {
    route: Route,
    client: Client,
    headers: HeaderMap,
    session: OnceLock<HeaderValue>,
    version: OnceLock<HeaderValue>,
    asked: AtomicU64,
}

impl Remote {
    pub(crate) async fn at(url: &str, given: Vec<(String, Secret)>, env: Env) -> PortResult<Self> {
        let route = Route::to(url, "url", env)?;
        let mut headers =
            HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"))]);
        for (name, value) in given {
            let header = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value.expose().trim()).ok());
            let (name, mut value) = header.ok_or_else(|| {
                PortError::NotSetUp(format!("The header `{name}` cannot be sent. Check it and its value."))
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let client = route.client().await?;
        Ok(Self {
            route,
            client,
            headers,
            session: OnceLock::new(),
            version: OnceLock::new(),
            asked: AtomicU64::new(0),
        })
    }

    fn request(&self, method: Method) -> RequestBuilder {
        let learnt = [(SESSION, &self.session), ("mcp-protocol-version", &self.version)];
        let learnt = learnt.into_iter().filter_map(|(name, value)| Some((name, value.get()?)));
        let request = self.client.request(method, self.route.url.clone()).headers(self.headers.clone());
        learnt.fold(request, |request, (name, value)| request.header(name, value))
    }

    async fn post(&self, message: Value) -> PortResult<Response> {
        let origin = self.route.origin();
        let response = self.request(Method::POST).json(&message).send().await;
        let response = response.map_err(|error| {
            PortError::unavailable(format_args!("reach {origin}"), root_cause(&error.without_url()))
        })?;
        match response.status() {
            status if status.is_success() => Ok(response),
            status if matches!(status.as_u16(), 401 | 403) => {
                Err(PortError::Forbidden(format!("{origin} answers {status}. Check the server's `headers`.")))
            }
            status => Err(PortError::Unavailable(format!("{origin} answers {status}. Check the server's `url`."))),
        }
    }

    pub(crate) async fn agree_on(&self, version: &'static str) -> PortResult<()> {
        self.version.get_or_init(|| HeaderValue::from_static(version));
        self.post(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await.map(drop)
    }

    pub(crate) async fn ask(&self, method: &str, params: Value) -> PortResult<Value> {
        let id = self.asked.fetch_add(1, Ordering::Relaxed) + 1;
        let mut response = self.post(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })).await?;
        if let Some(session) = response.headers().get(SESSION) {
            self.session.get_or_init(|| session.clone());
        }
        let ours = |text: &Vec<u8>| {
            serde_json::from_slice::<Value>(text).ok().filter(|it| it["id"] == id && it.get("method").is_none())
        };
        let mut reply = None;
        if response.headers().get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/event-stream")) {
            let mut events = Events::default();
            while reply.is_none()
                && let Ok(Some(piece)) = response.chunk().await
            {
                reply = events.take(&piece).iter().find_map(ours);
            }
        } else {
            reply = read_body(response).await.as_ref().and_then(ours);
        }
        let unread = || PortError::Unavailable(format!("{} gave no answer that can be read.", self.route.origin()));
        let mut reply = reply.ok_or_else(unread)?;
        let error = PortError::Refused(reply["error"]["message"].as_str().unwrap_or("It gave no reason.").to_owned());
        reply.get_mut("result").map(Value::take).ok_or(error)
    }

    pub(crate) async fn close(&self) {
        if self.session.get().is_some() {
            let _ = self.request(Method::DELETE).send().await;
        }
    }
}

/// A whole body, unless it breaks off or has more than [`PROGRAM_MESSAGE_BYTES`].
pub(crate) async fn read_body(mut response: Response) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(piece) = response.chunk().await.ok()? {
        body.extend_from_slice(&piece);
        if body.len() > PROGRAM_MESSAGE_BYTES {
            return None;
        }
    }
    Some(body)
}
