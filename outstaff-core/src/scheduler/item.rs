//! A work item.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::{Asked, Question, Run, RunState, Stopped};
use crate::chat::{Filed, Origin};
use crate::event::Round;
use crate::ids::{EventId, Handle, ItemId, Login, RepoName, RunId, SessionId, Subject, TicketKey};
use crate::protocol::RefRole;
use crate::pull_request::ticket_keys_in;
use crate::ticket::{Standing, Status};
use crate::time::Timestamp;
use crate::work::{Feedback, FeedbackKind, ItemStatus, Trigger, WorkKind};
use crate::world::TicketRecord;

/// The most pieces of feedback, instructions, events and references that one item keeps. The latest stay.
const MOST_KEPT: usize = 200;

/// Something for one agent to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    /// Its id.
    pub id: ItemId,
    /// Whose it is.
    pub person: Handle,
    /// Why they were woken.
    pub kind: WorkKind,
    /// Who or what woke them. A human's wake that joins it makes it a human's.
    pub trigger: Trigger,
    /// The title of its subject.
    pub title: String,
    /// What it is about.
    pub subject: Subject,
    /// The subject if that is a ticket, or else the subject's ticket.
    pub ticket: Option<TicketKey>,
    /// Where it stands.
    pub status: ItemStatus,
    /// When it was queued.
    pub created_at: Timestamp,
    /// The finished item that it follows up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<ItemId>,
    /// What it refers to.
    pub refs: Vec<Reference>,
    /// What its next or current run answers.
    pub wakes: Wakes,
    /// Why it is blocked, or was canceled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How many of its runs have failed in a row.
    #[serde(default)]
    pub failures: u32,
    /// How many runs it has been offered for.
    #[serde(default)]
    pub runs: u32,
    /// Its latest accepted run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
    pub(crate) place: Place,
    /// What its latest run was not offered, for one more round.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) late: Option<(Trigger, Wakes)>,
    #[serde(default)]
    pub(crate) held_until: Timestamp,
    #[serde(default)]
    pub(crate) not_before: Timestamp,
    /// Whether its last run went stale.
    #[serde(default)]
    pub(crate) lapsed: bool,
    #[serde(default)]
    pub(crate) interrupted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) session: Option<SessionId>,
    /// How its ticket stands unless someone other than the office has changed it since the wake.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) expected: Option<Standing>,
    /// How its ticket stood before the start of a run first changed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) before: Option<Standing>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) stop: Option<Stopped>,
    /// The run on offer. An offer lasts only as long as the connection that it went out on.
    #[serde(skip)]
    pub(crate) offer: Option<RunId>,
    /// Whether its declined run has been offered again. An agent ignores a run that it has seen, so a further offer,
    /// which may carry more, needs a new number.
    #[serde(default)]
    pub(crate) reoffered: bool,
    /// Of a chat session: the requests that it has filed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) filings: Vec<Filed>,
    /// Whether it is creating a ticket that it has yet to tell the office of.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) is_filing: bool,
    /// Whether it has something to say that no first reply covers.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) owes_reply: bool,
    /// The question that it answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) question: Option<Question>,
    /// The questions that it has asked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) asked: Vec<Asked>,
    /// Whether an answer, and no human, is why it runs again.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) resumed_by_answer: bool,
    /// Its whole final message, until the hand-back is judged and its threads get it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) last_words: Option<String>,
    /// Whether its requester has been told of a failed run.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) failure_told: bool,
    /// Whether its requester has been told, since its last run started, that a budget holds it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) budget_told: bool,
    /// How many of its references recall has.
    #[serde(default)]
    pub(crate) recalled: usize,
}

/// A place in a person's queue: lower runs first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) class: u8,
    pub(crate) position: i64,
}

/// The priority class of work that was set off in this way.
pub(crate) fn class_of(trigger: Trigger, kind: WorkKind) -> u8 {
    match trigger {
        Trigger::Human if kind == WorkKind::Chat => 0,
        Trigger::Human => 10,
        Trigger::Agent => 50,
        Trigger::Automation => 60,
        Trigger::Scheduled => 80,
    }
}

/// One or more wakes, taken together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wakes {
    /// The events behind them.
    pub events: Vec<EventId>,
    /// What the office asks, each thing once.
    pub instructions: Vec<String>,
    /// What people said.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub feedback: Vec<Feedback>,
    /// The chat messages among them, whose threads hear how the run ends.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub origins: Vec<Origin>,
    /// When the latest of them happened, which may be long before it was judged.
    #[serde(default)]
    pub at: Timestamp,
}

impl Wakes {
    /// How much they hold, for the log.
    pub(crate) fn counted(&self) -> String {
        let answers = self.feedback.iter().filter(|said| said.kind == FeedbackKind::Answer).count();
        format!("{} new feedback and {answers} answers", self.feedback.len() - answers)
    }

