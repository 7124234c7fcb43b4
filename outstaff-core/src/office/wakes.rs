//! From a wake to a work item.

use std::time::Duration;

use super::{Doing, Level, Office, RecordKey};
use crate::adapter::PortKind;
use crate::event::{Actor, Event, Happening};
use crate::ids::{EventId, Handle, ItemId, Subject, TicketKey};
use crate::policies::Wake;
use crate::protocol::RefRole;
use crate::scheduler::{Item, Wakes};
use crate::text::first_line;
use crate::ticket::Standing;
use crate::work::{ItemStatus, JournalKind, Trigger, WorkKind};

/// How long a wake waits for others on its subject.
const HOLD: Duration = Duration::from_secs(60);

/// The built-in workplace reports at once, and a review there arrives whole.
const BUILT_IN_HOLD: Duration = Duration::from_secs(5);

impl Office {
    /// Queues a wake, or folds it into an item that is there already. Returns the item and, if it was folded, every
    /// event that the item has taken in.
    pub(super) fn wake(&mut self, wake: &Wake, event: &Event) -> (Option<ItemId>, Vec<EventId>) {
        let (person, kind, trigger, now) = (&wake.person, wake.kind, event.trigger(), self.now);
        let (message, origin) = match &event.what {
            // Nobody else can post in the thread.
            Happening::ChatMessage { addressed, body, origin, .. } if addressed == person => {
                (body.as_str(), origin.clone())
            }
            // Its subject comes first.
            Happening::MailReceived { to, body, .. } if to == person => (body.as_str(), None),
            _ => ("", None),
        };
        let wakes = Wakes {
            events: vec![event.id.clone()],
            instructions: vec![wake.instruction.to_string()],
            feedback: event.feedback(),
            origins: Vec::from_iter(origin),
            at: event.at,
        };
        let held_until = event.at.min(now) + self.hold_for(wake, event);
        if trigger == Trigger::Human {
            self.forget_recent_runs(person.clone(), Item::guarded_subject(kind, &wake.subject));
        }
        let known = wakes.named_tickets().filter(|key| self.world.ticket(key).is_some());
        let mentioned = known.map(|key| (Subject::Ticket(key), RefRole::Mentioned));
        let refs: Vec<_> = [(event.what.subject(), RefRole::Trigger)].into_iter().chain(mentioned).collect();

        let joined = self.halted_item_for(wake, event).or_else(|| self.item_to_join(wake, event));
        let joined = joined.and_then(|id| self.scheduler.remove(id));
        let is_new = joined.is_none();
        let mut item = joined.unwrap_or_else(|| self.new_item(person, kind, trigger, &wake.subject));
        if is_new && !message.trim().is_empty() {
            item.title = first_line(message, 300).into_owned();
        }
        // A round that may end with nothing to show must not stand in for an assignment.
        if kind == WorkKind::Assigned && item.subject == wake.subject && (!item.holds_lane() || item.is_halted()) {
            item.kind = kind;
        }
        refs.into_iter().for_each(|(subject, role)| item.refer(subject, role, Some(&event.id), now));
        if !item.wakes.instructions.contains(&wakes.instructions[0]) {
            self.journal(item.id, JournalKind::Instruction, &wake.instruction);
        }
        // A running item that is merely asked again to do what it is doing needs no further round.
        let is_news = !wakes.feedback.is_empty() || event.actor == Actor::Office || item.is_ending();
        let class = item.place.class;
        if is_news {
            item.receive(trigger, wakes)
        } else {
            item.take_in(trigger, wakes)
        }
        if !(is_news && item.holds_lane()) {
            item.held_until = if is_new { held_until } else { item.held_until.min(held_until) };
            if item.place.class != class {
                item.place = self.scheduler.last_place(&item);
            }
        }
        // What has the same time as a stop may have come before it.
        if trigger == Trigger::Human && item.halt().is_some_and(|halt| halt.at < event.at) {
            item.go_on();
        }
        item.expected = self.standing(item.ticket.as_ref());
        if item.offer.is_some() && self.may_be_overruled(&item) {
            item.requeue();
        }
        if let Some(key) = item.ticket.as_ref().filter(|_| kind == WorkKind::Assigned) {
            self.edit_ticket(key, |record| record.pullable = false);
        }

        let id = item.id;
        let late = item.late.iter().flat_map(|(_, late)| &late.events);
        let late = late.filter(|id| !item.wakes.events.contains(id));
        let folded = item.wakes.events.iter().chain(late).filter(|_| !is_new).cloned().collect();
        if is_new {
            self.log(Level::Info, format!("pipeline: queued work item {id} for {person} ({kind})"));
            self.enqueue(item);
        } else {
            self.log(
                Level::Info,
                format!("pipeline: folded the wake into work item {id} for {person} ({})", item.kind),
            );
            self.put_item(item);
        }
        (Some(id), folded)
    }

