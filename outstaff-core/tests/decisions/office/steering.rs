//! Stopping a round, and sending it a message.

use insta::assert_snapshot;
use outstaff_core::chat::RequestKey;
use outstaff_core::failure::Failure;
use outstaff_core::ids::ItemId;
use outstaff_core::office::Command;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::pull_request::CheckState;
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::Done;
use outstaff_core::work::{ItemStatus, WorkKind};

use super::bed::Flavour::BuiltIn;
use super::bed::{Bed, DAY, MINUTE};

fn stop(bed: &mut Bed, item: u64) -> Result<String, Failure> {
    bed.steer(Command::Stop { item: ItemId(item), by: None })
}

fn tell(bed: &mut Bed, item: u64, text: &str) -> Result<String, Failure> {
    bed.steer(Command::Tell { item: ItemId(item), text: text.into(), by: None })
}

/// Has Sam's runtime take the messages that have reached his process.
fn hear(bed: &mut Bed) -> Vec<String> {
    let told = bed.with_agent("sam", |agent| std::mem::take(&mut agent.told));
    for (run, message) in &told {
        bed.say("sam", AgentMessage::Heard { run: *run, message: message.comment.clone().unwrap() });
    }
    told.into_iter().map(|(_, message)| message.body).collect()
}

fn said(bed: &mut Bed) -> Vec<String> {
    bed.offer("sam").context.feedback.into_iter().map(|said| said.body).collect()
}

fn running() -> Bed {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.story();
    bed
}

#[test]
fn a_stopped_round_stays_stopped_and_its_ticket_goes_to_whoever_stopped_it() {
    let mut bed = running();
    bed.comment("ada", "ACME-1", "Mind the rounding.");
    bed.story();
    let answer = stop(&mut bed, 1).unwrap();
    bed.crash();
    bed.wait(DAY);
    assert_eq!((bed.work().len(), bed.status_of(1)), (1, ItemStatus::Blocked));
    assert_eq!((bed.ticket("ACME-1"), bed.is_in_a_round("sam")), ("blocked ada".into(), false));
    assert_snapshot!(format!("{answer}\n{}", bed.story()));

    tell(&mut bed, 1, "Go on.").unwrap();
    assert_eq!(said(&mut bed), ["Mind the rounding.", "Go on."]);
    assert_eq!((bed.offer("sam").run.item, bed.ticket("ACME-1")), (ItemId(1), "active sam".into()));
    bed.deliver("sam");
    assert_eq!((bed.work().len(), bed.ticket("ACME-1")), (0, "review ada".into()));
}

#[test]
fn a_failing_check_does_not_start_stopped_work_and_a_humans_comment_does() {
    let mut bed = running();
    let pr = bed.open_pr("sam", "ACME-1");
    stop(&mut bed, 1).unwrap();
    bed.checks_end(pr, CheckState::Failed);
    bed.wait(DAY);
    assert_eq!((bed.work().len(), bed.is_in_a_round("sam")), (1, false));

    bed.comment("ada", "ACME-1", "Use integers.");
    let offer = bed.offer("sam");
    assert_eq!((offer.run.item, offer.interrupted, offer.context.feedback.len()), (ItemId(1), true, 2));
}

#[test]
fn a_stop_holds_however_the_round_ends() {
    let endings: [fn(&mut Bed); 4] =
        [|bed| bed.hand_back("sam", Done), |bed| bed.fail("sam"), |bed| bed.restart_agent("sam"), |bed| bed.wait(DAY)];
    for (number, end) in endings.into_iter().enumerate() {
        let mut bed = running();
        bed.disconnect("sam");
        stop(&mut bed, 1).unwrap();
        end(&mut bed);
        bed.connect("sam");
        bed.wait(DAY);
        assert_eq!((bed.status_of(1), bed.ticket("ACME-1")), (ItemStatus::Blocked, "blocked ada".into()), "{number}");
        assert!(!bed.is_in_a_round("sam"), "{number}");
    }
}

#[test]
fn a_message_on_the_heels_of_a_stop_redirects_the_round_at_any_move() {
    for moves in 0..30 {
        let mut bed = running();
        bed.at_once(|bed| {
            stop(bed, 1).unwrap();
            (0..moves).for_each(|_| _ = bed.step());
            tell(bed, 1, "The other way.").unwrap();
        });
        assert_eq!(said(&mut bed), ["The other way."], "after {moves} moves");
        assert_eq!((bed.offer("sam").run.number, bed.ticket("ACME-1")), (2, "active sam".into()), "after {moves}");
    }
}

#[test]
fn a_queued_item_can_be_stopped_and_goes_with_its_ticket() {
    let mut bed = running();
    bed.file("ada", "sam");
    stop(&mut bed, 2).unwrap();
    bed.deliver("sam");
    assert_eq!((bed.ticket("ACME-2"), bed.is_in_a_round("sam")), ("blocked ada".into(), false));
    bed.move_to("ada", "ACME-2", Status::Canceled);
    assert_eq!(bed.status_of(2), ItemStatus::Canceled);
}

#[test]
fn a_message_that_was_heard_gets_no_round_but_a_retry_has_it() {
    let mut bed = running();
    tell(&mut bed, 1, "Faster.").unwrap();
    tell(&mut bed, 1, "Faster.").unwrap();
    assert_eq!(hear(&mut bed), ["Faster.", "Faster."]);
    bed.fail("sam");
    bed.wait(2 * MINUTE);
    assert_eq!(said(&mut bed), ["Faster.", "Faster."]);
    bed.deliver("sam");
    assert_eq!((bed.work().len(), hear(&mut bed).len()), (0, 0));
}

