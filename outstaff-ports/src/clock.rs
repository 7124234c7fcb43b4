//! The time.

use async_trait::async_trait;
use outstaff_core::time::Timestamp;

/// Tells the time, and waits for it.
#[async_trait]
pub trait Clock: Send + Sync {
    /// The time now.
    fn now(&self) -> Timestamp;

    /// Returns once `now` has reached `moment`.
    async fn sleep_until(&self, moment: Timestamp);
}
