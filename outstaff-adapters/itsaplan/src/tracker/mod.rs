//! The project's issues as tickets.

mod activity;
mod attachments;
mod deriving;
mod development;
mod editing;
mod feed;
mod filing;
mod issues;
mod milestones;
mod webhook;

use std::collections::{BTreeMap, HashMap};

use async_trait::async_trait;
use outstaff_core::adapter::Capability;
use outstaff_core::event::{Cue, Page};
use outstaff_core::ids::{AttachmentId, Cursor, MilestoneId, OnceKey, TicketKey};
use outstaff_core::ticket::{
    Attachment, EditOutcome, MilestoneDetail, NewTicket, Status, Ticket, TicketDetail, TicketEdit, TicketFilter,
};
use outstaff_ports::{Delivery, PortError, PortResult, Rejection, Secret, Tracker};
use parking_lot::Mutex;

use self::editing::Attempt;
use self::issues::Issue;
use crate::member::Member;

/// How many entries a port's memos hold before they start afresh.
const MOST_REMEMBERED: usize = 10_000;

pub(crate) struct PlanTracker {
    member: Member,
    webhook_secret: Option<Secret>,
    /// Who filed each issue, which only its feed tells.
    authors: Mutex<HashMap<u64, Option<String>>>,
    attempts: Mutex<HashMap<OnceKey, Attempt>>,
}

impl PlanTracker {
    pub(crate) fn new(member: Member, webhook_secret: Option<Secret>) -> Self {
        Self { member, webhook_secret, authors: Mutex::default(), attempts: Mutex::default() }
    }

    /// It fails on a board that lacks a column, on which the first hand-back would otherwise fail unseen.
    pub(crate) async fn capabilities(&self) -> PortResult<Vec<Capability>> {
        let (project, names) = (self.member.project().await?, self.member.statuses());
        let lacking = Status::ALL.iter().filter(|&&status| project.column_for(status, names).is_none());
        let lacking: Vec<_> = lacking.filter_map(|&status| Some(format!("`{}`", names.name(status)?))).collect();
        if !lacking.is_empty() {
            return Err(PortError::NotSetUp(format!(
                "The project {} on It's a Plan has no column {}. Add what is missing with `ost setup --derive`, or give your columns' names in \
                 `workflow.statuses`.",
                project.about.key,
                lacking.join(" or ")
            )));
        }
        let offered = [
            (Capability::TrackerDevelopment, self.has_development().await?),
            (Capability::TrackerFields, true),
            (Capability::TrackerInitiatives, project.about.initiatives_enabled),
        ];
        Ok(offered.into_iter().filter_map(|(capability, is_offered)| is_offered.then_some(capability)).collect())
    }
}

#[async_trait]
impl Tracker for PlanTracker {
    async fn feed(&self, cursor: Option<Cursor>) -> PortResult<Page> {
        outstaff_http::counted("tracker", self.read_feed(cursor)).await
    }

    fn receive(&self, delivery: &Delivery) -> Result<Vec<Cue>, Rejection> {
        webhook::receive(self.webhook_secret.as_ref().ok_or(Rejection::Unsupported)?, delivery)
    }

    async fn ticket(&self, key: &TicketKey) -> PortResult<Ticket> {
        let issue: Issue = self.member.issue(key).await?;
        let author = self.authors(&[issue.id]).await?.remove(&issue.id);
        self.present(&issue, author).await
    }

    async fn detail(&self, key: &TicketKey, comments: usize) -> PortResult<TicketDetail> {
        self.read_detail(key, comments).await
    }

    async fn list(&self, filter: &TicketFilter) -> PortResult<Vec<Ticket>> {
        self.read_board(filter).await
    }

    async fn create(&self, ticket: &NewTicket, once: Option<OnceKey>) -> PortResult<Ticket> {
        self.ticket(&self.file(ticket, once.as_ref()).await?).await
    }

    async fn edit(&self, key: &TicketKey, edits: &[TicketEdit], once: Option<OnceKey>) -> PortResult<Vec<EditOutcome>> {
        self.make_edits(key, edits, once.as_ref()).await
    }

    async fn fields(&self, key: &TicketKey) -> PortResult<BTreeMap<String, f64>> {
        Ok(self.member.issue::<Issue>(key).await?.numbers().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    async fn create_milestone(&self, title: &str, body: &str) -> PortResult<MilestoneDetail> {
        milestones::create(&self.member, title, body).await
    }

    async fn milestones(&self, with_closed: bool) -> PortResult<Vec<MilestoneDetail>> {
        milestones::list(&self.member, with_closed).await
    }

    async fn milestone(&self, id: &MilestoneId) -> PortResult<MilestoneDetail> {
        milestones::read(&self.member, id).await.map(Into::into)
    }

    async fn close_milestone(&self, id: &MilestoneId) -> PortResult<MilestoneDetail> {
        milestones::close(&self.member, id).await
    }

    async fn attach(
        &self,
        key: &TicketKey,
        name: &str,
        content: Vec<u8>,
        once: Option<OnceKey>,
    ) -> PortResult<Attachment> {
        attachments::attach(&self.member, key, name, &content, once.as_ref()).await
    }

    async fn attachments(&self, key: &TicketKey) -> PortResult<Vec<Attachment>> {
        attachments::list(&self.member, self.member.issue_id(key).await?).await
    }

    async fn attachment(&self, key: &TicketKey, id: &AttachmentId) -> PortResult<Vec<u8>> {
        let file = self.attachments(key).await?.into_iter().find(|file| file.id == *id);
        let file = file.ok_or_else(|| PortError::NotFound(format!("{key} has no attachment {id}.")))?;
        attachments::content(&self.member, &file).await
    }
}
