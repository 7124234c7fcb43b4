//! Feeds, repeats, trust, outages and events that are given up on.

use std::time::Duration;

use insta::assert_snapshot;
use outstaff_core::event::{Cue, Happening, Source};
use outstaff_core::ids::PrId;
use outstaff_core::office::ReadErrorKind::{Broken, Outage};
use outstaff_core::office::{Command, Level, Read};
use outstaff_core::pull_request::CheckState;
use outstaff_core::ticket::{Status, TicketEdit};
use outstaff_core::work::WorkKind;

use super::bed::Flavour::{BuiltIn, Outside};
use super::bed::{Bed, HOUR, MINUTE, SECOND, team};

fn count_reads(bed: &mut Bed, which: impl Fn(&Read) -> bool) -> usize {
    bed.reads.drain(..).filter(which).count()
}

fn tracker_polls(bed: &mut Bed) -> usize {
    count_reads(bed, |read| matches!(read, Read::Feed(Source::Tracker, _)))
}

#[test]
fn what_was_there_before_the_first_start_is_not_news() {
    for flavour in [BuiltIn, Outside] {
        let mut bed = Bed::unstarted(flavour, team(flavour, "sam", ""));
        bed.file("ada", "sam");
        let mut bed = bed.started();
        bed.wait(10 * MINUTE);
        assert_eq!(bed.story(), "");
        assert!(bed.log(Level::Info).contains("Info intake: baseline set for tracker"));

        bed.crash();
        assert_eq!(bed.log(Level::Info), "");
        bed.assign("ada", "ACME-1", "ada");
        bed.assign("ada", "ACME-1", "sam");
        bed.wait(2 * MINUTE);
        assert_eq!(bed.ticket("ACME-1"), "active sam");
    }
}

#[test]
fn the_first_cursor_after_a_start_is_kept_though_nothing_happens() {
    let mut bed = Bed::outside();
    let mut resumes_from = || {
        bed.wait(MINUTE);
        bed.reads.clear();
        bed.crash();
        bed.reads.iter().find(|read| matches!(read, Read::Feed(Source::Vcs, Some(_)))).cloned().unwrap()
    };
    assert_ne!(resumes_from(), resumes_from());
}

#[test]
fn an_hours_outage_of_a_service_loses_and_doubles_nothing() {
    for events in ["poll", "webhook"] {
        let mut bed = Bed::new(Outside, "sam kim", &format!("office: {{ events: {events} }}"));
        bed.take_down(Source::Tracker, Outage(None));
        for agent in ["sam", "kim"] {
            bed.file("ada", agent);
            bed.wait(30 * MINUTE);
            bed.crash();
        }
        assert_eq!(bed.work(), [""; 0]);
        bed.bring_up(Source::Tracker);
        bed.wait(6 * MINUTE);
        assert_eq!(bed.work(), ["w1 sam assigned ACME-1 active", "w2 kim assigned ACME-2 active"]);
        assert_eq!(bed.judged("ticket.created").len(), 2);
    }
}

#[test]
fn a_crash_just_after_the_baseline_does_not_lose_the_open_tickets() {
    let mut bed = Bed::unstarted(BuiltIn, team(BuiltIn, "sam", ""));
    bed.file_with("ada", |ticket| ticket.status = Status::Review);
    bed.delay(|read| *read == Read::OpenTickets);
    let mut bed = bed.started();
    bed.crash();
    bed.release();
    assert_eq!(bed.office.needs_human(bed.place.now).tickets.len(), 1);
}

#[test]
fn what_happened_while_the_office_was_down_is_judged_in_order() {
    let mut bed = Bed::built_in();
    bed.at_once(|bed| {
        for _ in 0..120 {
            bed.file("ada", "sam");
        }
        bed.crash();
    });
    let expected: Vec<_> = (1..=120).map(|number| format!("tracker:{number}")).collect();
    assert_eq!(bed.judged("ticket.created").iter().map(|it| it.event.id.to_string()).collect::<Vec<_>>(), expected);
    assert_eq!(bed.work().len(), 120);
}

