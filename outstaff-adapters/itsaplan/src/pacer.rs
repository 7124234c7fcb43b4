//! Staying under the rate limit. The service refuses a key's 101st request, however slowly they come, unless it has
//! seen none for a second.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::RwLock;
use tokio::time::{Instant, sleep_until};

/// The rest of the hundred is for retries, and for another process with the same key.
const BURST: u32 = 80;
pub(crate) const REST: Duration = Duration::from_millis(1200);

/// Paces the requests of one key.
#[derive(Debug, Default)]
pub(crate) struct Pacer {
    since_rest: tokio::sync::Mutex<u32>,
    /// Each request holds a share, so that a rest starts only when the last has ended.
    under_way: RwLock<()>,
    rested_at: Mutex<Option<Instant>>,
}

impl Pacer {
    pub(crate) async fn pace<T>(&self, request: impl Future<Output = T>) -> T {
        let mut count = self.since_rest.lock().await;
        let rested_at = || self.rested_at.lock().unwrap_or_else(Instant::now);
        if *count == BURST || (self.under_way.try_write().is_ok() && rested_at() <= Instant::now()) {
            let _none_under_way = self.under_way.write().await;
            if rested_at() > Instant::now() {
                sleep_until(rested_at()).await;
            }
            *count = 0;
        }
        *count += 1;
        let _under_way = self.under_way.read().await;
        drop(count);
        // Also before, for a request that is given up midway.
        self.disturb();
        let answer = request.await;
        self.disturb();
        answer
    }

    fn disturb(&self) {
        *self.rested_at.lock() = Some(Instant::now() + REST);
    }
}
