//! Rate limits, as services state them.

use std::collections::HashMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use outstaff_ports::{PortError, TokenDigest};
use parking_lot::Mutex;
use reqwest::StatusCode;
use tokio::time::Instant;

use crate::Reply;

/// For a refusal that names a rate limit and no time.
const NAMED_PAUSE: Duration = Duration::from_secs(60);

/// No stated time is believed beyond this, so that one wrong header cannot silence a service for good.
const LONGEST_EMBARGO: Duration = Duration::from_secs(60 * 60);

/// The rate limit that a reply states, if it does.
pub(crate) fn stated(reply: &Reply) -> Option<PortError> {
    let retry_after = stated_wait(reply);
    let retry_after = match reply.status {
        StatusCode::TOO_MANY_REQUESTS => retry_after,
        StatusCode::FORBIDDEN if retry_after.is_some() => retry_after,
        StatusCode::FORBIDDEN if reply.reason().to_lowercase().contains("rate limit") => Some(NAMED_PAUSE),
        _ => return None,
    };
    Some(PortError::RateLimited { retry_after })
}

fn stated_wait(reply: &Reply) -> Option<Duration> {
    let seconds = |name| reply.header(name)?.parse::<u32>().ok().map(|seconds| Duration::from_secs(seconds.into()));
    let date = reply.header("retry-after").and_then(|date| httpdate::parse_http_date(date).ok());
    let reset = seconds("x-ratelimit-reset").filter(|_| reply.header("x-ratelimit-remaining") == Some("0"));
    seconds("retry-after").or_else(|| {
        let until = date.or(reset.map(|reset| UNIX_EPOCH + reset))?;
        // Both clocks count whole seconds, so the moment itself may still be too early.
        let now = reply.date().unwrap_or_else(SystemTime::now);
        Some(until.duration_since(now).unwrap_or_default().max(Duration::from_secs(1)))
    })
}

/// Until when each credential was told to stay away. Services ban those who keep asking.
#[derive(Default)]
pub(crate) struct Embargoes(Mutex<HashMap<Option<TokenDigest>, Instant>>);

impl Embargoes {
    pub(crate) fn impose(&self, on: Option<TokenDigest>, length: Duration) {
        let until = Instant::now() + length.min(LONGEST_EMBARGO);
        self.0.lock().insert(on, until);
    }

    pub(crate) fn left(&self, on: impl FnOnce() -> Option<TokenDigest>) -> Option<Duration> {
        let (mut embargoes, now) = (self.0.lock(), Instant::now());
        embargoes.retain(|_, until| *until > now);
        if embargoes.is_empty() { None } else { embargoes.get(&on()).map(|until| *until - now) }
    }
}
