use std::time::Duration;

use outstaff_core::permissions::{ToolCall, Verdict};
use outstaff_core::protocol::{AgentMessage, OfficeMessage};
use outstaff_core::work::{HandBackStatus, WorkKind};
use outstaff_fixtures::disk::SmallDisk;
use outstaff_fixtures::network::isolated;
use outstaff_fixtures::processes::is_running;
use outstaff_ports::{Clock, TurnEnd, TurnPurpose};
use serde_json::json;

use crate::harness::{World, code, hear, offer, soon};

const SERVER: &str = "sleep 600 > /dev/null 2>&1 & echo $!";

#[tokio::test]
async fn nothing_to_review_gets_one_reminder_and_is_then_blocked() {
    let (mut world, _agent, mut office) = World::started().await;
    world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await.hand_back("done").await;
    world.cue(TurnPurpose::Reminder).await.end(TurnEnd::Finished, "I need the key from https://keys.example/ada.");

    let journal = world.cue(TurnPurpose::Journal).await;
    assert!(matches!(journal.host.judge(&ToolCall::Other("Skill".into())), Verdict::Deny { .. }));
    assert_eq!(code(journal.verb("me", json!({})).await), "verb.denied");
    let entry = "Done: Looked.\nDecisions: none\nOpen: The key.\nLinks: none";
    journal.end(TurnEnd::Finished, entry);

    let hand_back = office.take_hand_back().await;
    assert_eq!((hand_back.status, hand_back.journal.as_deref()), (HandBackStatus::Blocked, Some(entry)));
    assert_eq!(hand_back.summary, "I need the key from https://keys.example/ada.");
    assert_eq!(hand_back.links, ["https://keys.example/ada"]);
    assert_eq!(Vec::from_iter(hand_back.usage.iter().map(|it| (it.input_tokens, it.cost_micro_usd))), [(30, Some(15))]);
}

#[tokio::test]
async fn the_reminder_can_still_bring_a_result_and_a_failed_journal_turn_costs_nothing() {
    let (mut world, _agent, mut office) = World::started().await;
    world
        .begin(&mut office, &offer("w1.1", WorkKind::Assigned))
        .await
        .end(TurnEnd::Finished, "It was right all along.");
    let reminder = world.cue(TurnPurpose::Reminder).await;
    reminder.host.run_verb("ticket_move", json!({ "key": "acme-1", "status": "done" })).await.unwrap();
    reminder.end(TurnEnd::Finished, "Closed.");
    world.cue(TurnPurpose::Journal).await.end(TurnEnd::Failed("Overloaded.".into()), "");

    let hand_back = office.take_hand_back().await;
    assert_eq!((hand_back.status, hand_back.to_review[0].to_string()), (HandBackStatus::Done, "ACME-1".to_owned()));
    assert!(hand_back.journal.unwrap().starts_with("Done: Closed.\n"));
}

#[tokio::test]
async fn a_stop_from_the_office_interrupts_the_round_and_ends_its_processes() {
    let (mut world, _agent, mut office) = World::started().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    let (server, client) = (cue.sh(SERVER).await, cue.client());
    assert!(is_running(&server));
    office.send(OfficeMessage::Stop { run: "w1.1".parse().unwrap(), reason: "Canceled.".into() });
    soon(cue.stop.raised()).await;
    cue.end(TurnEnd::Failed("Killed.".into()), "Half done.");

    let hand_back = office.take_hand_back().await;
    assert_eq!((hand_back.status, hand_back.summary.as_str()), (HandBackStatus::Interrupted, "Half done."));
    assert!(!is_running(&server));
    assert_eq!(code(tokio::task::spawn_blocking(move || client.git_credential("")).await.unwrap()), "round.over");
}

#[tokio::test]
async fn a_shutdown_hands_back_even_a_runtime_that_does_not_stop() {
    let (mut world, agent, mut office) = World::started().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    let server = cue.sh(SERVER).await;
    world.stop.raise();
    let hear = async { hear!(office, AgentMessage::Handback(hand_back) => hand_back.status) };
    assert_eq!(world.clock.skipping(5, hear).await.1, HandBackStatus::Interrupted);
    assert!(!is_running(&server));
    // The office never answers, and the agent does not wait for ever.
    world.clock.skipping(15, soon(agent.stopped())).await.unwrap();
}

#[tokio::test]
async fn a_round_fails_at_its_time_limit() {
    let (mut world, _agent, mut office) = World::started().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    world.clock.advance(120 * 60);
    soon(cue.stop.raised()).await;
    cue.end(TurnEnd::Interrupted, "");
    assert!(office.take_failure().await.contains("time limit"));
}

#[tokio::test]
#[ignore = "needs `unshare`, `ip` and `mount`"]
async fn a_round_waits_for_room_on_a_full_disk_no_longer_than_its_time_limit() {
    if !isolated() {
        return;
    }
    let mut world = World::new().await;
    world.verb("ticket_create", json!({ "title": "Totals are wrong", "assignee": "sam" })).await.unwrap();
    let disk = SmallDisk::at(world.home.root().to_owned());
    let (_agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    world.clock.advance(60);
    let limit = world.clock.now() + Duration::from_secs(120 * 60);
    disk.fill();
    cue.end(TurnEnd::Failed("No space left.".into()), "");

    // What the round leaves is deleted meanwhile.
    let keep_full = async {
        loop {
            disk.fill();
            tokio::task::yield_now().await;
        }
    };
    let wait_it_out = async {
        soon(world.clock.has_alarm_at(limit)).await;
        world.clock.advance(120 * 60);
        office.take_failure().await
    };
    let failure = tokio::select! { biased; never = keep_full => never, failure = wait_it_out => failure };
    assert!(failure.contains("No space left."), "{failure}");
}

#[tokio::test]
async fn a_panic_fails_the_round_and_not_the_agent() {
    let (mut world, _agent, mut office) = World::started().await;
    let server = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await.sh(SERVER).await;
    assert_eq!(office.take_failure().await, "It crashed: the turn was dropped.");
    assert!(!is_running(&server));
    world.begin(&mut office, &offer("w1.2", WorkKind::Assigned)).await.hand_back("silent").await;
    assert_eq!(office.take_hand_back().await.status, HandBackStatus::Silent);
}
