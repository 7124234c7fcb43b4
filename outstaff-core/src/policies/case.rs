//! What a policy is given, and how it answers.

use std::borrow::Cow;

use super::{Edits, Proposal, Requirement as R, Test, Wake};
use crate::event::Event;
use crate::ids::{Handle, Login, Subject};
use crate::pipeline::PolicyRun;
use crate::team::{Person, StockRole, System, Team};
use crate::ticket::Status;
use crate::work::WorkKind;
use crate::world::{PrRecord, Situation, TicketRecord};

/// A condition did not hold. Which one is already on the trace.
#[derive(Debug)]
pub struct Unmet(());

/// Whether a policy's conditions have held so far.
pub type Held<T = ()> = Result<T, Unmet>;

/// One event before one policy. It records each condition that the policy states, and what the policy proposes.
pub struct Case<'a> {
    /// The team.
    pub team: &'a Team,
    /// The event.
    pub event: &'a Event,
    /// The state of the world after it.
    pub world: &'a Situation,
    pub(crate) run: PolicyRun,
}

impl<'a> Case<'a> {
    pub(crate) fn new(team: &'a Team, event: &'a Event, world: &'a Situation, run: PolicyRun) -> Self {
        Self { team, event, world, run }
    }

    /// States a condition of your own, in words such as "the ticket is labelled urgent".
    pub fn check(&mut self, words: impl Into<String>, holds: bool) -> Held {
        self.record(Test::Own(words.into()), holds.then_some(()))
    }

    /// States a built-in condition.
    pub fn require(&mut self, requirement: R, holds: bool) -> Held {
        self.find(requirement, holds.then_some(()))
    }

    /// States a built-in condition that holds when something is found.
    pub fn find<T>(&mut self, requirement: R, found: Option<T>) -> Held<T> {
        self.record(Test::BuiltIn(requirement), found)
    }

    fn record<T>(&mut self, test: Test, found: Option<T>) -> Held<T> {
        match found {
            Some(_) => self.run.held.push(test),
            None => self.run.unmet = Some(test),
        }
        found.ok_or(Unmet(()))
    }

    /// The event's ticket: its subject, or its subject's.
    pub fn ticket(&mut self) -> Held<&'a TicketRecord> {
        match &self.world.ticket {
            // That an event on a ticket has one is not worth a line on the trace.
            Some(ticket) if self.world.pr.is_none() => Ok(ticket),
            ticket => self.find(R::HasTicket, ticket.as_deref()),
        }
    }

    /// The event's pull request.
    pub fn pr(&mut self) -> Held<&'a PrRecord> {
        self.world.pr.as_deref().map_or_else(|| self.find(R::HasPr, None), Ok)
    }

    /// Proposes anything.
    pub fn propose(&mut self, proposal: Proposal) {
        self.run.proposals.push(proposal.into());
    }

    /// Proposes a round on the event's subject.
    pub fn wake(&mut self, person: &Handle, kind: WorkKind, instruction: impl Into<Cow<'static, str>>) {
        self.wake_on(self.event.what.subject(), person, kind, instruction);
    }

    /// Proposes a round on another subject.
    pub fn wake_on(&mut self, subject: Subject, person: &Handle, kind: WorkKind, ask: impl Into<Cow<'static, str>>) {
        self.propose(Proposal::Wake(Wake { person: person.clone(), kind, subject, instruction: ask.into() }));
    }

    /// Proposes that an agent makes those of these changes that are still needed. With none left, it is a drop.
    pub fn act<'t>(&mut self, by: &Person, tickets: impl IntoIterator<Item = Edits<'t>>) {
        let ops: Vec<_> = tickets.into_iter().filter_map(Edits::into_op).collect();
        if ops.is_empty() {
            self.drop("the ticket is already as it should be");
        } else {
            self.propose(Proposal::Act { by: by.handle.clone(), ops });
        }
    }

    /// Proposes nothing, and says why.
    pub fn drop(&mut self, reason: impl Into<Cow<'static, str>>) {
        self.propose(Proposal::Drop { reason: reason.into() });
    }

    /// The agent who caused the event.
    pub fn acting_agent(&self) -> Option<&'a Person> {
        self.team.person(self.event.actor.agent()?)
    }

    /// The agent who has a ticket.
    pub fn assigned_agent(&self, ticket: &TicketRecord) -> Option<&'a Person> {
        self.team.agent(System::Tracker, ticket.assignee.as_ref()?)
    }

    /// Whether someone who is not an agent has a ticket.
    pub fn is_with_a_human(&self, ticket: &TicketRecord) -> bool {
        ticket.assignee.is_some() && self.assigned_agent(ticket).is_none()
    }

    /// The agent who last worked on a ticket, if it is still on the team.
    pub fn last_worker(&self, ticket: &TicketRecord) -> Option<&'a Person> {
        self.team.person(ticket.last_worker.as_ref()?)
    }

    /// The agent who has a ticket, or else the one who last worked on it.
    pub fn agent_of(&self, ticket: &TicketRecord) -> Option<&'a Person> {
        self.assigned_agent(ticket).or_else(|| self.last_worker(ticket))
    }

    /// The agent who handed a ticket back as blocked, while it is still blocked.
    pub fn blocked_agent(&self, ticket: &TicketRecord) -> Option<&'a Person> {
        self.team.person(ticket.blocked_agent.as_ref().filter(|_| ticket.status == Status::Blocked)?)
    }

    /// The agent who opened the event's pull request.
    pub fn author(&self) -> Option<&'a Person> {
        self.team.agent(System::Vcs, &self.world.pr.as_ref()?.author)
    }

    /// The pull request's author if that is an agent, or else the ticket's agent.
    pub fn owner(&self) -> Option<&'a Person> {
        self.author().or_else(|| self.agent_of(self.world.ticket.as_ref()?))
    }

    /// The first PM who is not this agent.
    pub fn pm_besides(&self, agent: Option<&Handle>) -> Option<&'a Person> {
        self.team.with_role(&StockRole::Pm.id()).find(|pm| Some(&pm.handle) != agent)
    }

    /// The one with the fewest queued and running items; the first, of equals.
    pub fn least_busy(&self, people: impl Iterator<Item = &'a Person>) -> Option<&'a Person> {
        let mut best: Option<(usize, &Person)> = None;
        for person in people {
            match self.world.loads.get(&person.handle) {
                None => return Some(person),
                Some(&load) if best.is_none_or(|(least, _)| load < least) => best = Some((load, person)),
                Some(_) => {}
            }
        }
        best.map(|(_, person)| person)
    }

    /// Who work on a ticket is handed back to: its requester, or else the first human with a tracker identity.
    pub fn recipient(&self, ticket: &'a TicketRecord) -> Option<&'a Login> {
        ticket
            .requester
            .as_ref()
            .or_else(|| self.team.humans().iter().find_map(|human| human.identities.tracker.as_ref()))
    }

    /// As [`Case::recipient`], saying on the trace which it was. With nobody, it proposes a drop.
    pub fn requester(&mut self, ticket: &'a TicketRecord) -> Option<&'a Login> {
        let recipient = self.recipient(ticket);
        match (recipient, &ticket.requester) {
            (None, _) => self.drop(format!("{} has no requester, and no human has a tracker identity", ticket.key)),
            (Some(_), Some(_)) => self.run.remark = Some("it goes to the requester on record".into()),
            (Some(_), None) => {
                self.run.remark = Some("no requester is on record, so it goes to the first human".into())
            }
        }
        recipient
    }
}
