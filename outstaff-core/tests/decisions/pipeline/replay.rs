//! Judging a recorded event again, under another team file.

use outstaff_core::ids::ItemId;
use outstaff_core::pipeline::Pipeline;

use crate::policies::teams::{FULL, full_with, full_with_own, judged, on_ticket, pipeline_of};

/// What would now be decided, if that differs from what the full team decided.
fn replayed(scenario: &str, now: &Pipeline) -> Option<String> {
    let mut recorded = judged(&full_with(""), scenario).trace;
    recorded.decisions[0].item_id = Some(ItemId(7));
    let summary = now.replay(&recorded)?.summary();
    Some(summary.split_once(" → ").unwrap().1.to_owned())
}

#[test]
fn only_what_would_be_done_differently_shows() {
    let freeze = full_with_own(&["{ id: freeze, on: ticket.created, when: { not: { has_label: hotfix } },
        then: { suppress: {} } }"]);
    let filed = |ticket| on_ticket(ticket, "ticket.created, actor: ada");
    assert_eq!(replayed(&filed("assignee: sam"), &freeze).unwrap(), "do nothing: freeze keeps sam from being woken");
    assert_eq!(replayed(&filed("assignee: sam, labels: hotfix"), &freeze), None);
    assert_eq!(replayed(&filed("assignee: bob"), &freeze), None, "another reason to do nothing is no difference");

    let reworded = full_with("pipeline: { policies: { assigned_to_assignee: { instruction: Go. } } }");
    assert_eq!(replayed(&filed("assignee: sam"), &reworded).unwrap(), "wake sam on ACME-1 (assigned)");
}

#[test]
fn trust_is_taken_from_the_new_list_of_humans() {
    let ada = "{ name: Ada, identities: { vcs: ada, tracker: ada, chat: ada } }";
    let eve_for_ada = pipeline_of(&FULL.replace(ada, "{ name: Eve }"));
    for (event, expected) in [
        ("ticket.created, actor: ada", "do nothing: ada is an untrusted human"),
        ("ticket.created, actor: eve", "wake sam on ACME-1 (assigned)"),
        ("ticket.closed, closed_by: ada", "do nothing: ada is an untrusted human"),
        ("ticket.closed, closed_by: eve", "stop all work on ACME-1"),
    ] {
        assert_eq!(replayed(&on_ticket("assignee: sam", event), &eve_for_ada).as_deref(), Some(expected), "{event}");
    }
}