    /// What looks like a ticket's key in their feedback.
    pub(crate) fn named_tickets(&self) -> impl Iterator<Item = TicketKey> {
        self.feedback.iter().flat_map(|said| ticket_keys_in(&said.body))
    }

    /// The first teammate whose answer is among them.
    pub(crate) fn answerer(&self) -> Option<&Login> {
        self.feedback.iter().find(|said| said.kind == FeedbackKind::Answer)?.author.as_ref()
    }

    /// The messages among them that a human sent to the item itself.
    pub(crate) fn messages(&self) -> impl Iterator<Item = &Feedback> {
        self.feedback.iter().filter(|said| said.kind == FeedbackKind::Message)
    }

    /// Whether they are nothing but answers to questions.
    pub(crate) fn are_only_answers(&self) -> bool {
        self.events.is_empty() && self.answerer().is_some() && self.messages().next().is_none()
    }

    /// Whether nothing is left of them that calls for a round.
    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty() && self.feedback.is_empty()
    }

    /// Whether they have something that these others lack.
    fn add_to(&self, known: &Self) -> bool {
        self.events.iter().any(|event| !known.events.contains(event))
            || self.feedback.iter().any(|said| !known.feedback.contains(said))
    }

    pub(crate) fn absorb(&mut self, later: Self) {
        fn append<T: PartialEq>(list: &mut Vec<T>, more: Vec<T>) {
            for entry in more {
                if !list.contains(&entry) {
                    list.push(entry);
                }
            }
            list.drain(..list.len().saturating_sub(MOST_KEPT));
        }
        append(&mut self.events, later.events);
        append(&mut self.instructions, later.instructions);
        append(&mut self.feedback, later.feedback);
        append(&mut self.origins, later.origins);
        self.at = self.at.max(later.at);
    }
}

/// Something that an item refers to. The first record of it keeps its role and its time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// The thing.
    pub subject: Subject,
    /// Why it belongs.
    pub role: RefRole,
    /// The event that made it belong, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<EventId>,
    /// When it was added.
    pub at: Timestamp,
}

impl Item {
    /// A queued item that has yet to be given its place.
    pub(crate) fn new(
        id: ItemId,
        person: Handle,
        kind: WorkKind,
        trigger: Trigger,
        subject: Subject,
        now: Timestamp,
    ) -> Self {
        Self {
            id,
            person,
            kind,
            trigger,
            title: subject.to_string(),
            subject,
            ticket: None,
            status: ItemStatus::Queued,
            created_at: now,
            parent: None,
            refs: Vec::new(),
            wakes: Wakes::default(),
            reason: None,
            failures: 0,
            runs: 0,
            run: None,
            place: Place { class: class_of(trigger, kind), position: 0 },
            late: None,
            held_until: Timestamp::default(),
            not_before: Timestamp::default(),
            lapsed: false,
            interrupted: false,
            session: None,
            expected: None,
            before: None,
            stop: None,
            offer: None,
            reoffered: false,
            filings: Vec::new(),
            is_filing: false,
            owes_reply: false,
            question: None,
            asked: Vec::new(),
            resumed_by_answer: false,
            last_words: None,
            failure_told: false,
            budget_told: false,
            recalled: 0,
        }
    }

    /// The moments that it is ordered by or waits for.
    pub(crate) fn moments(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        let late = self.late.iter_mut().map(|(_, late)| &mut late.at);
        let halt = self.stop.iter_mut().flat_map(|stop| &mut stop.halt).map(|halt| &mut halt.at);
        [&mut self.wakes.at, &mut self.held_until, &mut self.not_before].into_iter().chain(late).chain(halt)
    }

    /// Whether it is on offer or being run, and so takes up its lane.
    pub(crate) fn holds_lane(&self) -> bool {
        self.status == ItemStatus::Active || (self.status == ItemStatus::Queued && self.offer.is_some())
    }

    /// Whether it is waiting or blocked.
    pub(crate) fn is_parked(&self) -> bool {
        matches!(self.status, ItemStatus::Waiting | ItemStatus::Blocked)
    }

    /// Whether it was handed back, and that is yet to be judged.
    pub(crate) fn is_ending(&self) -> bool {
        self.status == ItemStatus::Active && self.run_in(RunState::Ending).is_some()
    }

    /// The repository whose one merge lane it needs.
    pub(crate) fn merge_lane(&self) -> Option<&RepoName> {
        self.subject.pr().filter(|_| self.kind == WorkKind::Merge).map(|pr| &pr.repo)
    }

    /// Its latest run, if that is in this state.
    pub(crate) fn run_in(&self, state: RunState) -> Option<&Run> {
        self.run.as_ref().filter(|run| run.state == state)
    }

