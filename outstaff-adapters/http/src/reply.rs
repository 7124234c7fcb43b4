//! Reading a reply.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::SystemTime;

use outstaff_core::limits::{SERVICE_REPLY_BYTES, in_units};
use outstaff_core::text::first_line;
use outstaff_ports::{PortError, PortResult};
use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Service;

/// What a service answered, be it a success or a refusal.
#[derive(Clone, Debug)]
pub struct Reply {
    pub(crate) service: &'static str,
    /// Its status.
    pub status: StatusCode,
    /// Whether a [conditional](crate::Request::conditional) request found that the last answer still holds.
    pub unchanged: bool,
    pub(crate) headers: HeaderMap,
    body: Arc<[u8]>,
}

impl Reply {
    /// With `keep_last`, a body of any length is read, and only its end is kept.
    pub(crate) async fn read(service: &Service, mut response: Response, keep_last: Option<usize>) -> PortResult<Self> {
        let mut body = Vec::new();
        let keep = keep_last.filter(|_| response.status().is_success()).unwrap_or(usize::MAX);
        while let Some(chunk) = response.chunk().await.map_err(|error| service.failed(error))? {
            body.extend_from_slice(&chunk);
            if body.len() / 2 > keep {
                body.drain(..body.len() - keep);
            }
            if body.len() > SERVICE_REPLY_BYTES {
                let most = in_units(SERVICE_REPLY_BYTES);
                return Err(PortError::Refused(format!("{} answered with more than {most}.", service.name)));
            }
        }
        let (headers, body) = (response.headers().clone(), body[body.len().saturating_sub(keep)..].into());
        Ok(Self { service: service.name, status: response.status(), unchanged: false, headers, body })
    }

    /// The value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// When it was sent, by the service's clock.
    pub fn date(&self) -> Option<SystemTime> {
        httpdate::parse_http_date(self.header("date")?).ok()
    }

    /// Its body. One of another shape counts as an outage, since it is most often a proxy's page.
    pub fn json<T: DeserializeOwned>(&self) -> PortResult<T> {
        serde_json::from_slice(&self.body)
            .map_err(|error| PortError::unavailable(format_args!("read the answer of {}", self.service), error))
    }

    /// Its body as it came.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }

    /// Its body as text.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// Why the service refused: the `message` or `error` of its JSON.
    pub fn reason(&self) -> String {
        let fault: Value = self.json().unwrap_or_default();
        let stated = ["message", "error"].iter().find_map(|key| fault[key].as_str().filter(|text| !text.is_empty()));
        first_line(stated.unwrap_or("it gave no reason"), 300).into_owned()
    }

    /// Itself if it is a success, and otherwise its [`refusal`](Self::refusal).
    pub fn accepted(self) -> PortResult<Self> {
        if self.status.is_success() { Ok(self) } else { Err(self.refusal(&self.reason())) }
    }

    /// The error that its status stands for, with the service's own reason.
    pub fn refusal(&self, reason: &str) -> PortError {
        let words = format!("{} answered {}: {}.", self.service, self.status, reason.trim_end_matches('.'));
        match self.status {
            StatusCode::UNAUTHORIZED => PortError::NotSetUp(format!("{words} Give it a valid token.")),
            StatusCode::FORBIDDEN => PortError::Forbidden(words),
            StatusCode::NOT_FOUND | StatusCode::GONE => PortError::NotFound(words),
            _ => PortError::Refused(words),
        }
    }
}
