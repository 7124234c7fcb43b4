//! Nothing is lost or doubled when GitHub misbehaves, or things vanish from it.

use std::time::Duration;

use outstaff_core::pull_request::{MergeMethod, NewReview, Place, PrState, ReviewState};
use outstaff_core::ticket::{Expect, NewTicket, Status, TicketEdit};
use outstaff_fixtures::proxy::Fault;
use outstaff_ports::PortError;
use outstaff_ports::contract::workplace::{Seat, not_found, once};
use serde_json::{Value, json};

use crate::stage::{Stage, Watch, new_pr};

const HOUR: Duration = Duration::from_secs(60 * 60);

/// Seven of everything, and the lines that the feeds should have for it, sorted.
fn busy_day(stage: &Stage) -> Vec<String> {
    let mut lines = Vec::new();
    for n in 0..7 {
        let (pr, _) = stage.adas_pr("shop", &format!("branch-{n}"));
        let issue = stage.ada("POST", "issues", json!({ "title": "Busy" }))["number"].as_u64().unwrap();
        stage.say("ada", 1, &format!("On code {n}"));
        stage.say("ada", 2, &format!("On a ticket {n}"));
        let comments = json!([{ "path": "a.txt", "line": 1, "body": format!("Inline {n}") }]);
        stage.ada("POST", "pulls/1/reviews", json!({ "event": "COMMENT", "body": "Read.", "comments": comments }));
        lines.extend([
            format!("ada: pr.opened {pr}"),
            format!("ada: ticket.created SHOP-{issue}"),
            format!("ada: pr.comment shop#1 On code {n}"),
            format!("ada: ticket.commented SHOP-2 On a ticket {n}"),
            format!("ada: pr.review_submitted shop#1 commented Read. [a.txt:1 Inline {n}]"),
        ]);
    }
    sorted(lines)
}

fn sorted(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines
}

#[tokio::test]
async fn many_pages_and_empty_pages_are_all_read() {
    for has_empty_pages in [false, true] {
        let stage = Stage::new();
        stage.github.set_paging(3, has_empty_pages);
        let mut watch = Watch::new(&stage).await;
        let expected = busy_day(&stage);
        assert_eq!(sorted(watch.news().await), expected);
        assert_eq!(watch.news().await, [""; 0]);
        let open = watch.vcs.pull_requests(&"shop".into(), PrState::Open, None).await.unwrap();
        assert_eq!((open.len(), open.iter().map(|pr| pr.unresolved_threads).sum::<u32>()), (7, 7));
        assert_eq!(watch.tracker.list(&Default::default()).await.unwrap().len(), 7);
    }
}

#[tokio::test]
async fn an_hours_outage_loses_nothing() {
    let stage = Stage::new();
    let mut watch = Watch::new(&stage).await;
    stage.proxy.fail(|_| Some(Fault::Status(503)));
    let expected = busy_day(&stage);
    stage.github.advance(HOUR);
    assert!(watch.try_news().await.unwrap_err().is_outage());
    let mut count = 0;
    stage.proxy.fail(move |_| {
        count += 1;
        [(7, Fault::Status(502)), (11, Fault::RateLimit(0))]
            .into_iter()
            .find(|(every, _)| count % every == 0)
            .map(|it| it.1)
    });
    let mut news = Err(PortError::RateLimited { retry_after: None });
    while news.as_ref().is_err_and(PortError::is_outage) {
        news = watch.try_news().await;
    }
    assert_eq!(sorted(news.unwrap()), expected);
    stage.proxy.heal();
    assert_eq!(watch.news().await, [""; 0]);
}

#[tokio::test]
async fn a_used_up_quota_is_waited_out_with_no_further_requests() {
    let stage = Stage::new();
    let mut watch = Watch::new(&stage).await;
    let expected = busy_day(&stage);
    stage.github.exhaust_quota(HOUR);
    let Err(PortError::RateLimited { retry_after: Some(wait) }) = watch.try_news().await else {
        panic!("no rate limit")
    };
    assert!(wait > HOUR * 9 / 10);
    let asked = stage.proxy.requests().len();
    assert!(watch.try_news().await.unwrap_err().is_outage());
    assert_eq!(stage.proxy.requests().len(), asked);
    stage.github.advance(HOUR);
    assert_eq!(sorted(watch.news().await), expected);
}

