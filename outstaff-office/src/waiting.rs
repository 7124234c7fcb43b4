//! Waiting by the office's clock.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use outstaff_core::time::Timestamp;
use outstaff_ports::{Clock, PortError, PortResult, Stop};
use parking_lot::Mutex;

const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

const HICCUP: Duration = Duration::from_secs(2);

const SHORTEST_JUMP: Duration = Duration::from_secs(1);

/// Tells when the time of day has jumped, as it also does when the machine has slept.
pub(crate) struct Jumps {
    now: Timestamp,
    steady_now: Timestamp,
}

pub(crate) enum Jump {
    Ahead,
    Back(Duration),
}

impl Jumps {
    pub(crate) fn on(clock: &dyn Clock) -> Self {
        Self { now: clock.now(), steady_now: clock.steady_now() }
    }

    /// The time, and how it has jumped since the last call.
    pub(crate) fn read(&mut self, clock: &dyn Clock) -> (Timestamp, Option<Jump>) {
        let before = std::mem::replace(self, Self::on(clock));
        let expected = before.now + self.steady_now.since(before.steady_now);
        let jump = match expected.since(self.now) {
            back if back > SHORTEST_JUMP => Some(Jump::Back(back)),
            _ => (self.now.since(expected) > SHORTEST_JUMP).then_some(Jump::Ahead),
        };
        (self.now, jump)
    }
}

/// Waits for a deadline, but for no longer than it is away now: if the clock is set back, the core must hear of that.
pub(crate) async fn until(clock: &dyn Clock, deadline: Timestamp) {
    let left = deadline.since(clock.now());
    tokio::select! { biased; () = clock.sleep_until(deadline) => {}, () = clock.sleep(left) => {} }
}

/// The outage that the loop is waiting out, if there is one.
#[derive(Clone, Default)]
pub(crate) struct Outage(Arc<Mutex<Option<PortError>>>);

impl Outage {
    /// Returns once there is one, but not for a hiccup.
    pub(crate) async fn lasts(&self, clock: &dyn Clock) -> PortError {
        loop {
            clock.sleep(HICCUP).await;
            if let Some(error) = self.0.lock().clone() {
                return error;
            }
        }
    }
}

/// Waits out an outage of a port, such as a full disk. Nothing is acknowledged meanwhile, so nothing can be lost.
pub(crate) async fn patiently<T, F>(
    port: &str,
    clock: &dyn Clock,
    stop: &Stop,
    outage: &Outage,
    attempt: impl Fn() -> F,
) -> PortResult<T>
where
    F: Future<Output = PortResult<T>>,
{
    let pauses = ExponentialBuilder::new().with_min_delay(SHORTEST_PAUSE).with_max_delay(LONGEST_PAUSE);
    let (mut pauses, mut told) = (pauses.without_max_times().build(), None);
    loop {
        let error = match attempt().await {
            Err(error) if error.is_outage() && !stop.is_raised() => error,
            outcome => {
                *outage.0.lock() = None;
                return outcome;
            }
        };
        *outage.0.lock() = Some(error.clone());
        if told.replace(error.clone()).as_ref() != Some(&error) {
            tracing::error!("{port}: {error} The office waits and tries again.");
        }
        stop.unless_raised(clock.sleep(pauses.next().unwrap_or(LONGEST_PAUSE))).await;
    }
}
