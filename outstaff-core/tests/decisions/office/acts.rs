//! Acts, their echoes, and what happens while one is under way.

use outstaff_core::event::{Happening, Source};
use outstaff_core::ids::Subject;
use outstaff_core::office::{Command, Level, Read, Remembered};
use outstaff_core::pipeline::Sequel;
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::{Blocked, Done, Silent};
use outstaff_core::work::WorkKind;

use super::bed::Flavour::BuiltIn;
use super::bed::{Bed, MINUTE};

fn stall(bed: &mut Bed, stalled: bool) {
    bed.with_agent("sam", |sam| sam.habits.makes_no_acts = stalled);
}

/// Sam has handed `ACME-1` back, and the act that gives it to ada is not made yet.
fn handed_back(people: &str) -> Bed {
    let mut bed = Bed::new(BuiltIn, people, "");
    bed.file("ada", "sam");
    stall(&mut bed, true);
    bed.deliver("sam");
    bed
}

#[test]
fn a_round_starts_once_its_start_act_is_made() {
    let mut bed = Bed::built_in();
    stall(&mut bed, true);
    bed.file("ada", "sam");
    assert!(!bed.is_in_a_round("sam"));
    stall(&mut bed, false);
    assert!(bed.is_in_a_round("sam"));
    let sequels: Vec<_> = bed.judged("agent.started").remove(0).sequels.into_iter().map(|(_, it)| it).collect();
    let [Sequel::ActDelivered { id }, Sequel::ActAnswered(result)] = &sequels[..] else { panic!("{sequels:?}") };
    assert_eq!(id.as_str(), "office:agent.started:w1.1:start_marks_active");
    assert_eq!(result.lines, ["moved ACME-1 to active"]);
}

#[test]
fn a_move_that_a_human_undid_is_not_made_again_by_an_agent_that_crashed_before_its_answer() {
    let mut bed = Bed::outside();
    stall(&mut bed, true);
    bed.file("ada", "sam");
    bed.wait(2 * MINUTE);
    bed.steer(Command::Pause { person: None }).unwrap();
    bed.disconnect("sam");
    // The start's act, which leaves no mark.
    bed.move_to("sam", "ACME-1", Status::Active);
    bed.move_to("ada", "ACME-1", Status::Ready);
    bed.wait(MINUTE);
    bed.restart_agent("sam");
    assert_eq!((bed.ticket("ACME-1"), bed.office.health().owed_acts), ("ready sam".into(), 0));
}

#[test]
fn acts_wait_for_their_agent_in_order_across_restarts_of_both() {
    let mut bed = Bed::built_in();
    bed.disconnect("sam");
    for number in 1..=15 {
        let key = bed.file_with("ada", |_| ());
        bed.open_pr("sam", key.as_str());
        bed.merge("ada", number);
    }
    bed.crash();
    assert_eq!(bed.office.health().owed_acts, 45);
    bed.restart_agent("sam");
    assert!((1..=15).all(|number| bed.ticket(&format!("ACME-{number}")) == "done sam"));
    assert_eq!(bed.office.health().owed_acts, 0);
}

#[test]
fn the_pm_starts_once_the_ticket_is_theirs_and_the_echo_wakes_nobody() {
    let mut bed = Bed::new(BuiltIn, "sam pia:pm", "");
    bed.file("ada", "sam");
    stall(&mut bed, true);
    bed.hand_back("sam", Blocked);
    bed.wait(MINUTE);
    assert!(!bed.is_in_a_round("pia"));
    bed.crash();
    stall(&mut bed, false);
    assert_eq!(bed.offer("pia").kind, WorkKind::Unblock);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 blocked", "w2 pia unblock ACME-1 active"]);
    let echo = bed.judged("ticket.assigned").remove(0).event.echo;
    assert_eq!(echo, Some("office:agent.handed_back:w1.1:hand_back_blocked_to_pm".into()));
}

#[test]
fn the_next_event_is_judged_as_if_the_act_were_made() {
    let mut bed = handed_back("sam");
    bed.comment("ada", "ACME-1", "One more thing.");
    bed.wait(MINUTE);
    assert_eq!(bed.judged("ticket.commented")[0].situation.ticket.as_ref().unwrap().status, Status::Review);
    stall(&mut bed, false);
    assert_eq!(bed.ticket("ACME-1"), "active sam");
    bed.hand_back("sam", Done);
    assert_eq!(bed.ticket("ACME-1"), "review ada");
}

#[test]
fn what_a_human_did_first_is_not_undone_by_an_act() {
    let mut bed = handed_back("sam");
    bed.assign("ada", "ACME-1", "bob");
    stall(&mut bed, false);
    assert_eq!(bed.ticket("ACME-1"), "review bob");

    let mut bed = handed_back("sam");
    bed.move_to("ada", "ACME-1", Status::Canceled);
    stall(&mut bed, false);
    assert!(bed.ticket("ACME-1").starts_with("canceled"));
}

