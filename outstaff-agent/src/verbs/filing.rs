//! `ost ticket create`.

use std::time::Duration;

use outstaff_core::failure::Failure;
use outstaff_core::ids::Subject;
use outstaff_core::ticket::{Expect, LinkKind, NewTicket, Status, Ticket, TicketEdit, TicketFilter};
use outstaff_core::time::Timestamp;
use outstaff_core::verbs::{Answer, TicketCreate, Titles, answers, lookup};
use outstaff_ports::Tracker;
use tokio::sync::Mutex;

use super::Caller;
use super::tickets::{open_statuses, priority};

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
    let filter = TicketFilter { statuses: open_statuses(), limit: Some(Titles::MOST), ..TicketFilter::default() };
    Titles::of(tracker.list(&filter).await.unwrap_or_default())
}

impl Caller<'_> {
    pub(super) async fn ticket_create(&self, options: TicketCreate) -> Result<Answer, Failure> {
        let tracker = self.tracker()?;
        let mut edits = Vec::new();
        for (kind, keys) in [(LinkKind::BlockedBy, &options.blocked_by), (LinkKind::Relates, &options.relates)] {
            for key in keys {
                edits.push(TicketEdit::Link { kind, other: self.ticket(key).await?.key });
            }
        }
        let has_blockers = !options.blocked_by.is_empty();
        let mut new = self.new_ticket(options).await?;
        let whose = new.assignee.as_ref().map(ToString::to_string).unwrap_or_default();
        if has_blockers {
            // Nobody may be woken for it before its blockers are on it.
            edits.push(TicketEdit::Move {
                to: std::mem::replace(&mut new.status, Status::Backlog),
                expect: Expect::Anything,
            });
            edits.push(TicketEdit::Assign { to: new.assignee.take(), expect: Expect::Anything });
        }

        let parent = new.parent.as_ref().map_or("", |key| key.as_str());
        let content = ["ticket", &new.title, &new.body, &whose, parent];
        let mut ticket = self.once(&content, |once| tracker.create(&new, once)).await?;
        let key = ticket.key.clone();
        self.record(|deeds| deeds.filed.push(key.clone()));
        self.created(Subject::Ticket(key.clone()));
        if !edits.is_empty() {
            self.once(&["links", key.as_str()], |once| tracker.edit(&key, &edits, once)).await.map_err(|error| {
                let message =
                    format!("{key} is filed, but not linked: {error} See `ost ticket show {key}`, and finish it.");
                Failure::new("ticket.not_linked", message)
            })?;
            ticket = tracker.ticket(&key).await.unwrap_or(ticket);
        }
        let similar = match self.humans {
            Some(humans) => humans.titles.similar(tracker, &ticket, humans.context.clock.now()).await,
            None => open_titles(tracker).await.add(&ticket),
        };
        Ok(answers::ticket_filed(&ticket, &similar))
    }

    async fn new_ticket(&self, options: TicketCreate) -> Result<NewTicket, Failure> {
        let assignee =
            options.assignee.map(|who| lookup::assignee(self.team, self.member, &who)).transpose()?.flatten();
        // What an agent files for nobody waits for a human to want it.
        let usual = if self.round.is_some() && assignee.is_none() { Status::Backlog } else { Status::Ready };
        let mut new = NewTicket {
            body: options.body.unwrap_or_default(),
            status: options.status.map_or(Ok(usual), |name| lookup::status(self.team, &name))?,
            assignee,
            labels: options.label.iter().map(|label| label.trim().into()).collect(),
            priority: options.priority.and_then(priority),
            ..NewTicket::titled(options.title.trim())
        };
        if let Some(parent) = options.parent {
            new.parent = Some(self.ticket(&parent).await?.key);
        }
        if let Some(named) = options.milestone {
            new.milestone = Some(self.milestone(&named).await?.milestone.id);
        }
        Ok(new)
    }
}
