use outstaff_core::failure::Failure;
use outstaff_core::ids::{ItemId, Subject};
use outstaff_core::protocol::{AgentMessage, FRAME_LIMIT, Offer, OfficeMessage, WorkState};
use outstaff_core::work::{Feedback, FeedbackKind, HandBackStatus, TranscriptEntry, WorkKind};
use outstaff_ports::{RuntimeEvent, TurnEnd, TurnPurpose};
use serde_json::json;

use crate::harness::{REPO_SECRET, World, hear, offer, soon};

#[tokio::test]
async fn a_round_runs_in_its_worktree_with_its_variables() {
    let (mut world, _agent, mut office) = World::started().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    assert_eq!(cue.sh("pwd").await, world.home.worktree(&"shop".into(), ItemId(1)).to_str().unwrap());
    assert_eq!(cue.sh("command -v ost").await, world.home.ost().to_str().unwrap());
    let variables =
        cue.sh("echo $OUTSTAFF_ITEM $OUTSTAFF_KIND $OUTSTAFF_TICKET ${OUTSTAFF_PR-none} $MODE $DEPLOY").await;
    assert_eq!(variables, format!("w1 assigned ACME-1 none test {REPO_SECRET}"));
    assert_eq!(cue.sh("ls -ld \"$TMPDIR\" | cut -c1-10").await, "drwx------");
    assert!(cue.turn.prompt.contains("detached at the latest stable") && cue.turn.prompt.contains("AGENTS.md"));
}

#[tokio::test]
async fn feedback_is_seen_and_worked_on_the_pull_requests_branch() {
    let (mut world, _agent, mut office) = World::started().await;
    world.with_pr(&mut office, true).await;
    let pr = "shop#1".parse().unwrap();
    let comment = world.ada.vcs.comment(&pr, "Please add a test.", None).await.unwrap();
    let mut offer = world.offer_on_pr("w2.1", WorkKind::ReviewFeedback).await;
    offer.context.feedback = ["deleted".into(), comment.id.clone()]
        .map(|id| Feedback {
            kind: FeedbackKind::PrComment,
            on: offer.subject.clone(),
            author: Some(comment.author.clone()),
            body: comment.body.clone(),
            comment: Some(id),
            thread: None,
            place: None,
        })
        .into();

    let cue = world.begin(&mut office, &offer).await;
    assert_eq!(world.ada.vcs.seen_by(&pr, &comment.id).await.unwrap(), ["sam".into()]);
    assert!(cue.turn.prompt.contains("> Please add a test."));
    assert_eq!(
        cue.sh("git branch --show-current; echo $OUTSTAFF_PR; git commit -q --allow-empty -m Test").await,
        "totals\n1"
    );
    cue.push().await;
    cue.hand_back("done").await;
    let hand_back = office.take_hand_back().await;
    assert_eq!((hand_back.status, hand_back.to_review), (HandBackStatus::Done, vec![Subject::Pr(pr)]));
}

#[tokio::test]
async fn feedback_on_a_merged_pull_request_is_seen_too() {
    let (mut world, _agent, mut office) = World::started().await;
    world.with_pr(&mut office, false).await;
    world.verb("pr_merge", json!({ "number": 1 })).await.unwrap();
    let pr = "shop#1".parse().unwrap();
    let comment = world.ada.vcs.comment(&pr, "Why this way?", None).await.unwrap();
    let mut offer = world.offer_on_pr("w2.1", WorkKind::MergedFeedback).await;
    offer.context.feedback = vec![Feedback {
        kind: FeedbackKind::PrComment,
        on: offer.subject.clone(),
        author: Some(comment.author),
        body: comment.body,
        comment: Some(comment.id.clone()),
        thread: None,
        place: None,
    }];

    let cue = world.begin(&mut office, &offer).await;
    assert_eq!(world.ada.vcs.seen_by(&pr, &comment.id).await.unwrap(), ["sam".into()]);
    assert_eq!(cue.sh("git branch --show-current").await, "", "a follow-up starts detached");
}

#[tokio::test]
async fn work_runs_one_item_at_a_time_with_chat_beside_it_and_no_offer_twice() {
    let (mut world, _agent, mut office) = World::started().await;
    let first = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    for run in ["w1.1", "w2.1", "w2.1"] {
        office.send(OfficeMessage::Offer(Box::new(offer(run, WorkKind::Assigned))));
    }
    let chat = world.begin(&mut office, &offer("w3.1", WorkKind::Chat)).await;
    assert_eq!((&chat.spec.item_dir, chat.spec.model.as_str()), (&world.home.scratch(ItemId(3)), "haiku"));
    assert_eq!(chat.spec.identity, first.spec.identity);

    first.hand_back("blocked").await;
    let (id, ()) = hear!(office, AgentMessage::Handback(_) => ());
    office.reply(id, OfficeMessage::Ok {});
    assert_eq!(hear!(office, AgentMessage::Accept { run, .. } => run).1.to_string(), "w2.1");
    assert!(!office.overheard.iter().any(|message| matches!(message, AgentMessage::Accept { .. })));
}

