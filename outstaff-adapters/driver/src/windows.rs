//! A subscription's limits, between rounds.

use std::collections::BTreeMap;
use std::sync::Arc;

use outstaff_core::time::Timestamp;
use outstaff_core::work::UsageWindow;
use outstaff_ports::{RoundHost, RuntimeEvent};
use parking_lot::Mutex;

/// The last that a person's sessions heard of each window.
#[derive(Clone, Default)]
pub struct KnownWindows(Arc<Mutex<BTreeMap<String, UsageWindow>>>);

impl KnownWindows {
    /// Takes note of these, if there are any, and reports them. Of two with one name, the later counts.
    pub fn learn(&self, host: &dyn RoundHost, windows: impl IntoIterator<Item = UsageWindow>) {
        let told: BTreeMap<_, _> = windows.into_iter().map(|window| (window.name.clone(), window)).collect();
        if !told.is_empty() {
            self.0.lock().extend(told.clone());
            host.report(RuntimeEvent::Windows(told.into_values().collect()));
        }
    }

    /// Those that have not started afresh since.
    pub fn current(&self, now: Timestamp) -> Vec<UsageWindow> {
        let known = self.0.lock();
        known.values().filter(|window| window.resets_at.is_some_and(|reset| now < reset)).cloned().collect()
    }
}
