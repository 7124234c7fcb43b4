//! A ticket, with what the office remembers about it that no tracker does.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::provenance::Provenance;
use super::{ReadNo, is_older};
use crate::event::{Actor, Event, Happening, mentioned};
use crate::ids::{ActId, ConversationId, DocId, Handle, Login, PrId};
use crate::pull_request::{PrState, ReviewState};
use crate::team::{Member, Team};
use crate::ticket::{EditOutcome, Status, Ticket, TicketEdit, plan_edits};
use crate::time::Timestamp;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// How many of a ticket's documents are remembered, so that they leave a wake context room for its other links.
const MOST_DOCS: usize = 8;

/// A ticket in the work state. It dereferences to the ticket as it was last read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TicketRecord {
    /// The ticket.
    pub ticket: Ticket,
    /// When it entered its status.
    pub status_since: Timestamp,
    /// The latest trusted human who filed it, assigned it or sent its pull request back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requester: Option<Login>,
    /// The agent who last started work on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_worker: Option<Handle>,
    /// The agent whose latest hand-back of it was `blocked`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked_agent: Option<Handle>,
    /// For each human, the agents who mentioned them here since that human last commented.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub waiting_on: BTreeMap<Login, Vec<Handle>>,
    /// Its pull requests.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub prs: BTreeMap<PrId, PrState>,
    /// The latest documents that agents wrote for it, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub docs: Vec<DocId>,
    /// Whether its assignee may start it unasked once it is ready. Only a judged event of someone trusted sets this.
    #[serde(default)]
    pub pullable: bool,
    #[serde(default)]
    requested_at: Timestamp,
    /// The agent with whom it was last asked for in chat, and their thread.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) asked_in: Option<(Handle, ConversationId)>,
    /// Who made the latest move that closed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) closed_by: Option<Actor>,
    #[serde(default, skip_serializing_if = "Provenance::is_unknown")]
    pub(crate) provenance: Provenance,
    /// The first read that began once its present status and assignee had been seen.
    #[serde(skip)]
    pub(crate) stands_since: ReadNo,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    under_way: Vec<UnderWay>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    echoes: Vec<Echo>,
    /// When each reminder about it was last raised.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    reminded: BTreeMap<String, Timestamp>,
    #[serde(skip)]
    read: ReadNo,
}

/// An act's changes, which no read is yet known to show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct UnderWay {
    act: ActId,
    by: Handle,
    edits: Vec<TicketEdit>,
    answered: bool,
    /// The first read that is sure to show them.
    #[serde(skip)]
    shown_from: ReadNo,
}

impl UnderWay {
    /// Makes the changes that still hold, and says whether its assignment, if it has one, does.
    fn apply_to(&self, ticket: &mut Ticket) -> bool {
        let mut holds = true;
        for (edit, outcome) in self.edits.iter().zip(plan_edits(ticket, &self.edits)) {
            match (edit, outcome) {
                (TicketEdit::Move { to, .. }, EditOutcome::Made) => ticket.status = *to,
                (TicketEdit::Assign { to, .. }, EditOutcome::Made) => ticket.assignee.clone_from(to),
                (TicketEdit::Assign { .. }, EditOutcome::Overtaken) => holds = false,
                _ => {}
            }
        }
        holds
    }
}

/// A change of an act's that the tracker has yet to report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Echo {
    act: ActId,
    by: Handle,
    edit: TicketEdit,
    until: Timestamp,
}

impl Deref for TicketRecord {
    type Target = Ticket;

    fn deref(&self) -> &Ticket {
        &self.ticket
    }
}

impl TicketRecord {
    pub(crate) fn is_held_up(&self) -> bool {
        matches!(self.status, Status::Review | Status::Blocked)
    }

    /// The record of a ticket that the office sees for the first time.
    pub fn new(ticket: Ticket) -> Self {
        Self {
            status_since: ticket.updated_at,
            ticket,
            requester: None,
            last_worker: None,
            blocked_agent: None,
            waiting_on: BTreeMap::new(),
            prs: BTreeMap::new(),
            docs: Vec::new(),
            pullable: false,
            requested_at: Timestamp::default(),
            asked_in: None,
            closed_by: None,
            provenance: Provenance::default(),
            stands_since: ReadNo::default(),
            under_way: Vec::new(),
            echoes: Vec::new(),
            reminded: BTreeMap::new(),
            read: ReadNo::default(),
        }
    }

    /// Its open pull requests.
    pub fn open_prs(&self) -> impl Iterator<Item = &PrId> {
        self.prs.iter().filter(|&(_, &state)| state == PrState::Open).map(|(id, _)| id)
    }

    /// The account that may start it unasked, now that it is ready and no act is about to change that.
    pub(crate) fn puller(&self) -> Option<&Login> {
        self.assignee.as_ref().filter(|_| self.pullable && self.status == Status::Ready && self.under_way.is_empty())
    }

