//! Taking turns at housekeeping.

use std::sync::Arc;
use std::time::Duration;

use outstaff_ports::{Clock, within};
use tokio::sync::Semaphore;

const AT_ONCE: usize = 4;

/// A chore that takes longer goes on, but no longer keeps the others waiting.
const LONGEST_TURN: Duration = Duration::from_secs(30);

/// Has the agents that share it make their clones, sync their vaults and check up a few at a time, so that a large
/// team's start does not swamp its machine. A round never waits for a turn.
#[derive(Clone, Debug, Default)]
pub struct Rota {
    pub(crate) chores: Turns,
    /// The office waits for these, so they do not queue behind clones.
    pub(crate) checkups: Turns,
}

#[derive(Clone, Debug)]
pub(crate) struct Turns(Arc<Semaphore>);

impl Default for Turns {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(AT_ONCE)))
    }
}

impl Turns {
    pub(crate) async fn in_turn<T>(&self, clock: &dyn Clock, chore: impl Future<Output = T>) -> T {
        let (turn, mut chore) = (self.0.acquire().await, Box::pin(chore));
        if let Some(done) = within(clock, LONGEST_TURN, &mut chore).await {
            return done;
        }
        drop(turn);
        chore.await
    }
}
