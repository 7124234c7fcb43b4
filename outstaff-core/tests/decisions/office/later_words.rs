//! What a human decided last stands, though the office hears of it together with what came before.

use outstaff_core::chat::RequestKey;
use outstaff_core::event::Source;
use outstaff_core::ids::ItemId;
use outstaff_core::office::{Command, Read, ReadErrorKind};
use outstaff_core::protocol::AgentMessage;
use outstaff_core::pull_request::ReviewState;
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::{Blocked, Done, Silent};
use outstaff_core::work::{ItemStatus, WorkKind};

use super::bed::{Bed, MINUTE};

#[test]
fn a_ticket_that_is_blocked_before_its_filing_is_judged_stays_blocked() {
    for mut bed in [Bed::built_in(), Bed::outside()] {
        bed.at_once(|bed| {
            bed.file("ada", "sam");
            bed.move_to("bob", "ACME-1", Status::Blocked);
        });
        bed.wait(5 * MINUTE);
        assert_eq!((bed.ticket("ACME-1"), bed.status_of(1)), ("blocked sam".into(), ItemStatus::Canceled));
    }
}

#[test]
fn so_does_one_whose_move_is_on_a_later_page_or_behind_an_outage() {
    let mut bed = Bed::built_in();
    bed.delay(|read| matches!(read, Read::Feed(Source::Tracker, _)));
    bed.file("ada", "sam");
    bed.move_to("bob", "ACME-1", Status::Blocked);
    let next_page = Read::Feed(Source::Tracker, Some("0 1 0".into()));
    bed.place.failing.insert(next_page, ReadErrorKind::Outage(None));
    bed.release();
    bed.wait(MINUTE);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 queued"]);
    bed.place.failing.clear();
    bed.wait(5 * MINUTE);
    assert_eq!((bed.ticket("ACME-1"), bed.status_of(1)), ("blocked sam".into(), ItemStatus::Canceled));
}

#[test]
fn a_blocked_ticket_that_is_then_assigned_is_started() {
    let mut bed = Bed::built_in();
    bed.at_once(|bed| {
        bed.file("ada", "bob");
        bed.move_to("bob", "ACME-1", Status::Blocked);
        bed.assign("ada", "ACME-1", "sam");
    });
    assert_eq!(bed.ticket("ACME-1"), "active sam");
}

#[test]
fn a_review_does_not_take_a_ticket_from_whoever_was_given_it_afterwards() {
    for (is_review_last, standing) in [(false, "review bob"), (true, "active sam")] {
        let mut bed = Bed::in_review();
        let review = |bed: &mut Bed| bed.review("ada", 1, ReviewState::ChangesRequested, &["Round it."]);
        let hand_over = |bed: &mut Bed| bed.assign("ada", "ACME-1", "bob");
        let deeds: [fn(&mut Bed); 2] = if is_review_last { [hand_over, review] } else { [review, hand_over] };
        bed.at_once(|bed| deeds.iter().for_each(|deed| deed(bed)));
        bed.wait(MINUTE);
        assert_eq!((bed.offer("sam").kind, bed.ticket("ACME-1")), (WorkKind::ReviewFeedback, standing.into()));
    }
}

#[test]
fn a_ticket_that_goes_to_the_backlog_during_a_round_stays_there() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.move_to("ada", "ACME-1", Status::Backlog);
    bed.deliver("sam");
    assert_eq!(bed.ticket("ACME-1"), "backlog sam");

    let mut bed = Bed::chatty("sam", "");
    bed.write(1, None, "Please say hi.");
    bed.file_from_chat("Say hi", "sam", None);
    bed.reply("");
    bed.move_to("ada", "ACME-1", Status::Backlog);
    bed.hand_back("sam", Blocked);
    assert_eq!(bed.ticket("ACME-1"), "backlog sam");
}