    fn hold_for(&self, wake: &Wake, event: &Event) -> Duration {
        if wake.kind == WorkKind::Chat
            || matches!(event.what, Happening::AgentIdle { .. } | Happening::ScheduleDue { .. })
        {
            return Duration::ZERO;
        }
        let port = match wake.subject {
            Subject::Pr(_) => PortKind::Vcs,
            Subject::Doc(_) => PortKind::Knowledge,
            _ => PortKind::Tracker,
        };
        match self.team.pipeline.wake.coalesce_seconds {
            Some(seconds) => seconds.duration(),
            None if !self.team.is_built_in(port) => HOLD,
            None if wake.kind == WorkKind::Assigned || matches!(event.what, Happening::PrReviewSubmitted { .. }) => {
                Duration::ZERO
            }
            None => BUILT_IN_HOLD,
        }
    }

    fn item_to_join(&self, wake: &Wake, event: &Event) -> Option<ItemId> {
        let joins = |item: &&Item| match item.status {
            _ if item.person != wake.person || item.subject != wake.subject || item.stop.is_some() => false,
            _ if item.is_ending() && !self.team.policies.feedback.follow_up_round => false,
            // Its final message would not be posted.
            _ if !item.filings.is_empty() => false,
            // A running chat session sees no new message.
            _ if item.holds_lane() => item.kind == wake.kind && item.kind != WorkKind::Chat,
            ItemStatus::Queued => {
                item.kind == wake.kind
                    || (event.at < item.held_until
                        && wake.kind != WorkKind::Chat
                        && wake.kind.hands_ticket_back() == item.kind.hands_ticket_back())
            }
            _ => false,
        };
        self.scheduler.about(&wake.subject).filter(joins).min_by_key(|item| item.holds_lane()).map(|item| item.id)
    }

    pub(super) fn new_item(&mut self, person: &Handle, kind: WorkKind, trigger: Trigger, subject: &Subject) -> Item {
        self.books.items += 1;
        self.memory.touch(RecordKey::Books);
        let mut item = Item::new(ItemId(self.books.items), person.clone(), kind, trigger, subject.clone(), self.now);
        let pr = subject.pr().and_then(|id| self.world.pr(id));
        item.ticket = self.world.ticket_for(subject).or_else(|| self.doc(subject)?.ticket.as_ref()).cloned();
        let ticket = subject.ticket().and_then(|key| self.world.ticket(key));
        if let Some(title) = pr.map(|pr| &pr.title).or(ticket.map(|ticket| &ticket.title)) {
            item.title = first_line(title, 300).into_owned();
        }
        item.expected = self.standing(item.ticket.as_ref());
        item.refer(subject.clone(), RefRole::Subject, None, self.now);
        item.place = self.scheduler.last_place(&item);
        item
    }

    pub(super) fn enqueue(&mut self, item: Item) {
        self.tell(Doing::Queued {
            item: item.id,
            person: item.person.clone(),
            kind: item.kind,
            subject: item.subject.clone(),
            held_until: Some(item.held_until).filter(|&until| until > self.now),
        });
        self.put_item(item);
    }

    /// How a ticket will stand once the acts under way are made.
    pub(super) fn standing(&self, key: Option<&TicketKey>) -> Option<Standing> {
        Some(self.world.projected(key?)?.standing())
    }

    /// Whether the start of an item would take its ticket from someone, or from where it was set aside, before the
    /// tracker has said who put it there. That may have been a human, after the wake.
    pub(super) fn may_be_overruled(&mut self, item: &Item) -> bool {
        let ticket = item.ticket.as_ref().filter(|_| item.kind.takes_ticket()).and_then(|key| self.world.ticket(key));
        let Some(ticket) = ticket.filter(|ticket| !ticket.status.is_closed()).cloned() else { return false };
        let own = self.team.person(&item.person).and_then(|person| person.identities.tracker.as_ref());
        // Unless the wake's own event left the ticket as it is, it may be the agent's only on a stranger's word. An
        // outside tracker's times are too coarse to tell.
        let is_as_asked = ticket.updated_at == item.wakes.at && self.team.is_built_in(PortKind::Tracker);
        let may_be_unasked = item.kind == WorkKind::Assigned && item.run.is_none() && !is_as_asked;
        let is_held =
            (ticket.assignee.as_ref() != own || may_be_unasked) && !ticket.provenance.explains_assignee(&ticket);
        let is_set_aside = ticket.status.is_set_aside() && !ticket.provenance.explains_status(&ticket);
        (is_held || is_set_aside) && self.has_more_to_tell(&ticket)
    }

    pub(super) fn is_overruled(&self, item: &Item) -> bool {
        let own = self.team.person(&item.person).and_then(|person| person.identities.tracker.as_ref());
        item.ticket
            .as_ref()
            .and_then(|key| self.world.projected(key))
            .is_some_and(|ticket| item.is_overruled(&ticket, own))
    }
}
