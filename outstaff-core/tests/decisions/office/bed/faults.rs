//! What goes wrong in a story: lost connections, crashes, slow reads and outages.

use std::sync::Arc;

use outstaff_core::event::Source;
use outstaff_core::office::{ConnectionId, Input, Office, Read, ReadErrorKind};
use outstaff_core::pipeline::Pipeline;
use outstaff_core::team::Team;

use super::{Agent, Bed, Move};

impl Bed {
    pub(crate) fn connect(&mut self, person: &str) {
        self.at_once(|bed| {
            bed.disconnect(person);
            let connection = ConnectionId(bed.callers.len() as u64);
            bed.callers.push(person.into());
            bed.with_agent(person, |agent| agent.connection = Some(connection));
            let hello = Input::Connected { person: person.into(), connection, hello: "0".into() };
            bed.moves.push_back(Move::ToOffice(hello));
        });
    }

    /// Cuts a connection, and loses the frames that are on it.
    pub(crate) fn disconnect(&mut self, person: &str) {
        if let Some(connection) = self.agents.get_mut(&person.into()).unwrap().hang_up() {
            self.moves.retain(|other| other.line().is_none_or(|(line, _)| line != connection));
            self.moves.push_back(Move::ToOffice(Input::Disconnected { person: person.into(), connection }));
        }
        self.follow_through();
    }

    /// Kills an agent's process, and starts another.
    pub(crate) fn restart_agent(&mut self, person: &str) {
        self.at_once(|bed| {
            bed.disconnect(person);
            bed.with_agent(person, Agent::restart);
            bed.connect(person);
        });
    }

    /// Kills the office with all that it has not committed, and starts another. Connected agents come back.
    pub(crate) fn crash(&mut self) {
        self.crash_into(self.office.team().clone());
    }

    /// As [`Bed::crash`], with a changed team file.
    pub(crate) fn crash_into(&mut self, team: Arc<Team>) {
        self.agents.retain(|person, _| team.person(person).is_some());
        self.office = Office::new(Pipeline::new(team), self.store.live(), self.place.now);
        self.moves.retain(|other| matches!(other, Move::Work(person) if self.agents.contains_key(person)));
        self.moves.push_back(Move::Turn);
        self.nudges.clear();
        self.delayed.clear();
        let connected = self.agents.iter_mut().filter_map(|(person, agent)| agent.hang_up().map(|_| person.clone()));
        let connected: Vec<_> = connected.collect();
        self.at_once(|bed| connected.iter().for_each(|person| bed.connect(person.as_str())));
    }

    /// From now on, holds back the answers to these reads.
    pub(crate) fn delay(&mut self, reads: fn(&Read) -> bool) {
        self.delays = reads;
    }

    /// Lets the delayed answers arrive, and delays no more.
    pub(crate) fn release(&mut self) {
        self.delays = |_| false;
        self.moves.extend(self.delayed.drain(..));
        self.follow_through();
    }

    /// Makes a service answer every read with an error, and take no act.
    pub(crate) fn take_down(&mut self, source: Source, error: ReadErrorKind) {
        self.place.down.insert(source, error);
    }

    pub(crate) fn bring_up(&mut self, source: Source) {
        self.place.down.remove(&source);
        self.moves.extend(self.agents.keys().cloned().map(Move::Work));
        self.follow_through();
    }
}
