//! What the office takes a hand-back to mean.

use insta::assert_snapshot;
use outstaff_core::event::{Happening, Source};
use outstaff_core::office::ReadErrorKind::{Broken, Outage};
use outstaff_core::office::{Level, Read};
use outstaff_core::pull_request::ReviewState::{Approved, ChangesRequested};
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::{Blocked, Done, Silent};
use outstaff_core::work::{ItemStatus, WorkKind};

use super::bed::Flavour::BuiltIn;
use super::bed::{Bed, HOUR, MINUTE};

fn at_work(people: &str) -> Bed {
    let mut bed = Bed::new(BuiltIn, people, "");
    bed.file("ada", "sam");
    bed
}

fn sub_ticket(bed: &mut Bed, assignee: &str) {
    bed.file_with("sam", |it| (it.parent, it.assignee) = (Some("ACME-1".into()), Some(assignee.into())));
}

#[test]
fn a_thank_you_leaves_the_ticket_as_it_was() {
    let mut bed = Bed::in_review();
    bed.comment("ada", "ACME-1", "Thanks!");
    bed.wait(MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "active sam");
    bed.crash();
    bed.hand_back("sam", Silent);
    assert_eq!((bed.ticket("ACME-1"), bed.status_of(2)), ("review ada".into(), ItemStatus::Done));
}

#[test]
fn a_silent_round_undoes_only_what_its_own_start_changed() {
    let mut bed = Bed::in_review();
    bed.comment("ada", "ACME-1", "Thanks!");
    bed.wait(MINUTE);
    bed.assign("ada", "ACME-1", "bob");
    bed.hand_back("sam", Silent);
    assert_eq!(bed.ticket("ACME-1"), "review bob");

    let mut bed = Bed::built_in();
    bed.file_with("ada", |ticket| (ticket.assignee, ticket.status) = (Some("sam".into()), Status::Backlog));
    bed.comment("ada", "ACME-1", "Some day.");
    bed.wait(MINUTE);
    bed.assign("ada", "ACME-1", "kim");
    bed.move_to("ada", "ACME-1", Status::Ready);
    bed.hand_back("sam", Silent);
    assert_eq!(bed.ticket("ACME-1"), "active kim");
}

#[test]
fn an_assignment_that_ends_with_nothing_to_review_is_blocked() {
    for status in [Done, Silent] {
        let mut bed = at_work("sam");
        bed.hand_back("sam", status);
        assert_eq!((bed.ticket("ACME-1"), bed.status_of(1)), ("blocked ada".into(), ItemStatus::Blocked));
        let warning = format!("Warn scheduler: work item w1 was handed back as {status}, and is taken as blocked\n");
        assert_eq!(bed.log(Level::Warn), warning);
    }
}

#[test]
fn done_on_a_ticket_that_is_blocked_is_blocked() {
    let mut bed = at_work("sam");
    bed.move_to("sam", "ACME-1", Status::Blocked);
    bed.deliver("sam");
    assert_eq!((bed.ticket("ACME-1"), bed.status_of(1)), ("blocked ada".into(), ItemStatus::Blocked));
}

#[test]
fn waiting_on_work_in_flight_is_not_being_blocked() {
    let mut bed = at_work("sam kim pia:pm");
    bed.open_pr("sam", "ACME-1");
    sub_ticket(&mut bed, "kim");
    bed.hand_back("sam", Blocked);
    assert_eq!(bed.work(), ["w2 kim assigned ACME-2 active"]);
    let Happening::AgentHandedBack { ending, .. } = &bed.judged("agent.handed_back")[0].event.what else { panic!() };
    assert_eq!((ending.status, ending.waiting_on.len()), (Silent, 2));
}

