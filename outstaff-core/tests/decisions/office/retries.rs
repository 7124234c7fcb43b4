//! Failed runs, the loop guard and blocked items.

use insta::assert_snapshot;
use outstaff_core::office::Level;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::{Interrupted, Silent};
use outstaff_core::work::ItemStatus;

use super::bed::Flavour::BuiltIn;
use super::bed::{Bed, HOUR, MINUTE, SECOND};

const GUARDED: &str = "
policies: { agent_loop_guard: { max_runs_per_subject_per_hour: 2 } }
pipeline: { wake: { coalesce_seconds: 0 } }";

#[test]
fn three_failures_block_the_item_and_a_humans_comment_starts_afresh() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    for minutes in [1, 2] {
        bed.fail("sam");
        bed.crash();
        bed.wait(MINUTE * minutes - SECOND);
        assert!(!bed.is_in_a_round("sam"));
        bed.wait(SECOND);
    }
    bed.fail("sam");
    bed.wait(HOUR);
    assert_eq!(bed.ticket("ACME-1"), "blocked ada");
    assert_snapshot!(bed.log(Level::Warn), @"Warn scheduler: blocked work item w1 of sam: failed 3 times: The runtime crashed.");
    let waiting = bed.office.needs_human(bed.place.now);
    assert_eq!(waiting.tickets[0].reason.as_deref(), Some("failed 3 times: The runtime crashed."));

    bed.comment("ada", "ACME-1", "Try again.");
    bed.wait(MINUTE);
    assert_eq!(bed.feedback("sam"), ["Try again."]);
    bed.deliver("sam");
    assert_eq!(bed.journal(1).last(), Some(&"Canceled: w2 took over the work on ACME-1."));
    assert_snapshot!(bed.story());
}

#[test]
fn the_wait_doubles_up_to_its_cap_and_other_work_runs_meanwhile() {
    let mut bed = Bed::new(BuiltIn, "sam", "policies: { retry: { max_failures: 9 } }");
    bed.file("ada", "sam");
    bed.file("ada", "sam");
    bed.fail("sam");
    bed.deliver("sam");
    assert_eq!(bed.ticket("ACME-2"), "review ada");
    for _ in 0..6 {
        bed.wait(30 * MINUTE);
        bed.fail("sam");
    }
    let story = bed.story();
    let waits: Vec<_> = story.lines().filter_map(|line| line.split_once("next try in ")).map(|it| it.1).collect();
    assert_eq!(waits, ["60 s)", "120 s)", "240 s)", "480 s)", "960 s)", "1800 s)", "1800 s)"]);
}

#[test]
fn a_retry_has_the_session_and_the_journal() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    let run = bed.offer("sam").run;
    bed.say("sam", AgentMessage::Session { run, session_id: "s1".into(), model: Some("sonnet-9".into()) });
    bed.say("sam", AgentMessage::Progress { run, text: "Halfway.".into() });
    bed.fail("sam");
    assert_eq!(bed.store.item(1).run.unwrap().model.as_str(), "sonnet-9");
    bed.wait(MINUTE);
    let offer = bed.offer("sam");
    assert_eq!((offer.run.number, offer.session_id), (2, Some("s1".into())));
    assert_eq!(offer.context.journal[1].text, "Halfway.");
}

#[test]
fn a_round_that_moved_its_own_ticket_and_then_failed_is_still_tried_again() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.move_to("sam", "ACME-1", Status::Review);
    bed.fail("sam");
    bed.wait(MINUTE);
    assert_eq!(bed.offer("sam").run.to_string(), "w1.2");
}

#[test]
fn a_retry_that_is_called_off_gives_its_ticket_back() {
    let mut bed = Bed::in_review();
    bed.comment_on_pr("ada", 1, "Add a test.");
    bed.wait(MINUTE);
    bed.fail("sam");
    bed.close_pr("ada", 1);
    assert_eq!((bed.status_of(2), bed.ticket("ACME-1")), (ItemStatus::Canceled, "review ada".into()));
}

#[test]
fn an_interrupted_item_goes_first_and_nothing_is_counted() {
    let mut bed = Bed::new(BuiltIn, "sam kim", GUARDED);
    bed.file("kim", "sam");
    bed.file("ada", "sam");
    for _ in 0..4 {
        bed.hand_back("sam", Interrupted);
    }
    let offer = bed.offer("sam");
    assert_eq!((offer.run.to_string(), offer.interrupted), ("w1.5".into(), true));
}

#[test]
fn a_run_that_was_given_back_does_not_trip_the_loop_guard() {
    let mut bed = Bed::new(BuiltIn, "sam kim", &GUARDED.replace('2', "1"));
    bed.file("kim", "sam");
    bed.restart_agent("sam");
    assert_eq!(bed.offer("sam").run.to_string(), "w1.1");
}

#[test]
fn two_agents_who_mention_each_other_are_stopped_until_a_human_speaks() {
    let mut bed = Bed::new(BuiltIn, "sam kim", GUARDED);
    bed.file("ada", "ada");
    bed.comment("kim", "ACME-1", "@sam?");
    for (person, other) in [("sam", "@kim?"), ("kim", "@sam?")].repeat(2) {
        bed.crash();
        bed.comment(person, "ACME-1", other);
        bed.hand_back(person, Silent);
    }
    assert_eq!(bed.work(), ["w5 sam asked ACME-1 blocked"]);
    assert!(bed.journal(5)[1].starts_with("Blocked: The loop guard"));

    // Each further wake is blocked in the place of the last.
    bed.comment("kim", "ACME-1", "@sam!");
    assert_eq!(bed.work(), ["w6 sam asked ACME-1 blocked"]);

    bed.comment("ada", "ACME-1", "@sam, go on.");
    bed.hand_back("sam", Silent);
    bed.comment("kim", "ACME-1", "@sam?");
    assert_eq!(bed.status_of(8), ItemStatus::Active);
}

#[test]
fn the_loop_guard_counts_only_the_last_hour_and_never_a_human() {
    for (by, pause) in [("ada", SECOND), ("kim", 31 * MINUTE)] {
        let mut bed = Bed::new(BuiltIn, "sam kim", GUARDED);
        bed.file("ada", "ada");
        for _ in 0..5 {
            bed.comment(by, "ACME-1", "@sam?");
            bed.hand_back("sam", Silent);
            bed.wait(pause);
        }
        assert_eq!(bed.status_of(5), ItemStatus::Done);
    }
}
