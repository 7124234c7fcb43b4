use std::sync::Arc;

use outstaff_core::act::{Act, Op};
use outstaff_core::adapter::{Descriptor, PortDescriptor, PortKind};
use outstaff_core::failure::Failure;
use outstaff_core::protocol::{AgentMessage, OfficeMessage, WorkState};
use outstaff_core::repository::Access;
use outstaff_core::team::{Repo, RepoKind};
use outstaff_core::ticket::TicketEdit;
use outstaff_core::work::{HandBackStatus, WorkKind};
use outstaff_ports::contract::runtime::eventually;
use outstaff_ports::{
    Adapter, AdapterContext, MockRuntime, MockTracker, PortError, PortResult, Runtime, Stop, Tracker, TurnEnd,
    TurnPurpose,
};
use serde_json::json;

use crate::harness::{World, code, hear, offer, soon};

fn comment_act(id: &str, tickets: &[&str]) -> Act {
    let op = |&key: &&str| Op::EditTicket { ticket: key.into(), edits: vec![TicketEdit::Comment(id.to_owned())] };
    Act { id: id.into(), ops: tickets.iter().map(op).collect() }
}

#[tokio::test]
async fn a_start_that_cannot_work_names_the_person() {
    let mut world = World::new().await;
    let refusal = OfficeMessage::Error(Failure::new("unauthorized", "The token is wrong."));
    let (refused, _) = tokio::join!(world.builder("sam").start(Stop::new()), world.answer_hello(refusal));
    assert_eq!(refused.unwrap_err(), Failure::new("unauthorized", "The agent sam cannot start. The token is wrong."));

    let (stranger, _) = tokio::join!(world.builder("kim").start(Stop::new()), world.connection());
    assert_eq!(code(stranger), "person.unknown");

    let stop = Stop::new();
    let (unanswered, ()) = tokio::join!(world.builder("sam").start(stop.clone()), async { stop.raise() });
    assert_eq!(code(unanswered), "agent.stopped");
}

/// A runtime that does not put its tool calls to the policy.
struct Unruly;

#[async_trait::async_trait]
impl Adapter for Unruly {
    fn descriptor(&self) -> Descriptor {
        let port = PortDescriptor::new(PortKind::Runtime);
        Descriptor { name: "puppet".into(), ports: vec![port] }
    }

    async fn runtime(&self, _: &AdapterContext) -> PortResult<Arc<dyn Runtime>> {
        Ok(Arc::new(MockRuntime::new()))
    }
}

#[tokio::test]
async fn a_runtime_that_is_missing_or_cannot_enforce_the_policy_stops_the_start() {
    let mut world = World::new().await;
    let unruly = world.builder("sam").registry(world.registry.clone().with(Unruly));
    let (refused, _) = tokio::join!(unruly.start(Stop::new()), world.connection());
    assert_eq!(code(refused), "runtime.permissions");

    world.change_team(|team| team.integrations.runtime.adapter = "absent".into());
    let (refused, _) = tokio::join!(world.builder("sam").start(Stop::new()), world.connection());
    let message = refused.unwrap_err().message;
    assert!(message.contains("The agent sam") && message.contains("no adapter `absent`"), "{message}");
}

#[tokio::test]
async fn a_repository_that_cannot_be_reached_does_not_keep_the_others_from_being_cloned() {
    let mut world = World::new().await;
    world.change_team(|team| {
        let gone = Repo { name: "gone".into(), kind: RepoKind::Other, ..team.repos[0].clone() };
        team.repos.insert(0, gone);
        team.people[0].repos.insert("gone".into(), Access::Read);
    });
    let (_agent, _office) = world.start().await;
    let cloned = world.home.repo(&"shop".into()).join("AGENTS.md");
    eventually(|| cloned.exists()).await;
    assert!(!world.home.repo(&"gone".into()).exists());
}

#[tokio::test]
async fn a_hand_back_outlasts_an_outage_and_only_lost_runs_are_declined() {
    let (mut world, _agent, mut office) = World::started().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    cue.hand_back("blocked").await;
    let (_, sent) = hear!(office, AgentMessage::Handback(hand_back) => hand_back);
    drop(office);

    world.welcome.resume = vec!["w1.1".parse().unwrap(), "w9.2".parse().unwrap()];
    let mut office = world.reconnection().await;
    let (id, again) = hear!(office, AgentMessage::Handback(hand_back) => hand_back);
    assert_eq!(again, sent);
    assert_eq!(hear!(office, AgentMessage::Decline { run } => run).1.to_string(), "w9.2");
    office.reply(id, OfficeMessage::Ok {});
    office.answer_status(|_| WorkState::Open).await;

    world.begin(&mut office, &offer("w2.1", WorkKind::Assigned)).await.hand_back("blocked").await;
    assert_eq!(office.take_hand_back().await.run.to_string(), "w2.1");
}

