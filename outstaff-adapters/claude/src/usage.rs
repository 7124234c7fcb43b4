//! Tokens, cost and a subscription's limits.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use outstaff_core::ids::ModelName;
use outstaff_core::time::Timestamp;
use outstaff_core::work::{ModelUsage, UsageWindow};
use serde::Deserialize;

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
    fn windows(self) -> impl Iterator<Item = UsageWindow> {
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

/// The last that a person's sessions heard of each window.
#[derive(Clone, Default)]
pub(crate) struct KnownWindows(Arc<Mutex<BTreeMap<String, UsageWindow>>>);

impl KnownWindows {
    /// Takes note of the limits, and gives the windows that they tell of.
    pub(crate) fn learn(&self, limits: RateLimits) -> Vec<UsageWindow> {
        let told: BTreeMap<_, _> = limits.windows().map(|window| (window.name.clone(), window)).collect();
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(told.clone());
        told.into_values().collect()
    }

    /// Those that have not started afresh since.
    pub(crate) fn current(&self, now: Timestamp) -> Vec<UsageWindow> {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.values().filter(|window| window.resets_at.is_some_and(|reset| now < reset)).cloned().collect()
    }
}
