//! The built-in tracker.

mod attachments;
mod desk;
mod editing;
mod filing;
mod milestones;
pub(crate) mod tickets;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::event::Page;
use outstaff_core::ids::{AttachmentId, Cursor, MilestoneId, OnceKey, TicketKey};
use outstaff_core::ticket::{
    Attachment, EditOutcome, MilestoneDetail, NewTicket, Ticket, TicketDetail, TicketEdit, TicketFilter,
};
use outstaff_ports::{PortResult, Tracker};

pub(crate) use filing::Filer;

use crate::account::Account;
use crate::records::{Feed, Records};

pub(crate) struct LocalTracker {
    pub(crate) records: Records,
    pub(crate) filer: Arc<Filer>,
    pub(crate) account: Account,
}

#[async_trait]
impl Tracker for LocalTracker {
    async fn feed(&self, cursor: Option<Cursor>) -> PortResult<Page> {
        Ok(self.records.page(&Feed::Tracker, cursor).await?)
    }

    async fn nudged(&self, cursor: &Cursor) {
        self.records.nudged(&Feed::Tracker, cursor).await;
    }

    async fn ticket(&self, key: &TicketKey) -> PortResult<Ticket> {
        Ok(tickets::load(&self.records.db, key).await?.ticket)
    }

    async fn detail(&self, key: &TicketKey, comments: usize) -> PortResult<TicketDetail> {
        Ok(tickets::detail(&self.records.db, key, comments).await?)
    }

    async fn list(&self, filter: &TicketFilter) -> PortResult<Vec<Ticket>> {
        Ok(tickets::list(&self.records.db, filter).await?)
    }

    async fn create(&self, ticket: &NewTicket, once: Option<OnceKey>) -> PortResult<Ticket> {
        Ok(self.filer.file(&self.account, ticket, once).await?)
    }

    async fn edit(&self, key: &TicketKey, edits: &[TicketEdit], once: Option<OnceKey>) -> PortResult<Vec<EditOutcome>> {
        Ok(editing::edit(&self.records, &self.account, key, edits, once).await?)
    }

    async fn fields(&self, key: &TicketKey) -> PortResult<BTreeMap<String, f64>> {
        Ok(tickets::load(&self.records.db, key).await?.fields)
    }

    async fn create_milestone(&self, title: &str, body: &str) -> PortResult<MilestoneDetail> {
        self.account.writer()?;
        Ok(milestones::create(&self.records, title, body).await?)
    }

    async fn milestones(&self, with_closed: bool) -> PortResult<Vec<MilestoneDetail>> {
        Ok(milestones::list(&self.records.db, with_closed).await?)
    }

    async fn milestone(&self, id: &MilestoneId) -> PortResult<MilestoneDetail> {
        Ok(milestones::show(&self.records.db, id).await?)
    }

    async fn close_milestone(&self, id: &MilestoneId) -> PortResult<MilestoneDetail> {
        self.account.writer()?;
        Ok(milestones::close(&self.records.db, id).await?)
    }

    async fn attach(
        &self,
        key: &TicketKey,
        name: &str,
        content: Vec<u8>,
        once: Option<OnceKey>,
    ) -> PortResult<Attachment> {
        Ok(attachments::attach(&self.records, self.account.writer()?, key, name, content, once).await?)
    }

    async fn attachments(&self, key: &TicketKey) -> PortResult<Vec<Attachment>> {
        Ok(attachments::list(&self.records.db, key).await?)
    }

    async fn attachment(&self, key: &TicketKey, id: &AttachmentId) -> PortResult<Vec<u8>> {
        Ok(attachments::content(&self.records.db, key, id).await?)
    }
}
