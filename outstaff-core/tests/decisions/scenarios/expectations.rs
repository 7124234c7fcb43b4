//! `expect`.

use crate::policies::teams::{full_with, judged, on_pr, on_ticket};

const MOVE: &str = "{ type: act, ops: [{ move: review }] }";
const WAKE: &str = "{ type: wake }";

fn differences(scenario: &str, expect: &str) -> Vec<String> {
    judged(&full_with(""), &format!("{scenario}expect: {expect}")).differences
}

/// It moves the ticket, wakes a reviewer, links the pull request and tells Bob.
fn opened() -> String {
    on_pr("status: active, requester: bob", "author: sam", "pr.opened, actor: sam")
}

#[test]
fn an_entry_matches_on_the_fields_that_it_gives() {
    let scenario = on_ticket("assignee: sam, requester: bob", "agent.handed_back, summary: It is blue now.");
    for (entry, matches) in [
        ("{ type: act }", true),
        ("{ type: act, as: Sam, policy: hand_back_done }", true),
        ("{ type: act, as: kim }", false),
        ("{ type: act, policy: hand_back }", false),
        ("{ type: act, ops: [{ ticket: ACME-1, assign: bob }, { ticket: ACME-1, move: review }] }", true),
        ("{ type: act, ops: [{ assign: bob-dev, move: review, comment: blue }] }", true),
        ("{ type: act, ops: [{ ticket: ACME-2, move: review }] }", false),
        ("{ type: act, ops: [{ move: review }, { assign: null }] }", false),
        ("{ type: act, ops: [{ add_label: blue }] }", false),
    ] {
        assert_eq!(differences(&scenario, &format!("[{entry}]")).len(), if matches { 0 } else { 2 }, "{entry}");
    }
}

#[test]
fn each_entry_needs_a_decision_of_its_own_in_whatever_order() {
    let scenario = on_ticket("waiting_on: { ada: [sam, kim] }", "ticket.commented, actor: ada");
    let sam = "{ type: wake, person: sam }";
    for (expect, count) in [
        (format!("[{WAKE}, {sam}]"), 0),
        (format!("[{sam}, {WAKE}]"), 0),
        (format!("[{WAKE}]"), 1),
        (format!("[{WAKE}, {WAKE}, {WAKE}]"), 1),
        (format!("[{sam}, {sam}]"), 2),
    ] {
        assert_eq!(differences(&scenario, &expect).len(), count, "{expect}");
    }
}

#[test]
fn notices_and_links_count_once_they_are_spoken_of() {
    for (more, count) in [
        ("", 0),
        ("{ type: notify, human: bob, tickets: ACME-1 }, { type: act, ops: [{ link_pr: shop#4 }] }", 0),
        ("{ type: notify, human: ada }", 2),
        ("{ type: act, ops: [{ link_pr: shop#5 }] }", 2),
    ] {
        assert_eq!(differences(&opened(), &format!("[{MOVE}, {WAKE}, {more}]")).len(), count, "{more}");
    }
    assert_eq!(differences(&opened(), &format!("[{{ type: act }}, {WAKE}]")), [""; 0]);
}

#[test]
fn an_empty_list_means_that_nothing_happens_and_no_list_means_no_check() {
    let nothing = on_ticket("", "ticket.created, actor: ada");
    assert_eq!(differences(&nothing, "[]"), [""; 0]);
    assert_eq!(differences(&nothing, "[{ type: drop, reason: no policy }]"), [""; 0]);
    assert_eq!(differences(&opened(), "[]").len(), 4);
    assert_eq!(judged(&full_with(""), &opened()).differences, [""; 0]);
}

#[test]
fn a_difference_names_its_line_or_its_policy() {
    let expect = "\n  - { type: wake, person: ria }\n  - { type: act, ops: [{ ticket: ACME-1, move: done }] }";
    insta::assert_snapshot!(differences(&opened(), expect).join("\n"));
}
