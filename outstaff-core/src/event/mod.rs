//! What happens: in the team's systems, and in the office itself.

mod actor;
mod feed;
mod feedback;
mod happening;
mod mentions;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use actor::Actor;
pub use feed::{Account, Cue, FeedEntry, Page};
pub use happening::{Ending, EventType, Happening, Round, Staleness};
pub use mentions::mentioned;

use crate::ids::{ActId, EventId};
use crate::prompt::quoting::phrase;
use crate::pull_request::ReviewState;
use crate::time::Timestamp;
use crate::work::Trigger;

words! {
    /// Where events come from. Those of one source are judged in order.
    pub enum Source {
        /// The tracker.
        Tracker = "tracker",
        /// The code host.
        Vcs = "vcs",
        /// The knowledge base.
        Knowledge = "knowledge",
        /// Chat.
        Chat = "chat",
        /// What follows from a change in a ticket or pull request.
        WorkState = "workstate",
        /// What agents and timers do in the office.
        Office = "office",
    }
}

impl Source {
    /// The id of this source's event with that id of its own.
    pub fn event_id(self, own: impl fmt::Display) -> EventId {
        format!("{self}:{own}").into()
    }
}

/// Something that happened, and who did it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// The same however often it is delivered.
    pub id: EventId,
    /// When it happened.
    pub at: Timestamp,
    /// Who did it.
    pub actor: Actor,
    /// The act whose change this only reports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub echo: Option<ActId>,
    /// Its `type` and its facts.
    #[serde(flatten)]
    pub what: Happening,
}

impl Event {
    /// What work that this event starts counts as.
    pub fn trigger(&self) -> Trigger {
        match (&self.actor, &self.what) {
            (_, Happening::ScheduleDue { .. }) => Trigger::Scheduled,
            (Actor::Human { .. }, _) => Trigger::Human,
            (Actor::Agent { .. }, _) => Trigger::Agent,
            (Actor::Office | Actor::Automation { .. }, _) => Trigger::Automation,
        }
    }
}

/// What happened, as a sentence without its full stop. It holds no title, comment or message.
impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Happening as H;
        use ReviewState::{Approved, ChangesRequested, Commented};

        let (who, it) = (&self.actor, self.what.subject());
        match &self.what {
            H::TicketCreated { .. } => write!(f, "{who} filed {it}"),
            H::TicketAssigned { to: Some(to), .. } => write!(f, "{who} assigned {it} to {to}"),
            H::TicketAssigned { to: None, .. } => write!(f, "{who} unassigned {it}"),
            H::TicketMoved { from, to, from_name, to_name, .. } => {
                let named =
                    |name: &Option<String>| name.iter().map(|it| format!(" ({})", phrase(it))).collect::<String>();
                write!(f, "{who} moved {it} from {from}{} to {to}{}", named(from_name), named(to_name))
            }
            H::TicketCommented { .. } | H::PrComment { .. } | H::DocCommented { .. } => {
                write!(f, "{who} commented on {it}")
            }
            H::TicketEdited { .. } | H::PrChanged { .. } => write!(f, "{it} changed"),
            H::TicketClosed { status, closed_by: Some(closer), .. } => write!(f, "{closer} closed {it} as {status}"),
            H::TicketClosed { status, .. } => write!(f, "{it} is {status}"),
            H::TicketUnblocked { .. } => write!(f, "nothing blocks {it} any more"),
            H::TicketBlockMaybeResolved { .. } => write!(f, "what blocked {it} may be resolved"),
            H::PrOpened { .. } => write!(f, "{who} opened {it}"),
            H::PrMerged { .. } => write!(f, "{who} merged {it}"),
            H::PrClosed { .. } => write!(f, "{who} closed {it}"),
            H::PrReviewSubmitted { state: Approved, .. } => write!(f, "{who} approved {it}"),
            H::PrReviewSubmitted { state: ChangesRequested, .. } => write!(f, "{who} asked for changes to {it}"),
            H::PrReviewSubmitted { state: Commented, .. } => write!(f, "{who} reviewed {it}"),
            H::PrLinked { .. } => write!(f, "{it} now names its ticket"),
            H::PrConflicted { .. } => write!(f, "{it} conflicts with its base"),
            H::PrBehindBase { .. } => write!(f, "{it} is behind its base"),
            H::PrBaseMerged { .. } => write!(f, "the pull request under {it} was merged"),
            H::PrCiFailed { .. } => write!(f, "checks failed on {it}"),
            H::PrCiPassed { .. } => write!(f, "checks passed on {it}"),
            H::PrMergeChecksPassed { .. } => write!(f, "the merge of {it} has no failing or pending check"),
            H::PrMergeChecksFailed { .. } => write!(f, "checks failed after the merge of {it}"),
            H::DocLinked { ticket, .. } => write!(f, "{who} wrote {it} for {ticket}"),
            H::ChatMessage { addressed, .. } => write!(f, "{who} wrote to {addressed}"),
            H::MailReceived { to, .. } => write!(f, "{who} sent mail to {to}"),
            H::ScheduleDue { schedule } => write!(f, "the schedule {schedule} came due"),
            H::BoardStale { tickets } if tickets.len() == 1 => f.write_str("1 ticket looks forgotten"),
            H::BoardStale { tickets } => write!(f, "{} tickets look forgotten", tickets.len()),
            H::AgentStarted { round } => write!(f, "{who} started on {it} ({})", round.kind),
            H::AgentHandedBack { ending, .. } => write!(f, "{who} handed {it} back as {}", ending.status),
            H::AgentIdle { person, .. } => write!(f, "{person} is idle, and {it} is ready"),
        }
    }
}
