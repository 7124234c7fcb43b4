//! The order of work, lanes, coalescing, pauses and usage.

use outstaff_core::event::{Actor, Event, Happening, Source};
use outstaff_core::ids::ItemId;
use outstaff_core::office::{Changes, Command, Keep, Level, Pending, Record};
use outstaff_core::protocol::AgentMessage;
use outstaff_core::pull_request::CheckState::{Failed, Passed};
use outstaff_core::scheduler::{Hold, Placement};
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::Silent;
use outstaff_core::work::{ItemStatus, UsageWindow, WorkKind};

use super::bed::Flavour::{BuiltIn, Outside};
use super::bed::{Bed, HOUR, MINUTE, SECOND};

fn order(bed: &Bed) -> Vec<u64> {
    bed.office.items(Some(&"sam".into()), bed.place.now).iter().map(|item| item.id.0).collect()
}

fn hold(bed: &Bed, item: u64) -> Option<Hold> {
    bed.office.items(None, bed.place.now).iter().find(|it| it.id.0 == item).unwrap().hold
}

fn use_up(bed: &mut Bed, person: &str, utilization: f64) {
    let window = |name: &str, utilization| UsageWindow {
        name: name.into(),
        utilization,
        resets_at: Some(bed.place.now + 20 * MINUTE),
    };
    let windows = vec![window("seven_day", 0.1), window("five_hour", utilization)];
    bed.say(person, AgentMessage::Usage { windows });
}

#[test]
fn humans_come_before_teammates_and_those_before_automation() {
    let mut bed = Bed::in_review();
    bed.file("ada", "sam");
    bed.checks_end(1, Failed);
    bed.file("kim", "sam");
    bed.file("kim", "sam");
    bed.file("ada", "sam");
    bed.file("ada", "sam");
    assert_eq!(order(&bed), [2, 6, 7, 4, 5, 3]);

    // A human who asks for queued work lifts it to the end of the humans' class.
    bed.move_to("ada", "ACME-3", Status::Active);
    assert_eq!(order(&bed), [2, 6, 7, 4, 5, 3]);
    bed.file("ada", "sam");
    assert_eq!(order(&bed), [2, 6, 7, 4, 8, 5, 3]);
}

#[test]
fn a_moved_item_keeps_its_place_across_classes_and_restarts() {
    let mut bed = Bed::built_in();
    for by in ["ada", "ada", "ada", "kim"] {
        bed.file(by, "sam");
    }
    bed.file("ada", "kim");
    bed.file("ada", "kim");
    let mut order_after = |item, to| {
        bed.steer(Command::Move { item: ItemId(item), to }).map_err(|failure| failure.code.into_owned())?;
        bed.crash();
        Ok(order(&bed))
    };
    assert_eq!(order_after(4, Placement::Before(ItemId(3))), Ok(vec![1, 2, 4, 3]));
    assert_eq!(order_after(2, Placement::After(ItemId(4))), Ok(vec![1, 4, 2, 3]));
    assert_eq!(order_after(4, Placement::Last), Ok(vec![1, 2, 3, 4]));
    assert_eq!(order_after(3, Placement::Next), Ok(vec![1, 3, 2, 4]));
    assert_eq!(order_after(1, Placement::Last), Err("work.not_queued".into()));
    assert_eq!(order_after(2, Placement::After(ItemId(6))), Err("work.other_queue".into()));
    assert_eq!(order_after(9, Placement::Last), Err("work.not_found".to_owned()));
}

#[test]
fn two_chat_sessions_run_beside_the_work_and_only_a_waiting_one_takes_more() {
    let mut bed = Bed::chatty("sam", "");
    bed.file("ada", "sam");
    for (message, thread) in [(1, None), (2, None), (3, Some(1)), (4, Some(1))] {
        bed.write(message, thread, "Hi");
    }
    let expected = [
        "w2 sam chat conversation:dm/1 active",
        "w3 sam chat conversation:dm/2 active",
        "w1 sam assigned ACME-1 active",
        "w4 sam chat conversation:dm/1 queued",
    ];
    assert_eq!(bed.work(), expected);
    assert_eq!(bed.store.item(4).wakes.events.len(), 2);
}

