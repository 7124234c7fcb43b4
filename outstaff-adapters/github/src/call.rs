//! Requests about one repository.

use std::fmt::Display;
use std::time::{Duration, UNIX_EPOCH};

use outstaff_core::text::first_line;
use outstaff_core::time::Timestamp;
use outstaff_http::{Auth, Method, Reply, Request, StatusCode};
use outstaff_ports::{PortError, PortResult};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::access::Purpose;
use crate::client::Repo;

const FULL_PAGE: usize = 100;

/// A list that is polled is read again whenever anything in it changes, and is mostly left after a few entries.
const POLLED_PAGE: usize = 25;

/// GraphQL states a rate limit in its body, and its quota is by the hour.
const GRAPHQL_PAUSE: Duration = Duration::from_secs(5 * 60);

/// A path's segments, which may be numbers.
pub(crate) type Path<'a> = &'a [&'a (dyn Display + Sync)];

pub(crate) fn rejection() -> PortError {
    PortError::NotSetUp("GitHub does not accept the token, which may have expired. Give Outstaff a new one.".into())
}

pub(crate) fn classify(reply: &Reply) -> Option<PortError> {
    match reply.status {
        StatusCode::UNAUTHORIZED => Some(rejection()),
        StatusCode::MOVED_PERMANENTLY => Some(PortError::NotFound(
            "GitHub says that it has moved. If the repository was renamed, put its new `url` in the team file.".into(),
        )),
        StatusCode::UNPROCESSABLE_ENTITY => {
            // Its `message` says only that validation failed.
            let body: Value = reply.json().ok()?;
            let words = |fault: &Value| match (fault.as_str().or(fault["message"].as_str()), fault["field"].as_str()) {
                (None, Some(field)) => format!("`{field}` is {}", fault["code"].as_str().unwrap_or("invalid")),
                (message, _) => message.unwrap_or("it gave no reason").to_owned(),
            };
            let faults: Vec<_> = body["errors"].as_array()?.iter().map(words).collect();
            Some(reply.refusal(&first_line(&faults.join("; "), 300)))
        }
        _ => None,
    }
}

/// A request that is yet to get its token.
#[must_use]
pub(crate) struct Call<'a> {
    repo: &'a Repo<'a>,
    purpose: Purpose,
    request: PortResult<Request<'a>>,
}