#[test]
fn a_message_that_missed_its_round_gets_the_next_even_with_follow_ups_off() {
    let mut bed = Bed::new(BuiltIn, "sam kim", "policies: { feedback: { follow_up_round: false } }");
    bed.file("ada", "sam");
    tell(&mut bed, 1, "Add a test.").unwrap();
    bed.deliver("sam");
    assert_eq!((said(&mut bed), bed.ticket("ACME-1")), (vec!["Add a test.".into()], "active sam".into()));
    bed.hand_back("sam", Done);
    assert_eq!((bed.work().len(), bed.ticket("ACME-1")), (0, "review ada".into()));
}

#[test]
fn a_message_waits_for_an_absent_agent_through_a_restart_of_the_office() {
    let mut bed = running();
    bed.disconnect("sam");
    tell(&mut bed, 1, "Still there?").unwrap();
    bed.crash();
    bed.connect("sam");
    assert_eq!(hear(&mut bed), ["Still there?"]);
}

#[test]
fn a_message_is_in_the_offer_or_follows_it_at_any_move() {
    for moves in 0..40 {
        let (mut bed, mut is_taken) = (Bed::built_in(), false);
        bed.at_once(|bed| {
            bed.file("ada", "sam");
            (0..moves).for_each(|_| _ = bed.step());
            is_taken = tell(bed, 1, "Note this.").is_ok();
        });
        assert_eq!(said(&mut bed).len() + hear(&mut bed).len(), usize::from(is_taken), "after {moves} moves");
    }
}

#[test]
fn a_chat_session_answers_a_late_message_in_its_thread_and_a_stopped_one_is_over() {
    let mut bed = Bed::chatty("sam", "");
    bed.write(1, None, "Is it tested?");
    tell(&mut bed, 1, "And documented?").unwrap();
    bed.reply("Yes.");
    let next = bed.session();
    assert_eq!((next.kind, next.context.origins.len()), (WorkKind::Chat, 1));
    stop(&mut bed, 2).unwrap();
    assert_eq!(bed.status_of(2), ItemStatus::Canceled);
}

#[test]
fn what_cannot_be_steered_is_refused_with_the_reason() {
    let mut bed = Bed::in_review();
    bed.file("ada", "sam");
    let refusals = [
        stop(&mut bed, 1),
        tell(&mut bed, 9, "Hello?"),
        tell(&mut bed, 2, " \n"),
        tell(&mut bed, 2, &"λ".repeat(4001)),
        bed.steer(Command::Stop { item: ItemId(2), by: Some("sam".into()) }),
    ];
    let codes = refusals.map(|refusal| refusal.unwrap_err().code.to_string());
    assert_eq!(codes, ["work.over", "work.not_found", "message.empty", "message.too_long", "person.unknown"]);
    assert!(bed.is_in_a_round("sam"));
}

#[test]
fn hearing_one_message_does_not_pass_for_hearing_another_that_came_while_the_agent_was_out_of_touch() {
    let mut bed = running();
    tell(&mut bed, 1, "First.").unwrap();
    bed.disconnect("sam");
    tell(&mut bed, 1, "Second.").unwrap();
    bed.wait(11 * MINUTE);
    bed.at_once(|bed| {
        assert_eq!(hear(bed), ["First."]);
        bed.deliver("sam");
        bed.connect("sam");
    });
    assert_eq!(said(&mut bed), ["Second."]);
}

#[test]
fn a_second_stop_outranks_a_comment_that_came_before_it() {
    let mut bed = running();
    stop(&mut bed, 1).unwrap();
    bed.at_once(|bed| {
        bed.comment("ada", "ACME-1", "Go on.");
        bed.place.tick();
        stop(bed, 1).unwrap();
    });
    bed.wait(DAY);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 blocked"]);
}

#[test]
fn a_stop_holds_against_a_comment_of_the_same_instant() {
    let mut bed = running();
    bed.at_once(|bed| {
        bed.comment("ada", "ACME-1", "Mind the rounding.");
        stop(bed, 1).unwrap();
    });
    bed.wait(DAY);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 blocked"]);
}

#[test]
fn a_message_to_a_chat_session_does_not_take_back_a_ticket_that_it_filed() {
    let mut bed = Bed::chatty("sam", "");
    bed.write(1, None, "Please say hi.");
    let (run, request) = (bed.session().run, RequestKey::of_title("Say hi"));
    bed.ask_office("sam", AgentMessage::WorkCheck { run, request: request.clone() }).unwrap();
    let key = bed.file_as_agent("Say hi", "sam");
    let link = AgentMessage::WorkLink { run, request, ticket: bed.as_read(&key), say: None };
    bed.assign("ada", "ACME-1", "bob");
    tell(&mut bed, 1, "Be brief.").unwrap();
    assert_eq!(hear(&mut bed), ["Be brief."]);
    bed.ask_office("sam", link).unwrap();
    bed.wait(MINUTE);
    assert_eq!((bed.ticket("ACME-1"), bed.status_of(2)), ("ready bob".into(), ItemStatus::Canceled));
}