#[test]
fn wakes_in_one_window_run_as_one_round_of_the_first_kind() {
    let mut bed = Bed::new(Outside, "sam", "office: { poll_interval_seconds: 10 }");
    bed.file("ada", "sam");
    bed.wait(2 * MINUTE);
    let pr = bed.deliver("sam");
    bed.comment_on_pr("ada", pr, "One.");
    bed.wait(20 * SECOND);
    bed.comment_on_pr("bob", pr, "Two.");
    bed.checks_end(pr, Failed);
    bed.wait(30 * SECOND);
    bed.crash();
    assert!(matches!(hold(&bed, 2), Some(Hold::Coalescing { .. })));
    assert!(bed.log(Level::Info).contains("pipeline: folded the wake into work item w2 for sam (review_feedback)"));
    assert_eq!(bed.judged("pr.ci_failed")[0].decisions[0].folded.len(), 3);

    bed.wait(10 * SECOND);
    assert_eq!(bed.work(), ["w2 sam review_feedback shop#1 active"]);
    assert_eq!(bed.feedback("sam"), ["One.", "Two.", "test:"]);
    assert_eq!(bed.offer("sam").context.journal.len(), 2, "an instruction for each kind");
}

#[test]
fn after_the_window_only_the_same_kind_joins() {
    let mut bed = Bed::in_review();
    bed.file("ada", "sam");
    bed.comment_on_pr("ada", 1, "One.");
    bed.wait(MINUTE);
    bed.comment_on_pr("ada", 1, "Two.");
    bed.checks_end(1, Failed);
    assert_eq!(bed.work()[1..], ["w3 sam review_feedback shop#1 queued", "w4 sam ci_failed shop#1 queued"]);
    assert_eq!(bed.store.item(3).wakes.feedback.len(), 2);
}

#[test]
fn the_built_in_workplace_holds_a_comment_five_seconds_unless_told_otherwise() {
    for (yaml, seconds) in [("", 5), ("pipeline: { wake: { coalesce_seconds: 0 } }", 0)] {
        let mut bed = Bed::new(BuiltIn, "sam", yaml);
        bed.file("ada", "sam");
        bed.deliver("sam");
        bed.comment("ada", "ACME-1", "Why?");
        for _ in 0..seconds {
            assert!(!bed.is_in_a_round("sam"));
            bed.wait(SECOND);
        }
        assert_eq!(bed.offer("sam").kind, WorkKind::TicketComment);
    }
}

#[test]
fn a_pause_lets_the_round_finish_starts_nothing_and_survives_a_restart() {
    for person in [Some("sam".into()), None] {
        let mut bed = Bed::built_in();
        bed.file("ada", "sam");
        bed.steer(Command::Pause { person: person.clone() }).unwrap();
        bed.file("ada", "sam");
        bed.file("ada", "kim");
        bed.deliver("sam");
        bed.crash();
        assert_eq!((hold(&bed, 2), bed.is_in_a_round("kim")), (Some(Hold::Paused), person.is_some()));
        bed.steer(Command::Resume { person }).unwrap();
        assert_eq!([bed.ticket("ACME-2"), bed.ticket("ACME-3")], ["active sam", "active kim"]);
    }
    let refusal = Bed::built_in().steer(Command::Pause { person: Some("sma".into()) }).unwrap_err();
    assert_eq!(refusal.message, "`sma` is not an agent on the team. Did you mean `sam`?");
}

#[test]
fn a_full_subscription_holds_back_all_but_humans_of_all_who_share_it() {
    let mut bed = Bed::new(BuiltIn, "sam kim lee", "policies: { usage: { shared: [[sam, kim]] } }");
    use_up(&mut bed, "kim", 0.95);
    bed.file("kim", "sam");
    bed.file("kim", "lee");
    bed.crash();
    assert!(matches!(hold(&bed, 1), Some(Hold::Usage { utilization: 0.95, .. })));
    assert_eq!(bed.office.people(bed.place.now)[0].usage.as_ref().unwrap().name, "five_hour");
    assert!(bed.is_in_a_round("lee"));
    bed.file("ada", "sam");
    bed.deliver("sam");
    assert!(!bed.is_in_a_round("sam"));
    bed.wait(20 * MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "active sam");
}

