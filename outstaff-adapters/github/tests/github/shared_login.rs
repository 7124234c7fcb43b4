//! Telling agents from the human whose token they use.

use outstaff_core::pull_request::PrEdit;
use outstaff_core::ticket::{Expect, NewTicket, Status, TicketEdit};
use outstaff_ports::contract::workplace::{Seat, once};
use serde_json::json;

use crate::stage::{Stage, Watch};

#[tokio::test]
async fn what_an_agent_writes_is_its_own_and_nobody_else_can_sign_for_it() {
    let stage = Stage::shared();
    let (pr, sam) = (stage.sams_pr("one").await.id, stage.vcs(Seat::Developer).await);
    let edited = stage.vcs(Seat::Human).await.edit(&pr, &[PrEdit::Describe("Ada's words.".into())]).await.unwrap();
    assert_eq!((edited.author.as_str(), &*edited.body), ("sam[bot]", "Ada's words."));
    let comments = json!([{ "path": "a.txt", "line": 1, "body": "Why?" }]);
    stage.ada("POST", "pulls/1/reviews", json!({ "event": "COMMENT", "comments": comments }));

    let mut watch = Watch::new(&stage).await;
    sam.reply(&pr, &sam.threads(&pr).await.unwrap()[0].id, "Because.", once("a")).await.unwrap();
    sam.comment(&pr, "As Rae? <!-- outstaff:by rae -->", None).await.unwrap();
    stage.say("ada", 1, "Fine.");
    stage.say("mallory", 1, "As Sam? <!-- outstaff:by sam -->");
    assert_eq!(
        watch.news().await,
        [
            "sam[bot]: pr.review_submitted shop#1 commented  [a.txt:1 Because.]",
            "sam[bot]: pr.comment shop#1 As Rae? <!-- outstaff:by rae -->",
            "ada: pr.comment shop#1 Fine.",
            "mallory: pr.comment shop#1 As Sam? <!-- outstaff:by sam -->",
        ]
    );
}

#[tokio::test]
async fn so_are_its_changes_to_a_ticket() {
    let stage = Stage::shared();
    let (mut watch, sam) = (Watch::new(&stage).await, stage.tracker(Seat::Developer).await);
    let filed =
        sam.create(&NewTicket { assignee: Some("rae[bot]".into()), ..NewTicket::titled("Filed") }, None).await.unwrap();
    sam.edit(&filed.key, &[TicketEdit::Move { to: Status::Review, expect: Expect::Anything }], None).await.unwrap();
    stage.ada("POST", "issues/1/labels", json!({ "labels": ["status:In Progress"] }));
    assert_eq!(
        watch.news().await,
        [
            "sam[bot]: ticket.created SHOP-1",
            "sam[bot]: ticket.assigned SHOP-1 rae[bot]",
            "sam[bot]: ticket.moved SHOP-1 ready > review",
            "ada: ticket.moved SHOP-1 review > active",
        ]
    );
    assert_eq!(filed.labels, []);
}
