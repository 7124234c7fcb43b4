//! `policies.custom`: each fact and each action.

use outstaff_core::event::EventType;

use super::teams::{FULL, decided, full_with_own, judged, on_pr, on_ticket, pipeline_of};

/// Whether a policy with this `when` holds in the scenario.
#[track_caller]
fn holds(team_file: &str, when: &str, scenario: &str) -> bool {
    let on = EventType::WORDS.join(", ");
    let own = format!("policies: {{ custom: [{{ id: own, on: [{on}], when: {{ {when} }}, then: {{ drop: x }} }}] }}");
    let trace = judged(&pipeline_of(&format!("{team_file}{own}")), scenario).trace;
    trace.policies.last().unwrap().matched()
}

#[test]
fn each_fact_holds_for_its_values_and_for_no_other() {
    let moved = on_ticket(
        "title: Fix the Login, assignee: sam, labels: [HotFix], priority: 2, parent: ACME-2",
        "ticket.moved, actor: bob, from: ready, to: blocked",
    );
    let review = on_pr(
        "title: Other, assignee: bob",
        "title: WIP login, author: kim, draft: true, base: next, checks: pending",
        "pr.review_submitted, actor: kim, state: changes_requested, body: Needs a TEST.",
    );
    let handed_back = on_ticket("", "agent.handed_back, actor: sam, kind: rebase, status: blocked");
    let by_a_bot = on_pr("", "author: 'deps[bot]'", "pr.opened, actor: 'deps[bot]'");
    let by_the_office = on_pr("", "author: ada", "pr.conflicted");
    for (scenario, fact, so, not_so) in [
        (&moved, "actor", "Bob Stone", "ada"),
        (&moved, "actor", "[ada, BOB-DEV]", "[ada, sam]"),
        (&review, "actor", "kim-acme", "sam"),
        (&by_a_bot, "actor", "'deps[bot]'", "deps"),
        (&moved, "actor_kind", "human", "agent"),
        (&review, "actor_kind", "agent", "human"),
        (&by_a_bot, "actor_kind", "automation", "office"),
        (&by_the_office, "actor_kind", "office", "automation"),
        (&moved, "assignee", "sam", "kim"),
        (&review, "assignee", "bob@example.com", "ada"),
        (&moved, "assignee_kind", "agent", "[human, none]"),
        (&review, "assignee_kind", "human", "agent"),
        (&handed_back, "assignee_kind", "none", "human"),
        (&moved, "assignee_role", "developer", "pm"),
        (&moved, "ticket_status", "blocked", "ready"),
        (&moved, "has_label", "hotfix", "hot"),
        (&moved, "priority", "[1, 2]", "3"),
        (&moved, "moved_from", "ready", "blocked"),
        (&moved, "moved_to", "blocked", "ready"),
        (&moved, "has_parent", "true", "false"),
        (&review, "has_parent", "false", "true"),
        (&review, "repo", "shop", "site"),
        (&review, "pr_draft", "true", "false"),
        (&review, "pr_state", "open", "merged"),
        (&review, "pr_author_kind", "agent", "human"),
        (&by_a_bot, "pr_author_kind", "automation", "human"),
        (&by_the_office, "pr_author_kind", "human", "agent"),
        (&review, "base_branch", "next", "main"),
        (&review, "checks", "pending", "passed"),
        (&review, "review_state", "changes_requested", "approved"),
        (&handed_back, "work_kind", "rebase", "assigned"),
        (&handed_back, "hand_back_status", "blocked", "done"),
        (&moved, "title_contains", "login", "logout"),
        (&review, "title_contains", "wip", "other"),
        (&review, "body_contains", "[lgtm, a test]", "lgtm"),
    ] {
        assert!(holds(FULL, &format!("{fact}: {so}"), scenario), "{fact}: {so} should hold in\n{scenario}");
        assert!(!holds(FULL, &format!("{fact}: {not_so}"), scenario), "{fact}: {not_so} holds in\n{scenario}");
    }
}

#[test]
fn a_role_counts_with_those_that_it_extends() {
    let team = FULL.replacen("role: developer", "role: frontend, extends: developer", 1);
    assert!(holds(&team, "assignee_role: developer", &on_ticket("assignee: sam", "ticket.created, actor: ada")));
}

#[test]
fn conditions_combine_and_a_fact_about_what_is_not_there_is_false() {
    let scenario = on_ticket("labels: [a]", "ticket.created, actor: ada");
    for (when, expected) in [
        ("all: [{ has_label: a }, { actor: ada }]", true),
        ("has_label: a, actor: bob", false),
        ("any: [{ has_label: b }, { actor: ada }]", true),
        ("any: [{ has_label: b }, { all: [{ actor: ada }, { not: { has_label: a } }] }]", false),
        ("pr_draft: false", false),
        ("not: { pr_draft: true }", true),
    ] {
        assert_eq!(holds(FULL, when, &scenario), expected, "{when}");
    }
}

