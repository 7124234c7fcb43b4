//! Waiting by the agent's clock.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use outstaff_core::adapter::PortKind;
use outstaff_core::team::Team;
use outstaff_ports::{Clock, PortError, PortResult};

/// The built-in workplace has no limits to respect, so work goes on as soon as it can be written to again.
const BUILT_IN_PAUSE: Duration = Duration::from_millis(500);

/// The pauses between attempts, for ever: from a second up to thirty, since jitter at most doubles each.
pub(crate) fn pauses() -> impl Iterator<Item = Duration> {
    ExponentialBuilder::new().with_jitter().with_max_delay(Duration::from_secs(15)).without_max_times().build()
}

/// The pauses between attempts at one of the team's services.
pub(crate) fn pauses_at(team: &Team, port: PortKind) -> impl Iterator<Item = Duration> + use<> {
    let longest = if team.is_built_in(port) { BUILT_IN_PAUSE } else { Duration::MAX };
    pauses().map(move |pause| pause.min(longest))
}

/// The next pause, or the one that the service asks for if that is longer.
pub(crate) fn pause_after(error: &PortError, pauses: &mut impl Iterator<Item = Duration>) -> Duration {
    let asked = if let PortError::RateLimited { retry_after } = error { *retry_after } else { None };
    asked.max(pauses.next()).unwrap_or_default()
}

/// Repeats a call until it ends in anything but an outage.
pub(crate) async fn outlast<T, F>(clock: &dyn Clock, call: impl FnMut() -> F) -> PortResult<T>
where
    F: Future<Output = PortResult<T>>,
{
    wait_out(clock, pauses(), PortError::is_outage, call).await
}

/// Repeats a call for as long as it ends in an error that `passes`.
pub(crate) async fn wait_out<T, F>(
    clock: &dyn Clock,
    mut pauses: impl Iterator<Item = Duration>,
    passes: fn(&PortError) -> bool,
    mut call: impl FnMut() -> F,
) -> PortResult<T>
where
    F: Future<Output = PortResult<T>>,
{
    let mut told = None;
    loop {
        let error = match call().await {
            Err(error) if passes(&error) => error,
            ended => return ended,
        };
        if told.replace(error.clone()).as_ref() != Some(&error) {
            tracing::warn!(%error, "waiting out an outage");
        }
        clock.sleep(pause_after(&error, &mut pauses)).await;
    }
}