#[tokio::test]
async fn an_offer_that_was_withdrawn_is_run_only_if_it_comes_again() {
    let (mut world, _agent, mut office) = World::started().await;
    office.send(OfficeMessage::Offer(Box::new(offer("w1.1", WorkKind::Assigned))));
    let (id, ()) = hear!(office, AgentMessage::Accept { .. } => ());
    office.reply(id, OfficeMessage::Error(Failure::new("withdrawn", "It was canceled.")));
    office.answer_status(|_| WorkState::Canceled).await;
    let next = world.begin(&mut office, &offer("w2.1", WorkKind::Assigned)).await;
    assert_eq!(next.variable("OUTSTAFF_ITEM"), "w2");
    assert!(office.overheard.is_empty());

    let chat = offer("w3.1", WorkKind::Chat);
    office.send(OfficeMessage::Offer(Box::new(chat.clone())));
    let (id, ()) = hear!(office, AgentMessage::Accept { .. } => ());
    office.reply(id, OfficeMessage::Error(Failure::new("withdrawn", "Sam is paused.")));
    assert_eq!(world.begin(&mut office, &chat).await.variable("OUTSTAFF_ITEM"), "w3");
}

#[tokio::test]
async fn a_session_is_reported_and_a_lost_one_is_started_afresh() {
    let (mut world, _agent, mut office) = World::started().await;
    let cue =
        world.begin(&mut office, &Offer { session_id: Some("lost".into()), ..offer("w1.2", WorkKind::Assigned) }).await;
    assert!(cue.spec.resume.is_none() && cue.turn.prompt.contains("could not be resumed"));
    cue.host.report(RuntimeEvent::Session("new".into(), None));
    assert!(hear!(office, AgentMessage::Journal { text, .. } => text).1.contains("could not be resumed"));
    assert_eq!(hear!(office, AgentMessage::Session { session_id, .. } => session_id).1, "new".into());
}

#[tokio::test]
async fn steps_reach_the_office_masked_in_frames_that_fit_with_little_progress() {
    let (mut world, _agent, mut office) = World::started().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    let (_, asked) = hear!(office, AgentMessage::Transcript { first: 1, entries, .. } => entries);
    assert_eq!(asked, [TranscriptEntry::Asked { text: cue.turn.prompt.clone() }]);
    for (seconds, text) in [(0, "Too early"), (30, "Halfway\nand more"), (29, "Too soon")] {
        world.clock.advance(seconds);
        cue.host.report(RuntimeEvent::Step(TranscriptEntry::Said { text: text.to_owned() }));
        hear!(office, AgentMessage::Transcript { .. } => ());
    }
    assert!(matches!(&office.overheard[..], [AgentMessage::Progress { text, .. }] if text == "Halfway"));

    let output = format!("{REPO_SECRET}{}", "\u{1}".repeat(20_000));
    (0..100).for_each(|_| {
        cue.host.report(RuntimeEvent::Step(TranscriptEntry::Returned { ok: true, output: output.clone() }))
    });
    cue.end(TurnEnd::Failed(format!("Bad key {REPO_SECRET}")), "");
    assert_eq!(office.take_failure().await, "Bad key ***");
    let frames = Vec::from_iter(office.overheard.iter().map(|message| json!(message).to_string()));
    assert!(frames.iter().all(|frame| frame.len() < FRAME_LIMIT && !frame.contains(REPO_SECRET)));
    assert_eq!(frames.concat().matches("\"returned\"").count(), 100);
}

#[tokio::test]
async fn what_an_item_leaves_is_saved_and_cleared_once_it_is_over() {
    let (mut world, agent, mut office) = World::started().await;
    let mut temp_dirs = Vec::new();
    for (run, state) in [("w1.1", WorkState::Open), ("w2.1", WorkState::Open), ("w3.1", WorkState::Done)] {
        let cue = world.begin(&mut office, &offer(run, WorkKind::Assigned)).await;
        cue.sh("echo half > notes.txt").await;
        temp_dirs.push(cue.spec.temp_dir.clone());
        cue.hand_back("blocked").await;
        office.take_end(state).await;
    }
    let (_, saved) = hear!(office, AgentMessage::Journal { item: ItemId(3), text } => text);
    assert!(saved.contains("refs/outstaff/saved/w3/"));
    world.stop.raise();
    soon(agent.stopped()).await.unwrap();
    assert!(temp_dirs.iter().all(|dir| !dir.exists()));

    let (_agent, mut office) = world.start().await;
    office.answer_status(|item| if item == ItemId(2) { WorkState::Open } else { WorkState::NotYours }).await;
    // The office never took the first note in, so it comes again.
    let (id, again) = hear!(office, AgentMessage::Journal { item: ItemId(3), text } => text);
    assert_eq!(again, saved);
    office.reply(id, OfficeMessage::Ok {});
    let kept = [1, 2, 3].map(|item| world.home.worktree(&"shop".into(), ItemId(item)).join("notes.txt").exists());
    assert_eq!(kept, [false, true, false]);

    let daily = async { hear!(office, AgentMessage::WorkStatus { items } => items) };
    assert_eq!(world.clock.skipping(24 * 60 * 60, daily).await.1, [ItemId(2)]);
}

#[tokio::test]
async fn a_newer_run_of_an_item_takes_over_from_the_older() {
    let (mut world, _agent, mut office) = World::started().await;
    let old = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    old.sh("echo half > notes.txt").await;
    office.send(OfficeMessage::Offer(Box::new(offer("w1.2", WorkKind::Assigned))));
    soon(old.stop.raised()).await;
    old.end(TurnEnd::Interrupted, "");
    office.take_hand_back().await;
    let (id, ()) = hear!(office, AgentMessage::Accept { .. } => ());
    office.reply(id, OfficeMessage::Accepted { acts: Vec::new() });
    assert_eq!(world.cue(TurnPurpose::Work).await.sh("cat notes.txt").await, "half");
}
