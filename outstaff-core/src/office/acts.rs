//! The outbox: acts are kept until their agent answers.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Doing, Level, Office, Owed, RecordKey};
use crate::act::{Act, ActResult, Op};
use crate::event::{Happening, Source};
use crate::ids::{ActId, EventId, Handle, TicketKey};
use crate::ledger::Deed;
use crate::pipeline::Sequel;
use crate::protocol::OfficeMessage;
use crate::text::first_line;
use crate::ticket::{EditOutcome, TicketEdit};

#[derive(Debug, Default)]
pub(super) struct Outbox {
    entries: BTreeMap<u64, Owed>,
    by_person: HashMap<Handle, BTreeSet<u64>>,
}

impl Outbox {
    pub(super) fn add(&mut self, owed: Owed) {
        self.by_person.entry(owed.person.clone()).or_default().insert(owed.number);
        self.entries.insert(owed.number, owed);
    }

    pub(super) fn get(&self, number: u64) -> Option<&Owed> {
        self.entries.get(&number)
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// What a person has yet to answer, in order.
    pub(super) fn of<'a>(&'a self, person: &Handle) -> impl Iterator<Item = &'a Owed> + use<'a> {
        self.by_person.get(person).into_iter().flatten().map(|number| &self.entries[number])
    }

    fn remove(&mut self, person: &Handle, id: &ActId) -> Option<Owed> {
        let number = self.of(person).find(|owed| owed.act.id == *id)?.number;
        self.by_person.get_mut(person)?.remove(&number);
        self.entries.remove(&number)
    }
}

impl Office {
    /// Puts an act in the outbox, and counts on its changes from now on.
    pub(super) fn owe(&mut self, person: &Handle, event: Option<&EventId>, act: Act) {
        for (key, edits) in act.ops.iter().filter_map(Op::ticket_edits) {
            let Some(before) = self.world.projected(key).map(|ticket| ticket.standing()) else { continue };
            let now = self.now;
            self.edit_ticket(key, |record| record.expect_act(&act.id, person, edits, now));
            let Some(after) = self.world.projected(key).map(|ticket| ticket.standing()) else { continue };
            for id in self.scheduler.on_ticket(key).map(|item| item.id).collect::<Vec<_>>() {
                self.edit_item(id, |item| item.follow_act(&before, &after));
            }
        }
        let number = self.number();
        let sent = self.send(person, OfficeMessage::carrying(act.clone()));
        self.outbox.add(Owed { number, person: person.clone(), event: event.cloned(), act, delivered: false });
        self.memory.touch(RecordKey::Owed(number));
        if sent {
            self.mark_delivered(number);
        }
    }

    /// An id for an act that is no policy's. It has the time, since a service may remember the keys of an earlier store.
    pub(super) fn act_id(&mut self, sort: &str) -> ActId {
        let number = self.number();
        format!("{}:{sort}:{}:{number}", Source::Office, self.now.0).into()
    }

    pub(super) fn mark_delivered(&mut self, number: u64) {
        let Some(owed) = self.outbox.entries.get_mut(&number).filter(|owed| !owed.delivered) else { return };
        owed.delivered = true;
        let (event, id) = (owed.event.clone(), owed.act.id.clone());
        self.memory.touch(RecordKey::Owed(number));
        if let Some(event) = event {
            self.add_to_trace(event, Sequel::ActDelivered { id });
        }
    }

    /// Takes an act out of the outbox. An answer that comes twice finds nothing there.
    pub(super) fn act_answered(&mut self, person: &Handle, result: ActResult) {
        let Some(owed) = self.outbox.remove(person, &result.id) else { return };
        self.memory.touch(RecordKey::Owed(owed.number));
        let next_read = self.reads.next_no();
        for (key, _) in owed.act.ops.iter().filter_map(Op::ticket_edits) {
            if self.edit_ticket(key, |record| record.act_answered(&result.id, next_read)) == Some(true) {
                self.read_again(Happening::TicketEdited { ticket: key.clone() });
            }
        }
        if let Some(error) = &result.error {
            self.redirect_report(&owed);
            self.log(
                Level::Warn,
                format!("pipeline: {person} could not make the act {}: {}", result.id, first_line(error, 200)),
            );
        }
        self.tell(Doing::Acted { person: person.clone(), lines: result.lines.clone(), error: result.error.clone() });
        self.add_to_ledger(&Deed::Act { person: person.clone(), result: result.clone() });
        if let Some(event) = owed.event {
            self.add_to_trace(event, Sequel::ActAnswered(result));
        }
    }

    /// Withdraws the acts of absent agents that would move a ticket from under whoever has been given it since.
    pub(super) fn withdraw_overtaken_acts(&mut self, key: &TicketKey) {
        for (person, id) in self.world.ticket(key).map(|ticket| ticket.overtaken_hand_overs()).unwrap_or_default() {
            let unsent = self.outbox.of(&person).find(|owed| owed.act.id == id && !owed.delivered);
            let Some([Op::EditTicket { edits, .. }]) = unsent.map(|owed| owed.act.ops.as_slice()) else { continue };
            let lines = edits.iter().map(|edit| edit.report(key, EditOutcome::Overtaken)).collect();
            self.edit_ticket(key, |record| record.withdraw_act(&id));
            self.act_answered(&person, ActResult { id, lines, error: None });
        }
    }

    /// Answers for an agent the acts that only move or assign, and that the tracker has reported. They leave no mark on
    /// an outside tracker, so the agent would make them again if a human had undone them meanwhile.
    pub(super) fn settle_reported_acts(&mut self, person: &Handle) {
        let reported = |Owed { act, .. }: &Owed| {
            let mut lines = Vec::new();
            for op in &act.ops {
                let (key, edits) = op.ticket_edits()?;
                let is_bare = edits.iter().all(|it| matches!(it, TicketEdit::Move { .. } | TicketEdit::Assign { .. }));
                self.world.ticket(key).filter(|ticket| is_bare && ticket.has_heard_all_of(&act.id))?;
                lines.extend(edits.iter().map(|edit| edit.report(key, EditOutcome::Made)));
            }
            Some(ActResult { id: act.id.clone(), lines, error: None })
        };
        for result in Vec::from_iter(self.outbox.of(person).filter_map(reported)) {
            self.act_answered(person, result);
        }
    }

    pub(super) fn drop_acts_of_leavers(&mut self) {
        let orphans = self.outbox.entries.values().filter(|owed| self.team.person(&owed.person).is_none());
        for (person, id) in orphans.map(|owed| (owed.person.clone(), owed.act.id.clone())).collect::<Vec<_>>() {
            let error = Some(format!("{person} is no longer on the team."));
            self.act_answered(&person, ActResult { id, lines: Vec::new(), error });
        }
    }
}