#[test]
fn a_move_to_active_stands_against_an_earlier_pull_request_whichever_is_heard_of_first() {
    let feeds: [fn(&Read) -> bool; 2] =
        [|read| matches!(read, Read::Feed(Source::Tracker, _)), |read| matches!(read, Read::Feed(Source::Vcs, _))];
    for late in feeds {
        let mut bed = Bed::built_in();
        bed.file("ada", "sam");
        bed.hand_back("sam", Blocked);
        bed.delay(late);
        bed.at_once(|bed| {
            bed.open_pr("sam", "ACME-1");
            bed.move_to("ada", "ACME-1", Status::Active);
        });
        bed.release();
        bed.wait(MINUTE);
        assert_eq!((bed.offer("sam").kind, bed.ticket("ACME-1")), (WorkKind::Assigned, "active sam".into()));
        assert!(bed.judged("ticket.moved").iter().all(|trace| !trace.event.to_string().ends_with("to review")));
    }
}

#[test]
fn a_move_to_active_just_after_a_hand_back_gets_its_round() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.open_pr("sam", "ACME-1");
    let read = Read::Ticket("ACME-1".into());
    bed.place.failing.insert(read, ReadErrorKind::Outage(None));
    bed.hand_back("sam", Done);
    bed.delay(|read| matches!(read, Read::Feed(Source::Tracker, _)));
    bed.move_to("ada", "ACME-1", Status::Active);
    bed.place.failing.clear();
    bed.sleep(MINUTE);
    bed.release();
    bed.wait(MINUTE);
    assert_eq!(bed.work(), ["w2 sam assigned ACME-1 active"]);
}

#[test]
fn a_mention_does_not_take_the_place_of_a_stopped_item() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.open_pr("sam", "ACME-1");
    bed.comment("ada", "ACME-1", "@sam which file is it?");
    bed.steer(Command::Stop { item: ItemId(1), by: None }).unwrap();
    bed.wait(MINUTE);
    assert_eq!(bed.offer("sam").kind, WorkKind::Asked);
    bed.hand_back("sam", Silent);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 blocked"]);
}

#[test]
fn what_is_queued_behind_a_queued_item_waits_in_it_once_that_is_stopped() {
    let mut bed = Bed::built_in();
    bed.disconnect("sam");
    bed.file("ada", "sam");
    bed.wait(MINUTE);
    bed.comment("ada", "ACME-1", "Mind the rounding.");
    assert_eq!(bed.work().len(), 2);
    bed.steer(Command::Stop { item: ItemId(1), by: None }).unwrap();
    bed.connect("sam");
    bed.wait(MINUTE);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 blocked"]);
}

#[test]
fn a_ticket_that_is_made_ready_is_started_after_a_round_that_only_answers() {
    for comment in ["Mind the rounding.", "@sam which file is it?"] {
        let mut bed = Bed::built_in();
        bed.file_with("ada", |ticket| (ticket.status, ticket.assignee) = (Status::Backlog, Some("sam".into())));
        bed.comment("ada", "ACME-1", comment);
        bed.move_to("ada", "ACME-1", Status::Ready);
        bed.wait(MINUTE);
        bed.hand_back("sam", Silent);
        assert_eq!(bed.work(), ["w2 sam assigned ACME-1 active"]);
    }
}

#[test]
fn a_request_from_chat_is_not_left_to_a_round_on_a_comment() {
    let mut bed = Bed::chatty("sam", "");
    bed.write(1, None, "Please say hi.");
    let run = bed.session().run;
    let request = RequestKey::of_title("Say hi");
    let check = AgentMessage::WorkCheck { run, request: request.clone() };
    bed.ask_office("sam", check).unwrap();
    let key = bed.file_as_agent("Say hi", "sam");
    bed.comment("ada", "ACME-1", "Mind the rounding.");
    let link = AgentMessage::WorkLink { run, request, ticket: bed.as_read(&key), say: None };
    bed.ask_office("sam", link).unwrap();
    assert!(bed.running("sam", WorkKind::Assigned).is_some(), "{:?}", bed.work());
}

