//! A clock that is set back stretches no wait, and what came later still counts as later.

use std::time::Duration;

use outstaff_core::event::Source;
use outstaff_core::ids::ItemId;
use outstaff_core::office::{Command, Read, ReadErrorKind};
use outstaff_core::protocol::AgentMessage;
use outstaff_core::scheduler::Setback;
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::Interrupted;

use super::bed::{Bed, HOUR, MINUTE, SECOND};

/// How the office comes to know of it.
#[derive(Clone, Copy, Debug)]
enum Noticed {
    Told,
    /// From the time that comes with its next input.
    Untold,
    AtStart,
    BeforeRestart,
}

const WAYS: [Noticed; 4] = [Noticed::Told, Noticed::Untold, Noticed::AtStart, Noticed::BeforeRestart];

fn set_back(bed: &mut Bed, by: Duration, noticed: Noticed) {
    bed.place.now = bed.place.now - by;
    match noticed {
        Noticed::Told => bed.office.clock_was_set_back(by, bed.place.now),
        Noticed::Untold => {}
        Noticed::AtStart => bed.crash(),
        Noticed::BeforeRestart => {
            bed.turn(true);
            bed.crash();
        }
    }
}

fn stop(bed: &mut Bed) {
    bed.steer(Command::Stop { item: ItemId(1), by: None }).unwrap();
}

#[test]
fn a_comment_lifts_a_stop_from_before_the_clock_was_set_back() {
    for noticed in WAYS {
        let mut bed = Bed::built_in();
        bed.file("ada", "sam");
        stop(&mut bed);
        set_back(&mut bed, 5 * HOUR, noticed);
        bed.at_once(|bed| {
            bed.comment("ada", "ACME-1", "Go on.");
            bed.place.now = bed.place.now + SECOND;
        });
        bed.wait(MINUTE);
        assert_eq!(bed.work(), ["w1 sam assigned ACME-1 active"], "{noticed:?}");
    }
}

#[test]
fn a_stop_holds_against_a_comment_from_before_the_clock_was_set_back() {
    for noticed in WAYS {
        let mut bed = Bed::built_in();
        bed.file("ada", "sam");
        bed.place.failing.insert(Read::Ticket("ACME-1".into()), ReadErrorKind::Outage(None));
        bed.comment("ada", "ACME-1", "Mind the rounding.");
        set_back(&mut bed, 5 * HOUR, noticed);
        bed.turn(true);
        bed.wait(MINUTE);
        stop(&mut bed);
        bed.place.failing.clear();
        bed.wait(10 * MINUTE);
        assert_eq!(bed.work(), ["w1 sam assigned ACME-1 blocked"], "{noticed:?}");
    }
}

#[test]
fn an_assignment_beats_a_block_from_before_the_clock_was_set_back() {
    for (noticed, was_heard) in WAYS.into_iter().flat_map(|noticed| [(noticed, true), (noticed, false)]) {
        let mut bed = Bed::built_in();
        bed.file("ada", "bob");
        bed.frozen = !was_heard;
        bed.move_to("bob", "ACME-1", Status::Blocked);
        set_back(&mut bed, 5 * HOUR, noticed);
        bed.frozen = false;
        bed.assign("ada", "ACME-1", "sam");
        assert_eq!(bed.ticket("ACME-1"), "active sam", "{noticed:?}, heard: {was_heard}");
    }
}

#[test]
fn a_block_beats_a_filing_from_before_the_clock_was_set_back() {
    for noticed in WAYS {
        let mut bed = Bed::built_in();
        bed.at_once(|bed| {
            bed.file("ada", "sam");
            set_back(bed, 5 * HOUR, noticed);
            bed.move_to("bob", "ACME-1", Status::Blocked);
        });
        bed.wait(5 * MINUTE);
        assert_eq!(bed.ticket("ACME-1"), "blocked sam", "{noticed:?}");
    }
}

