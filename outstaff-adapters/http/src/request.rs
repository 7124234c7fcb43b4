//! Making a request.

use std::time::Duration;

use outstaff_ports::{ExposeSecret, PortError, PortResult};
use reqwest::header::RETRY_AFTER;
use reqwest::{Method, Response, StatusCode, Upgraded, Url};

use crate::{Reply, Service};

const TIMEOUT: Duration = Duration::from_secs(30);
/// A rate limit is waited out in place, so that a series of requests need not start over, unless it asks for more than
/// this or keeps coming.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const MOST_PAUSES: u32 = 5;
const UNSTATED_PAUSE: Duration = Duration::from_secs(2);

/// A request that is not sent yet.
#[must_use]
pub struct Request<'a> {
    service: &'a Service,
    method: Method,
    url: Url,
    headers: Vec<(&'static str, String)>,
    body: Option<String>,
    timeout: Duration,
}

impl<'a> Request<'a> {
    pub(crate) fn new(service: &'a Service, method: Method, url: Url) -> Self {
        Self { service, method, url, headers: Vec::new(), body: None, timeout: TIMEOUT }
    }

    /// Adds a parameter to the query.
    pub fn query(mut self, name: &str, value: impl ToString) -> Self {
        self.url.query_pairs_mut().append_pair(name, &value.to_string());
        self
    }

    /// Adds a parameter to the query, if it has a value.
    pub fn query_if(self, name: &str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |request, value| request.query(name, value))
    }

    /// Adds a header.
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Sends JSON.
    pub fn json(self, body: &serde_json::Value) -> Self {
        Self { body: Some(body.to_string()), ..self }.header("content-type", "application/json")
    }

    /// Sends a form.
    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let body = serde_urlencoded::to_string(fields).expect("pairs of text are a form");
        Self { body: Some(body), ..self }.header("content-type", "application/x-www-form-urlencoded")
    }

    /// Allows for a server that holds the request this long before it answers.
    pub fn held_for(self, wait: Duration) -> Self {
        Self { timeout: TIMEOUT + wait, ..self }
    }

    /// Sends it. Only a rate limit makes it go again, as that request was not carried out. An outage or a redirect is
    /// an error; a refusal is a [`Reply`], for the adapter to read.
    pub async fn send(self) -> PortResult<Reply> {
        Reply::read(self.service, self.respond().await?).await
    }

    /// Asks for another protocol, such as `websocket`, and gives the connection once the server has agreed.
    pub async fn upgrade(self, protocol: &str) -> PortResult<Upgraded> {
        let service = self.service;
        let response = self.header("connection", "upgrade").header("upgrade", protocol).respond().await?;
        match response.status() {
            StatusCode::SWITCHING_PROTOCOLS => response.upgrade().await.map_err(|error| service.failed(error)),
            status => Err(PortError::unavailable(format_args!("open a {protocol} to {}", service.name), status)),
        }
    }

    async fn respond(&self) -> PortResult<Response> {
        let (name, mut pauses) = (self.service.name, 0);
        loop {
            let response = self.attempt().await?;
            match response.status() {
                StatusCode::TOO_MANY_REQUESTS => {
                    let seconds =
                        response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
                    let retry_after = seconds.map(|seconds: u32| Duration::from_secs(seconds.into()));
                    let pause = retry_after.unwrap_or(UNSTATED_PAUSE);
                    if pause > LONGEST_PAUSE || pauses == MOST_PAUSES {
                        return Err(PortError::RateLimited { retry_after });
                    }
                    pauses += 1;
                    tokio::time::sleep(pause).await;
                }
                status if status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT => {
                    return Err(PortError::Unavailable(format!("{name} answered {status}.")));
                }
                status if status.is_redirection() && status != StatusCode::NOT_MODIFIED => {
                    return Err(PortError::NotSetUp(format!(
                        "{name} answered {status}, and a token follows no redirect. Put its final address in the team file."
                    )));
                }
                _ => return Ok(response),
            }
        }
    }

    async fn attempt(&self) -> PortResult<Response> {
        let mut request = self.service.client()?.request(self.method.clone(), self.url.clone()).timeout(self.timeout);
        if let Some(token) = &self.service.token {
            request = request.bearer_auth(token.expose_secret());
        }
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        if let Some(body) = &self.body {
            request = request.body(body.clone());
        }
        request.send().await.map_err(|error| self.service.failed(error))
    }
}
