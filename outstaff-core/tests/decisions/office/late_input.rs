//! What reaches an item after its offer gets exactly one more round.

use outstaff_core::ids::ItemId;
use outstaff_core::office::{Level, Read};
use outstaff_core::pull_request::CheckState::Failed;
use outstaff_core::pull_request::ReviewState::Commented;
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::{Blocked, Done, Silent, Waiting};
use outstaff_core::work::WorkKind;

use super::bed::Flavour::BuiltIn;
use super::bed::{Bed, HOUR, MINUTE};

/// Sam is in `w2`, on the feedback "One.", and "Two." has come since.
fn with_late_feedback(mut bed: Bed) -> Bed {
    bed.review("ada", 1, Commented, &["One."]);
    bed.review("ada", 1, Commented, &["Two."]);
    assert_eq!(bed.feedback("sam"), ["One."]);
    bed
}

#[test]
fn late_feedback_gets_one_follow_up_however_the_round_ends() {
    for status in [Done, Silent, Blocked] {
        let mut bed = with_late_feedback(Bed::in_review());
        bed.review("bob", 1, Commented, &["Three."]);
        bed.crash();
        bed.hand_back("sam", status);
        assert_eq!(bed.feedback("sam"), ["Two.", "Three."]);
        assert_eq!((bed.store.item(3).parent, bed.offer("sam").session_id), (Some(ItemId(2)), None));
        let line = "Info queued follow-up work item w3 for sam: 2 new feedback and 0 answers after w2 was offered";
        assert!(bed.log(Level::Info).contains(line));
        bed.hand_back("sam", Done);
        assert_eq!((bed.work().len(), bed.ticket("ACME-1")), (0, "review bob".into()));
    }
}

#[test]
fn the_log_counts_what_has_a_waiting_item_run_again() {
    let mut bed = with_late_feedback(Bed::in_review());
    bed.hand_back("sam", Waiting);
    let line = "Info queued work item w2 for sam again: 1 new feedback and 0 answers while it ran";
    assert!(bed.log(Level::Info).contains(line));
}

#[test]
fn an_item_that_runs_again_takes_its_late_feedback_along() {
    let endings: [fn(&mut Bed); 3] =
        [|bed| bed.hand_back("sam", Waiting), |bed| bed.fail("sam"), |bed| bed.restart_agent("sam")];
    for end in endings {
        let mut bed = with_late_feedback(Bed::in_review());
        end(&mut bed);
        bed.wait(MINUTE);
        assert_eq!((bed.offer("sam").run.item, bed.feedback("sam")), (ItemId(2), vec!["One.".into(), "Two.".into()]));
        bed.hand_back("sam", Done);
        assert_eq!(bed.work(), [""; 0]);
    }
}

#[test]
fn feedback_is_not_lost_on_a_run_that_went_stale_and_then_finished() {
    let mut bed = with_late_feedback(Bed::in_review());
    bed.disconnect("sam");
    bed.wait(HOUR);
    bed.review("ada", 1, Commented, &["Three."]);
    bed.hand_back("sam", Done);
    bed.connect("sam");
    assert_eq!(bed.feedback("sam"), ["Two.", "Three."]);
}

#[test]
fn a_follow_up_waits_its_turn_and_takes_what_comes_until_it_starts() {
    let mut bed = with_late_feedback(Bed::in_review());
    bed.file("ada", "sam");
    bed.hand_back("sam", Done);
    bed.review("ada", 1, Commented, &["Three."]);
    bed.deliver("sam");
    assert_eq!(bed.feedback("sam"), ["Two.", "Three."]);
}

#[test]
fn a_ticket_that_is_sent_back_while_its_hand_back_is_being_judged_gets_a_round() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.open_pr("sam", "ACME-1");
    bed.delay(|read| matches!(read, Read::Pr(_)));
    bed.hand_back("sam", Done);
    bed.move_to("ada", "ACME-1", Status::Active);
    bed.release();
    assert_eq!(bed.work(), ["w2 sam assigned ACME-1 active"]);
    assert_eq!(bed.ticket("ACME-1"), "active sam");
}

#[test]
fn a_follow_up_does_not_take_back_a_ticket_that_was_reassigned_since() {
    let mut bed = with_late_feedback(Bed::in_review());
    bed.assign("ada", "ACME-1", "kim");
    bed.hand_back("sam", Done);
    assert_eq!((bed.feedback("sam"), bed.ticket("ACME-1")), (vec!["Two.".into()], "active kim".into()));
}

#[test]
fn feedback_whose_pull_request_is_merged_meanwhile_is_still_answered() {
    let mut late = with_late_feedback(Bed::in_review());
    late.merge("ada", 1);
    late.hand_back("sam", Done);

    let mut folded = Bed::in_review();
    folded.checks_end(1, Failed);
    folded.comment_on_pr("ada", 1, "Two.");
    folded.merge("ada", 1);
    folded.wait(MINUTE);

    for mut bed in [late, folded] {
        assert_eq!((bed.offer("sam").kind, bed.feedback("sam")), (WorkKind::MergedFeedback, vec!["Two.".into()]));
        bed.hand_back("sam", Silent);
        assert_eq!(bed.ticket("ACME-1"), "done sam");
    }
}

#[test]
fn follow_up_rounds_can_be_switched_off() {
    let bed = Bed::new(BuiltIn, "sam", "policies: { feedback: { follow_up_round: false } }");
    let mut bed = with_late_feedback(bed.with_a_delivery());
    bed.hand_back("sam", Done);
    assert_eq!(bed.work(), [""; 0]);
}
