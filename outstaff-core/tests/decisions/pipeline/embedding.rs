//! Policies written in Rust.

use std::sync::Arc;

use outstaff_core::act::Op;
use outstaff_core::event::EventType;
use outstaff_core::ids::PolicyId;
use outstaff_core::pipeline::{Fate, Invariant, Pipeline, Trace};
use outstaff_core::policies::{Case, Edits, Held, Policy, Proposal, Requirement};
use outstaff_core::ticket::{Status, TicketEdit};
use outstaff_core::work::WorkKind;

use super::fates;
use crate::policies::teams::{full_with, full_with_own, judged, on_ticket};

struct Own {
    id: &'static str,
    priority: i32,
    judge: fn(&mut Case<'_>) -> Held,
}

impl Policy for Own {
    fn id(&self) -> PolicyId {
        self.id.into()
    }

    fn about(&self) -> &str {
        "A policy for a test."
    }

    fn events(&self) -> &[EventType] {
        &[EventType::TicketCreated]
    }

    fn priority(&self) -> i32 {
        self.priority
    }

    fn judge(&self, case: &mut Case<'_>) -> Held {
        (self.judge)(case)
    }
}

fn with(judge: fn(&mut Case<'_>) -> Held) -> Pipeline {
    full_with("").with(Arc::new(Own { id: "own", priority: 0, judge })).unwrap()
}

fn filed(pipeline: &Pipeline, ticket: &str) -> Trace {
    judged(pipeline, &on_ticket(ticket, "ticket.created, actor: ada")).trace
}

#[test]
fn a_policy_states_its_conditions_in_its_own_words() {
    let pipeline = with(|case| {
        let ticket = case.ticket()?;
        let pm = case.find(Requirement::HasPm, case.pm_besides(None))?;
        case.wake(&pm.handle, WorkKind::Asked, "Decide who should take this now.");
        case.check("the ticket is urgent", ticket.priority == Some(1))
    });
    insta::assert_snapshot!(format!("{}\n{}", filed(&pipeline, "priority: 1"), filed(&pipeline, "priority: 2")));
}

#[test]
fn own_words_are_stored_as_own_even_when_they_name_a_built_in_condition() {
    let trace = filed(&with(|case| case.check("approved", false)), "");
    assert_eq!(serde_json::from_str::<Trace>(&serde_json::to_string(&trace).unwrap()).unwrap(), trace);
}

#[test]
fn a_policy_that_panics_is_left_out() {
    let pipeline = with(|case| {
        case.propose(Proposal::Suppress { person: None, kind: None });
        panic!("{} is beyond me", case.event.what.subject())
    });
    insta::assert_snapshot!(filed(&pipeline, "assignee: sam"));
}

#[test]
fn an_id_is_taken_once() {
    let twin = Own { id: "assigned_to_assignee", priority: 0, judge: |_| Ok(()) };
    assert_eq!(full_with("").with(Arc::new(twin)).err().unwrap().code, "policy.id_taken");
}

#[test]
fn only_agents_are_woken_or_act_and_an_act_is_one_piece_of_bookkeeping() {
    use Invariant::{NotAnAgent, NotBookkeeping, SecondAct};

    let pipeline = with(|case| {
        let (ticket, sam) = (case.ticket()?, &case.team.people[0]);
        case.wake(&"ada".into(), WorkKind::Asked, "Look.");
        case.propose(Proposal::Act { by: "office".into(), ops: Vec::new() });
        case.propose(Proposal::Notify { by: "ada".into(), human: "bob".into(), tickets: Vec::new(), pr: None });
        case.act(sam, [Edits::of(ticket).with(TicketEdit::Retitle("Mine".into()))]);
        let ops = vec![Op::ChatDm { to: "ada".into(), text: "Hi.".into() }];
        case.propose(Proposal::Act { by: sam.handle.clone(), ops });
        case.act(sam, [Edits::of(ticket).move_to(Status::Backlog)]);
        case.act(sam, [Edits::of(ticket).give_to(sam)]);
        Ok(())
    });
    let trace = filed(&pipeline, "");
    let mut expected =
        [NotAnAgent, NotAnAgent, NotAnAgent, NotBookkeeping, NotBookkeeping].map(Fate::Rejected).to_vec();
    expected.extend([Fate::Kept, Fate::Rejected(SecondAct)]);
    assert_eq!(fates(&trace, "own"), expected);
    assert_eq!(trace.summary(), "ada filed ACME-1 → as sam, on ACME-1: move to backlog");
}

#[test]
fn a_higher_priority_wins_over_the_teams_own() {
    let park = |case: &mut Case<'_>| {
        let ticket = case.ticket()?;
        case.act(&case.team.people[0], [Edits::of(ticket).move_to(Status::Backlog)]);
        Ok(())
    };
    let team = full_with_own(&["{ id: yaml, on: ticket.created, then: { act: { as: sam, move: active } } }"]);
    for (priority, status) in [(1, "active"), (2, "backlog")] {
        let pipeline = team.clone().with(Arc::new(Own { id: "own", priority, judge: park })).unwrap();
        assert_eq!(filed(&pipeline, "").summary(), format!("ada filed ACME-1 → as sam, on ACME-1: move to {status}"));
    }
}