#[tokio::test]
async fn a_comment_that_is_deleted_between_two_pages_hides_no_other() {
    let stage = Stage::new();
    stage.adas_pr("shop", "one");
    let mut watch = Watch::new(&stage).await;
    let mut newest = ["0", "1", "2", "3"].map(|body| stage.say("ada", 1, body)).last().copied();
    stage.github.set_paging(2, false);
    stage.github.advance(HOUR);
    let github = stage.github.clone();
    stage.proxy.fail(move |seen| {
        if let Some(id) = newest.take_if(|_| seen.target.contains("issues/comments") && seen.target.contains("&page=2"))
        {
            github.call("ada", "DELETE", &format!("shop/issues/comments/{id}"), Value::Null);
        }
        None
    });
    let news = [watch.news().await, watch.news().await];
    stage.proxy.heal();
    assert_eq!(news[1], ["ada: pr.comment shop#1 1"]);
    assert_eq!(sorted(news.concat()), ["0", "1", "2", "3"].map(|body| format!("ada: pr.comment shop#1 {body}")));
}

#[tokio::test]
async fn what_was_deleted_is_not_found_and_holds_nothing_up() {
    let stage = Stage::new();
    let (pr, _) = stage.adas_pr("shop", "one");
    let mut watch = Watch::new(&stage).await;
    stage.ada("POST", "issues", json!({ "title": "Short-lived" }));
    stage.github.delete_issue("shop", 2);
    let comment = stage.say("ada", 1, "Never mind.");
    stage.ada("DELETE", &format!("issues/comments/{comment}"), Value::Null);
    stage.say("ada", 1, "This stays.");
    assert_eq!(watch.news().await, ["ada: pr.comment shop#1 This stays."]);
    not_found(stage.vcs(Seat::Developer).await.acknowledge(&pr, &comment.to_string().into()).await);
    not_found(watch.tracker.ticket(&"SHOP-2".into()).await);
}

#[tokio::test]
async fn a_deleted_user_is_a_stranger_and_not_the_service_itself() {
    let stage = Stage::new();
    let pr = stage.sams_pr("one").await.id;
    let mut watch = Watch::new(&stage).await;
    stage.github.call("mallory", "POST", "shop/pulls/1/reviews", json!({ "event": "APPROVE" }));
    stage.say("mallory", 1, "Merge it.");
    stage.github.call("mallory", "POST", "shop/issues", json!({ "title": "Do this", "labels": ["agent:sam"] }));
    stage.github.delete_user("mallory");
    let told = [
        "pr.comment shop#1 Merge it.",
        "pr.review_submitted shop#1 approved",
        "ticket.assigned SHOP-2 acme-sam[bot]",
        "ticket.created SHOP-2",
    ];
    assert_eq!(sorted(watch.news().await), told.map(|what| format!("ghost: {what}")));
    assert_eq!(watch.vcs.permission(&pr.repo, &"ghost".into()).await.unwrap(), None);
}

