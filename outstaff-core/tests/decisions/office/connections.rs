//! Offers and runs, across lost connections, silence and restarts.

use outstaff_core::ids::ItemId;
use outstaff_core::office::{Command, Input, Read};
use outstaff_core::protocol::{AgentMessage, OfficeMessage, WorkState};
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::Done;
use outstaff_core::work::ItemStatus;

use super::bed::Flavour::BuiltIn;
use super::bed::{Bed, HOUR, MINUTE, hand_back, team};

fn started(bed: &Bed, person: &str) -> Vec<String> {
    bed.agents[&person.into()].started.iter().map(|offer| offer.run.to_string()).collect()
}

/// Files a ticket for sam, and stops with the offer on its way.
fn offer_is_on_its_way(bed: &mut Bed) {
    bed.frozen = true;
    bed.file("ada", "sam");
    while bed.office.people(bed.place.now)[0].current.is_empty() {
        assert!(bed.step());
    }
}

#[test]
fn work_waits_for_its_agent_and_a_lost_offer_is_made_again() {
    let mut bed = Bed::built_in();
    offer_is_on_its_way(&mut bed);
    bed.disconnect("sam");
    bed.wait(HOUR);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 queued"]);
    bed.connect("sam");
    bed.settle();
    assert_eq!(bed.ticket("ACME-1"), "active sam");
}

#[test]
fn a_late_hello_on_an_earlier_connection_does_not_end_the_agent() {
    let mut bed = Bed::built_in();
    let earlier = bed.agents[&"sam".into()].connection.unwrap();
    bed.connect("sam");
    bed.settle();
    bed.input(Input::Connected { person: "sam".into(), connection: earlier, hello: "0".into() });
    bed.settle();
    bed.file("ada", "sam");
    assert_eq!(started(&bed, "sam"), ["w1.1"]);
}

#[test]
fn an_offer_that_is_never_answered_is_made_again() {
    let mut bed = Bed::built_in();
    bed.with_agent("sam", |sam| sam.habits.accepts_nothing = true);
    bed.file("ada", "sam");
    bed.with_agent("sam", |sam| sam.habits.accepts_nothing = false);
    bed.wait(10 * MINUTE);
    assert_eq!(started(&bed, "sam"), ["w1.2"]);
}

#[test]
fn an_offer_that_a_pause_overtakes_does_not_start() {
    let mut bed = Bed::built_in();
    offer_is_on_its_way(&mut bed);
    bed.steer(Command::Pause { person: None }).unwrap();
    bed.settle();
    assert_eq!((bed.work(), bed.ticket("ACME-1")), (vec!["w1 sam assigned ACME-1 queued".into()], "ready sam".into()));
}

#[test]
fn a_round_outlives_the_office_and_its_hand_back_counts_once() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.file("ada", "sam");
    let run = bed.offer("sam").run;
    bed.disconnect("sam");
    bed.deliver("sam");
    bed.place.now = bed.place.now + HOUR;
    bed.crash();
    bed.connect("sam");
    bed.say("sam", hand_back(run, Done, Vec::new()));
    assert_eq!(bed.ticket("ACME-1"), "review ada");
    assert_eq!(started(&bed, "sam"), ["w1.1", "w2.1"]);
    assert_eq!(bed.judged("agent.handed_back").len(), 1);
}

#[test]
fn a_hand_back_that_was_taken_in_is_judged_after_a_crash() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.open_pr("sam", "ACME-1");
    bed.delay(|read| matches!(read, Read::Ticket(_)));
    bed.hand_back("sam", Done);
    bed.crash();
    bed.release();
    assert_eq!((bed.ticket("ACME-1"), bed.status_of(1)), ("review ada".into(), ItemStatus::Done));
}

#[test]
fn an_agent_that_restarts_gets_the_same_run_with_its_session() {
    let mut bed = Bed::built_in();
    bed.file("kim", "sam");
    bed.file("ada", "sam");
    let run = bed.offer("sam").run;
    bed.say("sam", AgentMessage::Session { run, session_id: "s1".into(), model: None });
    for _ in 0..4 {
        bed.restart_agent("sam");
    }
    let offer = bed.offer("sam");
    assert_eq!((offer.run, offer.session_id, offer.interrupted), (run, Some("s1".into()), true));
    assert_eq!(bed.judged("agent.started").len(), 1);
}

#[test]
fn a_crash_at_any_move_after_an_agent_restarts_leaves_no_offer_hanging() {
    for moves in 0..40 {
        let mut bed = Bed::built_in();
        bed.file("ada", "sam");
        bed.at_once(|bed| {
            bed.restart_agent("sam");
            for _ in 0..moves {
                bed.step();
            }
            bed.crash();
        });
        assert!(bed.is_in_a_round("sam"), "after {moves} moves");
    }
}

