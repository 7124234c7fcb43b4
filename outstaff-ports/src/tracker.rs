//! The ticket tracker.

use std::collections::BTreeMap;

use async_trait::async_trait;
use outstaff_core::event::{Cue, Page};
use outstaff_core::ids::{AttachmentId, Cursor, MilestoneId, OnceKey, TicketKey};
use outstaff_core::ticket::{
    Attachment, EditOutcome, MilestoneDetail, NewTicket, Ticket, TicketDetail, TicketEdit, TicketFilter,
};

use crate::{Delivery, PortError, PortResult, Rejection};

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

    /// Verifies a webhook's delivery, and says what to read again besides the feed.
    fn receive(&self, _delivery: &Delivery) -> Result<Vec<Cue>, Rejection> {
        Err(Rejection::Unsupported)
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

    /// The number fields that are set on a ticket, by name.
    async fn fields(&self, _key: &TicketKey) -> PortResult<BTreeMap<String, f64>> {
        Err(lacks("number fields"))
    }

    /// Creates a milestone. If an open one has that title, that is the answer and nothing changes.
    async fn create_milestone(&self, _title: &str, _body: &str) -> PortResult<MilestoneDetail> {
        Err(lacks("milestones"))
    }

    /// The open milestones, and the closed ones too if asked, oldest first.
    async fn milestones(&self, _with_closed: bool) -> PortResult<Vec<MilestoneDetail>> {
        Err(lacks("milestones"))
    }

    /// One milestone. [`list`](Self::list) gives its tickets.
    async fn milestone(&self, _id: &MilestoneId) -> PortResult<MilestoneDetail> {
        Err(lacks("milestones"))
    }

    /// Closes a milestone, and leaves its tickets as they are. A repeat changes nothing.
    async fn close_milestone(&self, _id: &MilestoneId) -> PortResult<MilestoneDetail> {
        Err(lacks("milestones"))
    }

    /// Puts a file on a ticket. A repeat with the same `once` gives the same attachment.
    async fn attach(
        &self,
        _key: &TicketKey,
        _name: &str,
        _content: Vec<u8>,
        _once: Option<OnceKey>,
    ) -> PortResult<Attachment> {
        Err(lacks("attachments"))
    }

    /// The files on a ticket, oldest first.
    async fn attachments(&self, _key: &TicketKey) -> PortResult<Vec<Attachment>> {
        Err(lacks("attachments"))
    }

    /// The content of a file on a ticket.
    async fn attachment(&self, _key: &TicketKey, _id: &AttachmentId) -> PortResult<Vec<u8>> {
        Err(lacks("attachments"))
    }
}

fn lacks(what: &str) -> PortError {
    PortError::Unsupported(format!("The team's tracker has no {what}. Use a comment on the ticket instead."))
}
