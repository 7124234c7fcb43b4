//! Tokens, cost and a subscription's limits.

use std::collections::BTreeMap;
use std::time::Duration;

use outstaff_core::ids::ModelName;
use outstaff_core::spend::Tally;
use outstaff_core::time::Timestamp;
use outstaff_core::work::{ModelUsage, UsageWindow};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use crate::frames::{self, Reply};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
    #[serde(rename = "costUSD")]
    cost_usd: Option<f64>,
    /// `unknown` when the cost is a guess from another model's price.
    cost_basis: Option<String>,
}

impl Tokens {
    pub(crate) fn of(self, model: ModelName) -> ModelUsage {
        let cost_usd = self.cost_usd.filter(|_| self.cost_basis.as_deref() != Some("unknown"));
        ModelUsage {
            model,
            input_tokens: self.input_tokens,
            output_tokens: self.output_tokens,
            cache_read_tokens: self.cache_read_input_tokens,
            cache_creation_tokens: self.cache_creation_input_tokens,
            cost_micro_usd: cost_usd.map(|usd| (usd * 1e6).round() as u64),
        }
    }
}

/// How long after a step its usage is asked for. Steps in quick succession share a question, which costs the CLI time.
const ASK_AFTER: Duration = Duration::from_millis(250);

/// The CLI can report a step before it has booked the call, and the step's command may then run for long.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(3);

/// Follows a turn's usage while it runs. The CLI gives only its session's total, so that is asked for at the turn's
/// start and after its steps, and the difference is the turn's. A CLI that cannot say is counted by its results alone.
#[derive(Default)]
pub(crate) struct TurnMeter {
    at_start: Option<Vec<ModelUsage>>,
    ask_at: Option<Instant>,
    /// Whether the next question is the first since a step.
    has_stepped: bool,
}

const AT_START: &str = "usage-at-start";
const SO_FAR: &str = "usage-so-far";

fn question(id: &str) -> Value {
    frames::request(id, json!({ "subtype": "get_usage", "skip_behaviors": true }))
}

impl TurnMeter {
    /// Begins a turn. The question goes before its prompt, so that no call of the turn can be in the answer.
    pub(crate) fn start(&mut self) -> Value {
        *self = Self::default();
        question(AT_START)
    }

    /// Notes that the model has taken a step.
    pub(crate) fn step(&mut self) {
        if !std::mem::replace(&mut self.has_stepped, true) {
            self.ask_at = Some(Instant::now() + ASK_AFTER);
        }
    }

    /// The next question about the turn so far, once it is due. Safe to cancel.
    pub(crate) async fn due(&mut self) -> Option<Value> {
        sleep_until(self.ask_at?).await;
        self.ask_at = std::mem::take(&mut self.has_stepped).then(|| Instant::now() + ASK_AGAIN_AFTER);
        Some(question(SO_FAR))
    }

    /// What the turn has used, if this reply tells.
    pub(crate) fn read(&mut self, reply: Reply) -> Option<Vec<ModelUsage>> {
        let models = reply.response?.session.get_mut("model_usage")?.take();
        let models: BTreeMap<ModelName, Tokens> = serde_json::from_value(models).ok()?;
        let session = models.into_iter().map(|(model, tokens)| tokens.of(model));
        if reply.request_id == AT_START {
            self.at_start = Some(session.collect());
            return None;
        }
        let at_start = self.at_start.as_ref().filter(|_| reply.request_id == SO_FAR)?;
        let added = session.filter_map(|now| {
            let added = Tally::from(&now) - at_start.iter().filter(|then| then.model == now.model).sum();
            (!added.is_empty()).then(|| ModelUsage {
                input_tokens: added.input_tokens,
                output_tokens: added.output_tokens,
                cache_read_tokens: added.cache_read_tokens,
                cache_creation_tokens: added.cache_creation_tokens,
                cost_micro_usd: now.cost_micro_usd.and(added.cost_micro_usd),
                model: now.model,
            })
        });
        Some(added.collect::<Vec<_>>()).filter(|added| !added.is_empty())
    }
}

/// The fields beside `unified_windows` describe the one window that binds.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RateLimits {
    status: String,
    rate_limit_type: Option<String>,
    #[serde(flatten)]
    binding: Window,
    unified_windows: BTreeMap<String, Window>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct Window {
    /// From 0 to 1.
    utilization: Option<f64>,
    /// In seconds since the Unix epoch.
    resets_at: Option<f64>,
}

impl RateLimits {
    pub(crate) fn windows(self) -> impl Iterator<Item = UsageWindow> {
        let Self { status, rate_limit_type, mut binding, unified_windows } = self;
        if status == "rejected" {
            binding.utilization = Some(1.0);
        }
        unified_windows.into_iter().chain(rate_limit_type.map(|name| (name, binding))).filter_map(|(name, window)| {
            let resets_at = window.resets_at.map(|seconds| Timestamp((seconds * 1e3) as i64));
            Some(UsageWindow { name, utilization: window.utilization?.clamp(0.0, 1.0), resets_at })
        })
    }
}