#[test]
fn a_silent_run_is_offered_again_once_and_then_blocked() {
    let mut bed = Bed::built_in();
    bed.with_agent("sam", |sam| sam.habits.sends_no_heartbeat = true);
    bed.file("ada", "sam");
    bed.wait(10 * MINUTE);
    assert_eq!((started(&bed, "sam").len(), bed.offer("sam").interrupted), (2, true));
    assert_eq!(bed.store.item(1).failures, 0);
    bed.wait(10 * MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "blocked ada");

    // The office has given the ticket to a human, so a round that turns out to be alive must end.
    bed.with_agent("sam", |sam| sam.habits.sends_no_heartbeat = false);
    bed.wait(MINUTE);
    assert!(!bed.is_in_a_round("sam"));
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 blocked"]);
}

#[test]
fn heartbeats_keep_a_run_alive_and_an_office_that_slept_blames_nobody() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.wait(HOUR);
    bed.sleep(HOUR);
    bed.wait(HOUR);
    assert_eq!(started(&bed, "sam"), ["w1.1"]);
}

#[test]
fn a_hand_back_after_the_run_went_stale_still_counts() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.disconnect("sam");
    bed.wait(HOUR);
    assert_eq!(bed.status_of(1), ItemStatus::Queued);
    bed.deliver("sam");
    bed.connect("sam");
    assert_eq!((bed.ticket("ACME-1"), bed.status_of(1)), ("review ada".into(), ItemStatus::Done));
    assert_eq!(started(&bed, "sam"), ["w1.1"]);
}

#[test]
fn a_ticket_that_is_canceled_while_its_agent_is_away_stops_the_round_on_its_return() {
    for away in [MINUTE, HOUR] {
        let mut bed = Bed::built_in();
        bed.file("ada", "sam");
        bed.disconnect("sam");
        bed.wait(away);
        bed.move_to("ada", "ACME-1", Status::Canceled);
        bed.connect("sam");
        bed.wait(MINUTE);
        assert!(!bed.is_in_a_round("sam"), "after {away:?}");
        assert_eq!(bed.status_of(1), ItemStatus::Canceled);
    }
}

#[test]
fn an_agent_cannot_end_or_write_to_a_teammates_item() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    let (run, before) = (bed.offer("sam").run, bed.store.clone());
    bed.say("kim", hand_back(run, Done, Vec::new()));
    bed.say("kim", AgentMessage::Decline { run });
    bed.say("kim", AgentMessage::Journal { item: run.item, text: "Mine.".into() });
    bed.say("kim", AgentMessage::Journal { item: ItemId(9), text: "Nobody's.".into() });
    assert_eq!(bed.store, before);
}

#[test]
fn an_agent_is_told_where_each_item_stands_long_after_it_closed() {
    let mut bed = Bed::in_review();
    for person in ["sam", "sam", "kim"] {
        bed.file("ada", person);
    }
    bed.move_to("ada", "ACME-3", Status::Canceled);
    bed.crash();
    bed.say("sam", AgentMessage::WorkStatus { items: (1..=5).map(ItemId).collect() });
    let Some(OfficeMessage::WorkStates { states }) = &bed.agents[&"sam".into()].answer else { panic!() };
    let expected = [WorkState::Done, WorkState::Open, WorkState::Canceled, WorkState::NotYours, WorkState::Unknown];
    assert_eq!(states.iter().map(|&(_, state)| state).collect::<Vec<_>>(), expected);
}

#[test]
fn a_note_that_is_sent_again_is_in_the_journal_once() {
    let mut bed = Bed::in_review();
    for _ in 0..2 {
        bed.say("sam", AgentMessage::Journal { item: ItemId(1), text: "Saved.".into() });
        bed.crash();
    }
    assert_eq!(bed.journal(1)[1..], ["Have a look.", "Saved."]);
}

#[test]
fn the_work_and_the_acts_of_someone_who_left_are_dropped() {
    let mut bed = Bed::built_in();
    bed.with_agent("sam", |sam| sam.habits.makes_no_acts = true);
    bed.file("ada", "sam");
    bed.crash_into(team(BuiltIn, "kim", ""));
    assert_eq!((bed.status_of(1), bed.office.health().owed_acts), (ItemStatus::Canceled, 0));
    bed.assign("ada", "ACME-1", "kim");
    assert_eq!(bed.ticket("ACME-1"), "active kim");
}
