//! Telling the office how much of the model subscription is used.

use std::time::Duration;

use outstaff_core::adapter::Capability;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::work::UsageWindow;
use tokio::sync::watch;

use crate::desk::Desk;

const PROBE_EVERY: Duration = Duration::from_secs(10 * 60);

impl Desk {
    /// Passes on what a running round reports, or holds it back.
    pub(crate) fn report_usage(&self, windows: Vec<UsageWindow>) {
        let due = self.usage.lock().report(&self.team.policies.usage, windows, self.kit.clock.now());
        self.send_usage(due);
    }

    /// Passes on what was held back.
    pub(crate) fn release_usage(&self) {
        let held = self.usage.lock().release(&self.team.policies.usage, self.kit.clock.now());
        self.send_usage(held);
    }

    fn send_usage(&self, windows: Option<Vec<UsageWindow>>) {
        if let Some(windows) = windows {
            self.kit.office.mention(AgentMessage::Usage { windows });
        }
    }

    /// Asks the runtime after each connection and now and then, unless a round is there to report.
    pub(crate) async fn keep_probing(&self, mut connected: watch::Receiver<()>, is_idle: impl Fn() -> bool) {
        while self.team.runtime_can(&self.person, Capability::RuntimeUsage) {
            tokio::select! {
                biased;
                Ok(()) = connected.changed() => {}
                () = self.kit.clock.sleep(PROBE_EVERY) => {}
            }
            if !is_idle() {
                continue;
            }
            match self.engines.usual.runtime.probe_usage().await {
                Ok(windows) => {
                    self.report_usage(windows);
                    self.release_usage();
                }
                Err(error) => tracing::warn!(%error, "could not ask the runtime for its usage"),
            }
        }
    }
}
