//! The Web API.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;

use outstaff_http::{Method, Service};
use outstaff_ports::{PortError, PortResult, Secret};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::message::Ts;
use crate::{APP_TOKEN, BOT_TOKEN, SERVICE};

/// The most that Slack advises asking for at once.
pub(crate) const PAGE: usize = 200;

/// The Web API under one token.
pub(crate) struct Api {
    service: Service,
    /// In seconds.
    last_answer: AtomicU64,
}

impl Api {
    pub(crate) fn new(url: &str, token: Secret) -> PortResult<Self> {
        Ok(Self { service: Service::new(SERVICE, url, Some(token))?, last_answer: AtomicU64::new(0) })
    }

    /// When Slack last answered, by its own clock, which is the one that stamps messages.
    pub(crate) fn last_answer(&self) -> Ts {
        Ts::from_seconds(self.last_answer.load(Ordering::Relaxed))
    }

    pub(crate) async fn call(&self, method: &str, arguments: &[(&str, &str)]) -> PortResult<Value> {
        let reply = self.service.request(Method::POST, &[method]).form(arguments).send().await?;
        if !reply.status.is_success() {
            return Err(reply.refusal(method));
        }
        if let Some(since) = reply.date().and_then(|date| date.duration_since(UNIX_EPOCH).ok()) {
            self.last_answer.store(since.as_secs(), Ordering::Relaxed);
        }
        let answer: Value = reply.json()?;
        if answer["ok"] == true || answer["error"] == "already_reacted" {
            Ok(answer)
        } else {
            Err(failure(method, &answer))
        }
    }

    /// The list under `field`, page after page, until it ends or `is_enough`.
    pub(crate) async fn list<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: &[(&str, &str)],
        field: &str,
        is_enough: impl Fn(&[T]) -> bool,
    ) -> PortResult<Vec<T>> {
        let (mut items, mut cursor) = (Vec::new(), String::new());
        loop {
            let mut arguments = arguments.to_vec();
            arguments.extend((!cursor.is_empty()).then_some(("cursor", cursor.as_str())));
            let page = self.call(method, &arguments).await?;
            items.extend(read::<Vec<T>>(&page[field])?);
            match page["response_metadata"]["next_cursor"].as_str() {
                Some(next) if !next.is_empty() && next != cursor && !is_enough(&items) => cursor = next.to_owned(),
                _ => return Ok(items),
            }
        }
    }
}

pub(crate) fn read<T: DeserializeOwned>(value: &Value) -> PortResult<T> {
    T::deserialize(value).map_err(|error| PortError::unavailable("read the answer of Slack", error))
}

/// Slack fails with HTTP 200 and a code.
fn failure(method: &str, answer: &Value) -> PortError {
    let code = answer["error"].as_str().unwrap_or("no reason");
    let words = format!("Slack answered {method} with `{code}`.");
    match code {
        "ratelimited" | "rate_limited" => PortError::RateLimited { retry_after: None },
        "internal_error" | "fatal_error" | "service_unavailable" | "request_timeout" | "team_added_to_org" => {
            PortError::Unavailable(words)
        }
        "invalid_auth" | "not_authed" | "account_inactive" | "token_revoked" | "token_expired" => {
            let secret = if method.starts_with("apps.") { APP_TOKEN } else { BOT_TOKEN };
            PortError::NotSetUp(format!("{words} Put a valid token in {secret}."))
        }
        "missing_scope" => {
            let needed = answer["needed"].as_str().unwrap_or("that `ost slack manifest` lists");
            PortError::NotSetUp(format!("{words} Give the app the scope {needed}, and install it again."))
        }
        "not_in_channel" => PortError::Forbidden(format!("{words} Invite the app to the channel.")),
        _ if code.ends_with("_not_found") => PortError::NotFound(words),
        _ => PortError::Refused(words),
    }
}
