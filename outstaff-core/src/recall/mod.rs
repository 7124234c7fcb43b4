//! Recall: an agent's search of its own history.

mod excerpt;
mod query;

use serde::{Deserialize, Serialize};

pub use query::RecallQuery;

use crate::event::{Actor, Happening};
use crate::ids::{Handle, ItemId, Login, Subject};
use crate::pipeline::Trace;
use crate::scheduler::Item;
use crate::time::Timestamp;
use crate::work::{JournalEntry, JournalKind};

words! {
    /// What sort of thing a moment is.
    pub enum MomentKind {
        /// A work item began.
        Work = "work",
        /// An entry of an item's journal.
        Journal = "journal",
        /// What a run handed back.
        Outcome = "outcome",
        /// Someone said or did something on a ticket, pull request or document.
        Event = "event",
        /// A human wrote to the agent.
        Chat = "chat",
    }
}

/// Something that an agent can recall.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    /// When it happened.
    pub at: Timestamp,
    /// What sort of thing it is.
    pub kind: MomentKind,
    /// The only agent who can recall it. With none, every agent can that has a [`Concern`] with its subject.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<Handle>,
    /// The work item that it is part of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<ItemId>,
    /// Where it happened.
    pub subject: Subject,
    /// The handle or the account of whoever said or did it; `None` for the office.
    pub who: Option<Login>,
    /// The words by which it is found.
    pub text: String,
    /// Its subject's page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// One of an agent's items refers to something, so all that ever happened there is part of the agent's history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Concern {
    /// The agent.
    pub person: Handle,
    /// The item.
    pub item: ItemId,
    /// What it refers to.
    pub subject: Subject,
}

impl Moment {
    /// The beginning of an item.
    pub(crate) fn of_item(item: &Item, url: Option<String>) -> Self {
        Self {
            at: item.created_at,
            kind: MomentKind::Work,
            owner: Some(item.person.clone()),
            item: Some(item.id),
            subject: item.subject.clone(),
            who: Some(Login::new(&item.person)),
            text: item.title.clone(),
            url,
        }
    }

    /// Instructions are the same in every item, and progress lines are said again at the end.
    pub(crate) fn of_entry(item: &Item, entry: &JournalEntry, url: Option<String>) -> Option<Self> {
        let own = Some(Login::new(&item.person));
        let (kind, who) = match entry.kind {
            JournalKind::Instruction | JournalKind::Progress => return None,
            JournalKind::Office | JournalKind::Exchange => (MomentKind::Journal, None),
            JournalKind::Entry => (MomentKind::Journal, own),
            JournalKind::HandBack => (MomentKind::Outcome, own),
        };
        let who = entry.by.as_ref().map(Login::new).or(who);
        Some(Self { at: entry.at, kind, who, text: entry.text.clone(), ..Self::of_item(item, url) })
    }

    /// An event that was judged, if someone said or did it. A comment that an act made repeats a journal.
    pub(crate) fn of_event(Trace { event, situation, .. }: &Trace) -> Option<Self> {
        use Happening as H;

        let who = match &event.actor {
            Actor::Agent { handle } => Some(Login::new(handle)),
            Actor::Human { login, .. } | Actor::Automation { login: Some(login) } => Some(login.clone()),
            _ => None,
        };
        let subject = event.what.subject();
        let (title, url) = match (&subject, &situation.ticket, &situation.pr) {
            (Subject::Ticket(_), Some(ticket), _) => (ticket.title.as_str(), ticket.url.clone()),
            (Subject::Pr(_), _, Some(pr)) => (pr.title.as_str(), pr.url.clone()),
            _ => ("", None),
        };
        let said = || event.feedback().into_iter().map(|said| said.body).collect::<Vec<_>>().join("\n");
        let (kind, owner, text) = match &event.what {
            H::ChatMessage { addressed, .. } if event.actor.is_trusted_human() => {
                (MomentKind::Chat, Some(addressed.clone()), said())
            }
            H::TicketCommented { .. } if event.echo.is_some() => return None,
            H::TicketCommented { .. } | H::PrComment { .. } | H::DocCommented { .. } | H::PrReviewSubmitted { .. } => {
                (MomentKind::Event, None, format!("{event}: {}", said()))
            }
            H::TicketCreated { .. } | H::PrOpened { .. } | H::PrMerged { .. } | H::PrClosed { .. } => {
                (MomentKind::Event, None, format!("{event}: {title}"))
            }
            H::TicketAssigned { .. } | H::TicketMoved { .. } => (MomentKind::Event, None, event.to_string()),
            _ => return None,
        };
        Some(Self { at: event.at, kind, owner, item: None, subject, who, text, url })
    }
}
