//! A clock that moves only when a test moves it.

use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::time::Timestamp;
use outstaff_ports::Clock;
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct TestClock {
    now: watch::Sender<Timestamp>,
    alarms: watch::Sender<BTreeSet<Timestamp>>,
}

impl TestClock {
    pub(crate) fn advance(&self, seconds: u64) {
        self.now.send_modify(|now| *now = *now + Duration::from_secs(seconds));
    }

    /// Returns once something has begun to wait for this moment.
    pub(crate) async fn has_alarm_at(&self, moment: Timestamp) {
        self.alarms.subscribe().wait_for(|alarms| alarms.contains(&moment)).await.unwrap();
    }

    /// Waits for `event`, skipping every sleep of at most this many seconds meanwhile.
    pub(crate) async fn skipping<T>(&self, seconds: u64, event: impl Future<Output = T>) -> T {
        let skip = async {
            loop {
                let soon = self.now() + Duration::from_millis(1)..=self.now() + Duration::from_secs(seconds);
                let next = |alarms: &BTreeSet<Timestamp>| alarms.range(soon.clone()).next().copied();
                let alarm = next(&self.alarms.subscribe().wait_for(|alarms| next(alarms).is_some()).await.unwrap());
                self.now.send_replace(alarm.unwrap());
                tokio::task::yield_now().await;
            }
        };
        tokio::select! { biased; outcome = event => outcome, never = skip => never }
    }
}

#[async_trait]
impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        *self.now.borrow()
    }

    async fn sleep_until(&self, moment: Timestamp) {
        self.alarms.send_modify(|alarms| _ = alarms.insert(moment));
        self.now.subscribe().wait_for(|&now| now >= moment).await.unwrap();
    }
}