#[test]
fn whoever_asks_last_is_the_requester_also_of_a_ticket_that_was_closed_meanwhile() {
    for status in [Status::Backlog, Status::Canceled] {
        let mut bed = Bed::built_in();
        bed.file("ada", "ada");
        bed.move_to("ada", "ACME-1", status);
        set_back(&mut bed, 5 * HOUR, Noticed::Told);
        bed.move_to("bob", "ACME-1", Status::Ready);
        bed.assign("bob", "ACME-1", "sam");
        bed.deliver("sam");
        assert_eq!(bed.ticket("ACME-1"), "review bob", "{status}");
    }
}

#[test]
fn queued_work_and_a_retry_do_not_wait_for_the_clock_to_catch_up() {
    for (noticed, has_failed) in WAYS.into_iter().flat_map(|noticed| [(noticed, true), (noticed, false)]) {
        let mut bed = Bed::built_in();
        bed.file("ada", "sam");
        if has_failed {
            bed.fail("sam");
        }
        set_back(&mut bed, 5 * HOUR, noticed);
        bed.turn(false);
        if !has_failed {
            bed.hand_back("sam", Interrupted);
        }
        bed.wait(MINUTE);
        assert_eq!(bed.offer("sam").run.number, 2, "{noticed:?}, failed: {has_failed}");
    }
}

fn run_out_for_twenty_minutes(bed: &mut Bed) {
    bed.file("ada", "sam");
    let (run, setback) = (bed.offer("sam").run, Setback::Quota { resets_at: Some(bed.place.now + 20 * MINUTE) });
    let message = AgentMessage::SetBack { run, setback, reason: "No.".into(), on_fallback: false, usage: Vec::new() };
    bed.with_agent("sam", |agent| agent.end(run, message));
}

#[test]
fn a_wait_for_a_quota_keeps_its_length() {
    // A restart ends this wait anyway.
    let waits = [Noticed::Told, Noticed::Untold].map(|noticed| (noticed, 0, 5 * HOUR));
    // This clock never shows a time before one that the office has seen.
    for (noticed, minutes_gone, by) in waits.into_iter().chain([(Noticed::Told, 10, 5 * MINUTE)]) {
        let mut bed = Bed::built_in();
        run_out_for_twenty_minutes(&mut bed);
        bed.place.now = bed.place.now + minutes_gone * MINUTE;
        set_back(&mut bed, by, noticed);
        bed.turn(false);
        bed.wait((19 - minutes_gone) * MINUTE);
        assert!(!bed.is_in_a_round("sam"), "{noticed:?}");
        bed.wait(MINUTE + SECOND);
        assert!(bed.is_in_a_round("sam"), "{noticed:?}");
    }
}

#[test]
fn neither_a_notice_nor_a_merge_waits_for_the_clock_to_catch_up() {
    for noticed in WAYS {
        let mut bed = Bed::chatty("sam", "");
        bed.file("ada", "sam");
        bed.deliver("sam");
        set_back(&mut bed, 5 * HOUR, noticed);
        bed.turn(false);
        bed.wait(2 * MINUTE);
        assert_eq!(bed.posts().len(), 1, "{noticed:?}");

        let mut bed = Bed::outside().with_a_delivery();
        bed.merge("ada", 1);
        bed.wait(2 * MINUTE);
        set_back(&mut bed, 5 * HOUR, noticed);
        bed.turn(false);
        bed.wait(8 * MINUTE);
        assert_eq!(bed.ticket("ACME-1"), "done sam", "{noticed:?}");
    }
}

#[test]
fn an_outside_service_is_still_polled_also_after_an_outage() {
    for was_down in [false, true] {
        let mut bed = Bed::outside();
        if was_down {
            bed.take_down(Source::Tracker, ReadErrorKind::Outage(Some(MINUTE)));
            bed.wait(2 * MINUTE);
        }
        set_back(&mut bed, 5 * HOUR, Noticed::Untold);
        bed.turn(false);
        bed.bring_up(Source::Tracker);
        bed.file("ada", "sam");
        bed.wait(3 * MINUTE);
        assert!(bed.is_in_a_round("sam"), "down: {was_down}");
    }
}
