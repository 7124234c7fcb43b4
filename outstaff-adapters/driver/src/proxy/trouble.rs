//! Telling a bad key and a quota that has run out from an outage.

use std::time::Duration;

use hyper::{HeaderMap, StatusCode};
use outstaff_core::scheduler::Setback;
use outstaff_core::text::first_line;
use outstaff_core::time::Timestamp;
use outstaff_ports::TurnEnd;
use serde_json::Value;

/// In the type, code or message of an error that says that there is nothing left to spend.
const SPENT: &[&str] = &[
    "insufficient_quota",
    "usage_limit_reached",
    "budget_exceeded",
    "billing_error",
    "credit balance is too low",
    "reached your specified",
];

/// A CLI may sleep for as long as a service asks. A longer wait than this is the office's, where a fallback can step in.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// What a model call met with.
#[derive(Clone)]
pub(super) struct Trouble {
    /// How the turn ends if no later call succeeds.
    pub(super) end: TurnEnd,
    /// Whether trying again is pointless.
    pub(super) is_final: bool,
}

/// An answer that is an error, or that has broken off with one.
pub(super) struct Failed<'a> {
    pub(super) origin: &'a str,
    pub(super) status: StatusCode,
    pub(super) headers: &'a HeaderMap,
    /// The `error` in its body.
    pub(super) error: &'a Value,
}

impl Trouble {
    pub(super) fn outage(why: String) -> Self {
        Self { end: TurnEnd::Failed(why), is_final: false }
    }

    /// `remedy` is what to say if the credential is to blame.
    pub(super) fn of(Failed { origin, status, headers, error }: Failed<'_>, remedy: &str, now: Timestamp) -> Self {
        let message = error["message"].as_str().or(error.as_str()).unwrap_or("no reason given");
        let code = if status.is_success() { String::new() } else { format!("{}: ", status.as_u16()) };
        let said = format!("{code}{}", first_line(message, 300));
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let words = format!("{} {} {message}", error["type"], error["code"]).to_lowercase();
        let is_plan_spent =
            status == StatusCode::TOO_MANY_REQUESTS && header("anthropic-ratelimit-unified-status") == Some("rejected");
        let is_spent =
            status == StatusCode::PAYMENT_REQUIRED || is_plan_spent || SPENT.iter().any(|spent| words.contains(spent));
        let seconds = |name| header(name)?.parse::<u64>().ok();
        let after = error["resets_in_seconds"].as_u64().or(seconds("retry-after")).map(Duration::from_secs);
        let is_long = after.is_some_and(|after| after > LONGEST_PAUSE);
        // No reset makes room for a prompt that is larger than the whole limit, and it would hold up the queue.
        if is_spent || (status == StatusCode::TOO_MANY_REQUESTS && !words.contains("request too large")) {
            // A subscription's answers all name its reset, whether or not it is used up.
            let at =
                error["resets_at"].as_u64().or(seconds("anthropic-ratelimit-unified-reset").filter(|_| is_plan_spent));
            let at = at.map(|at| Timestamp::default() + Duration::from_secs(at));
            let resets_at = at.or(after.map(|after| now + after));
            let why = format!("The quota at {origin} has run out ({said}).");
            return Self { end: TurnEnd::SetBack(Setback::Quota { resets_at }, why), is_final: is_spent || is_long };
        }
        // A 403 that is not in the API's shape is a firewall's, and may be about this one prompt.
        if status == StatusCode::UNAUTHORIZED || (status == StatusCode::FORBIDDEN && error.is_object()) {
            let why = format!("{origin} turns the model calls away ({said}). {remedy}");
            return Self { end: TurnEnd::SetBack(Setback::Fault, why), is_final: true };
        }
        Self { is_final: is_long, ..Self::outage(format!("A model call to {origin} failed ({said}).")) }
    }
}
