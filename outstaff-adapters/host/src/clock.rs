//! The wall clock.

use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use outstaff_core::time::Timestamp;
use outstaff_ports::Clock;

/// Timers stand still while the machine is suspended and ignore changes to the clock, so a long sleep looks at the
/// clock again after this long.
const LONGEST_TIMER: Duration = Duration::from_secs(15);

/// This machine's clock. A sleep ends at most 15 seconds late after a suspension or a jump of the clock.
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
}
