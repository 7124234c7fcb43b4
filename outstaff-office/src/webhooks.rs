//! Where deliveries come in: the adapter verifies, and the core records.

use async_trait::async_trait;
use outstaff_core::event::Source;
use outstaff_core::failure::Failure;
use outstaff_core::team::EventMode;
use outstaff_ports::{Delivery, Rejection, Webhooks};

use crate::Office;

#[async_trait]
impl Webhooks for Office {
    async fn deliver(&self, source: Source, delivery: Delivery) -> Result<(), Failure> {
        let ports = &self.0.workplace;
        let verified = match (self.0.terms().team.office.events, source, &ports.tracker) {
            (EventMode::Webhook, Source::Vcs, _) => ports.vcs.receive(&delivery),
            (EventMode::Webhook, Source::Tracker, Some(tracker)) => tracker.receive(&delivery),
            _ => Err(Rejection::Unsupported),
        };
        let cues = verified.inspect_err(|why| tracing::warn!("intake: refused a delivery for {source}: {why:?}"))?;
        self.visit(move |mind, now| mind.take_delivery(source, cues, now)).await?
    }
}
