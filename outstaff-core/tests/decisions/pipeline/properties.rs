//! What holds for any event in any world.

use std::collections::HashSet;

use outstaff_core::event::{Actor, EventType};
use outstaff_core::pipeline::Trace;
use outstaff_core::policies::Proposal;
use outstaff_core::ticket::{Status, TicketEdit};
use outstaff_core::work::{HandBackStatus, WorkKind};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::policies::teams::{full_with, judged};

const AGENTS: &[&str] = &["sam", "kim", "pia", "rex"];
const ANYONE: &[&str] = &["sam", "kim", "pia", "rex", "ada", "bob", "mallory", "'ci[bot]'", "null"];
const TICKETS: &[&str] = &["ACME-1", "ACME-2", "ACME-3"];
const PRS: &[&str] = &["shop#1", "shop#2"];
const SWITCH: &[&str] = &["true", "false", "false"];
const BODIES: &[&str] = &["''", "Why?", "'@sam and @kim, look'", "'@ada look'"];
const STANDINGS: &[&str] = &["{ status: review, assignee: ada }", "{ status: ready }", "null"];

type Keys = Vec<(&'static str, &'static [&'static str])>;

/// The inside of a map in which each key has one of its values.
fn map(keys: Keys) -> impl Strategy<Value = String> {
    let pair = |(key, values): (&'static str, &'static [&'static str])| {
        select(values).prop_map(move |value| format!("{key}: {value}"))
    };
    keys.into_iter().map(pair).collect::<Vec<_>>().prop_map(|pairs| pairs.join(", "))
}

fn ticket(parents: &'static [&'static str]) -> impl Strategy<Value = String> {
    map(vec![
        ("status", Status::WORDS),
        ("assignee", ANYONE),
        ("requester", &["ada", "bob", "null"]),
        ("last_worker", &["sam", "kim", "null"]),
        ("blocked_agent", &["sam", "null"]),
        ("parent", parents),
        ("blocked_by", &["ACME-2", "ACME-9", "[]"]),
        ("milestone", &["launch", "null"]),
        ("waiting_on", &["{ ada: [sam, kim] }", "{}"]),
    ])
}

fn pr() -> impl Strategy<Value = String> {
    map(vec![
        ("state", &["open", "open", "merged", "closed"]),
        ("author", ANYONE),
        ("ticket", &["ACME-1", "ACME-2", "null"]),
        ("draft", SWITCH),
        ("base", &["main", "next"]),
        ("checks", &["passed", "failed", "null"]),
        ("approved_by", &["[ada]", "[mallory]", "[]"]),
    ])
}

fn event(r#type: EventType) -> impl Strategy<Value = String> {
    use EventType as E;

    let round = || vec![("person", AGENTS), ("ticket", TICKETS), ("kind", WorkKind::WORDS), ("from_chat", SWITCH)];
    let own: Keys = match r#type {
        E::TicketCommented => vec![("ticket", TICKETS), ("body", BODIES)],
        E::TicketUnblocked => vec![("ticket", TICKETS), ("blocker", TICKETS)],
        E::PrReviewSubmitted => vec![("pr", PRS), ("state", &["approved", "commented"]), ("body", BODIES)],
        E::DocCommented => vec![("body", BODIES)],
        E::ChatMessage | E::MailReceived => vec![("to", AGENTS)],
        E::ScheduleDue => vec![("schedule", &["standup", "updates"])],
        E::DocLinked | E::BoardStale => Vec::new(),
        E::AgentIdle => vec![("person", AGENTS), ("ticket", TICKETS)],
        E::AgentStarted => round(),
        E::AgentHandedBack => {
            [round(), vec![("status", HandBackStatus::WORDS), ("before", STANDINGS), ("others", TICKETS)]].concat()
        }
        _ if r#type.as_str().starts_with("pr.") => vec![("pr", PRS)],
        _ => vec![("ticket", TICKETS)],
    };
    let keys = [vec![("actor", ANYONE), ("echo", SWITCH), ("in_round", SWITCH)], own].concat();
    map(keys).prop_map(move |keys| format!("type: {type}, {keys}"))
}

fn scenario() -> impl Strategy<Value = String> {
    let tickets = [ticket(&["null", "ACME-3"]), ticket(&["ACME-1", "null"]), ticket(&["ACME-1", "ACME-2"])];
    (tickets, [pr(), pr()], select(EventType::ALL).prop_flat_map(event)).prop_map(|([a, b, c], [one, two], event)| {
        format!(
            "world:
  tickets: {{ ACME-1: {{ {a} }}, ACME-2: {{ {b} }}, ACME-3: {{ {c} }} }}
  prs: {{ shop#1: {{ {one} }}, shop#2: {{ {two} }} }}
  docs: {{ plan: {{ author: sam, ticket: ACME-1 }} }}
event: {{ {event} }}"
        )
    })
}

#[test]
fn the_invariants_hold_even_against_a_policy_that_wakes_everyone() {
    let wakes: Vec<_> = AGENTS.iter().map(|agent| format!("{{ wake: {{ person: {agent} }} }}")).collect();
    let pipeline = full_with(&format!(
        "policies: {{ merge: {{ on_approval: true }}, custom: [
            {{ id: eager, on: [{}], then: [{}, {{ act: {{ as: sam, move: blocked }} }}] }}] }}",
        EventType::WORDS.join(", "),
        wakes.join(", ")
    ));
    let config = Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let check = |source: String| {
        let trace = judged(&pipeline, &source).trace;
        let event = &trace.event;
        let untrusted = event.actor.is_untrusted() || event.what.closed_by().is_some_and(Actor::is_untrusted);
        let (mut woken, mut moved) = (HashSet::new(), Vec::new());
        for decision in &trace.decisions {
            prop_assert!(!untrusted || matches!(decision.what, Proposal::Drop { .. }), "done for a stranger");
            match &decision.what {
                Proposal::Wake(wake) => {
                    prop_assert!(!event.actor.is(&wake.person) && !event.actor.is_automation() && event.echo.is_none());
                    prop_assert!(woken.insert((&wake.person, &wake.subject, wake.kind)), "the same wake twice");
                }
                Proposal::Act { ops, .. } => {
                    for (ticket, edits) in ops.iter().filter_map(|op| op.ticket_edits()) {
                        let moves =
                            |edit: &TicketEdit| if let TicketEdit::Move { to, .. } = edit { Some(*to) } else { None };
                        moved.extend(edits.iter().filter_map(moves).map(|to| (ticket, to)));
                    }
                }
                _ => {}
            }
        }
        let may_wake = !untrusted && !event.actor.is_automation() && event.echo.is_none();
        prop_assert_eq!(!woken.is_empty(), may_wake);
        prop_assert!(moved.iter().all(|a| moved.iter().all(|b| a.0 != b.0 || a.1 == b.1)), "moved two ways");
        prop_assert!(!trace.decisions.is_empty() && trace.policies.iter().all(|run| run.error.is_none()));

        prop_assert_eq!(&judged(&pipeline, &source).trace, &trace);
        let stored: Trace = serde_json::from_str(&serde_json::to_string(&trace).unwrap()).unwrap();
        prop_assert_eq!(&stored, &trace);
        prop_assert_eq!(stored.to_string(), trace.to_string());
        prop_assert_eq!(pipeline.replay(&stored), None);
        Ok(())
    };
    TestRunner::new(config).run(&scenario(), check).unwrap();
}