    /// Whether it must stay in memory.
    pub(crate) fn is_live(&self) -> bool {
        !self.status.is_closed() || !self.under_way.is_empty()
    }

    /// The past moments that later ones are compared with.
    pub(crate) fn moments(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        self.provenance.moments().chain(self.reminded.values_mut()).chain([&mut self.requested_at])
    }

    pub(crate) fn was_read_after(&self, read: ReadNo) -> bool {
        self.read > read
    }

    /// Whether the two would be stored alike.
    pub(crate) fn stores_as(&self, other: &Self) -> bool {
        *self == Self { read: self.read, stands_since: self.stands_since, ..other.clone() }
    }

    pub(crate) fn projected(self: &Arc<Self>) -> Arc<Self> {
        if self.under_way.is_empty() && self.echoes.is_empty() {
            return self.clone();
        }
        let (ticket, under_way, echoes) = (self.once_acts_are_made(), Vec::new(), Vec::new());
        let mut projected = Self { ticket, under_way, echoes, ..Self::clone(self) };
        if projected.assignee != self.assignee {
            projected.provenance.assume_assignee(&projected.ticket);
        }
        if self.echoes.iter().any(|echo| matches!(echo.edit, TicketEdit::Move { to, .. } if to == projected.status)) {
            projected.provenance.assume_act_moved(&projected.ticket);
        }
        Arc::new(projected)
    }

    fn once_acts_are_made(&self) -> Ticket {
        let mut ticket = self.ticket.clone();
        for act in &self.under_way {
            act.apply_to(&mut ticket);
        }
        ticket
    }

    /// Notes who handed it back as blocked, if that does block it.
    pub(crate) fn note_blocked(&mut self, agent: Handle) {
        self.blocked_agent = Some(agent);
        self.forget_lifted_block();
    }

    fn forget_lifted_block(&mut self) {
        if self.blocked_agent.is_some() && self.once_acts_are_made().status != Status::Blocked {
            self.blocked_agent = None;
        }
    }

    /// Takes in a read of the ticket, unless the record already holds a newer one.
    pub(crate) fn observe(&mut self, ticket: Ticket, read: ReadNo) {
        if is_older((ticket.updated_at, read), (self.updated_at, self.read)) {
            return;
        }
        if ticket.status != self.status {
            self.status_since = self.status_since.max(ticket.updated_at);
            if ticket.status.is_closed() {
                let closes = |edit: &TicketEdit| matches!(edit, TicketEdit::Move { to, .. } if *to == ticket.status);
                let act = self.under_way.iter().find(|act| act.edits.iter().any(closes));
                self.closed_by = self.closed_by.take().or(act.map(|act| Actor::Agent { handle: act.by.clone() }));
            } else if self.status.is_closed() {
                self.closed_by = None;
            }
        }
        // Whoever made this assignment has yet to be judged, unless an act did.
        let assigns = |edit: &TicketEdit| matches!(edit, TicketEdit::Assign { to, .. } if *to == ticket.assignee);
        let is_by_act = self.under_way.iter().flat_map(|act| &act.edits).any(assigns);
        self.pullable &= ticket.assignee == self.assignee || is_by_act;
        self.under_way.retain(|act| !act.answered || read < act.shown_from);
        self.ticket = ticket;
        self.read = read;
        self.forget_lifted_block();
    }

    /// Notes that an agent was asked to make these edits: decisions count on them, and their reports wake nobody.
    pub(crate) fn expect_act(&mut self, act: &ActId, by: &Handle, edits: &[TicketEdit], now: Timestamp) {
        use TicketEdit::{Assign, Comment, Move, Note};

        let reported = edits.iter().filter(|edit| matches!(edit, Move { .. } | Assign { .. } | Comment(_) | Note(_)));
        self.echoes.retain(|echo| echo.until > now);
        self.echoes.extend(reported.map(|edit| Echo {
            act: act.clone(),
            by: by.clone(),
            edit: edit.clone(),
            until: now + DAY,
        }));
        let edits: Vec<_> = edits.iter().filter(|edit| matches!(edit, Move { .. } | Assign { .. })).cloned().collect();
        if !edits.is_empty() {
            let (act, by) = (act.clone(), by.clone());
            self.under_way.push(UnderWay { act, by, edits, answered: false, shown_from: ReadNo::default() });
        }
    }

    /// Notes that an act was answered, so that reads from `next_read` on show what came of it. Says whether
    /// decisions were counting on it.
    pub(crate) fn act_answered(&mut self, id: &ActId, next_read: ReadNo) -> bool {
        let acts = self.under_way.iter_mut().filter(|act| act.act == *id);
        acts.map(|act| (act.answered, act.shown_from) = (true, next_read)).count() > 0
    }

