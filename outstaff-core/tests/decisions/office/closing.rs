//! What follows when a ticket closes.

use insta::assert_snapshot;
use outstaff_core::event::Source;
use outstaff_core::office::Read;
use outstaff_core::ticket::{LinkKind, Status, TicketEdit};
use outstaff_core::work::HandBackStatus::{Blocked, Done, Silent};
use outstaff_core::work::{ItemStatus, WorkKind};

use super::bed::Flavour::{BuiltIn, Outside};
use super::bed::{Bed, HOUR, MINUTE};

fn blocked_by(bed: &mut Bed, key: &str, blocker: &str) {
    bed.edit("ada", key, TicketEdit::Link { kind: LinkKind::BlockedBy, other: blocker.into() });
}

#[test]
fn canceling_a_ticket_interrupts_its_round_and_calls_off_the_rest() {
    let mut bed = Bed::in_review();
    bed.comment_on_pr("ada", 1, "Add a test.");
    bed.wait(MINUTE);
    bed.comment_on_pr("ada", 1, "And another.");
    bed.comment("ada", "ACME-1", "@kim, what do you think?");
    bed.story();
    bed.move_to("ada", "ACME-1", Status::Canceled);
    bed.wait(HOUR);
    assert_eq!(bed.work(), [""; 0]);
    assert_snapshot!(bed.story());
}

#[test]
fn a_deleted_ticket_interrupts_its_round() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.delete("ada", "ACME-1");
    assert_eq!((bed.status_of(1), bed.is_in_a_round("sam")), (ItemStatus::Canceled, false));
}

#[test]
fn a_ticket_closed_as_done_lets_the_round_end_and_then_tells_its_agent_first() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.file("ada", "sam");
    bed.move_to("ada", "ACME-1", Status::Done);
    bed.crash();
    bed.hand_back("sam", Blocked);
    let offer = bed.offer("sam");
    assert_eq!(offer.kind, WorkKind::TicketClosed);
    assert!(offer.context.journal[0].text.starts_with("ACME-1 was closed as done by ada at 2027-01-15 08:00:00 UTC."));
    bed.hand_back("sam", Silent);
    assert_eq!((bed.ticket("ACME-1"), bed.ticket("ACME-2")), ("done sam".into(), "active sam".into()));
}

#[test]
fn a_ticket_that_is_reopened_needs_no_notice_that_it_closed() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.move_to("ada", "ACME-1", Status::Done);
    bed.move_to("ada", "ACME-1", Status::Ready);
    bed.deliver("sam");
    assert_eq!((bed.work().len(), bed.ticket("ACME-1")), (0, "review ada".into()));
}

#[test]
fn a_canceled_ticket_that_is_reopened_at_any_move_starts_again() {
    for moves in 0..40 {
        let mut bed = Bed::built_in();
        bed.file("ada", "sam");
        bed.at_once(|bed| {
            bed.move_to("ada", "ACME-1", Status::Canceled);
            for _ in 0..moves {
                bed.step();
            }
            bed.move_to("ada", "ACME-1", Status::Ready);
        });
        bed.deliver("sam");
        assert_eq!((bed.work().len(), bed.ticket("ACME-1")), (0, "review ada".into()), "after {moves} moves");
    }
}

#[test]
fn nothing_is_stopped_by_the_agent_itself_a_program_a_stranger_or_with_the_policy_off() {
    let off = "pipeline: { policies: { closed_stops_work: { enabled: false } } }";
    let cases = [("sam", Status::Canceled, ""), ("ci[bot]", Status::Done, ""), ("eve", Status::Canceled, "")];
    for (by, status, yaml) in cases.into_iter().chain([("ada", Status::Canceled, off)]) {
        let mut bed = Bed::new(BuiltIn, "sam", yaml);
        bed.file("ada", "sam");
        bed.move_to(by, "ACME-1", status);
        bed.hand_back("sam", Done);
        assert_eq!((bed.work().len(), bed.status_of(1)), (0, ItemStatus::Done), "closed by {by}");
    }
}

#[test]
fn a_closing_that_a_read_shows_first_still_names_who_closed_it() {
    let mut bed = Bed::new(Outside, "sam", "office: { poll_interval_seconds: 3600 }");
    bed.file("ada", "sam");
    bed.file("ada", "sam");
    bed.wait(HOUR);
    bed.move_to("bob", "ACME-2", Status::Done);
    bed.delay(|read| matches!(read, Read::Feed(Source::Tracker, _)));
    bed.deliver("sam");
    assert!(!bed.is_in_a_round("sam"));
    bed.release();
    assert!(bed.journal(2)[1].starts_with("Canceled: ACME-2 was closed as done by bob"));
    assert_eq!(bed.judged("ticket.closed").len(), 1);
}