#[test]
fn the_act_of_an_agent_who_is_away_is_withdrawn_once_its_ticket_is_someone_elses() {
    let mut bed = Bed::built_in();
    bed.with_agent("sam", |sam| sam.habits.sends_no_heartbeat = true);
    bed.file("ada", "sam");
    bed.wait(15 * MINUTE);
    bed.disconnect("sam");
    bed.wait(5 * MINUTE);
    assert_eq!((bed.ticket("ACME-1"), bed.office.health().owed_acts), ("active sam".into(), 1));

    bed.assign("ada", "ACME-1", "kim");
    bed.connect("sam");
    assert_eq!(bed.ticket("ACME-1"), "active kim");
    bed.deliver("kim");
    assert_eq!(bed.ticket("ACME-1"), "review ada");
}

#[test]
fn a_human_who_reverses_an_act_before_its_answer_arrives_is_heard() {
    let mut bed = handed_back("sam");
    bed.disconnect("sam");
    stall(&mut bed, false);
    assert_eq!(bed.ticket("ACME-1"), "review ada");
    bed.assign("ada", "ACME-1", "sam");
    bed.connect("sam");
    assert_eq!(bed.work(), ["w2 sam assigned ACME-1 active"]);
}

#[test]
fn a_start_that_lands_after_its_ticket_was_canceled_and_reopened_does_not_strand_it() {
    let mut bed = Bed::built_in();
    stall(&mut bed, true);
    bed.file("ada", "sam");
    bed.move_to("ada", "ACME-1", Status::Canceled);
    bed.move_to("ada", "ACME-1", Status::Ready);
    stall(&mut bed, false);
    assert_eq!(bed.work(), ["w2 sam assigned ACME-1 active"]);
}

#[test]
fn a_move_to_active_gets_its_round_though_an_earlier_move_to_review_lands_after_it() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.move_to("ada", "ACME-1", Status::Backlog);
    bed.hand_back("sam", Silent);
    bed.move_to("sam", "ACME-1", Status::Active);
    stall(&mut bed, true);
    bed.open_pr("sam", "ACME-1");
    bed.move_to("ada", "ACME-1", Status::Backlog);
    bed.move_to("ada", "ACME-1", Status::Active);
    stall(&mut bed, false);
    assert_eq!((bed.offer("sam").kind, bed.ticket("ACME-1")), (WorkKind::Assigned, "active sam".into()));
}

#[test]
fn a_closing_that_is_overtaken_takes_the_ticket_from_nobody() {
    let mut bed = Bed::in_review();
    stall(&mut bed, true);
    bed.merge("ada", 1);
    bed.move_to("ada", "ACME-1", Status::Ready);
    stall(&mut bed, false);
    assert_eq!(bed.ticket("ACME-1"), "ready ada");
}

#[test]
fn a_ready_ticket_that_a_silent_round_gives_back_to_a_teammate_is_started() {
    let mut bed = Bed::in_review();
    bed.steer(Command::Pause { person: Some("kim".into()) }).unwrap();
    bed.assign("kim", "ACME-1", "kim");
    bed.move_to("ada", "ACME-1", Status::Ready);
    bed.comment_on_pr("ada", 1, "Why so?");
    bed.wait(MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "active sam");
    bed.hand_back("sam", Silent);
    bed.steer(Command::Resume { person: Some("kim".into()) }).unwrap();
    assert_eq!(bed.ticket("ACME-1"), "active kim");
}

#[test]
fn an_act_that_fails_is_warned_of_and_not_sent_again() {
    let mut bed = handed_back("sam");
    bed.place.tickets.clear();
    stall(&mut bed, false);
    let warning = "Warn pipeline: sam could not make the act vcs:1:opened_to_review: There is no ticket ACME-1.";
    assert!(bed.log(Level::Warn).contains(warning));
    assert_eq!(bed.office.health().owed_acts, 0);
}

#[test]
fn an_old_read_that_lands_late_overwrites_nothing() {
    let endings: [fn(&mut Bed); 2] =
        [|bed| bed.move_to("ada", "ACME-1", Status::Canceled), |bed| bed.delete("ada", "ACME-1")];
    for end in endings {
        let mut bed = Bed::built_in();
        bed.delay(|read| matches!(read, Read::Detail(..)));
        bed.file("ada", "sam");
        end(&mut bed);
        bed.release();
        assert_eq!(bed.office.remembered(), Remembered::default());
    }
}

#[test]
fn a_document_is_linked_once_and_its_comments_reach_its_author() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    for _ in 0..2 {
        bed.made("sam", Subject::Doc("plan".into()));
    }
    bed.hand_back("sam", Done);
    assert_eq!((bed.judged("doc.linked").len(), bed.ticket("ACME-1")), (1, "review ada".into()));
    assert!(bed.story().contains("link the document plan"));

    bed.crash();
    let (doc, comment, anchor_text) = ("plan".into(), "c1".into(), Some("soon".into()));
    let what = Happening::DocCommented { doc, comment, body: "When?".into(), anchor_text };
    bed.place.announce(Source::Knowledge, Some("ada"), what);
    bed.wait(MINUTE);
    assert_eq!(
        (bed.offer("sam").ticket, bed.feedback("sam")),
        (Some("ACME-1".into()), vec!["On \"soon\": When?".into()])
    );
}
