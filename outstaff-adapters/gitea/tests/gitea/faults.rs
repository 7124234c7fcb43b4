//! Nothing is lost or doubled when the server, or the way to it, fails.

use outstaff_core::event::{FeedEntry, Happening};
use outstaff_core::pull_request::{MergeMethod, NewReview, Place, PrState, ReviewState};
use outstaff_core::ticket::{NewTicket, TicketEdit, TicketFilter};
use outstaff_fixtures::gitea::{Gitea, unique};
use outstaff_fixtures::proxy::Fault;
use outstaff_ports::PortError;
use outstaff_ports::contract::workplace::{Seat, once};
use serde_json::json;

use crate::stage::{Stage, news, shop};

/// Each entry as its author, its type and its words.
fn told(entries: Vec<FeedEntry>) -> Vec<String> {
    let line = |entry: FeedEntry| {
        let start = format!("{} {}", entry.by.unwrap().login, entry.what.event_type());
        match entry.what {
            Happening::TicketCommented { body, .. } | Happening::PrComment { body, .. } => format!("{start} {body}"),
            Happening::PrReviewSubmitted { comments, .. } => format!("{start} {}", comments.len()),
            _ => start,
        }
    };
    entries.into_iter().map(line).collect()
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn many_pages_are_read_through_failures_and_rate_limits() {
    let stage = Stage::new().await;
    let (office, mut cursor) = (stage.tracker(Seat::Office).await, None);
    stage.gitea.call("ada", "POST", "issues", json!({ "title": "Before the baseline" }));
    assert_eq!(news(office.feed(None).await, &mut cursor), []);
    for number in 0..11 {
        stage.gitea.call("ada", "POST", "issues", json!({ "title": "Another" }));
        stage.gitea.call("ada", "POST", "issues/1/comments", json!({ "body": number.to_string() }));
    }
    // Each request fails twice before it is answered.
    let mut attempts = std::collections::HashMap::<String, usize>::new();
    stage.proxy.fail(move |seen| {
        let attempt = attempts.entry(seen.target.clone()).and_modify(|count| *count += 1).or_default();
        [Fault::RateLimit(0), Fault::Status(502)].get(*attempt).copied()
    });
    let (filed, said): (Vec<_>, _) = told(news(office.feed(cursor.clone()).await, &mut cursor))
        .into_iter()
        .partition(|it| it == "ada ticket.created");
    assert_eq!(filed.len(), 11);
    assert_eq!(said, Vec::from_iter((0..11).map(|number| format!("ada ticket.commented {number}"))));
    assert_eq!(news(office.feed(cursor.clone()).await, &mut cursor), []);
    assert_eq!(office.list(&TicketFilter::default()).await.unwrap().len(), 12);
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_review_that_leaves_pages_of_the_timeline_empty_hides_nothing_after_it() {
    let stage = Stage::new().await;
    let (id, office, human) = (stage.propose().await.id, stage.vcs(Seat::Office).await, stage.vcs(Seat::Human).await);
    let mut cursor = Some(office.feed(None).await.unwrap().cursor);
    let comments = vec![(Place { path: "a.txt".into(), line: Some(1) }, "No.".into()); 15];
    human
        .review(&id, &NewReview { state: ReviewState::ChangesRequested, body: String::new(), comments }, None)
        .await
        .unwrap();
    human.comment(&id, "After.", None).await.unwrap();
    assert_eq!(stage.gitea.call("ada", "GET", "issues/1/timeline?page=2&limit=5", json!({})), json!(null));
    // As a server that gives a timeline only in pages.
    let is_unpaged = |target: &str| target.contains("/timeline") && !target.contains("page=");
    stage.proxy.fail(move |seen| is_unpaged(&seen.target).then_some(Fault::Answer("null")));
    let heard = told(news(office.feed(cursor.clone()).await, &mut cursor));
    assert_eq!(heard, ["ada pr.review_submitted 15", "ada pr.comment After."]);
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn neither_an_unsent_review_nor_an_absurd_line_hides_what_follows() {
    let stage = Stage::new().await;
    let (id, office) = (stage.propose().await.id, stage.vcs(Seat::Office).await);
    let mut cursor = Some(office.feed(None).await.unwrap().cursor);
    let review = |event, count, line: u64| {
        let comments = vec![json!({ "path": "a.txt", "new_position": line, "body": "Hm." }); count];
        stage.gitea.call(
            "rae",
            "POST",
            "pulls/1/reviews",
            json!({ "event": event, "body": "Hm.", "comments": comments }),
        );
    };
    review("COMMENT", 1, 1 << 40);
    review("PENDING", 9, 1);
    stage.gitea.call("ada", "POST", "issues/1/comments", json!({ "body": "After." }));
    let heard = told(news(office.feed(cursor.clone()).await, &mut cursor));
    assert_eq!(heard, ["rae pr.review_submitted 1", "ada pr.comment After."]);
    assert_eq!(office.threads(&id).await.unwrap()[0].place.line, None);
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_drafted_review_is_told_once_and_a_reply_into_it_stays_its_authors() {
    let stage = Stage::new().await;
    let (pr, office) = (stage.propose().await, stage.vcs(Seat::Office).await);
    let mut cursor = Some(office.feed(None).await.unwrap().cursor);
    let comments = json!([{ "path": "a.txt", "new_position": 1, "body": "Why?" }]);
    let unsent = json!({ "event": "PENDING", "body": "Nearly.", "comments": comments });
    let review = stage.gitea.call("ada", "POST", "pulls/1/reviews", unsent)["id"].to_string();
    let place = [("origin", "timeline"), ("side", "proposed"), ("line", "1"), ("path", "a.txt")];
    let reply = [("single_review", "true"), ("reply", &review), ("latest_commit_id", pr.head_commit.as_str())];
    let fields = [&place, &reply[..], &[("content", "Not Ada's words.")]].concat();
    stage.gitea.submit_form("rae", "pulls/1/files/reviews/comments", &fields);
    stage.gitea.call(
        "ada",
        "POST",
        &format!("pulls/1/reviews/{review}"),
        json!({ "event": "COMMENT", "body": "Nearly." }),
    );
    let joined = stage.gitea.call("ada", "GET", &format!("pulls/1/reviews/{review}/comments"), json!({}));
    assert_eq!(joined.as_array().unwrap().len(), 2);
    let heard = told(news(office.feed(cursor.clone()).await, &mut cursor));
    assert_eq!(heard, ["rae pr.review_submitted 1", "ada pr.review_submitted 1"]);
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn an_account_that_is_shut_out_makes_no_pull_request_look_gone() {
    let (mut stage, user) = (Stage::new().await, unique("reader"));
    stage.gitea.admit(&user, "read");
    let narrow = json!({ "name": "narrow", "scopes": ["read:issue"] });
    let narrow = Gitea::administer("POST", &format!("users/{user}/tokens"), narrow)["sha1"].take();
    stage.secrets.insert("GITEA_OFFICE_TOKEN".into(), narrow.as_str().unwrap().into());
    let office = stage.vcs(Seat::Office).await;
    for (password, shut_out, remedy) in
        [(false, false, "that scope"), (true, false, "Sign in once"), (false, true, "an admin")]
    {
        let account = json!({ "login_name": user, "must_change_password": password, "prohibit_login": shut_out });
        Gitea::administer("PATCH", &format!("admin/users/{user}"), account);
        let error = office.pull_request(&"shop#1".parse().unwrap()).await.unwrap_err();
        assert!(matches!(&error, PortError::NotSetUp(why) if why.contains(remedy)), "{error:?}");
    }
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_repository_that_fails_at_the_baseline_loses_nothing_after_it() {
    let (mut stage, other) = (Stage::new().await, Gitea::new_repo());
    let url = format!("{}/{}", other.url, other.repo);
    stage.team["repos"].as_array_mut().unwrap().push(json!({ "name": "books", "url": url }));
    let (office, failing) = (stage.vcs(Seat::Office).await, stage.gitea.repo.clone());
    stage.proxy.fail(move |seen| seen.target.contains(&failing).then_some(Fault::Status(502)));
    let mut cursor = Some(office.feed(None).await.unwrap().cursor);
    stage.proxy.heal();
    stage.propose().await;
    assert_eq!(told(news(office.feed(cursor.clone()).await, &mut cursor)), ["sam pr.opened"]);
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_write_whose_reply_is_lost_is_made_once() {
    let stage = Stage::new().await;
    let (new, sam, ada) =
        (stage.branch("a", &[("a.txt", "a\n")]).await, stage.vcs(Seat::Developer).await, stage.vcs(Seat::Human).await);
    stage.proxy.fail(|seen| (seen.method == "POST" && !seen.target.ends_with("/labels")).then_some(Fault::LostReply));

    let id = sam.open(&shop(), &new).await.unwrap().id;
    let comments = vec![(Place { path: "a.txt".into(), line: Some(1) }, "Why?".into())];
    ada.review(&id, &NewReview { state: ReviewState::Approved, body: "Fine.".into(), comments }, once("a"))
        .await
        .unwrap();
    sam.reply(&id, &sam.threads(&id).await.unwrap()[0].id, "Because.", once("a")).await.unwrap();
    sam.comment(&id, "Thanks.", once("a")).await.unwrap();
    assert_eq!(ada.merge(&id, MergeMethod::Squash, None).await.unwrap().state, PrState::Merged);
    let (said, threads) = (ada.conversation(&id).await.unwrap(), ada.threads(&id).await.unwrap());
    assert_eq!([said.comments.len(), said.reviews.len(), threads[0].comments.len()], [1, 2, 2]);

    let key = stage.tracker(Seat::Developer).await.create(&NewTicket::titled("Once"), once("a")).await.unwrap().key;
    let remark = [TicketEdit::Comment("Once.".into())];
    // The second is made by another process, which remembers nothing.
    stage.tracker(Seat::Developer).await.edit(&key, &remark, once("b")).await.ok();
    let tracker = stage.tracker(Seat::Developer).await;
    tracker.edit(&key, &remark, once("b")).await.unwrap();
    assert_eq!(tracker.list(&TicketFilter::default()).await.unwrap().len(), 1);
    assert_eq!(tracker.detail(&key, 10).await.unwrap().comments.len(), 1);
    assert!(stage.proxy.faults().len() >= 7);
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn what_happens_while_a_token_is_no_good_is_told_to_the_next_one() {
    let mut stage = Stage::new().await;
    let (user, good) = (unique("reader"), stage.secrets.clone());
    stage.gitea.admit(&user, "read");
    stage.secrets.insert("GITEA_OFFICE_TOKEN".into(), Gitea::token(&user).into());
    let office = stage.tracker(Seat::Office).await;
    let mut cursor = Some(office.feed(None).await.unwrap().cursor);
    let token = Gitea::administer("GET", &format!("users/{user}/tokens"), json!({}))[0]["id"].clone();
    Gitea::administer("DELETE", &format!("users/{user}/tokens/{token}"), json!({}));
    stage.gitea.call("ada", "POST", "issues", json!({ "title": "Meanwhile" }));
    for error in [office.feed(cursor.clone()).await.unwrap_err(), office.ticket(&"SHOP-1".into()).await.unwrap_err()] {
        assert!(matches!(&error, PortError::NotSetUp(why) if why.contains("valid token")), "{error:?}");
    }
    stage.secrets = good;
    let heard = stage.tracker(Seat::Office).await.feed(cursor.clone()).await;
    assert_eq!(told(news(heard, &mut cursor)), ["ada ticket.created"]);
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn deleted_and_edited_comments_and_deleted_users_disturb_nothing() {
    let (stage, leaver) = (Stage::new().await, unique("leaver"));
    let (id, office) = (stage.propose().await.id, stage.vcs(Seat::Office).await);
    let mut cursor = Some(office.feed(None).await.unwrap().cursor);
    let say = |user: &str, body: &str| {
        format!(
            "issues/comments/{}",
            stage.gitea.call(user, "POST", "issues/1/comments", json!({ "body": body }))["id"]
        )
    };
    let edited = say("ada", "First.");
    assert_eq!(told(news(office.feed(cursor.clone()).await, &mut cursor)), ["ada pr.comment First."]);

    stage.gitea.admit(&leaver, "write");
    stage.gitea.call("ada", "PATCH", &edited, json!({ "body": "First, reworded." }));
    stage.gitea.call("ada", "DELETE", &say("ada", "Never mind."), json!({}));
    say(&leaver, "Farewell.");
    let review = json!({ "event": "COMMENT", "comments": [{ "path": "a.txt", "new_position": 1, "body": "Hm." }] });
    stage.gitea.call(&leaver, "POST", "pulls/1/reviews", review);
    Gitea::administer("DELETE", &format!("admin/users/{leaver}"), json!({}));
    say("ada", "Last.");
    let heard = told(news(office.feed(cursor.clone()).await, &mut cursor));
    assert_eq!(heard, ["Ghost pr.comment Farewell.", "Ghost pr.review_submitted 1", "ada pr.comment Last."]);
    assert_eq!(office.pull_request(&id).await.unwrap().unresolved_threads, 1);
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_repository_that_is_gone_holds_up_no_other_and_deletes_no_ticket() {
    let (mut stage, other) = (Stage::new().await, Gitea::new_repo());
    let url = format!("{}/{}", other.url, other.repo);
    stage.team["repos"].as_array_mut().unwrap().insert(0, json!({ "name": "old", "url": url }));
    let (office, tracker) = (stage.vcs(Seat::Office).await, stage.tracker(Seat::Office).await);
    let mut cursor = Some(office.feed(None).await.unwrap().cursor);
    other.call("ada", "DELETE", "", json!({}));
    stage.propose().await;
    assert_eq!(told(news(office.feed(cursor.clone()).await, &mut cursor)), ["sam pr.opened"]);
    assert!(matches!(office.pull_request(&"old#1".parse().unwrap()).await, Err(PortError::NotFound(_))));
    assert!(
        matches!(tracker.ticket(&"OLD-1".into()).await, Err(PortError::NotSetUp(why)) if why.contains("issues of old"))
    );
    assert!(matches!(office.repository(&"old".into()).await, Err(PortError::NotFound(why)) if why.contains("`url`")));
    stage.gitea.call("ada", "DELETE", "", json!({}));
    assert!(matches!(office.feed(cursor).await, Err(PortError::NotSetUp(why)) if why.contains("pulls of old")));
}
