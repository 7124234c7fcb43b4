//! What the feeds tell, and what they leave out.

use std::time::Duration;

use outstaff_core::ticket::NewTicket;
use outstaff_fixtures::proxy::Fault;
use outstaff_ports::contract::workplace::{Seat, not_found};
use serde_json::json;

use crate::stage::{Stage, Watch};

#[tokio::test]
async fn nothing_from_before_the_baseline_is_news_and_nothing_is_news_twice() {
    let stage = Stage::new();
    stage.adas_pr("shop", "one");
    stage.ada("POST", "issues", json!({ "title": "Old", "labels": ["agent:sam"] }));
    let talk = |text: &str| {
        stage.say("ada", 1, text);
        stage.say("ada", 2, text);
        stage.ada("POST", "pulls/1/reviews", json!({ "event": "COMMENT", "body": text }));
    };
    talk("A minute before.");
    stage.github.advance(Duration::from_secs(60));
    talk("Just before.");
    let mut watch = Watch::new(&stage).await;
    talk("After.");
    let mut news = watch.news().await;
    news.sort();
    assert_eq!(
        news,
        [
            "ada: pr.comment shop#1 After.",
            "ada: pr.review_submitted shop#1 commented After.",
            "ada: ticket.commented SHOP-2 After."
        ]
    );
    for minutes in [0, 4, 4, 60, 24 * 60] {
        stage.github.advance(Duration::from_secs(minutes * 60));
        stage.ada("PATCH", "issues/2", json!({ "title": format!("After {minutes}") }));
        stage.github.commit("shop", "one", "a.txt", &minutes.to_string());
        assert_eq!(watch.news().await, [""; 0]);
    }
    assert!(stage.proxy.requests().iter().all(|seen| !seen.target.starts_with("/repos/acme/shop/events")));
}

#[tokio::test]
async fn a_pending_review_is_not_told_and_a_merge_is_no_closing() {
    let stage = Stage::new();
    let pr = stage.sams_pr("one").await.id;
    let mut watch = Watch::new(&stage).await;
    stage.ada("POST", "pulls/1/reviews", json!({ "body": "Unsent." }));
    stage.ada("PUT", "pulls/1/merge", json!({}));
    assert_eq!(watch.news().await, ["ada: pr.merged shop#1"]);
    assert_eq!(watch.vcs.conversation(&pr).await.unwrap().reviews, []);
}

#[tokio::test]
async fn a_pull_request_is_no_ticket_and_a_ticket_no_pull_request() {
    let stage = Stage::new();
    let (pr, _) = stage.adas_pr("shop", "one");
    let (tracker, vcs) = (stage.tracker(Seat::Developer).await, stage.vcs(Seat::Developer).await);
    let key = tracker.create(&NewTicket::titled("Real"), None).await.unwrap().key;
    not_found(tracker.ticket(&"SHOP-1".into()).await);
    not_found(vcs.comment(&outstaff_core::ids::PrId { number: 2, ..pr }, "Astray.", None).await);
    assert_eq!(tracker.list(&Default::default()).await.unwrap().iter().map(|it| &it.key).collect::<Vec<_>>(), [&key]);
}

#[tokio::test]
async fn a_forks_branch_cannot_pass_for_one_of_the_teams() {
    let stage = Stage::new();
    stage.github.commit("shop", "release", "a.txt", "a");
    stage.github.call(
        "mallory",
        "POST",
        "shop/pulls",
        json!({ "title": "Mine", "head": "mallory:release", "base": "main" }),
    );
    let pr = stage.vcs(Seat::Office).await.pull_request(&"shop#1".parse().unwrap()).await.unwrap();
    assert_eq!(pr.head_ref.as_str(), "mallory:release");
}

#[tokio::test]
async fn what_happens_in_a_repository_that_was_out_of_sight_at_the_start_is_news() {
    let mut stage = Stage::new();
    stage.add_repo("blog");
    stage.proxy.fail(|seen| seen.target.contains("/blog").then_some(Fault::Status(404)));
    let mut watch = Watch::new(&stage).await;
    stage.adas_pr("blog", "one");
    stage.proxy.heal();
    stage.github.advance(Duration::from_secs(60));
    assert_eq!(watch.news().await, ["ada: pr.opened blog#1"]);
}
