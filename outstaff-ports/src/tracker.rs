//! The ticket tracker.

use async_trait::async_trait;
use outstaff_core::event::Page;
use outstaff_core::ids::{Cursor, OnceKey, TicketKey};
use outstaff_core::ticket::{EditOutcome, NewTicket, Ticket, TicketDetail, TicketEdit, TicketFilter};

use crate::PortResult;

/// A tracker, as one account sees it. Keys are taken in any case.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait Tracker: Send + Sync {
    /// What happened after `cursor`. With none, the page's cursor is the present, and its entries are not news.
    async fn feed(&self, cursor: Option<Cursor>) -> PortResult<Page>;

    /// Returns once the feed has something after `cursor`. A service that cannot tell never returns, and is polled.
    async fn nudged(&self, _cursor: &Cursor) {
        std::future::pending().await
    }

    /// One ticket.
    async fn ticket(&self, key: &TicketKey) -> PortResult<Ticket>;

    /// One ticket with its description and at most its last `comments` comments.
    async fn detail(&self, key: &TicketKey, comments: usize) -> PortResult<TicketDetail>;

    /// The tickets that pass the filter, the newest first.
    async fn list(&self, filter: &TicketFilter) -> PortResult<Vec<Ticket>>;

    /// Files a ticket. A repeat with the same `once` gives the same ticket.
    async fn create(&self, ticket: &NewTicket, once: Option<OnceKey>) -> PortResult<Ticket>;

    /// Makes the edits that [`plan_edits`](outstaff_core::ticket::plan_edits) leaves to be made, and says what became
    /// of each. A repeat with the same `once` changes nothing, whatever has happened since.
    async fn edit(&self, key: &TicketKey, edits: &[TicketEdit], once: Option<OnceKey>) -> PortResult<Vec<EditOutcome>>;
}
