//! Calling the team's webhooks, beside the loop.

use std::sync::Arc;

use outstaff_core::office::{Alert, Input};
use outstaff_core::team::Webhook;
use outstaff_ports::Notifier;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

/// A backlog after an outage must neither flood its receiver nor use up our sockets.
const AT_ONCE: usize = 8;

/// The calls that are under way. Each is stored, and asked for again by the next core.
pub(crate) struct Calls {
    pub(crate) notifier: Option<Arc<dyn Notifier>>,
    lines: Arc<Semaphore>,
    calling: JoinSet<Input>,
}

impl Calls {
    pub(crate) fn new(notifier: Option<Arc<dyn Notifier>>) -> Self {
        Self { notifier, lines: Arc::new(Semaphore::new(AT_ONCE)), calling: JoinSet::new() }
    }

    pub(crate) fn call(&mut self, webhook: Webhook, Alert { number, id, body, .. }: Alert) {
        let (notifier, lines) = (self.notifier.clone(), self.lines.clone());
        self.calling.spawn(async move {
            let _line = lines.acquire().await;
            let error = match notifier {
                Some(notifier) => notifier.call(&webhook, &id, body).await.err().map(|error| error.to_string()),
                None => Some("The office was given no notifier.".to_owned()),
            };
            Input::Called { number, error }
        });
    }

    /// What became of the next call to end. Safe to cancel.
    pub(crate) async fn next(&mut self) -> Input {
        crate::channel::next_ended(&mut self.calling, "notifier").await
    }
}
