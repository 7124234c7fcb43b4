//! The port.

use std::collections::VecDeque;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::event::{Cue, Page};
use outstaff_core::ids::{Cursor, MilestoneId, OnceKey, TicketKey};
use outstaff_core::team::Team;
use outstaff_core::ticket::{EditOutcome, MilestoneDetail, NewTicket, Ticket, TicketDetail, TicketEdit, TicketFilter};
use outstaff_ports::{Delivery, PortResult, Rejection, Tracker};
use parking_lot::Mutex;

use crate::labels::Labels;
use crate::{IssueHost, Project};

/// An issue's number and the key of an edit to it.
type Call = (u64, OnceKey);

/// The tracker whose tickets are the issues of one repository.
pub struct IssueTracker<Host> {
    pub(crate) host: Host,
    pub(crate) project: Project,
    team: Arc<Team>,
    /// The latest edits, oldest first.
    pub(crate) made: Mutex<VecDeque<(Call, Vec<EditOutcome>)>>,
}

impl<Host> IssueTracker<Host> {
    /// The tracker on a host's view of the project's repository.
    pub fn new(host: Host, project: Project, team: Arc<Team>) -> Self {
        Self { host, project, team, made: Mutex::default() }
    }

    pub(crate) fn labels(&self) -> Labels<'_> {
        Labels(&self.team)
    }
}

#[async_trait]
impl<Host: IssueHost> Tracker for IssueTracker<Host> {
    async fn feed(&self, cursor: Option<Cursor>) -> PortResult<Page> {
        outstaff_http::counted("tracker", self.read_feed(cursor.as_ref())).await
    }

    fn receive(&self, delivery: &Delivery) -> Result<Vec<Cue>, Rejection> {
        self.host.receive(delivery)
    }

    async fn ticket(&self, key: &TicketKey) -> PortResult<Ticket> {
        self.ticket_of(&self.issue_of(key).await?).await
    }

    async fn detail(&self, key: &TicketKey, comments: usize) -> PortResult<TicketDetail> {
        self.detail_of(&self.issue_of(key).await?, comments).await
    }

    async fn list(&self, filter: &TicketFilter) -> PortResult<Vec<Ticket>> {
        self.tickets(filter).await
    }

    async fn create(&self, ticket: &NewTicket, once: Option<OnceKey>) -> PortResult<Ticket> {
        self.file(ticket, once.as_ref()).await
    }

    async fn edit(&self, key: &TicketKey, edits: &[TicketEdit], once: Option<OnceKey>) -> PortResult<Vec<EditOutcome>> {
        self.make_edits(key, edits, once).await
    }

    async fn create_milestone(&self, title: &str, body: &str) -> PortResult<MilestoneDetail> {
        self.host.writer().await?;
        match self.host.milestones(false).await?.into_iter().find(|open| open.milestone.title == title) {
            Some(open) => Ok(open),
            None => self.host.create_milestone(title, body).await,
        }
    }

    async fn milestones(&self, with_closed: bool) -> PortResult<Vec<MilestoneDetail>> {
        self.host.milestones(with_closed).await
    }

    async fn milestone(&self, id: &MilestoneId) -> PortResult<MilestoneDetail> {
        self.host.milestone(id).await
    }

    async fn close_milestone(&self, id: &MilestoneId) -> PortResult<MilestoneDetail> {
        self.host.writer().await?;
        self.host.close_milestone(id).await
    }
}
