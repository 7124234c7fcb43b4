//! The invariants, suppressions, conflicting acts and merged wakes.

use outstaff_core::pipeline::{Fate, Invariant};

use super::{fates, instruction};
use crate::policies::teams::{decided, full_with, full_with_own, judged, on_pr, on_ticket};

#[test]
fn no_policy_can_wake_for_an_own_action_an_echo_or_a_bot() {
    let pipeline = full_with_own(&["{ id: own, on: ticket.moved, then: { wake: { person: kim } } }"]);
    for (event, fate) in [
        ("actor: sam", Fate::Kept),
        ("actor: kim", Fate::Rejected(Invariant::OwnAction)),
        ("actor: sam, echo: true", Fate::Rejected(Invariant::Echo)),
        ("actor: 'triage[bot]'", Fate::Rejected(Invariant::Automation)),
    ] {
        let trace = judged(&pipeline, &on_ticket("", &format!("ticket.moved, {event}"))).trace;
        assert_eq!(trace.decisions[0].outline()["type"], if fate == Fate::Kept { "wake" } else { "drop" });
        assert_eq!(fates(&trace, "own"), [fate], "{event}");
    }
}

#[test]
fn a_teams_own_policies_do_not_answer_each_others_acts() {
    let pipeline = full_with_own(&[
        "{ id: ping, on: ticket.moved, when: { moved_to: ready }, then: { act: { as: sam, move: backlog } } }",
        "{ id: pong, on: ticket.moved, when: { moved_to: backlog }, then: { act: { as: sam, move: ready } } }",
    ]);
    for (echo, fate) in [
        ("false", Fate::Kept),
        ("true", Fate::Kept),
        ("unblocked_to_ready", Fate::Kept),
        ("pong", Fate::Rejected(Invariant::OwnEcho)),
    ] {
        let scenario = on_ticket("", &format!("ticket.moved, actor: sam, to: ready, echo: {echo}"));
        assert_eq!(fates(&judged(&pipeline, &scenario).trace, "ping"), [fate], "{echo}");
    }
}

#[test]
fn no_policy_sees_an_untrusted_humans_event() {
    let pipeline =
        full_with_own(&["{ id: own, on: [ticket.assigned, ticket.closed], then: { wake: { person: kim } } }"]);
    for event in ["ticket.assigned, actor: mallory", "ticket.closed, closed_by: mallory"] {
        let trace = judged(&pipeline, &on_ticket("assignee: sam", event)).trace;
        assert_eq!(trace.policies, []);
        assert!(trace.summary().ends_with("→ do nothing: mallory is an untrusted human"), "{}", trace.summary());
    }
}

#[test]
fn a_drop_of_the_pipelines_own_says_why() {
    let pipeline = full_with_own(&["{ id: freeze, on: ticket.created, then: { suppress: {} } }"]);
    for (ticket, event, reason) in [
        ("", "ticket.assigned, actor: ada", "no policy matched"),
        ("", "ticket.edited, actor: ada", "no policy matched"),
        ("", "ticket.created, actor: ada", "no policy proposed anything"),
        ("assignee: sam", "ticket.created, actor: ada", "freeze keeps sam from being woken"),
        ("assignee: sam", "ticket.assigned, actor: kim, echo: true", Invariant::Echo.in_words()),
    ] {
        assert_eq!(decided(&pipeline, &on_ticket(ticket, event)), [format!("do nothing: {reason}")]);
    }
}

#[test]
fn a_suppression_beats_a_wake_and_leaves_an_act() {
    let pipeline = full_with_own(&["{ id: hush, on: ticket.moved, then: { suppress: {} } }"]);
    let scenario = on_ticket("assignee: ada, last_worker: sam", "ticket.moved, actor: ada, to: active");
    let trace = judged(&pipeline, &scenario).trace;
    assert_eq!(fates(&trace, "moved_active_to_last_worker"), [Fate::Kept, Fate::Suppressed("hush".into())]);
    assert_eq!(decided(&pipeline, &scenario), ["as sam, on ACME-1: assign to sam"]);
}

#[test]
fn wakes_of_one_person_subject_and_kind_become_one_that_asks_for_all() {
    let own = |id, kind| {
        format!(
            "{{ id: {id}, on: ticket.created, then: {{ wake: {{ person: sam, kind: {kind}, instruction: Hurry. }} }} }}"
        )
    };
    let pipeline = full_with_own(&[&own("same", "assigned"), &own("again", "assigned"), &own("other", "asked")]);
    let scenario = on_ticket("assignee: sam", "ticket.created, actor: ada");
    let trace = judged(&pipeline, &scenario).trace;
    assert_eq!(fates(&trace, "same"), [Fate::Merged("assigned_to_assignee".into())]);
    assert_eq!(decided(&pipeline, &scenario), ["wake sam on ACME-1 (assigned)", "wake sam on ACME-1 (asked)"]);
    assert_eq!(instruction(&trace), instruction(&judged(&full_with(""), &scenario).trace) + "\nHurry.");
}

#[test]
fn a_field_goes_to_the_act_of_the_highest_priority_and_then_to_the_earliest() {
    let pipeline = full_with_own(&[
        "{ id: first, on: agent.handed_back, then: { act: { as: actor, assign: rex } } }",
        "{ id: second, on: agent.handed_back, then: { act: { as: actor, assign: ria, add_label: qa } } }",
        "{ id: third, on: agent.handed_back, then: { act: { as: actor, assign: kim } } }",
    ]);
    let scenario = on_ticket("assignee: sam", "agent.handed_back, summary: Over to you., from_chat: true");
    let trace = judged(&pipeline, &scenario).trace;
    for policy in ["hand_back_done", "second", "third"] {
        assert_eq!(fates(&trace, policy), [Fate::Outranked("first".into())], "{policy}");
    }
    let left = ["move to review", "assign to rex", "label qa"].map(|edit| format!("as sam, on ACME-1: {edit}"));
    assert_eq!(decided(&pipeline, &scenario), left);
}

#[test]
fn a_human_is_not_told_of_work_that_went_elsewhere() {
    let pipeline = full_with_own(&["{ id: qa, on: agent.handed_back, then: { act: { as: actor, assign: rex } } }"]);
    let trace = judged(&pipeline, &on_ticket("assignee: sam", "agent.handed_back")).trace;
    assert_eq!(fates(&trace, "notify_human_on_handoff"), [Fate::Outranked("qa".into())]);
    assert!(trace.decisions.iter().all(|decision| decision.outline()["type"] == "act"), "{trace}");
}

#[test]
fn acts_that_agree_or_touch_other_fields_all_stand() {
    let pipeline =
        full_with_own(&["{ id: own, on: pr.opened, then: { act: { as: pia, move: review, assign: bob } } }"]);
    let trace = judged(&pipeline, &on_pr("status: active, assignee: sam", "author: ada", "pr.opened")).trace;
    assert_eq!([fates(&trace, "opened_to_review"), fates(&trace, "own")], [[Fate::Kept], [Fate::Kept]]);
}