#[test]
fn an_answer_that_is_slow_keeps_later_events_behind_it() {
    let mut bed = Bed::built_in();
    bed.delay(|read| *read == Read::Ticket("ACME-1".into()));
    bed.file("ada", "sam");
    bed.file("ada", "sam");
    assert_eq!(bed.work(), [""; 0]);
    bed.crash();
    bed.release();
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 active", "w2 sam assigned ACME-2 queued"]);
}

#[test]
fn repeats_are_dropped_quietly_and_cost_no_read_or_commit() {
    let mut bed = Bed::outside();
    bed.file("ada", "ada");
    bed.edit("ada", "ACME-1", TicketEdit::Retitle("Say hello".into()));
    bed.wait(MINUTE);
    bed.log(Level::Debug);
    bed.reads.clear();
    let commits = bed.store.commits;
    bed.wait(MINUTE);
    assert_snapshot!(bed.log(Level::Debug), @r"
    Debug intake: dropped tracker ticket.created on ACME-1: a duplicate of tracker:1
    Debug intake: dropped tracker ticket.edited on ACME-1: a duplicate of tracker:2
    ");
    assert_eq!(count_reads(&mut bed, |read| matches!(read, Read::Ticket(_))), 0);
    assert_eq!(bed.store.commits, commits);
}

#[test]
fn a_webhook_counts_once_and_a_missed_one_is_caught_up_on() {
    let mut bed = Bed::new(Outside, "sam kim", "office: { events: webhook }");
    bed.file("ada", "sam");
    for _ in 0..2 {
        bed.call_webhook(Source::Tracker);
    }
    bed.wait(10 * SECOND);
    bed.file("ada", "kim");
    bed.wait(4 * MINUTE);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 active"]);
    bed.wait(MINUTE);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 active", "w2 kim assigned ACME-2 active"]);
}

#[test]
fn a_delivery_has_the_feed_read_at_once_and_again_shortly_after() {
    let mut bed = Bed::new(Outside, "sam kim", "office: { events: webhook }");
    bed.file("ada", "sam");
    bed.call_webhook(Source::Tracker);
    assert_eq!(bed.judged("ticket.created").len(), 1);
    // The service's lists were behind its delivery.
    bed.file("ada", "kim");
    bed.wait(10 * SECOND);
    assert_eq!(bed.judged("ticket.created").len(), 2);
    tracker_polls(&mut bed);
    // Before the second ticket starts, the tracker is asked whether it has changed hands since.
    bed.wait(MINUTE);
    assert_eq!(tracker_polls(&mut bed), 1);
    bed.wait(3 * MINUTE);
    assert_eq!(tracker_polls(&mut bed), 0);
}

#[test]
fn a_delivery_about_a_commit_has_its_checks_read_before_the_next_rescan() {
    let mut bed = Bed::new(Outside, "sam", "office: { events: webhook }");
    let key = bed.file("ada", "ada");
    let number = bed.open_pr("sam", key.as_str());
    bed.wait(5 * MINUTE + SECOND);
    bed.checks_end(number, CheckState::Failed);
    let head = bed.place.pulls.values().next().unwrap().pr.head_commit.clone();
    for (commit, failures) in [("another".into(), 0), (head, 1)] {
        bed.office.take_delivery(Source::Vcs, vec![Cue::Commit("shop".into(), commit)], bed.place.now).unwrap();
        bed.turn(true);
        bed.settle();
        assert_eq!(bed.judged("pr.ci_failed").len(), failures);
    }
}

#[test]
fn a_failed_poll_backs_off_to_five_minutes_and_warns_after_ten() {
    let mut bed = Bed::outside();
    bed.take_down(Source::Tracker, Outage(None));
    bed.wait(MINUTE - SECOND);
    bed.log(Level::Debug);
    tracker_polls(&mut bed);
    for seconds in [1, 1, 2, 4, 8, 16, 32, 64, 128, 256] {
        bed.wait(SECOND * seconds);
        assert_eq!(tracker_polls(&mut bed), 1, "after {seconds} s");
    }
    assert_eq!(bed.log(Level::Warn), "Error intake: the poll of tracker failed: It does not answer.\n".repeat(10));
    bed.wait(5 * MINUTE);
    assert!(bed.log(Level::Warn).ends_with("Warn intake: no poll of tracker has succeeded for 14 minutes\n"));
    assert!(!bed.office.health().ok);

    bed.bring_up(Source::Tracker);
    tracker_polls(&mut bed);
    bed.wait(8 * MINUTE);
    assert_eq!(tracker_polls(&mut bed), 4);
    assert!(bed.office.health().ok);
}

#[test]
fn a_rate_limit_is_obeyed_from_one_second_up_to_five_minutes() {
    for (asked, polls) in [(2 * MINUTE, 6), (HOUR, 3), (Duration::ZERO, 601)] {
        let mut bed = Bed::outside();
        bed.take_down(Source::Tracker, Outage(Some(asked)));
        tracker_polls(&mut bed);
        bed.wait(11 * MINUTE);
        assert_eq!(tracker_polls(&mut bed), polls, "asked for {asked:?}");
    }
}

#[test]
fn an_outage_is_waited_out_and_holds_up_no_other_subject() {
    let mut bed = Bed::built_in();
    bed.place.failing.insert(Read::Ticket("ACME-1".into()), Outage(None));
    bed.file("ada", "sam");
    bed.file("ada", "kim");
    bed.wait(HOUR);
    assert_eq!(bed.work(), ["w1 kim assigned ACME-2 active"]);

    // However long it was, one error of another kind after it is only the first attempt.
    bed.place.failing.insert(Read::Ticket("ACME-1".into()), Broken);
    bed.wait(5 * MINUTE);
    assert_eq!(bed.office.health().given_up, []);
    bed.place.failing.clear();
    bed.wait(5 * MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "active sam");
}

#[test]
fn the_code_hosts_events_go_on_while_the_tracker_is_down() {
    let mut bed = Bed::in_review();
    bed.take_down(Source::Tracker, Outage(None));
    bed.comment_on_pr("ada", 1, "Add a test.");
    bed.wait(MINUTE);
    assert_eq!(bed.work(), ["w2 sam review_feedback shop#1 active"]);
    bed.bring_up(Source::Tracker);
    assert_eq!(bed.offer("sam").kind, WorkKind::ReviewFeedback);
}

#[test]
fn an_event_is_given_up_on_after_five_attempts_and_can_be_retried() {
    let mut bed = Bed::built_in();
    bed.place.failing.insert(Read::Ticket("ACME-1".into()), Broken);
    bed.file("ada", "sam");
    bed.wait(MINUTE);
    assert_snapshot!(bed.log(Level::Warn), @r"
    Warn intake: attempt 1 at tracker:1 failed: It does not answer.
    Warn intake: attempt 2 at tracker:1 failed: It does not answer.
    Warn intake: attempt 3 at tracker:1 failed: It does not answer.
    Warn intake: attempt 4 at tracker:1 failed: It does not answer.
    Error intake: gave up on tracker:1: It does not answer. `ost events retry` tries it again.
    ");
    bed.place.failing.clear();
    bed.crash();
    bed.wait(HOUR);
    assert_eq!((bed.office.health().given_up.len(), bed.work().len()), (1, 0));

    assert_eq!(bed.steer(Command::Retry { event: Some("tracker:2".into()) }).unwrap_err().code, "event.not_found");
    bed.steer(Command::Retry { event: Some("tracker:1".into()) }).unwrap();
    assert_eq!(bed.ticket("ACME-1"), "active sam");
    assert!(bed.office.health().ok);
}

#[test]
fn strangers_and_programs_are_recorded_and_wake_nobody() {
    let mut bed = Bed::in_review();
    bed.log(Level::Debug);
    bed.file("eve", "sam");
    bed.comment("Sam2", "ACME-1", "@kim, a secret");
    bed.comment_on_pr("lint[bot]", 1, "A secret");
    bed.wait(MINUTE);
    assert_eq!(bed.work(), [""; 0]);
    assert_snapshot!(bed.log(Level::Debug), @r"
    Info intake: recorded tracker ticket.created on ACME-2 by eve (untrusted)
    Info intake: recorded tracker ticket.commented on ACME-1 by Sam2 (untrusted)
    Info intake: recorded vcs pr.comment on shop#1 by lint[bot] (untrusted)
    ");
    bed.file("ADA", "KIM");
    assert_eq!(bed.offer("kim").title, "Say hi");
}

#[test]
fn a_strangers_assignment_is_not_credited_to_whoever_filed_the_ticket_just_before() {
    let mut bed = Bed::outside();
    bed.file("ada", "bob");
    bed.assign("eve", "ACME-1", "sam");
    bed.wait(HOUR);
    assert_eq!((bed.ticket("ACME-1"), bed.work().len()), ("ready sam".into(), 0));
}

#[test]
fn with_no_list_of_humans_write_permission_earns_trust_for_ten_minutes() {
    let mut bed = Bed::new(BuiltIn, "sam", "humans: ~");
    bed.file("eve", "sam");
    bed.deliver("sam");
    assert_eq!(bed.ticket("ACME-1"), "review eve");
    bed.comment_on_pr("eve", 1, "Add a test.");
    assert_eq!(bed.work(), [""; 0]);

    let mut lookups_after = |time| {
        bed.wait(time);
        bed.reads.clear();
        bed.comment_on_pr("bob", 1, "Add a test.");
        count_reads(&mut bed, |read| matches!(read, Read::Permission(..)))
    };
    assert_eq!([SECOND, 9 * MINUTE, 2 * MINUTE].map(&mut lookups_after), [1, 0, 1]);
    assert_eq!(bed.work(), ["w2 sam review_feedback shop#1 active"]);
}

#[test]
fn another_repositorys_events_are_ignored() {
    let mut bed = Bed::built_in();
    bed.log(Level::Debug);
    bed.place.announce(Source::Vcs, Some("ada"), Happening::PrOpened { pr: PrId { repo: "blog".into(), number: 1 } });
    bed.settle();
    assert_snapshot!(bed.log(Level::Debug), @"Debug intake: dropped vcs pr.opened on blog#1: not one of the team's repositories");
}

#[test]
fn the_log_says_once_why_nothing_came_of_a_humans_edit() {
    let mut bed = Bed::outside();
    bed.file("ada", "bob");
    bed.wait(HOUR);
    bed.log(Level::Debug);
    bed.edit("ada", "ACME-1", TicketEdit::Retitle("A secret".into()));
    bed.edit("sam", "ACME-1", TicketEdit::SetPriority(Some(1)));
    bed.wait(HOUR);
    assert_snapshot!(bed.log(Level::Info), @"Info intake: dropped tracker ticket.edited on ACME-1: it was read again, and no policy sees such a change");
}

#[test]
fn a_move_to_an_unmapped_status_is_told_with_the_trackers_name_for_it() {
    let mut bed = Bed::built_in();
    let (ticket, to_name) = (bed.file("ada", "bob"), Some("QA\n\u{1b}[2J".into()));
    let moved = Happening::TicketMoved { ticket, from: Status::Ready, to: Status::Unmapped, from_name: None, to_name };
    bed.place.announce(Source::Tracker, Some("ada"), moved);
    bed.settle();
    let told = bed.judged("ticket.moved")[0].event.to_string();
    assert!(
        told.starts_with("ada moved ACME-1 from ready to unmapped (\"QA ") && !told.contains(char::is_control),
        "{told}"
    );
}
