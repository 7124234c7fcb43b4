//! Saying that something has changed.

use tokio::sync::watch;

/// Says that something has changed, and not what. Its clones are the same bell. Ringing never waits, and rings that a
/// listener has not heard yet count as one, so a slow listener costs nothing.
#[derive(Clone, Debug, Default)]
pub struct Bell(watch::Sender<()>);

/// Hears a [`Bell`].
#[derive(Debug)]
pub struct BellListener(watch::Receiver<()>);

impl Bell {
    /// Rings it.
    pub fn ring(&self) {
        self.0.send_replace(());
    }

    /// Hears the rings from now on.
    pub fn listen(&self) -> BellListener {
        BellListener(self.0.subscribe())
    }
}

impl BellListener {
    /// Returns once the bell has rung since the last call, and never if it is gone. Safe to cancel.
    pub async fn rung(&mut self) {
        if self.0.changed().await.is_err() {
            std::future::pending().await
        }
    }
}
