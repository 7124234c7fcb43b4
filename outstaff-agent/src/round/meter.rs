//! Counting what a round uses, and telling the office as it goes.

use outstaff_core::ids::RunId;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::spend::by_model;
use outstaff_core::work::ModelUsage;

/// What a round has used.
#[derive(Default)]
pub(super) struct Meter {
    /// By the turns that have ended.
    ended: Vec<ModelUsage>,
    /// By the one under way.
    running: Vec<ModelUsage>,
    reports: u32,
}

impl Meter {
    pub(super) fn total(&self) -> Vec<ModelUsage> {
        by_model(self.ended.iter().chain(&self.running).cloned())
    }

    /// Takes what the turn under way has used so far, and gives the report for the office if that is news.
    pub(super) fn read(&mut self, run: RunId, so_far: Vec<ModelUsage>) -> Option<AgentMessage> {
        if so_far.is_empty() || so_far == self.running {
            return None;
        }
        (self.running, self.reports) = (so_far, self.reports + 1);
        Some(AgentMessage::Spent { run, number: self.reports, usage: self.total() })
    }

    pub(super) fn end_turn(&mut self) {
        self.ended = self.total();
        self.running.clear();
    }
}
