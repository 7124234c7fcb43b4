//! Waiting by the agent's clock.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use outstaff_ports::{Clock, PortError, PortResult};

pub(crate) async fn sleep(clock: &dyn Clock, duration: Duration) {
    clock.sleep_until(clock.now() + duration).await;
}

/// The pauses between attempts, for ever: from a second up to thirty, since jitter at most doubles each.
pub(crate) fn pauses() -> impl Iterator<Item = Duration> {
    ExponentialBuilder::new().with_jitter().with_max_delay(Duration::from_secs(15)).without_max_times().build()
}

/// Repeats a call until it ends in anything but an outage.
pub(crate) async fn outlast<T, F>(clock: &dyn Clock, mut call: impl FnMut() -> F) -> PortResult<T>
where
    F: Future<Output = PortResult<T>>,
{
    let mut pauses = pauses();
    loop {
        let error = match call().await {
            Err(error) if error.is_outage() => error,
            ended => return ended,
        };
        tracing::warn!(%error, "waiting out an outage");
        let asked = if let PortError::RateLimited { retry_after } = error { retry_after } else { None };
        sleep(clock, asked.max(pauses.next()).unwrap_or_default()).await;
    }
}