#[test]
fn work_that_is_asked_for_after_the_closing_starts_as_usual() {
    let mut bed = Bed::in_review();
    bed.move_to("ada", "ACME-1", Status::Done);
    bed.merge("ada", 1);
    bed.comment_on_pr("ada", 1, "Why this way?");
    bed.wait(MINUTE);
    assert_eq!(bed.offer("sam").kind, WorkKind::MergedFeedback);
}

#[test]
fn the_last_blocker_to_close_wakes_the_blocked_agent() {
    let mut bed = Bed::new(BuiltIn, "sam pia:pm", "");
    bed.file("ada", "sam");
    for blocker in ["ACME-2", "ACME-3"] {
        bed.file("ada", "bob");
        blocked_by(&mut bed, "ACME-1", blocker);
    }
    bed.hand_back("sam", Blocked);
    bed.wait(MINUTE);
    bed.hand_back("pia", Silent);

    for status in [Status::Done, Status::Ready, Status::Done] {
        bed.move_to("bob", "ACME-2", status);
    }
    bed.wait(MINUTE);
    assert_eq!((bed.judged("ticket.block_maybe_resolved").len(), bed.offer("pia").kind), (1, WorkKind::Unblock));
    bed.hand_back("pia", Silent);

    bed.crash();
    bed.move_to("bob", "ACME-3", Status::Canceled);
    bed.wait(MINUTE);
    assert_eq!((bed.offer("sam").kind, bed.ticket("ACME-1")), (WorkKind::Unblocked, "active sam".into()));
}

#[test]
fn with_no_blocked_agent_an_unblocked_ticket_starts_unless_a_stranger_closed_the_blocker() {
    for (by, then) in [("bob", "active sam"), ("eve", "blocked sam")] {
        let mut bed = Bed::built_in();
        let blocker = bed.file("ada", "bob");
        bed.file_with("ada", |it| {
            (it.assignee, it.status, it.blocked_by) = (Some("sam".into()), Status::Blocked, vec![blocker])
        });
        assert_eq!(bed.work(), [""; 0]);
        bed.move_to(by, "ACME-1", Status::Done);
        assert_eq!(bed.ticket("ACME-2"), then);
    }
}

#[test]
fn an_unblocked_ticket_that_only_a_stranger_gave_out_does_not_start() {
    for (filer, mover, then) in [("eve", "eve", "ready sam"), ("ada", "eve", "ready sam"), ("eve", "ada", "active sam")]
    {
        let mut bed = Bed::built_in();
        let blocker = bed.file("ada", "bob");
        let holder = if filer == "eve" { "sam" } else { "bob" };
        bed.file_with(filer, |it| {
            (it.assignee, it.status, it.blocked_by) = (Some(holder.into()), Status::Backlog, vec![blocker])
        });
        bed.assign("eve", "ACME-2", "sam");
        bed.move_to(mover, "ACME-2", Status::Blocked);
        bed.move_to("bob", "ACME-1", Status::Done);
        assert_eq!(bed.ticket("ACME-2"), then, "filed by {filer}, and blocked by {mover}");
    }
}

#[test]
fn a_parent_stays_open_for_a_sub_ticket_that_no_event_of_its_own_told_of() {
    let mut bed = Bed::outside().with_a_delivery();
    let sub_ticket = |bed: &mut Bed| {
        bed.file_with("ada", |ticket| ticket.parent = Some("ACME-1".into()));
        bed.wait(MINUTE);
    };
    sub_ticket(&mut bed);
    bed.merge("ada", 1);
    bed.wait(10 * MINUTE);
    sub_ticket(&mut bed);
    bed.move_to("ada", "ACME-2", Status::Done);
    bed.wait(MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "review ada");
    bed.move_to("ada", "ACME-3", Status::Done);
    bed.wait(MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "done sam");
}

#[test]
fn the_last_tickets_of_a_milestone_wake_the_pm_once() {
    let mut bed = Bed::new(BuiltIn, "sam pia:pm", "");
    for key in ["ACME-1", "ACME-2", "ACME-3"] {
        bed.file("ada", "bob");
        bed.edit("ada", key, TicketEdit::SetMilestone(Some("launch".into())));
    }
    bed.move_to("bob", "ACME-1", Status::Done);
    bed.crash();
    assert_eq!(bed.work(), [""; 0]);
    bed.at_once(|bed| ["ACME-2", "ACME-3"].into_iter().for_each(|key| bed.move_to("bob", key, Status::Done)));
    bed.wait(MINUTE);
    assert_eq!(bed.work(), ["w1 pia milestone ACME-3 active"]);
}