#[test]
fn a_draft_or_a_humans_sub_ticket_is_not_in_flight() {
    let pieces: [fn(&mut Bed); 2] = [
        |bed| _ = bed.open_pr_with("sam", |pr| (pr.title, pr.draft) = ("ACME-1".into(), true)),
        |bed| sub_ticket(bed, "bob"),
    ];
    for piece in pieces {
        let mut bed = at_work("sam");
        piece(&mut bed);
        bed.hand_back("sam", Blocked);
        assert_eq!(bed.ticket("ACME-1"), "blocked ada");
    }
}

#[test]
fn blocked_work_goes_through_the_pm_and_back() {
    let mut bed = at_work("sam pia:pm");
    bed.hand_back("sam", Blocked);
    bed.wait(MINUTE);
    assert_eq!((bed.offer("pia").kind, bed.feedback("pia")), (WorkKind::Unblock, vec!["I need the key.".into()]));
    bed.comment("pia", "ACME-1", "It is under the mat.");
    bed.assign("pia", "ACME-1", "sam");
    bed.hand_back("pia", Done);
    let comments = &bed.offer("sam").context.wake.tickets[0].detail.comments;
    assert_eq!(comments.last().unwrap().body, "It is under the mat.");
    bed.deliver("sam");
    assert_eq!((bed.ticket("ACME-1"), bed.work().len()), ("review ada".into(), 0));
    assert!(bed.log(Level::Info).contains("Info closed blocked work item w1, w3 finished ACME-1"));
    assert_snapshot!(bed.story());
}

#[test]
fn a_blocked_item_stays_while_an_unfinished_round_may_put_the_block_back() {
    let mut bed = at_work("sam");
    bed.hand_back("sam", Blocked);
    bed.comment("ada", "ACME-1", "Thanks for trying.");
    bed.wait(MINUTE);
    bed.comment("ada", "ACME-1", "@sam which key?");
    bed.wait(MINUTE);
    bed.fail("sam");
    assert_eq!(bed.offer("sam").kind, WorkKind::Asked);
    bed.hand_back("sam", Silent);
    bed.wait(2 * MINUTE);
    bed.hand_back("sam", Silent);
    assert_eq!((bed.ticket("ACME-1"), bed.status_of(1)), ("blocked ada".into(), ItemStatus::Blocked));
}

#[test]
fn a_hand_back_never_undoes_a_hand_over_or_a_move_to_the_backlog() {
    for status in [Done, Blocked] {
        let mut bed = at_work("sam kim pia:pm");
        bed.assign("sam", "ACME-1", "kim");
        bed.hand_back("sam", status);
        bed.wait(MINUTE);
        assert_eq!((bed.ticket("ACME-1"), bed.is_in_a_round("pia")), ("active kim".into(), false));

        // Sam's hand-back blocked nothing, so sam is not who a later block waits for.
        bed.move_to("ada", "ACME-1", Status::Blocked);
        assert_eq!(bed.judged("ticket.moved").pop().unwrap().situation.ticket.unwrap().blocked_agent, None);

        let mut bed = at_work("sam");
        bed.move_to("ada", "ACME-1", Status::Backlog);
        bed.hand_back("sam", status);
        assert_eq!(bed.ticket("ACME-1"), "backlog sam");
    }
}

#[test]
fn a_ticket_that_was_set_aside_during_a_round_starts_again_when_it_is_ready() {
    let mut bed = at_work("sam");
    bed.move_to("ada", "ACME-1", Status::Backlog);
    bed.hand_back("sam", Silent);
    bed.move_to("ada", "ACME-1", Status::Ready);
    bed.deliver("sam");
    assert_eq!((bed.ticket("ACME-1"), bed.work().len()), ("review ada".into(), 0));
}

#[test]
fn the_items_other_tickets_go_along_unless_they_were_filed_for_later() {
    let mut bed = at_work("sam");
    bed.file_with("sam", |it| (it.parent, it.status) = (Some("ACME-1".into()), Status::Review));
    bed.file_with("sam", |it| it.status = Status::Backlog);
    bed.file_with("ada", |_| ());
    bed.open_pr("sam", "ACME-4");
    bed.deliver("sam");
    let tickets = ["ACME-1", "ACME-2", "ACME-3", "ACME-4"].map(|key| bed.ticket(key));
    assert_eq!(tickets, ["review ada", "review ada", "backlog nobody", "review ada"]);
}

