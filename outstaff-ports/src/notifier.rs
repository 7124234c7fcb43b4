//! Calling the addresses under `notify.webhooks`.

use async_trait::async_trait;
use outstaff_core::team::Webhook;

use crate::PortResult;

/// Tells another system that something needs a human.
#[async_trait]
pub trait Notifier: Send + Sync {
    /// Makes one attempt, within a time limit, to deliver this JSON under this id. An error does not repeat the
    /// webhook's address, which may be a secret.
    async fn call(&self, webhook: &Webhook, id: &str, body: String) -> PortResult<()>;
}