    /// Whether the tracker has reported each move and assignment of an unanswered act.
    pub(crate) fn has_heard_all_of(&self, id: &ActId) -> bool {
        self.under_way.iter().any(|act| act.act == *id && act.edits.is_empty())
    }

    /// The agents that have yet to answer an act that moves or assigns it.
    pub(crate) fn awaited_agents(&self) -> impl Iterator<Item = &Handle> {
        self.under_way.iter().filter(|act| !act.answered).map(|act| &act.by)
    }

    /// The unanswered acts that would hand it on, though someone has given it to another since.
    pub(crate) fn overtaken_hand_overs(&self) -> Vec<(Handle, ActId)> {
        let mut ticket = self.ticket.clone();
        let overtaken = |act: &&UnderWay| !act.apply_to(&mut ticket) && !act.answered && !ticket.status.is_closed();
        self.under_way.iter().filter(overtaken).map(|act| (act.by.clone(), act.act.clone())).collect()
    }

    /// Stops counting on an act that will not be made.
    pub(crate) fn withdraw_act(&mut self, id: &ActId) {
        self.under_way.retain(|act| act.act != *id);
        self.echoes.retain(|echo| echo.act != *id);
    }

    /// The act whose change the event reports. Each change is recognised once.
    pub(crate) fn take_echo(&mut self, event: &Event, now: Timestamp) -> Option<ActId> {
        let reports = |edit: &TicketEdit| match (edit, &event.what) {
            (TicketEdit::Move { to, .. }, Happening::TicketMoved { to: moved, .. }) => to == moved,
            (TicketEdit::Assign { to, .. }, Happening::TicketAssigned { to: assigned, .. }) => to == assigned,
            (TicketEdit::Comment(text) | TicketEdit::Note(text), Happening::TicketCommented { body, .. }) => {
                text.trim() == body.trim()
            }
            _ => false,
        };
        let at = self.echoes.iter().position(|it| it.until > now && event.actor.is(&it.by) && reports(&it.edit))?;
        let Echo { act, edit, .. } = self.echoes.remove(at);
        // The read for this event shows the change, or else what someone has made of it since.
        for under_way in self.under_way.iter_mut().filter(|under_way| under_way.act == act) {
            under_way.edits.retain(|awaited| *awaited != edit);
        }
        Some(act)
    }

    /// Remembers what an event on the ticket, or on one of its pull requests, says before it is judged.
    pub(crate) fn before_judging(&mut self, event: &Event) {
        use Happening as H;
        self.provenance.note(event);
        let requests = matches!(
            event.what,
            H::TicketCreated { .. }
                | H::TicketAssigned { .. }
                | H::PrComment { .. }
                | H::PrReviewSubmitted { state: ReviewState::ChangesRequested | ReviewState::Commented, .. }
        );
        if let Some(login) = event.actor.trusted_tracker_login().filter(|_| requests && event.at >= self.requested_at) {
            self.requester = Some(login.clone());
            self.requested_at = event.at;
        }
        if let H::TicketMoved { to, .. } = event.what
            && to == self.status
        {
            self.status_since = self.status_since.max(event.at);
        }
        if let H::DocLinked { doc, .. } = &event.what {
            self.docs.push(doc.clone());
            self.docs.drain(..self.docs.len().saturating_sub(MOST_DOCS));
        }
    }

    /// Remembers that a human, who may have this tracker account, asked an agent for it in a thread.
    pub(crate) fn note_chat(&mut self, agent: &Handle, thread: &ConversationId, human: Option<Login>, at: Timestamp) {
        self.asked_in = Some((agent.clone(), thread.clone()));
        if human.is_some() {
            (self.requester, self.requested_at) = (human, at);
        }
    }

    /// Remembers who waits for whom after a comment. The comment itself is judged against the earlier state.
    pub(crate) fn after_comment(&mut self, team: &Team, actor: &Actor, body: &str) {
        if let Some(login) = actor.trusted_tracker_login() {
            self.waiting_on.remove(login);
        }
        let Some(agent) = actor.agent() else { return };
        for member in mentioned(team, body) {
            if let (Member::Human(_), Some(login)) = (member, &member.identities().tracker) {
                let waiting = self.waiting_on.entry(login.clone()).or_default();
                if !waiting.contains(agent) {
                    waiting.push(agent.clone());
                }
            }
        }
    }

    /// Whether a reminder for this cause is due, which it is at most once a day.
    pub(crate) fn may_remind(&self, cause: &str, now: Timestamp) -> bool {
        !self.was_reminded(cause, DAY, now)
    }

    /// `within` is at most a day.
    pub(crate) fn was_reminded(&self, cause: &str, within: Duration, now: Timestamp) -> bool {
        self.reminded.get(cause).is_some_and(|&last| now < last + within)
    }

    pub(crate) fn remind(&mut self, cause: &str, now: Timestamp) {
        self.reminded.retain(|_, last| *last + DAY > now);
        self.reminded.insert(cause.to_owned(), now);
    }
}
