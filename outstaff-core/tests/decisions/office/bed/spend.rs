//! Using tokens in a story, and asking what they came to.

use outstaff_core::protocol::AgentMessage;
use outstaff_core::spend::{Family, Period, TicketUsage, UsageReport};
use outstaff_core::work::ModelUsage;

use super::Bed;

/// So many input tokens, at this many cents if the runtime knows the price.
pub(crate) fn used(model: &str, input_tokens: u64, cents: Option<u64>) -> ModelUsage {
    let (model, cost_micro_usd) = (model.into(), cents.map(|cents| cents * 10_000));
    ModelUsage { model, input_tokens, output_tokens: 0, cache_read_tokens: 0, cache_creation_tokens: 0, cost_micro_usd }
}

impl Bed {
    /// Has an agent report that its round has used all this so far.
    #[track_caller]
    pub(crate) fn report(&mut self, person: &str, usage: Vec<ModelUsage>) {
        self.reports += 1;
        let (run, number) = (self.offer(person).run, self.reports);
        self.say(person, AgentMessage::Spent { run, number, usage });
    }

    /// As [`Bed::report`], of so many cents at a hundred tokens each.
    #[track_caller]
    pub(crate) fn spend(&mut self, person: &str, cents: u64) {
        self.report(person, vec![used("big", cents * 100, Some(cents))]);
    }

    pub(crate) fn usage(&self, days: u16) -> UsageReport {
        let report = self.office.usage(Period::last(days), self.place.now).unwrap();
        let found = self.store.look_up(&report.lookup());
        report.filled(found)
    }

    pub(crate) fn ticket_usage(&self, key: &str) -> TicketUsage {
        let mut family = Family::default();
        loop {
            match family.usage(&key.into(), &self.office.team().budgets) {
                Ok(usage) => return usage,
                Err(lookup) => family.found(self.store.look_up(&lookup)),
            }
        }
    }
}