    pub(crate) fn refer(&mut self, subject: Subject, role: RefRole, source: Option<&EventId>, at: Timestamp) {
        if self.refs.len() < MOST_KEPT && self.refs.iter().all(|known| known.subject != subject) {
            self.refs.push(Reference { subject, role, source: source.cloned(), at });
        }
    }

    /// Takes wakes into its next run. A human's wake lifts it to a human's class, and ends a wait after a failure.
    pub(crate) fn take_in(&mut self, trigger: Trigger, wakes: Wakes) {
        self.wakes.absorb(wakes);
        if trigger < self.trigger {
            self.trigger = trigger;
            self.place.class = self.place.class.min(class_of(trigger, self.kind));
        }
        if trigger == Trigger::Human {
            (self.not_before, self.resumed_by_answer) = (Timestamp::default(), false);
        }
    }

    /// Takes news into its next run: this one if it has yet to be offered, and else one more.
    pub(crate) fn receive(&mut self, trigger: Trigger, wakes: Wakes) {
        // A stale run may yet finish without having seen it.
        if self.holds_lane() || self.run_in(RunState::Stale).is_some() {
            self.keep_for_later(trigger, wakes.clone());
        }
        if !self.holds_lane() {
            self.take_in(trigger, wakes);
        }
    }

    /// Takes the answer to a question, which ends a wait for it.
    pub(crate) fn take_answer(&mut self, answer: Wakes) {
        self.receive(Trigger::Agent, answer);
        if self.status == ItemStatus::Waiting {
            self.resumed_by_answer = true;
            self.requeue();
        }
    }

    /// The messages that asked for it, or that came too late for its run.
    pub(crate) fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.wakes.origins.iter().chain(self.late.iter().flat_map(|(_, late)| &late.origins))
    }

    /// Keeps wakes that came too late for the run under way.
    fn keep_for_later(&mut self, trigger: Trigger, wakes: Wakes) {
        let (first, late) = self.late.get_or_insert_with(|| (trigger, Wakes::default()));
        *first = trigger.min(*first);
        late.absorb(wakes);
    }

    /// Puts it back in the queue. Its next offer carries what came late as well.
    pub(crate) fn requeue(&mut self) {
        self.status = ItemStatus::Queued;
        self.offer = None;
        // It stays late until another run starts, since a stale run may yet finish without having seen it.
        if let Some((trigger, late)) = self.late.clone().filter(|(_, late)| late.add_to(&self.wakes)) {
            self.take_in(trigger, late);
        }
    }

    /// Keeps as late only what the offer that was just accepted did not carry.
    pub(crate) fn forget_what_was_offered(&mut self) {
        let Some((_, late)) = &mut self.late else { return };
        late.events.retain(|event| !self.wakes.events.contains(event));
        late.feedback.retain(|said| !self.wakes.feedback.contains(said));
        late.origins.retain(|origin| !self.wakes.origins.contains(origin));
        self.late.take_if(|(_, late)| late.is_empty());
    }

    /// Whether someone has taken its ticket away from `own` account, or set it aside, since the wake. What they decided
    /// later wins. A closed ticket is not its concern: a policy decides what that stops.
    pub(crate) fn is_overruled(&self, ticket: &TicketRecord, own: Option<&Login>) -> bool {
        let woken_at = Some(self.late.iter().fold(self.wakes.at, |at, (_, late)| at.max(late.at)));
        self.expected.as_ref().is_some_and(|expected| {
            let assigned = ticket.assignee != expected.assignee || ticket.provenance.assigned_at(ticket) > woken_at;
            let moved = ticket.status != expected.status || ticket.provenance.moved_at(ticket) > woken_at;
            // The acts of two agents can land in another order than they were decided in.
            let is_set_aside = ticket.status.is_set_aside() && !ticket.provenance.is_moved_by_act(ticket);
            (assigned && ticket.assignee.as_ref() != own) || (moved && is_set_aside)
        })
    }

    /// Follows a change that the office itself asked for, which overrules nothing.
    pub(crate) fn follow_act(&mut self, before: &Standing, after: &Standing) {
        self.follow_move(before.status, after.status);
        if let Some(expected) = self.expected.as_mut().filter(|expected| expected.assignee == before.assignee) {
            expected.assignee.clone_from(&after.assignee);
        }
    }

    pub(crate) fn follow_move(&mut self, from: Status, to: Status) {
        if let Some(expected) =
            self.expected.as_mut().filter(|expected| expected.status == from || !from.is_set_aside())
        {
            expected.status = to;
        }
    }

    pub(crate) fn round(&self, overruled: bool) -> Round {
        Round {
            item: self.id,
            kind: self.kind,
            subject: self.subject.clone(),
            ticket: self.ticket.clone(),
            from_chat: !self.wakes.origins.is_empty(),
            overruled,
        }
    }
}
