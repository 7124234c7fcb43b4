//! The tickets' feed, in both of its shapes.

use std::time::Duration;

use outstaff_core::event::Cue;
use outstaff_fixtures::itsaplan::{FakePlan, Version};
use outstaff_ports::contract::workplace::Seat;
use outstaff_ports::{Delivery, Rejection};
use serde_json::json;

use crate::bench::{Bench, NOTHING, Reader, VERSIONS};

#[tokio::test]
async fn nothing_from_before_the_baseline_is_news_and_nothing_is_news_twice() {
    for bench in VERSIONS.map(Bench::new) {
        bench.fake.plan().page_size = 3;
        for _ in 0..10 {
            bench.fake.file("Old", Some("sam"));
        }
        let mut reader = Reader::from_now(&bench).await;
        assert_eq!(reader.news().await, NOTHING);
        bench.fake.comment("ada", "ACME-1", "New");
        assert_eq!(reader.news().await, ["ada: New"]);
        assert_eq!(reader.news().await, NOTHING);
    }
}

#[tokio::test]
async fn many_pages_and_empty_ones_lose_nothing() {
    for bench in VERSIONS.map(Bench::new) {
        bench.fake.file("Busy", None);
        let mut reader = Reader::from_now(&bench).await;
        bench.fake.plan().has_empty_pages = true;
        let said: Vec<_> = (0..350).map(|number| format!("ada: {number}")).collect();
        for number in 0..350 {
            bench.fake.call("ada", "POST", "/issues/101/comments", json!({ "body": number.to_string() }));
        }
        assert_eq!(reader.news().await, said);
        let detail = reader.office.detail(&"ACME-1".into(), 1).await.unwrap();
        assert_eq!((detail.earlier_comments, detail.comments[0].body.as_str()), (349, "349"));
    }
}

#[tokio::test]
async fn a_row_that_commits_late_is_still_told() {
    let bench = Bench::new(Version::Early);
    bench.fake.file("Raced", None);
    let mut reader = Reader::from_now(&bench).await;
    let slow = bench.fake.comment("ada", "ACME-1", "Slow");
    bench.fake.plan().uncommitted.push(slow["id"].clone());
    bench.fake.comment("rae", "ACME-1", "Quick");
    assert_eq!(reader.news().await, ["rae: Quick"]);
    bench.fake.plan().uncommitted.clear();
    assert_eq!(reader.news().await, ["ada: Slow"]);
}

#[tokio::test]
async fn an_idle_poll_is_one_request_however_long_the_history() {
    let bench = Bench::new(Version::Early);
    let mut reader = Reader::from_now(&bench).await;
    for _ in 0..250 {
        bench.fake.file("Old", None);
    }
    assert_eq!(reader.news().await.len(), 250);
    bench.fake.plan().ahead = Duration::from_secs(600);
    for _ in 0..2 {
        assert_eq!(reader.news().await, NOTHING);
    }
    bench.cost();
    assert_eq!((reader.news().await.len(), bench.cost()), (0, 1));
    assert!(reader.cursor.unwrap().as_str().len() < 100);
}

#[tokio::test]
async fn members_and_columns_that_are_new_or_share_a_name_are_told_apart() {
    for bench in VERSIONS.map(Bench::new) {
        let mut reader = Reader::from_now(&bench).await;
        bench.fake.file("Passed around", None);
        assert_eq!(reader.news().await, ["ada filed ACME-1"]);

        bench.fake.plan().add_member("samuel", "Sam");
        let qa =
            bench.fake.call("ada", "POST", "/projects/ACME/columns", json!({ "name": "QA", "stateType": "started" }));
        bench.change("ACME-1", json!({ "assigneeUserId": FakePlan::user_id("samuel"), "columnId": qa["id"] }));
        assert_eq!(reader.news().await, ["ada moved ACME-1 from ready to QA", "ada gave ACME-1 to samuel"]);
        bench.change("ACME-1", json!({ "assigneeUserId": FakePlan::user_id("sam") }));
        assert_eq!(reader.news().await, ["ada gave ACME-1 to sam"]);
        bench.change("ACME-1", json!({ "assigneeUserId": null, "priority": "low", "description": "More" }));
        assert_eq!(reader.news().await, ["ada gave ACME-1 to nobody", "ada edited ACME-1"]);

        let column = json!({ "name": "Staging", "stateType": "started" });
        let staging = bench.fake.call("ada", "POST", "/projects/ACME/columns", column);
        bench.change("ACME-1", json!({ "columnId": staging["id"] }));
        assert_eq!(reader.news().await, ["ada edited ACME-1"]);
    }
}

#[tokio::test]
async fn a_namesake_who_joins_between_two_polls_gets_their_own_ticket() {
    let bench = Bench::new(Version::Early);
    let mut reader = Reader::from_now(&bench).await;
    bench.fake.file("For the other Sam", None);
    reader.news().await;
    bench.fake.plan().add_member("samuel", "Sam");
    bench.change("ACME-1", json!({ "assigneeUserId": FakePlan::user_id("samuel") }));
    assert_eq!(reader.news().await, ["ada gave ACME-1 to samuel"]);
}

#[tokio::test]
async fn deliveries_are_taken_only_by_an_office_that_expects_them() {
    let mut bench = Bench::new(Version::Early);
    let unsigned = Delivery { body: b"{}".to_vec(), ..Delivery::default() };
    let receive = async |bench: &Bench, seat| -> Result<Vec<Cue>, _> { bench.tracker(seat).await.receive(&unsigned) };
    assert_eq!(receive(&bench, Seat::Office).await, Err(Rejection::Unsupported));
    bench.team["office"] = json!({ "events": "webhook" });
    bench.secrets.insert("ITSAPLAN_WEBHOOK_SECRET".into(), "secret".into());
    assert_eq!(receive(&bench, Seat::Office).await, Err(Rejection::BadSignature));
    assert_eq!(receive(&bench, Seat::Developer).await, Err(Rejection::Unsupported));
}