#[test]
fn scheduled_work_is_last_and_the_first_to_be_deferred() {
    let yaml = "schedules: [{ id: tidy, cron: 0 0 1 1 *, timezone: UTC, person: sam, instruction: Tidy up. }]";
    let mut bed = Bed::new(BuiltIn, "sam kim", yaml);
    use_up(&mut bed, "sam", 0.85);
    // Nothing raises this event in the test bed, so it is planted as one that a restart finds unjudged.
    let what = Happening::ScheduleDue { schedule: "tidy".into() };
    let event = Event { id: "office:tidy".into(), at: bed.place.now, actor: Actor::Office, echo: None, what };
    let pending = Pending { number: 0, source: Source::Office, event, attempts: 0, given_up: None };
    bed.store.commit(Changes { put: vec![(Record::Pending(Box::new(pending)), Keep::Live)], ..Changes::default() });
    bed.crash();
    bed.wait(MINUTE);
    assert!(matches!(hold(&bed, 1), Some(Hold::Usage { .. })));
    bed.file("kim", "sam");
    bed.file("kim", "sam");
    assert_eq!(order(&bed), [2, 3, 1]);
}

#[test]
fn unknown_usage_holds_nothing_back_and_is_warned_of_once() {
    let mut bed = Bed::built_in();
    let warnings_over_two_rounds = |bed: &mut Bed| {
        for _ in 0..2 {
            bed.file("kim", "sam");
            bed.deliver("sam");
        }
        bed.log(Level::Warn).matches("sam's usage is unknown").count()
    };
    assert_eq!(warnings_over_two_rounds(&mut bed), 1);
    use_up(&mut bed, "sam", 0.5);
    assert_eq!(warnings_over_two_rounds(&mut bed), 0);
    let windows = vec![UsageWindow { name: "seven_day".into(), utilization: 1.0, resets_at: None }];
    bed.say("sam", AgentMessage::Usage { windows });
    bed.wait(30 * MINUTE);
    assert_eq!(warnings_over_two_rounds(&mut bed), 1);
}

#[test]
fn what_a_human_decides_later_calls_off_queued_work() {
    let mut bed = Bed::built_in();
    for _ in 0..5 {
        bed.file("ada", "sam");
    }
    bed.assign("ada", "ACME-2", "kim");
    bed.move_to("ada", "ACME-3", Status::Backlog);
    bed.delete("ada", "ACME-4");
    assert_eq!(order(&bed), [1, 5]);
    assert_eq!(bed.ticket("ACME-2"), "active kim");
    assert_eq!(bed.journal(3)[1], "Canceled: ACME-3 is now backlog, with sam.");
}

#[test]
fn a_change_that_no_poll_has_brought_yet_is_seen_before_the_offer() {
    let mut bed = Bed::new(Outside, "sam", "office: { poll_interval_seconds: 3600 }");
    bed.file("ada", "sam");
    bed.file("ada", "sam");
    bed.wait(HOUR);
    bed.assign("ada", "ACME-2", "bob");
    bed.deliver("sam");
    assert_eq!((bed.status_of(2), bed.ticket("ACME-2")), (ItemStatus::Canceled, "ready bob".into()));
}

#[test]
fn a_queued_round_for_failed_checks_is_called_off_when_they_pass() {
    let mut bed = Bed::in_review();
    bed.checks_end(1, Failed);
    bed.checks_end(1, Passed);
    assert_eq!(bed.status_of(2), ItemStatus::Canceled);
}

#[test]
fn a_queued_comment_is_answered_without_taking_back_a_ticket_that_was_reassigned() {
    let mut bed = Bed::in_review();
    bed.comment("ada", "ACME-1", "Why?");
    bed.assign("ada", "ACME-1", "bob");
    bed.wait(MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "review bob");
    bed.hand_back("sam", Silent);
    assert_eq!(bed.ticket("ACME-1"), "review bob");
}
