//! The knowledge base.

use async_trait::async_trait;
use outstaff_core::doc::{Doc, DocEdit, DocSummary, DocThread, NewDoc};
use outstaff_core::event::Page;
use outstaff_core::ids::{CommentId, Cursor, DocId, OnceKey, TicketKey};
use outstaff_core::ticket::Comment;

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
    async fn link_ticket(&self, doc: &DocId, ticket: &TicketKey) -> PortResult<()>;

    /// The documents that are shown on a ticket, oldest first.
    async fn linked(&self, ticket: &TicketKey) -> PortResult<Vec<DocSummary>>;

    /// At most `limit` documents with the words of `query`, the best match first. Whatever is typed is words, never
    /// syntax. With no words, the most recently changed.
    async fn search(&self, query: &str, limit: usize) -> PortResult<Vec<DocSummary>>;

    /// One document, as it is now or as it was at a version.
    async fn doc(&self, id: &DocId, version: Option<u32>) -> PortResult<Doc>;

    /// At most the last `limit` versions of a document, the newest first.
    async fn revisions(&self, id: &DocId, limit: usize) -> PortResult<Vec<DocSummary>>;

    /// Creates a document. A repeat with the same `once` gives the same document.
    async fn create(&self, doc: &NewDoc, once: Option<OnceKey>) -> PortResult<DocSummary>;

    /// Writes a new version. It is refused if someone wrote another since `edit.based_on`, unless the document
    /// already reads as asked: a repeat changes nothing.
    async fn update(&self, id: &DocId, edit: &DocEdit) -> PortResult<DocSummary>;

    /// The discussions about a document, oldest first.
    async fn threads(&self, id: &DocId) -> PortResult<Vec<DocThread>>;

    /// Starts a discussion, about a passage of the text if one is given. A repeat with the same `once` gives the
    /// same comment.
    async fn comment(
        &self,
        id: &DocId,
        anchor_text: Option<String>,
        body: &str,
        once: Option<OnceKey>,
    ) -> PortResult<Comment>;

    /// Replies in the discussion that a comment is in. A repeat with the same `once` gives the same comment.
    async fn reply(&self, id: &DocId, to: &CommentId, body: &str, once: Option<OnceKey>) -> PortResult<Comment>;
}
