//! The token that the agent's own git gets for a repository.

use std::ops::Deref;
use std::sync::Arc;

use outstaff_ports::{Origin, Vcs};
use tracing::Instrument;

/// A way into a repository, whose token is revoked when it is dropped: those of some code hosts never expire.
pub(crate) struct BorrowedOrigin {
    pub(crate) origin: Origin,
    pub(crate) lender: Arc<dyn Vcs>,
}

impl Deref for BorrowedOrigin {
    type Target = Origin;

    fn deref(&self) -> &Origin {
        &self.origin
    }
}

impl Drop for BorrowedOrigin {
    fn drop(&mut self) {
        let (lender, credentials) = (self.lender.clone(), self.origin.credentials.clone());
        let revoke = async move {
            lender
                .revoke(&credentials)
                .await
                .unwrap_or_else(|error| tracing::warn!(%error, "could not revoke a token"));
        };
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(revoke.in_current_span());
        }
    }
}
