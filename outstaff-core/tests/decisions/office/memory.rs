//! An idle office costs nothing, and what is closed leaves it.

use outstaff_core::office::{RecordKey, Remembered};
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::Silent;

use super::bed::Flavour::{BuiltIn, Outside};
use super::bed::{Bed, DAY, HOUR, MINUTE, pr};

#[test]
fn an_idle_office_commits_traces_and_starts_nothing() {
    for flavour in [BuiltIn, Outside] {
        let mut bed = Bed::new(flavour, "sam kim pia:pm", "").with_a_delivery();
        bed.wait(HOUR);
        bed.story();
        bed.reads.clear();
        let before = bed.store.clone();
        bed.wait(6 * HOUR);
        assert_eq!((bed.store.commits, bed.story()), (before.commits, String::new()), "{flavour:?}");
        if flavour == BuiltIn {
            assert_eq!(bed.reads, []);
            assert!(bed.office.deadline().unwrap() > bed.place.now + 30 * MINUTE);
        }
    }
}

#[test]
fn finished_work_leaves_memory_at_once_and_the_store_after_two_weeks() {
    let mut bed = Bed::in_review();
    assert_eq!(bed.office.remembered(), Remembered { tickets: 1, prs: 1, ..Remembered::default() });
    bed.merge("ada", 1);
    assert_eq!(bed.office.remembered(), Remembered::default());

    let kept = |bed: &Bed| {
        [RecordKey::Ticket("ACME-1".into()), RecordKey::Pr(pr(1))].map(|key| bed.store.record(&key).is_some())
    };
    bed.wait(13 * DAY);
    assert_eq!(kept(&bed), [true; 2]);
    bed.wait(3 * DAY);
    assert_eq!(kept(&bed), [false; 2]);
    assert_eq!(bed.journal(1).len(), 2);

    bed.comment_on_pr("ada", 1, "Why this way?");
    bed.wait(MINUTE);
    assert_eq!(bed.offer("sam").ticket, Some("ACME-1".into()));
    bed.hand_back("sam", Silent);
    assert_eq!(bed.office.remembered(), Remembered::default());
}

#[test]
fn a_reopened_ticket_still_knows_who_worked_on_it() {
    let mut bed = Bed::in_review();
    bed.move_to("ada", "ACME-1", Status::Done);
    bed.crash();
    bed.move_to("ada", "ACME-1", Status::Active);
    assert_eq!(bed.ticket("ACME-1"), "active sam");
}

#[test]
fn an_item_that_is_blocked_on_closed_work_is_let_go_after_two_weeks() {
    let mut bed = Bed::new(BuiltIn, "sam", "policies: { retry: { max_failures: 1 } }").with_a_delivery();
    bed.merge("ada", 1);
    bed.comment_on_pr("ada", 1, "Why this way?");
    bed.wait(MINUTE);
    bed.fail("sam");
    bed.wait(13 * DAY);
    assert_eq!(bed.office.needs_human(bed.place.now).items.len(), 1);
    bed.wait(3 * DAY);
    assert_eq!(bed.office.remembered(), Remembered::default());
}
