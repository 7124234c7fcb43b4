//! Waiting by a clock.

use std::time::Duration;

use crate::Clock;

/// Runs `work` to its end, or drops it and gives `None` once `limit` has passed by the clock's
/// [steady measure](Clock::steady_now). Work that is done by then still counts, so the outcome is never left to chance.
pub async fn within<T>(clock: &dyn Clock, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! { biased; done = work => Some(done), () = clock.sleep(limit) => None }
}
