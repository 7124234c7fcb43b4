//! `ost ticket create`.

use std::time::Duration;

use outstaff_core::chat::{Filed, RequestKey};
use outstaff_core::failure::Failure;
use outstaff_core::ids::{Login, Subject};
use outstaff_core::round::first_reply;
use outstaff_core::ticket::{LinkKind, NewTicket, Ticket, TicketEdit, TicketFilter};
use outstaff_core::time::Timestamp;
use outstaff_core::verbs::{Answer, TicketCreate, Titles, answers, filing_steps};
use outstaff_ports::Tracker;
use tokio::sync::Mutex;

use super::Caller;
use crate::round::Host;

/// The open titles as they were last read, so that a program which files many tickets does not read them for each.
#[derive(Default)]
pub(super) struct RecentTitles(Mutex<Option<(Timestamp, Titles)>>);

impl RecentTitles {
    const GOOD_FOR: Duration = Duration::from_secs(1);

    async fn similar(&self, tracker: &dyn Tracker, new: &Ticket, now: Timestamp) -> Vec<Ticket> {
        let mut kept = self.0.lock().await;
        let (read_at, titles) = match kept.take() {
            Some((read_at, titles)) if now.since(read_at) < Self::GOOD_FOR => (read_at, titles),
            _ => (now, open_titles(tracker).await),
        };
        kept.insert((read_at, titles)).1.add(new)
    }

    pub(super) async fn forget(&self) {
        *self.0.lock().await = None;
    }
}

/// None if the tracker fails: the ticket is filed by now, and a warning is not worth an error.
async fn open_titles(tracker: &dyn Tracker) -> Titles {
    let filter = TicketFilter { limit: Some(Titles::MOST), ..TicketFilter::open() };
    Titles::of(tracker.list(&filter).await.unwrap_or_default())
}

impl Caller<'_> {
    pub(super) async fn ticket_create(&self, options: TicketCreate) -> Result<Answer, Failure> {
        let tracker = self.tracker()?;
        let mut links = Vec::new();
        for (kind, keys) in [(LinkKind::BlockedBy, &options.blocked_by), (LinkKind::Relates, &options.relates)] {
            for key in keys {
                links.push(TicketEdit::Link { kind, other: self.ticket(key).await?.key });
            }
        }
        let say = first_reply(options.say.clone())?;
        let new = self.new_ticket(options).await?;
        let (ticket, filed) = match self.chat_session() {
            Some(session) => self.file_request(session, new, links, say).await?,
            None => {
                let (whose, parent) =
                    (new.assignee.as_ref().map(Login::as_str), new.parent.as_ref().map(AsRef::as_ref));
                let content = ["ticket", &new.title, &new.body, whose.unwrap_or(""), parent.unwrap_or("")];
                (self.create(&content, new.clone(), links).await?, None)
            }
        };
        let similar = match self.humans {
            Some(humans) => humans.titles.similar(tracker, &ticket, humans.context.clock.now()).await,
            None => open_titles(tracker).await.add(&ticket),
        };
        Ok(filed.iter().fold(answers::ticket_filed(&ticket, &similar), answers::with_filing))
    }

    /// The office is asked first, so that a request which is filed already leaves nothing in the tracker.
    async fn file_request(
        &self,
        session: &Host,
        new: NewTicket,
        links: Vec<TicketEdit>,
        say: Option<String>,
    ) -> Result<(Ticket, Option<Filed>), Failure> {
        let request = RequestKey::of_ticket(&new);
        if let Some(filed) = session.check_request(&request).await? {
            return Ok((self.ticket(&filed.subject.to_string()).await?, Some(filed)));
        }
        let ticket = self.create(&["request", request.as_str()], new, links).await?;
        let filed = session.link(request, &ticket, say).await?;
        Ok((ticket, Some(filed)))
    }

    async fn create(&self, content: &[&str], new: NewTicket, links: Vec<TicketEdit>) -> Result<Ticket, Failure> {
        let tracker = self.tracker()?;
        let (new, edits) = filing_steps(new, links);
        let ticket = self.once(content, |once| tracker.create(&new, once)).await?;
        let key = ticket.key.clone();
        self.record(|deeds| deeds.filed.push(key.clone()));
        self.created(Subject::Ticket(key.clone()));
        if edits.is_empty() {
            return Ok(ticket);
        }
        self.once(&["links", key.as_str()], |once| tracker.edit(&key, &edits, once)).await.map_err(|error| {
            let message =
                format!("{key} is filed, but not linked: {error} See `ost ticket show {key}`, and finish it.");
            Failure::new("ticket.not_linked", message)
        })?;
        Ok(tracker.ticket(&key).await.unwrap_or(ticket))
    }

    async fn new_ticket(&self, options: TicketCreate) -> Result<NewTicket, Failure> {
        let mut new = options.new_ticket(self.team, self.member, self.chat_session().is_some())?;
        if let Some(parent) = options.parent {
            new.parent = Some(self.ticket(&parent).await?.key);
        }
        if let Some(named) = options.milestone {
            new.milestone = Some(self.milestone(&named).await?.milestone.id);
        }
        Ok(new)
    }
}
