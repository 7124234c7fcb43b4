//! The built-in knowledge base.

mod pages;
mod search;
mod threads;

use async_trait::async_trait;
use outstaff_core::doc::{Doc, DocEdit, DocSummary, DocThread, NewDoc};
use outstaff_core::event::Page;
use outstaff_core::ids::{CommentId, Cursor, DocId, OnceKey, TicketKey};
use outstaff_core::ticket::Comment;
use outstaff_ports::{Knowledge, PortResult};

use crate::account::Account;
use crate::records::{Feed, Records};
use threads::Position;

pub(crate) struct LocalKnowledge {
    pub(crate) records: Records,
    pub(crate) account: Account,
}

#[async_trait]
impl Knowledge for LocalKnowledge {
    async fn feed(&self, cursor: Option<Cursor>) -> PortResult<Page> {
        Ok(self.records.page(&Feed::Knowledge, cursor).await?)
    }

    async fn nudged(&self, cursor: &Cursor) {
        self.records.nudged(&Feed::Knowledge, cursor).await;
    }

    async fn link_ticket(&self, doc: &DocId, ticket: &TicketKey) -> PortResult<()> {
        self.account.writer()?;
        Ok(pages::link(&self.records.db, &self.account.team, doc, ticket).await?)
    }

    async fn linked(&self, ticket: &TicketKey) -> PortResult<Vec<DocSummary>> {
        Ok(pages::linked(&self.records.db, ticket).await?)
    }

    async fn search(&self, query: &str, limit: usize) -> PortResult<Vec<DocSummary>> {
        Ok(search::search(&self.records.db, query, limit).await?)
    }

    async fn doc(&self, id: &DocId, version: Option<u32>) -> PortResult<Doc> {
        Ok(pages::load(&self.records.db, id, version).await?)
    }

    async fn revisions(&self, id: &DocId, limit: usize) -> PortResult<Vec<DocSummary>> {
        Ok(pages::revisions(&self.records.db, id, limit).await?)
    }

    async fn create(&self, doc: &NewDoc, once: Option<OnceKey>) -> PortResult<DocSummary> {
        Ok(pages::create(&self.records, self.account.writer()?, doc, once).await?)
    }

    async fn update(&self, id: &DocId, edit: &DocEdit) -> PortResult<DocSummary> {
        Ok(pages::update(&self.records, self.account.writer()?, id, edit).await?)
    }

    async fn threads(&self, id: &DocId) -> PortResult<Vec<DocThread>> {
        Ok(threads::list(&self.records.db, id).await?)
    }

    async fn comment(
        &self,
        id: &DocId,
        anchor_text: Option<String>,
        body: &str,
        once: Option<OnceKey>,
    ) -> PortResult<Comment> {
        Ok(threads::add(&self.records, self.account.writer()?, id, Position::On(anchor_text), body, once).await?)
    }

    async fn reply(&self, id: &DocId, to: &CommentId, body: &str, once: Option<OnceKey>) -> PortResult<Comment> {
        Ok(threads::add(&self.records, self.account.writer()?, id, Position::After(to), body, once).await?)
    }
}
