//! What a story looks at.

use outstaff_core::ids::ItemId;
use outstaff_core::office::{ItemView, Level};
use outstaff_core::pipeline::Trace;
use outstaff_core::protocol::Offer;
use outstaff_core::work::ItemStatus;

use super::Bed;

impl Bed {
    /// The headlines since the last look.
    pub(crate) fn story(&mut self) -> String {
        self.activity.drain(..).filter(|it| it.what.is_headline()).map(|it| format!("{it}\n")).collect()
    }

    /// The log since the last look, from this level up.
    pub(crate) fn log(&mut self, lowest: Level) -> String {
        self.logs.drain(..).filter(|(level, _)| *level >= lowest).map(|it| format!("{:?} {}\n", it.0, it.1)).collect()
    }

    /// How a ticket stands in the tracker, such as `review ada`.
    pub(crate) fn ticket(&self, key: &str) -> String {
        let ticket = &self.place.tickets[&key.into()].ticket;
        format!("{} {}", ticket.status, ticket.assignee.as_ref().map_or("nobody", |login| login.as_str()))
    }

    /// The open items, such as `w1 sam assigned ACME-1 active`.
    pub(crate) fn work(&self) -> Vec<String> {
        let line =
            |ItemView { id, person, kind, subject, status, .. }| format!("{id} {person} {kind} {subject} {status}");
        self.office.items(None, self.place.now).into_iter().map(line).collect()
    }

    /// The offer of the round that an agent is playing.
    #[track_caller]
    pub(crate) fn offer(&mut self, person: &str) -> Offer {
        match self.agents.get_mut(&person.into()).unwrap().round() {
            Some(round) => round.offer.clone(),
            None => panic!("{person} is in no round: {:?}\n{}", self.work(), self.story()),
        }
    }

    /// What the feedback of that round says.
    #[track_caller]
    pub(crate) fn feedback(&mut self, person: &str) -> Vec<String> {
        self.offer(person).context.feedback.into_iter().map(|said| said.body).collect()
    }

    pub(crate) fn is_in_a_round(&mut self, person: &str) -> bool {
        self.agents.get_mut(&person.into()).unwrap().round().is_some()
    }

    pub(crate) fn status_of(&self, item: u64) -> ItemStatus {
        self.store.item(item).status
    }

    pub(crate) fn journal(&self, item: u64) -> Vec<&str> {
        self.store.journals[&ItemId(item)].iter().map(|entry| entry.text.as_str()).collect()
    }

    /// The traces of the events of a type, oldest first.
    pub(crate) fn judged(&self, event_type: &str) -> Vec<Trace> {
        let event_type = event_type.parse().unwrap();
        self.store.traces().into_iter().filter(|trace| trace.event.what.event_type() == event_type).collect()
    }
}