impl Repo<'_> {
    /// A conditional read, which costs no quota while its answer stays the same.
    pub(crate) fn get(&self, path: Path<'_>) -> Call<'_> {
        self.call(Purpose::Read, Method::GET, path).with(Request::conditional)
    }

    pub(crate) fn write(&self, method: Method, path: Path<'_>) -> Call<'_> {
        self.call(self.writing(), method, path)
    }

    pub(crate) fn call(&self, purpose: Purpose, method: Method, path: Path<'_>) -> Call<'_> {
        let below: Vec<_> = path.iter().map(ToString::to_string).collect();
        let path = ["repos", &self.hosted.owner, &self.hosted.name].into_iter().chain(below.iter().map(String::as_str));
        // A URL drops such a segment, and `DELETE …/labels` is far from `DELETE …/labels/..`.
        let request = match below.iter().find(|segment| matches!(segment.as_str(), "" | "." | "..")) {
            Some(segment) => {
                Err(PortError::Refused(format!("GitHub cannot be asked about something named `{segment}`.")))
            }
            None => Ok(self.client.rest.request(method, &Vec::from_iter(path))),
        };
        Call { repo: self, purpose, request }
    }

    /// The `data` of a GraphQL operation that is harmless to repeat.
    pub(crate) async fn graphql(&self, purpose: Purpose, query: &str, variables: Value) -> PortResult<Value> {
        let request = Ok(self.client.graphql.request(Method::POST, &[]).repeatable());
        let call = Call { repo: self, purpose, request }.json(json!({ "query": query, "variables": variables }));
        let mut reply: Value = call.fetch().await?;
        let Some(fault) = reply["errors"].get(0) else { return Ok(reply["data"].take()) };
        let words = format!("GitHub answered: {}", first_line(fault["message"].as_str().unwrap_or_default(), 300));
        Err(match fault["type"].as_str() {
            Some("RATE_LIMITED" | "RATE_LIMIT") => PortError::RateLimited { retry_after: Some(GRAPHQL_PAUSE) },
            Some("NOT_FOUND") => PortError::NotFound(words),
            Some("FORBIDDEN" | "INSUFFICIENT_SCOPES") => PortError::Forbidden(words),
            None | Some("INTERNAL" | "SERVICE_UNAVAILABLE") if words.contains("went wrong") => {
                PortError::Unavailable(words)
            }
            _ => PortError::Refused(words),
        })
    }
}

impl<'a> Call<'a> {
    pub(crate) fn with(self, change: impl FnOnce(Request<'a>) -> Request<'a>) -> Self {
        Self { request: self.request.map(change), ..self }
    }

    pub(crate) fn query(self, name: &str, value: impl ToString) -> Self {
        self.with(|request| request.query(name, value))
    }

    pub(crate) fn json(self, body: Value) -> Self {
        self.with(|request| request.json(&body))
    }

    /// Sends it in some way, and once more with a new token if GitHub no longer takes the old one.
    pub(crate) async fn run<T, Sent>(self, send: impl Fn(Request<'a>) -> Sent) -> PortResult<T>
    where
        Sent: Future<Output = PortResult<T>>,
    {
        let request = self.request?;
        let token = self.repo.token(self.purpose, None).await?;
        match send(request.clone().auth(Auth::Bearer(token.clone()))).await {
            Err(error) if error == rejection() => match self.repo.token(self.purpose, Some(&token)).await? {
                same if same.expose() == token.expose() => Err(error),
                new => send(request.auth(Auth::Bearer(new))).await,
            },
            outcome => outcome,
        }
    }

    pub(crate) async fn send(self) -> PortResult<Reply> {
        self.run(Request::send).await?.accepted()
    }

    pub(crate) async fn fetch<T: DeserializeOwned>(self) -> PortResult<T> {
        self.run(Request::fetch).await
    }

    /// `None` for what the repository does not have. A repository that an App cannot get a token for is an error.
    pub(crate) async fn fetch_if_there<T: DeserializeOwned>(self) -> PortResult<Option<T>> {
        self.run(Request::fetch_if_there).await
    }

    pub(crate) async fn all<T: DeserializeOwned>(self) -> PortResult<Vec<T>> {
        self.until(|_| false).await
    }

    pub(crate) async fn all_within<T: DeserializeOwned>(self, field: &'static str) -> PortResult<Vec<T>> {
        self.query("per_page", FULL_PAGE).run(|request| request.linked().within(field).all()).await
    }

    pub(crate) async fn until<T: DeserializeOwned>(
        self,
        is_enough: impl Fn(&[T]) -> bool + Sync,
    ) -> PortResult<Vec<T>> {
        let is_enough = &is_enough;
        let read = |request: Request<'a>| async move {
            let mut entries: Vec<T> = request.clone().linked().until(is_enough).await?;
            // A full page keeps its ETag when the list grows past it, and a 304 need not bring the new link.
            let mut pages = entries.len().div_ceil(FULL_PAGE).max(1);
            while entries.len() == pages * FULL_PAGE && !is_enough(&entries) {
                pages += 1;
                entries.extend(request.clone().query("page", pages).fetch::<Vec<T>>().await?);
            }
            Ok(entries)
        };
        self.query("per_page", FULL_PAGE).run(read).await
    }

    /// GitHub's time, and the entries whose `field` is at or after `since`, or else in that very second. The list is asked
    /// for with the latest first, and never by time, so that its URL and with it its ETag stay the same.
    pub(crate) async fn latest<T: DeserializeOwned>(
        self,
        field: &str,
        since: Option<Timestamp>,
        time_of: fn(&T) -> Timestamp,
    ) -> PortResult<(Timestamp, Vec<T>)> {
        let clock = &self.repo.client.context.clock;
        let read = |request: Request<'a>| async move {
            let (mut pages, asked) = (request.linked::<T>(), clock.now());
            let mut entries = pages.next().await?.unwrap_or_default();
            let date = pages.date().and_then(|date| date.duration_since(UNIX_EPOCH).ok());
            let now = date.map_or(Timestamp(asked.0 / 1000 * 1000), |date| Timestamp(0) + date);
            let is_recent = |entry: &T| time_of(entry) >= since.unwrap_or(now);
            while entries.last().is_none_or(is_recent)
                && let Some(page) = pages.next().await?
            {
                entries.extend(page);
            }
            entries.retain(is_recent);
            Ok((now, entries))
        };
        self.query("sort", field).query("direction", "desc").query("per_page", POLLED_PAGE).run(read).await
    }
}