#[tokio::test]
async fn heartbeats_name_the_runs_and_a_silent_office_is_left() {
    let mut world = World::new().await;
    world.welcome.heartbeat_seconds = 100;
    let (_agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    let said = world.clock.skipping(100, office.until_hangup()).await;
    let beats =
        said.iter().filter(|it| matches!(it, AgentMessage::Heartbeat { runs } if runs[0].to_string() == "w1.1"));
    assert_eq!(beats.count(), 3);

    let mut office = world.reconnection().await;
    cue.hand_back("blocked").await;
    assert_eq!(office.take_hand_back().await.status, HandBackStatus::Blocked);
}

#[tokio::test]
async fn an_agent_that_is_replaced_ends_its_round_and_itself() {
    let (mut world, agent, mut office) = World::started().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    office.send(OfficeMessage::Replaced {});
    soon(cue.stop.raised()).await;
    cue.end(TurnEnd::Interrupted, "");
    assert_eq!(code(soon(agent.stopped()).await), "agent.replaced");
}

#[tokio::test]
async fn a_changed_team_is_taken_up_once_the_round_is_over() {
    let (mut world, _agent, mut office) = World::started().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    world.change_team(|team| team.people[0].model = "opus".into());
    drop(office);
    let mut office = world.reconnection().await;
    office.send(OfficeMessage::Offer(Box::new(offer("w2.1", WorkKind::Chat))));
    assert!(!cue.stop.is_raised());
    cue.hand_back("blocked").await;
    let (id, ()) = hear!(office, AgentMessage::Handback(_) => ());
    office.reply(id, OfficeMessage::Ok {});
    assert!(office.until_hangup().await.is_empty() && office.overheard.is_empty());

    let mut office = world.connection().await;
    assert_eq!(world.begin(&mut office, &offer("w2.1", WorkKind::Assigned)).await.spec.model, "opus".into());
}

#[tokio::test]
async fn acts_are_made_in_order_and_once_and_stop_at_a_failure() {
    let (world, _agent, mut office) = World::started().await;
    let mut results = Vec::new();
    for act in [
        comment_act("a", &["ACME-1"]),
        comment_act("b", &["ACME-1", "ACME-9", "ACME-1"]),
        comment_act("a", &["ACME-1"]),
    ] {
        office.send(OfficeMessage::Act(act));
        let (_, result) = hear!(office, AgentMessage::ActResult(result) => result);
        results.push((result.lines.len(), result.error.is_some()));
    }
    assert_eq!(results, [(1, false), (1, true), (1, false)]);
    let comments = world.ada.tracker.as_ref().unwrap().detail(&"ACME-1".into(), 9).await.unwrap().comments;
    assert_eq!(Vec::from_iter(comments.iter().map(|it| format!("{}: {}", it.author, it.body))), ["sam: a", "sam: b"]);
}

/// The built-in workplace, but for a tracker that is away for its first two edits.
struct Flaky(outstaff_ports::Registry);

#[async_trait::async_trait]
impl Adapter for Flaky {
    fn descriptor(&self) -> outstaff_core::adapter::Descriptor {
        outstaff_local::LocalAdapter::default().descriptor()
    }

    async fn vcs(&self, context: &AdapterContext) -> PortResult<Arc<dyn outstaff_ports::Vcs>> {
        Ok(self.0.workplace(context).await?.vcs)
    }

    async fn chat(&self, context: &AdapterContext) -> PortResult<Arc<dyn outstaff_ports::Chat>> {
        Ok(self.0.workplace(context).await?.chat.unwrap())
    }

    async fn tracker(&self, _: &AdapterContext) -> PortResult<Arc<dyn Tracker>> {
        let mut tracker = MockTracker::new();
        tracker.expect_edit().times(2).returning(|_, _, _| Err(PortError::Unavailable("Away.".into())));
        tracker.expect_edit().withf(|_, _, once| *once == Some("start/0".into())).returning(|_, _, _| Ok(Vec::new()));
        Ok(Arc::new(tracker))
    }
}

#[tokio::test]
async fn a_round_waits_for_its_acts_which_wait_out_an_outage() {
    let mut world = World::new().await;
    world.registry = world.registry.clone().with(Flaky(world.registry.clone()));
    let (_agent, mut office) = world.start().await;
    // A round of chat, beside the one that waits, shows that the agent has had the time to start that too.
    office.send(OfficeMessage::Offer(Box::new(offer("w1.1", WorkKind::Assigned))));
    let (id, ()) = hear!(office, AgentMessage::Accept { .. } => ());
    office.send(OfficeMessage::Act(comment_act("start", &["ACME-1"])));
    office.reply(id, OfficeMessage::Accepted { acts: vec!["start".into()] });
    let chat = world.begin(&mut office, &offer("w2.1", WorkKind::Chat)).await;
    assert_eq!(chat.spec.kind, WorkKind::Chat);
    chat.verb("me", json!({})).await.unwrap();
    assert!(world.cues.is_empty());

    let (_, result) = world.clock.skipping(4, async { hear!(office, AgentMessage::ActResult(result) => result) }).await;
    assert_eq!(result.error, None);
    assert_eq!(world.cue(TurnPurpose::Work).await.spec.kind, WorkKind::Assigned);
}
