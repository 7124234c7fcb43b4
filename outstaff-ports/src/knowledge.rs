//! The knowledge base.

use async_trait::async_trait;
use outstaff_core::event::Page;
use outstaff_core::ids::Cursor;

use crate::PortResult;

/// A knowledge base, as one account sees it.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait Knowledge: Send + Sync {
    /// The comments on documents after `cursor`. With none, the cursor of the page is the present.
    async fn feed(&self, cursor: Option<Cursor>) -> PortResult<Page>;

    /// Returns once the feed has something after `cursor`. A service that cannot tell never returns, and is polled.
    async fn nudged(&self, _cursor: &Cursor) {
        std::future::pending().await
    }

    /// Shows a document on a ticket. A repeat changes nothing.
    async fn link_ticket(
        &self,
        doc: &outstaff_core::ids::DocId,
        ticket: &outstaff_core::ids::TicketKey,
    ) -> PortResult<()>;
}
