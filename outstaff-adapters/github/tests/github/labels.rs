//! People who change labels by hand.

use std::time::Duration;

use outstaff_core::ticket::{Expect, LinkKind, NewTicket, Status, TicketEdit};
use outstaff_ports::contract::workplace::{Seat, once, refused};
use serde_json::{Value, json};

use crate::stage::{SAM, Stage, Watch};

fn label(stage: &Stage, name: &str) {
    stage.ada("POST", "issues/1/labels", json!({ "labels": [name] }));
}

fn unlabel(stage: &Stage, name: &str) {
    stage.ada("DELETE", &format!("issues/1/labels/{}", name.replace(' ', "%20")), Value::Null);
}

fn labels(stage: &Stage) -> Vec<String> {
    let issue = stage.ada("GET", "issues/1", Value::Null);
    issue["labels"].as_array().unwrap().iter().map(|label| label["name"].as_str().unwrap().into()).collect()
}

#[tokio::test]
async fn the_label_that_came_last_counts_and_a_swap_is_one_change() {
    let stage = Stage::new();
    stage.ada(
        "POST",
        "issues",
        json!({ "title": "By hand", "labels": ["status:In Review", "agent:sam", "status: needs triage"] }),
    );
    let mut watch = Watch::new(&stage).await;
    stage.github.advance(Duration::from_secs(60));
    label(&stage, "Status: in progress");
    label(&stage, "agent:rae");
    let ticket = watch.tracker.ticket(&"SHOP-1".into()).await.unwrap();
    assert_eq!((ticket.status, ticket.assignee), (Status::Active, Some("acme-rae[bot]".into())));
    assert_eq!(ticket.labels, ["status: needs triage".into()]);
    assert_eq!(
        watch.news().await,
        ["ada: ticket.moved SHOP-1 review > active", "ada: ticket.assigned SHOP-1 acme-rae[bot]"]
    );

    ["status:In Review", "Status: in progress"].iter().for_each(|name| unlabel(&stage, name));
    label(&stage, "status:Blocked");
    assert_eq!(watch.news().await, ["ada: ticket.moved SHOP-1 active > blocked"]);
    ["agent:sam", "agent:rae"].iter().for_each(|name| unlabel(&stage, name));
    assert_eq!(watch.news().await, ["ada: ticket.assigned SHOP-1 nobody"]);
    stage.ada("PATCH", "issues/1", json!({ "state": "closed", "state_reason": "not_planned" }));
    assert_eq!(watch.news().await, ["ada: ticket.moved SHOP-1 blocked > canceled"]);
}

#[tokio::test]
async fn an_agents_change_is_one_event_and_leaves_one_label_of_each_kind() {
    let stage = Stage::new();
    stage.ada("POST", "issues", json!({ "title": "Handed on", "assignees": ["ada"], "labels": ["bug"] }));
    let (mut watch, sam, key) = (Watch::new(&stage).await, stage.tracker(Seat::Developer).await, "SHOP-1".into());
    let mut hand = async |status, to: &str| {
        let assign = TicketEdit::Assign { to: Some(to.into()), expect: Expect::Anything };
        sam.edit(&key, &[TicketEdit::Move { to: status, expect: Expect::Anything }, assign], None).await.unwrap();
        (watch.news().await.join("; ").replace(&format!("{SAM}: ticket."), ""), labels(&stage).join(", "))
    };
    for (status, to, news, left) in [
        (
            Status::Active,
            SAM,
            "moved SHOP-1 ready > active; assigned SHOP-1 acme-sam[bot]",
            "agent:sam, bug, status:In Progress",
        ),
        (Status::Review, "ada", "moved SHOP-1 active > review; assigned SHOP-1 ada", "bug, status:In Review"),
        (Status::Canceled, "ada", "moved SHOP-1 review > canceled", "bug"),
        (Status::Backlog, "ada", "moved SHOP-1 canceled > backlog", "bug, status:Backlog"),
    ] {
        assert_eq!(hand(status, to).await, (news.into(), left.into()));
    }
    refused(sam.edit(&key, &[TicketEdit::AddLabel("agent:rae".into())], None).await);
}

#[tokio::test]
async fn a_label_named_like_a_path_removes_no_other() {
    let stage = Stage::new();
    stage.ada("POST", "issues", json!({ "title": "Odd", "labels": ["..", "a/b?c#d", "bug"] }));
    let (sam, key) = (stage.tracker(Seat::Developer).await, "SHOP-1".into());
    refused(sam.edit(&key, &[TicketEdit::RemoveLabel("..".into())], None).await);
    sam.edit(&key, &[TicketEdit::RemoveLabel("a/b?c#d".into())], None).await.unwrap();
    assert_eq!(labels(&stage), ["..", "bug"]);
}

#[tokio::test]
async fn a_new_description_keeps_the_links_and_the_marker_at_its_end() {
    let stage = Stage::new();
    let (sam, new) = (stage.tracker(Seat::Developer).await, NewTicket::titled("Linked"));
    let (key, other) = (sam.create(&new, once("a")).await.unwrap().key, sam.create(&new, None).await.unwrap().key);
    let edits =
        [TicketEdit::Link { kind: LinkKind::Relates, other: other.clone() }, TicketEdit::Describe("New.".into())];
    sam.edit(&key, &edits, None).await.unwrap();
    let detail = sam.detail(&key, 0).await.unwrap();
    assert_eq!((&*detail.body, detail.related), ("New.", vec![other]));
    assert_eq!(sam.create(&new, once("a")).await.unwrap().key, key);
}

/// Or closing it would unblock the team's ticket, or finish it as a parent.
#[tokio::test]
async fn a_link_that_only_a_strangers_issue_claims_does_not_count() {
    let stage = Stage::new();
    stage.ada("POST", "issues", json!({ "title": "Ours" }));
    let body = "Spam.\n\n<!-- outstaff:links -->\nPart of: #1\nBlocks: #1";
    stage.github.call("mallory", "POST", "shop/issues", json!({ "title": "Theirs", "body": body }));
    let theirs = stage.tracker(Seat::Office).await.ticket(&"SHOP-2".into()).await.unwrap();
    assert_eq!((theirs.parent, theirs.blocks), (None, vec![]));
}
