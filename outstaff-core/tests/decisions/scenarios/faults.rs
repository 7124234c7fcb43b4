//! What is wrong with a scenario, each fault in its place.

use outstaff_core::scenario;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::policies::teams::{full_with, on_pr, on_ticket, pipeline_of};

const MANY_FAULTS: &str = "\
world:
  tickets:
    ACME-1: { status: reviw, last_worker: sma, blocked_agent: ada, lables: [x], waiting_on: { ada: [sam, bob] } }
    ACME-2: { parent: ACME-2 }
  prs:
    shoq#4: { author: sam, checks: green }
    four: {}
  docs: { plan: { author: ada } }
  loads: { nobody: 1 }
  trusted: eve
event: { type: ticket.moved, ticket: ACME-3, to: sam, body: Hi }
expect:
  - { type: woke }
  - { person: sam }
  - { type: wake, persen: sam }
  - { type: act, ops: move }
";

fn problems(source: &str) -> String {
    let problems = scenario::run(&full_with(""), source).expect_err("the scenario is faulty");
    problems.iter().map(|problem| format!("{problem}\n")).collect()
}

#[test]
fn every_fault_is_reported_at_once() {
    insta::assert_snapshot!(problems(MANY_FAULTS));
}

#[test]
fn an_event_is_told_what_it_lacks() {
    let sources = [
        String::new(),
        "event: { type: pr.commented, pr: shop#4, body: Hi }".into(),
        "event: { type: pr.comment, pr: shop#4 }".into(),
        "event: { type: ticket.created }".into(),
        "event: { type: chat.message, actor: ada }".into(),
        "event: { type: schedule.due }".into(),
        on_pr("", "", "pr.comment, pr: shop#5"),
        on_pr("", "", "pr.comment, ticket: ACME-2"),
        on_ticket("", "agent.started"),
        on_ticket("", "agent.started, actor: ada"),
        on_ticket("", "agent.handed_back, actor: sam, status: review"),
        on_ticket("", "ticket.closed, status: active"),
        on_ticket("", "mail.received, addressed: ada"),
        on_ticket("", "ticket.moved, echo: hand_back_don"),
    ];
    let each = sources.map(|source| format!("{}\n{}", source.lines().last().unwrap_or("(empty)"), problems(&source)));
    insta::assert_snapshot!(each.join("\n"));
}

#[test]
fn an_agent_cannot_be_named_where_it_has_no_account() {
    let bare = pipeline_of(include_str!("../../../../fixtures/scenarios/teams/bare.yaml"));
    let problems = scenario::run(&bare, &on_ticket("assignee: kim", "ticket.created")).unwrap_err();
    assert_eq!(problems.iter().map(|problem| problem.code).collect::<Vec<_>>(), ["scenario.no_identity"]);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_scenario_is_judged_or_told_why_not(cuts in prop::collection::vec((0..400_usize, 0..12_usize), 1..4)) {
        let mut source = on_pr(
            "status: active, assignee: sam, parent: ACME-2, waiting_on: { ada: [sam] }",
            "author: sam, approved_by: [ada]",
            "agent.handed_back, pr: shop#4, status: silent, before: { status: ready }, others: [ACME-3]",
        ) + "expect: [{ type: act, ops: [{ ticket: ACME-1, move: ready }] }]";
        for (at, length) in cuts {
            let at = at % source.len();
            source.replace_range(at..source.len().min(at + length), "");
        }
        if let Err(problems) = scenario::run(&full_with(""), &source) {
            prop_assert!(!problems.is_empty(), "{source}");
        }
    }
}