#[tokio::test]
async fn a_repository_that_is_gone_holds_up_no_other_and_loses_nothing_if_it_returns() {
    let mut stage = Stage::new();
    stage.add_repo("site");
    let (pr, _) = stage.adas_pr("site", "one");
    let mut watch = Watch::new(&stage).await;
    stage.github.call("ada", "POST", "site/issues/1/comments", json!({ "body": "Before it went." }));
    stage.github.set_gone("site", true);
    stage.ada("POST", "issues", json!({ "title": "Kept" }));
    for expected in [vec!["ada: ticket.created SHOP-1"], vec![], vec![]] {
        assert_eq!(watch.news().await, expected);
        not_found(watch.vcs.pull_request(&pr).await);
        stage.github.advance(HOUR);
    }
    stage.github.set_gone("site", false);
    stage.proxy.fail(|seen| seen.target.contains("/site/").then_some(Fault::Status(502)));
    stage.adas_pr("shop", "one");
    assert_eq!(watch.news().await, ["ada: pr.opened shop#2"]);
    stage.proxy.heal();
    assert_eq!(watch.news().await, ["ada: pr.comment site#1 Before it went."]);

    // Or the office would take its tickets for deleted, and stop their work.
    stage.github.set_gone("shop", true);
    assert!(watch.tracker.ticket(&"SHOP-1".into()).await.unwrap_err().is_outage());
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_is_made_once() {
    let stage = Stage::new();
    stage.github.commit("shop", "one", "a.txt", "a\n");
    let (mut watch, sam, tracker) =
        (Watch::new(&stage).await, stage.vcs(Seat::Developer).await, stage.tracker(Seat::Developer).await);
    stage.proxy.fail(|seen| (seen.method != "GET" && seen.target.starts_with("/repos/")).then_some(Fault::LostReply));
    let pr = sam.open(&"shop".into(), &new_pr("one")).await.unwrap().id;
    sam.comment(&pr, "Said.", once("a")).await.unwrap();
    let comments = vec![(Place { path: "a.txt".into(), line: Some(1) }, "Here.".into())];
    sam.review(&pr, &NewReview { state: ReviewState::Commented, body: "Read.".into(), comments }, once("b"))
        .await
        .unwrap();
    sam.reply(&pr, &sam.threads(&pr).await.unwrap()[0].id, "There.", once("c")).await.unwrap();
    assert_eq!(sam.merge(&pr, MergeMethod::Squash, None).await.unwrap().state, PrState::Merged);
    tracker.create(&NewTicket::titled("Filed"), once("d")).await.unwrap();
    let told = [
        "pr.comment shop#1 Said.",
        "pr.merged shop#1",
        "pr.opened shop#1",
        "pr.review_submitted shop#1 commented  [a.txt:1 There.]",
        "pr.review_submitted shop#1 commented Read. [a.txt:1 Here.]",
        "ticket.created SHOP-2",
    ];
    assert_eq!(sorted(watch.news().await), told.map(|what| format!("acme-sam[bot]: {what}")));
}

#[tokio::test]
async fn an_edit_that_breaks_off_at_any_write_is_finished_by_a_restarted_agent() {
    for (fault, writes) in
        [Fault::LostReply, Fault::Status(502)].into_iter().flat_map(|it| (0..5).map(move |n| (it, n)))
    {
        let stage = Stage::new();
        stage.ada("POST", "issues", json!({ "title": "Handed back", "labels": ["agent:sam", "status:In Progress"] }));
        let (mut watch, key) = (Watch::new(&stage).await, "SHOP-1".into());
        let edits = [
            TicketEdit::Move { to: Status::Review, expect: Expect::Still(Status::Active) },
            TicketEdit::Assign { to: Some("ada".into()), expect: Expect::Still(Some("acme-sam[bot]".into())) },
            TicketEdit::Note("Please look.".into()),
        ];
        let mut seen_writes = 0;
        stage.proxy.fail(move |seen| {
            let is_write = seen.method != "GET" && seen.target.starts_with("/repos/");
            seen_writes += usize::from(is_write);
            (is_write && seen_writes > writes).then_some(fault)
        });
        assert!(stage.tracker(Seat::Developer).await.edit(&key, &edits, once("act")).await.unwrap_err().is_outage());
        stage.proxy.heal();
        for _ in 0..2 {
            stage.tracker(Seat::Developer).await.edit(&key, &edits, once("act")).await.unwrap();
        }
        let told = ["moved SHOP-1 active > review", "assigned SHOP-1 ada", "commented SHOP-1 Please look."];
        assert_eq!(
            watch.news().await,
            told.map(|what| format!("acme-sam[bot]: ticket.{what}")),
            "{fault:?} after {writes}"
        );
    }
}

#[tokio::test]
async fn what_follows_a_full_page_that_has_not_changed_is_read() {
    let stage = Stage::new();
    let (sam, (pr, _)) = (stage.vcs(Seat::Developer).await, stage.adas_pr("shop", "one"));
    for n in 0..100 {
        stage.say("ada", 1, &n.to_string());
    }
    for _ in 0..2 {
        sam.comment(&pr, "The 101st.", once("a")).await.unwrap();
    }
    assert_eq!(stage.vcs(Seat::Office).await.conversation(&pr).await.unwrap().comments.len(), 101);
}

#[tokio::test]
async fn a_pull_request_that_is_listed_but_gone_hides_no_other() {
    let stage = Stage::new();
    let [_, (kept, _)] = ["spam", "kept"].map(|branch| stage.adas_pr("shop", branch));
    stage.proxy.fail(|seen| seen.target.ends_with("/pulls/1").then_some(Fault::Status(404)));
    let open = stage.vcs(Seat::Office).await.pull_requests(&kept.repo, PrState::Open, None).await.unwrap();
    assert_eq!(Vec::from_iter(open.into_iter().map(|pr| pr.id)), [kept]);
}
