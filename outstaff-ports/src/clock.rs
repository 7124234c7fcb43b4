//! The time.

use std::pin::Pin;
use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::time::Timestamp;

/// Tells the time, and waits for it.
#[async_trait]
pub trait Clock: Send + Sync {
    /// The time now.
    fn now(&self) -> Timestamp;

    /// Returns once `now` has reached `moment`.
    async fn sleep_until(&self, moment: Timestamp);

    /// A time for measuring how long something lasts within this process. On a real clock it does not jump, and stands
    /// still while the machine sleeps.
    fn steady_now(&self) -> Timestamp {
        self.now()
    }

    /// A pause or a time limit, by that measure.
    fn sleep(&self, length: Duration) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        self.sleep_until(self.now() + length)
    }
}
