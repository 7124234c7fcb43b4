//! The wall clock.

use std::pin::Pin;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use async_trait::async_trait;
use outstaff_core::time::Timestamp;
use outstaff_ports::Clock;

/// Timers stand still while the machine is suspended and ignore changes to the clock, so a wait for a moment looks at
/// the clock again after this long.
const LONGEST_TIMER: Duration = Duration::from_millis(750);

/// This machine's clock. A moment that passes in a suspension or a jump of the clock is noticed within a second.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemClock;

#[async_trait]
impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp(0) + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    async fn sleep_until(&self, moment: Timestamp) {
        loop {
            let left = moment.since(self.now());
            if left.is_zero() {
                return;
            }
            tokio::time::sleep(left.min(LONGEST_TIMER)).await;
        }
    }

    fn steady_now(&self) -> Timestamp {
        static FIRST_ASKED: LazyLock<Instant> = LazyLock::new(Instant::now);
        Timestamp(0) + FIRST_ASKED.elapsed()
    }

    fn sleep(&self, length: Duration) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        Box::pin(tokio::time::sleep(length))
    }
}