#[test]
fn what_is_ready_for_review_goes_to_the_requester_though_the_item_is_blocked() {
    for (people, holder) in [("sam", "blocked ada"), ("sam pia:pm", "blocked pia")] {
        let mut bed = at_work(people);
        bed.file_with("sam", |it| it.status = Status::Backlog);
        bed.file_with("ada", |_| ());
        bed.open_pr("sam", "ACME-3");
        bed.hand_back("sam", Blocked);
        let tickets = ["ACME-1", "ACME-2", "ACME-3"].map(|key| bed.ticket(key));
        assert_eq!(tickets, [holder, "backlog nobody", "review ada"]);
    }
}

#[test]
fn other_tickets_go_to_review_whatever_becomes_of_the_rounds_own() {
    let with_no_ticket = || {
        let mut bed = Bed::new(BuiltIn, "sam pia:pm", "");
        bed.file("ada", "bob");
        bed.open_pr_with("sam", |_| ());
        bed.comment_on_pr("bob", 1, "Split this.");
        bed
    };
    let on_a_closed_one = || {
        let mut bed = Bed::in_review();
        bed.merge("ada", 1);
        bed.comment_on_pr("ada", 1, "One more thing.");
        bed
    };
    let comment = |by, words| {
        let mut bed = Bed::in_review();
        bed.comment(by, "ACME-1", words);
        bed
    };
    let cases = [
        (with_no_ticket(), Done, "ready bob"),
        (with_no_ticket(), Silent, "ready bob"),
        (with_no_ticket(), Blocked, "ready bob"),
        (on_a_closed_one(), Done, "done sam"),
        (on_a_closed_one(), Blocked, "done sam"),
        (comment("ada", "And the footer?"), Silent, "review ada"),
        (comment("ada", "@sam, and the footer?"), Silent, "review ada"),
    ];
    for (case, (mut bed, status, own)) in cases.into_iter().enumerate() {
        bed.wait(MINUTE);
        bed.file("sam", "sam");
        bed.file_with("sam", |it| it.status = Status::Backlog);
        bed.open_pr("sam", "ACME-2");
        bed.hand_back("sam", status);
        let tickets = ["ACME-1", "ACME-2", "ACME-3"].map(|key| bed.ticket(key));
        assert_eq!(tickets, [own, "review ada", "backlog nobody"], "case {case}");
    }
}

#[test]
fn work_goes_back_to_whoever_last_asked_for_it() {
    let mut bed = Bed::in_review();
    bed.review("bob", 1, ChangesRequested, &[]);
    bed.review("ada", 1, Approved, &[]);
    bed.comment_on_pr("eve", 1, "Mine!");
    bed.hand_back("sam", Done);
    assert_eq!(bed.ticket("ACME-1"), "review bob");
}

#[test]
fn a_hand_back_waits_out_an_outage_but_not_a_ticket_that_cannot_be_read() {
    for (error, status) in [(Outage(None), ItemStatus::Active), (Broken, ItemStatus::Done)] {
        let mut bed = at_work("sam");
        bed.open_pr("sam", "ACME-1");
        bed.place.failing.insert(Read::Ticket("ACME-1".into()), error);
        bed.hand_back("sam", Done);
        bed.wait(HOUR);
        assert_eq!(bed.status_of(1), status);
        bed.place.failing.clear();
        bed.wait(5 * MINUTE);
        assert_eq!(bed.ticket("ACME-1"), "review ada");
    }
}

#[test]
fn a_hand_back_does_not_wait_for_the_code_host() {
    let mut bed = at_work("sam");
    bed.take_down(Source::Vcs, Outage(None));
    bed.deliver("sam");
    assert_eq!(bed.ticket("ACME-1"), "review ada");
}
