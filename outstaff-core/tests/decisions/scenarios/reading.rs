//! What a scenario's names mean, and what it may leave out.

use outstaff_core::event::{Actor, Happening};
use outstaff_core::pipeline::Trace;
use outstaff_core::ticket::Status;

use crate::policies::teams::{decided, full_with, judged, on_pr, on_ticket, pipeline_of};

const SOLO: &str = include_str!("../../../../fixtures/scenarios/teams/solo.yaml");
const BARE: &str = include_str!("../../../../fixtures/scenarios/teams/bare.yaml");

fn trace(source: &str) -> Trace {
    judged(&full_with(""), source).trace
}

#[test]
fn a_name_becomes_the_account_in_the_events_system() {
    let human = |login: &str, tracker: Option<&str>, trusted| Actor::Human {
        login: login.into(),
        tracker: tracker.map(Into::into),
        trusted,
    };
    for name in ["bob", "BOB-DEV", "stone", "Bob Stone", "bob@example.com"] {
        for (event, login) in [("ticket.created", "bob"), ("pr.comment", "bob-dev"), ("chat.message, to: sam", "stone")]
        {
            let actor = trace(&on_pr("", "", &format!("{event}, actor: {name}"))).event.actor;
            assert_eq!(actor, human(login, Some("bob"), true), "{name} in {event}");
        }
    }
    for (name, actor) in [
        ("kim", Actor::Agent { handle: "kim".into() }),
        ("kim-acme", Actor::Agent { handle: "kim".into() }),
        ("kim2", human("kim2", None, false)),
        ("'kim[bot]'", Actor::Automation { login: Some("kim[bot]".into()) }),
        ("null", Actor::Office),
    ] {
        assert_eq!(trace(&on_pr("", "", &format!("pr.comment, actor: {name}"))).event.actor, actor);
    }

    let world = trace(&on_pr("assignee: bob-dev", "author: kim, approved_by: [bob, eve]", "pr.ci_passed")).situation;
    let pr = world.pr.unwrap();
    assert_eq!(world.ticket.unwrap().assignee, Some("bob".into()));
    assert_eq!((pr.author.as_str(), &pr.approved_by), ("kim-acme", &vec!["bob-dev".into(), "eve".into()]));
    assert_eq!(pr.trusted_reviewers, ["bob-dev".into()].into());
}

#[test]
fn a_team_with_no_list_of_humans_is_told_whom_to_trust() {
    let scenario = |actor| {
        format!(
            "world: {{ trusted: ada, prs: {{ shop#4: {{ author: sam }} }} }}\nevent: {{ type: pr.comment, actor: {actor} }}"
        )
    };
    assert_eq!(decided(&pipeline_of(BARE), &scenario("ada")), ["wake sam on shop#4 (review_feedback)"]);
    assert_eq!(decided(&pipeline_of(BARE), &scenario("eve")), ["do nothing: eve is an untrusted human"]);
}

#[test]
fn the_event_and_the_world_complete_each_other() {
    for (scenario, words) in [
        (on_ticket("assignee: sam", "ticket.assigned, actor: ada"), "ada assigned ACME-1 to sam"),
        (on_ticket("", "ticket.assigned, actor: ada, to: null"), "ada unassigned ACME-1"),
        (on_ticket("status: review", "ticket.moved, actor: ada"), "ada moved ACME-1 from ready to review"),
        (on_ticket("status: canceled", "ticket.closed, actor: ada"), "ada closed ACME-1 as canceled"),
        (on_ticket("assignee: kim", "agent.idle"), "kim is idle, and ACME-1 is ready"),
        (on_ticket("assignee: kim", "agent.idle, actor: sam"), "sam is idle, and ACME-1 is ready"),
        (on_ticket("assignee: kim", "agent.started"), "kim started on ACME-1 (assigned)"),
        (on_ticket("assignee: ada, last_worker: kim", "agent.handed_back"), "kim handed ACME-1 back as done"),
        (on_pr("assignee: kim", "author: sam", "agent.started, pr: shop#4"), "sam started on shop#4 (assigned)"),
        (on_pr("", "", "pr.review_submitted, actor: ada"), "ada reviewed shop#4"),
        (on_ticket("", "chat.message, actor: ada, addressed: Kim"), "ada wrote to kim"),
        (on_ticket("status: active", "board.stale"), "1 ticket looks forgotten"),
    ] {
        assert_eq!(trace(&scenario).event.to_string(), words);
    }

    let standing = |event| trace(&on_ticket("", event)).situation.ticket.unwrap().standing();
    assert_eq!(standing("ticket.assigned, to: sam").assignee, Some("sam".into()));
    assert_eq!(standing("ticket.moved, to: blocked").status, Status::Blocked);
    assert_eq!(standing("ticket.closed, status: canceled").status, Status::Canceled);
    assert_eq!(standing("ticket.unblocked").status, Status::Blocked);
    assert_eq!(decided(&pipeline_of(SOLO), "event: { type: mail.received, actor: ada }").len(), 1);
}

#[test]
fn the_office_raises_closings_and_idleness_whoever_is_named() {
    for event in ["ticket.closed", "ticket.unblocked", "agent.idle"] {
        let event = trace(&on_ticket("", &format!("{event}, actor: sam"))).event;
        assert_eq!(event.actor, Actor::Office);
        if !matches!(event.what, Happening::AgentIdle { .. }) {
            assert_eq!(event.what.closed_by(), Some(&Actor::Agent { handle: "sam".into() }));
        }
    }
}

#[test]
fn a_ticket_that_is_only_named_is_there_with_its_links() {
    let world = trace(&on_ticket("parent: ACME-2, blocked_by: [ACME-3, ACME-4]", "ticket.unblocked, blocker: ACME-3"));
    let relative = |key: &str| &world.situation.relatives[&key.into()];
    assert_eq!((relative("ACME-2").status, &relative("ACME-2").children), (Status::Active, &vec!["ACME-1".into()]));
    assert_eq!((relative("ACME-3").status, &relative("ACME-3").blocks), (Status::Done, &vec!["ACME-1".into()]));

    let of_a_pr = trace("world: { prs: { shop#4: {} } }\nevent: { type: pr.linked, ticket: ACME-7 }").situation;
    assert_eq!(of_a_pr.ticket.unwrap().open_prs().map(ToString::to_string).collect::<Vec<_>>(), ["shop#4"]);
}