#[test]
fn a_wake_finds_each_kind_of_person() {
    let with_kim = on_pr("assignee: kim, last_worker: pia", "author: sam", "pr.closed, actor: ada");
    let by_humans = on_pr("assignee: bob, last_worker: pia", "author: ada", "pr.closed, actor: ada");
    let busy = "world: { prs: { shop#4: {} }, loads: { rex: 1 } }\nevent: { type: pr.closed }".to_owned();
    let doc = "world: { docs: { plan: { author: kim } } }\nevent: { type: doc.commented, actor: sam }".to_owned();
    for (person, scenario, expected) in [
        ("assignee", &with_kim, "wake kim on shop#4 (asked)"),
        ("author", &with_kim, "wake sam on shop#4 (asked)"),
        ("author", &doc, "wake kim on doc:plan (asked)"),
        ("owner", &with_kim, "wake sam on shop#4 (asked)"),
        ("owner", &by_humans, "wake pia on shop#4 (asked)"),
        ("last_worker", &with_kim, "wake pia on shop#4 (asked)"),
        ("role:reviewer", &with_kim, "wake rex on shop#4 (asked)"),
        ("role:reviewer", &busy, "wake ria on shop#4 (asked)"),
        ("ria", &with_kim, "wake ria on shop#4 (asked)"),
        ("assignee", &by_humans, "do nothing: `assignee` is not an agent here"),
    ] {
        let own = format!("{{ id: own, on: [pr.closed, doc.commented], then: {{ wake: {{ person: '{person}' }} }} }}");
        assert_eq!(decided(&full_with_own(&[&own]), scenario), [expected], "{person}");
    }
}

#[test]
fn an_act_finds_each_kind_of_assignee() {
    let scenario = on_pr("assignee: kim, requester: ada, last_worker: sam", "author: bob", "pr.closed, actor: bob");
    for (who, expected) in [
        ("requester", "as kim, on ACME-1: assign to ada"),
        ("actor", "as kim, on ACME-1: assign to bob"),
        ("author", "as kim, on ACME-1: assign to bob"),
        ("last_worker", "as kim, on ACME-1: assign to sam"),
        ("role:pm", "as kim, on ACME-1: assign to pia"),
        ("bob", "as kim, on ACME-1: assign to bob"),
        ("assignee", "do nothing: the ticket is already as it should be"),
    ] {
        let own = format!("{{ id: own, on: pr.closed, then: {{ act: {{ as: assignee, assign: '{who}' }} }} }}");
        assert_eq!(decided(&full_with_own(&[&own]), &scenario), [expected], "{who}");
    }
}

#[test]
fn an_act_holds_only_the_changes_still_needed() {
    let pipeline = full_with_own(&["{ id: abandoned, on: pr.closed, reason: It was closed unmerged., then: [
        { act: { as: owner, move: ready, add_label: [retry, ui], remove_label: [in-review, stale],
                 comment: '{{pr}} was closed by {{actor}}. {{detail}}' } },
        { wake: { person: 'role:pm', kind: reconcile } }] }"]);
    let scenario = on_pr("status: review, labels: [UI, In-Review]", "author: sam", "pr.closed, actor: ada");
    insta::assert_snapshot!(judged(&pipeline, &scenario).trace);

    let no_ticket = "world: { prs: { shop#4: { author: sam } } }\nevent: { type: pr.closed }";
    let expected = ["do nothing: the event has no ticket to change", "wake pia on shop#4 (reconcile)"];
    assert_eq!(decided(&pipeline, no_ticket), expected);
}

#[test]
fn a_suppression_picks_wakes_by_person_and_kind() {
    let scenario = on_ticket("assignee: sam, waiting_on: { ada: [kim, pia] }", "ticket.commented, actor: ada");
    for (suppress, still_woken) in [
        ("{}", ""),
        ("{ person: assignee }", "kim pia"),
        ("{ person: 'role:developer' }", "pia"),
        ("{ kind: ticket_comment }", ""),
        ("{ person: kim, kind: ticket_comment }", "sam pia"),
        ("{ person: kim, kind: assigned }", "sam kim pia"),
    ] {
        let own = format!("{{ id: own, on: ticket.commented, then: {{ suppress: {suppress} }} }}");
        let decisions = judged(&full_with_own(&[&own]), &scenario).trace.decisions;
        let woken: Vec<_> =
            decisions.iter().filter_map(|it| Some(it.outline()["person"].as_str()?.to_owned())).collect();
        assert_eq!(woken.join(" "), still_woken, "{suppress}");
    }
}

#[test]
fn a_drop_gives_its_reason_and_leaves_other_proposals_alone() {
    let pipeline = full_with_own(&[
        "{ id: one, on: ticket.created, then: { drop: Its own. }, reason: The policy's. }",
        "{ id: two, on: ticket.created, then: { drop: {} }, reason: The policy's. }",
    ]);
    assert_eq!(
        decided(&pipeline, &on_ticket("assignee: sam", "ticket.created, actor: ada")),
        ["wake sam on ACME-1 (assigned)", "do nothing: Its own.", "do nothing: The policy's."]
    );
}