#[test]
fn an_assignment_that_joins_a_round_on_a_comment_is_still_an_assignment() {
    let mut bed = Bed::outside();
    bed.file("ada", "bob");
    bed.wait(2 * MINUTE);
    bed.comment("ada", "ACME-1", "@sam could you?");
    bed.assign("ada", "ACME-1", "sam");
    bed.wait(3 * MINUTE);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 active"]);
}

#[test]
fn a_ticket_is_not_sent_back_from_a_human_who_took_it_after_the_move() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.at_once(|bed| {
        bed.move_to("ada", "ACME-1", Status::Ready);
        bed.move_to("ada", "ACME-1", Status::Active);
        bed.assign("ada", "ACME-1", "bob");
    });
    assert_eq!(bed.ticket("ACME-1"), "active bob");
}

#[test]
fn the_offices_own_move_overrules_nothing_though_a_human_had_made_the_ticket_ready() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.move_to("ada", "ACME-1", Status::Ready);
    bed.open_pr("sam", "ACME-1");
    bed.fail("sam");
    bed.wait(2 * MINUTE);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 active"]);
}

#[test]
fn a_silent_round_does_not_put_back_what_a_human_changed_between_its_runs() {
    let mut bed = Bed::in_review();
    bed.comment("ada", "ACME-1", "Why so?");
    bed.wait(MINUTE);
    bed.fail("sam");
    bed.move_to("ada", "ACME-1", Status::Ready);
    bed.wait(2 * MINUTE);
    bed.hand_back("sam", Silent);
    assert_eq!(bed.work(), ["w3 sam assigned ACME-1 active"]);
}

#[test]
fn a_teammates_act_that_lands_late_overrules_nothing() {
    let mut bed = Bed::built_in();
    bed.file("ada", "kim");
    bed.disconnect("kim");
    bed.open_pr("kim", "ACME-1");
    bed.assign("ada", "ACME-1", "sam");
    bed.fail("sam");
    bed.connect("kim");
    bed.wait(2 * MINUTE);
    assert_eq!((bed.offer("sam").run.number, bed.ticket("ACME-1")), (2, "active sam".into()));
}

#[test]
fn a_strangers_assignment_on_a_later_page_starts_nothing() {
    let mut bed = Bed::built_in();
    bed.delay(|read| matches!(read, Read::Feed(Source::Tracker, _)));
    bed.file("ada", "bob");
    bed.assign("eve", "ACME-1", "sam");
    let next_page = Read::Feed(Source::Tracker, Some("0 1 0".into()));
    bed.place.failing.insert(next_page, ReadErrorKind::Outage(None));
    bed.release();
    bed.wait(MINUTE);
    bed.place.failing.clear();
    bed.wait(5 * MINUTE);
    assert_eq!((bed.ticket("ACME-1"), bed.status_of(1)), ("ready sam".into(), ItemStatus::Canceled));
}

#[test]
fn a_strangers_assignment_on_a_later_page_is_not_pulled() {
    let mut bed = Bed::built_in();
    bed.file_with("ada", |ticket| (ticket.assignee, ticket.status) = (Some("bob".into()), Status::Backlog));
    bed.delay(|read| matches!(read, Read::Feed(Source::Tracker, _)));
    bed.move_to("ada", "ACME-1", Status::Ready);
    bed.assign("eve", "ACME-1", "sam");
    let next_page = Read::Feed(Source::Tracker, Some("0 2 0".into()));
    bed.place.failing.insert(next_page, ReadErrorKind::Outage(None));
    bed.release();
    bed.wait(MINUTE);
    bed.place.failing.clear();
    bed.wait(5 * MINUTE);
    assert_eq!((bed.ticket("ACME-1"), bed.judged("agent.idle").len()), ("ready sam".into(), 0));
}
