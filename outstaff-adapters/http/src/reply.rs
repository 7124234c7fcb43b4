//! Reading a reply.

use std::time::SystemTime;

use outstaff_ports::{PortError, PortResult};
use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode};
use serde::de::DeserializeOwned;

use crate::Service;

const MOST_MIB: usize = 64;

/// What a service answered, be it a success or a refusal.
#[derive(Debug)]
pub struct Reply {
    service: &'static str,
    /// Its status.
    pub status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Reply {
    pub(crate) async fn read(service: &Service, mut response: Response) -> PortResult<Self> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| service.failed(error))? {
            body.extend_from_slice(&chunk);
            if body.len() > MOST_MIB << 20 {
                return Err(PortError::Refused(format!("{} answered with more than {MOST_MIB} MiB.", service.name)));
            }
        }
        Ok(Self { service: service.name, status: response.status(), headers: response.headers().clone(), body })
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
