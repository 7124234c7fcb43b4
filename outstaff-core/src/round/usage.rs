//! When the office is told how much of the subscription is used.

use std::time::Duration;

use crate::team::UsagePolicy;
use crate::time::Timestamp;
use crate::work::UsageWindow;

const REPORT_EVERY: Duration = Duration::from_secs(60);

/// Lets one report a minute through, and any that crosses a threshold of `policies.usage`.
#[derive(Clone, Debug, Default)]
pub struct UsageReports {
    /// When the last one went out, and how many thresholds it had reached.
    sent: Option<(Timestamp, usize)>,
    held: Option<Vec<UsageWindow>>,
}

fn thresholds_reached(policy: &UsagePolicy, windows: &[UsageWindow], now: Timestamp) -> usize {
    let current = || windows.iter().filter(|window| window.resets_at.is_none_or(|at| at > now));
    let thresholds = [policy.defer_scheduled_at, policy.pause_automatic_at].into_iter();
    thresholds.filter(|&threshold| current().any(|window| window.utilization >= threshold)).count()
}

impl UsageReports {
    /// Takes in what a runtime reports, and gives it back if it is to be sent now. No windows mean no news.
    pub fn report(
        &mut self,
        policy: &UsagePolicy,
        windows: Vec<UsageWindow>,
        now: Timestamp,
    ) -> Option<Vec<UsageWindow>> {
        if windows.is_empty() {
            return None;
        }
        let reached = thresholds_reached(policy, &windows, now);
        self.held = Some(windows);
        let due = self.sent.is_none_or(|(at, before)| before != reached || now.since(at) >= REPORT_EVERY);
        if due { self.release(policy, now) } else { None }
    }

    /// The report that was held back, to be sent now that a round has ended.
    pub fn release(&mut self, policy: &UsagePolicy, now: Timestamp) -> Option<Vec<UsageWindow>> {
        self.held.take().inspect(|windows| self.sent = Some((now, thresholds_reached(policy, windows, now))))
    }
}
