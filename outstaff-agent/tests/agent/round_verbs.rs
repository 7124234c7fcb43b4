use outstaff_agent::RoundClient;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::work::{HandBackStatus, WorkKind};
use outstaff_ports::TurnEnd;
use serde_json::json;

use crate::harness::{World, code, offer};

#[tokio::test]
async fn a_pull_request_is_opened_only_from_a_pushed_branch_and_for_the_rounds_ticket() {
    let (mut world, _agent, mut office) = World::started().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    let open = async |base: Option<&str>| cue.verb("pr_open", json!({ "title": "Read UTF-8", "base": base })).await;
    assert_eq!(code(open(None).await), "branch.detached");
    cue.sh("git switch -qc utf; echo one > a.txt; git add .; git commit -qm One").await;
    assert_eq!(code(open(None).await), "branch.not_pushed");
    cue.push().await;
    cue.sh("echo two > a.txt; git commit -qam Two").await;
    assert_eq!(code(open(None).await), "branch.stale");
    assert_eq!(world.data("pr_list", json!({})).await, json!([]));

    cue.push().await;
    assert_eq!(open(None).await.unwrap(), open(None).await.unwrap());
    let listed = &world.data("pr_list", json!({})).await[0];
    let fields = ["repo", "number", "state", "author", "ticket", "head"].map(|name| &listed[name]);
    assert_eq!(json!(fields), json!(["shop", 1, "open", "sam", "ACME-1", "utf"]));
    assert_eq!(world.data("ticket_show", json!({ "key": "ACME-1" })).await["prs"], json!(["shop#1"]));

    cue.sh("git switch -qc more; echo three > a.txt; git commit -qam Three").await;
    cue.push().await;
    assert_eq!(code(open(None).await), "pr.already_open");
    world.verb("ticket_move", json!({ "key": "ACME-1", "status": "canceled" })).await.unwrap();
    assert_eq!(code(open(Some("utf")).await), "ticket.closed");
    world.verb("ticket_move", json!({ "key": "ACME-1", "status": "active" })).await.unwrap();
    assert_eq!(open(Some("utf")).await.unwrap().data["number"], 2);
    assert_eq!(code(cue.verb("pr_merge", json!({ "number": 1 })).await), "pr.not_approved");

    cue.hand_back("done").await;
    let hand_back = office.take_hand_back().await;
    assert_eq!((hand_back.status, hand_back.to_review.len()), (HandBackStatus::Done, 2));
    assert!(
        matches!(&office.overheard[0], AgentMessage::WorkCreated { subject, .. } if subject.to_string() == "shop#1")
    );
}

#[tokio::test]
async fn a_round_that_is_run_again_does_not_repeat_its_writes() {
    let (mut world, _agent, mut office) = World::started().await;
    for run in ["w1.1", "w1.2"] {
        let cue = world.begin(&mut office, &offer(run, WorkKind::Assigned)).await;
        for body in ["Tick", "Tick", run] {
            cue.verb("ticket_comment", json!({ "key": "ACME-1", "body": body })).await.unwrap();
        }
        let filed = cue.verb("ticket_create", json!({ "title": "Follow up" })).await.unwrap().data;
        assert_eq!(json!([filed["key"], filed["status"]]), json!(["ACME-2", "backlog"]));
        cue.end(TurnEnd::Failed("Crashed.".into()), "");
        office.take_failure().await;
    }
    let shown = world.data("ticket_show", json!({ "key": "ACME-1" })).await;
    let bodies = shown["comments"].as_array().unwrap().iter().map(|comment| &comment["body"]);
    assert_eq!(json!(Vec::from_iter(bodies)), json!(["Tick", "Tick", "w1.1", "w1.2"]));
}

#[tokio::test]
async fn the_socket_serves_only_its_round_and_within_its_profile() {
    let (mut world, _agent, mut office) = World::started().await;
    let work = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    let chat = world.begin(&mut office, &offer("w2.1", WorkKind::Chat)).await;
    assert_eq!(code(chat.verb("pr_open", json!({ "title": "No" })).await), "verb.denied");
    assert!(chat.spec.tools.iter().all(|tool| tool.name != "pr_open"));
    assert_eq!(chat.verb("me", json!({})).await.unwrap().data["handle"], "sam");

    let mixed =
        RoundClient::new(work.variable(RoundClient::SOCKET_VARIABLE), chat.variable(RoundClient::SECRET_VARIABLE));
    assert_eq!(
        code(tokio::task::spawn_blocking(move || mixed.git_credential("")).await.unwrap()),
        "round.unauthorized"
    );

    let url = work.sh("git remote get-url origin").await;
    assert_eq!(work.credential(&url.replace("shop", "other")).await, "");
    std::fs::write(work.spec.temp_dir.join("credential"), chat.credential(&url).await).unwrap();
    work.sh("git fetch -q; git switch -qc work; if git push -q origin HEAD; then false; fi").await;
}
