//! Asking something to stop.

use tokio_util::sync::CancellationToken;

/// A signal to stop, shared by its clones. Once raised it stays raised.
#[derive(Clone, Debug, Default)]
pub struct Stop(CancellationToken);

impl Stop {
    /// A signal that is not raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// A signal that is raised with this one, and can also be raised alone.
    pub fn child(&self) -> Self {
        Self(self.0.child_token())
    }

    /// Raises it.
    pub fn raise(&self) {
        self.0.cancel();
    }

    /// Whether it is raised.
    pub fn is_raised(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Returns once it is raised.
    pub async fn raised(&self) {
        self.0.cancelled().await;
    }

    /// Runs `work` to its end, or drops it and gives `None` once the signal is raised.
    pub async fn unless_raised<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.0.run_until_cancelled(work).await
    }
}
