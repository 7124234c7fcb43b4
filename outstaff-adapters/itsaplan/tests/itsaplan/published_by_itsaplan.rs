//! The adapter and the fake, each held to what the real 0.13.0 published and answered.

use outstaff_core::event::Cue;
use outstaff_core::ticket::{NewTicket, Status, TicketFilter};
use outstaff_fixtures::itsaplan::{FakePlan, Recordings, Version};
use outstaff_ports::contract::workplace::{Seat, not_found, refused};
use outstaff_ports::{Delivery, PortError, Rejection};
use serde_json::{Value, json};

use crate::bench::{Bench, told};

/// A bench whose adapter gets these recorded replies, for as long as the second value is kept.
fn replaying(calls: &[&str]) -> (Bench, impl Sized + use<>) {
    let (mut bench, (url, serving)) = (Bench::new(Version::Early), Recordings::read().serve(calls));
    bench.team["integrations"]["tracker"]["url"] = url.into();
    (bench, serving)
}

#[tokio::test]
#[ignore = "needs the reference files of It's a Plan"]
async fn the_fakes_exchanges_are_checked_against_the_schema() {
    let bench = Bench::new(Version::Later);
    let before = bench.fake.plan().checked;
    bench.tracker(Seat::Developer).await.create(&NewTicket::titled("Checked"), None).await.unwrap();
    let checked = bench.fake.plan().checked - before;
    assert_eq!(checked, bench.cost());

    let misfit = std::thread::spawn(|| {
        FakePlan::start(Version::Early).call(
            "ada",
            "POST",
            "/projects/ACME/issues",
            json!({ "title": 7, "columnId": 2 }),
        );
    });
    assert!(misfit.join().is_err());
}

#[test]
#[ignore = "needs the reference files of It's a Plan"]
fn the_fake_answers_the_recorded_calls_as_the_service_did() {
    /// Without times and places on the board, which are the fake's own, and watchers, which it does not keep.
    fn comparable(value: &mut Value) {
        let is_kept =
            |key: &str| !["createdAt", "updatedAt", "statusSince", "ts", "position", "watchers"].contains(&key);
        match value {
            Value::Object(fields) => {
                fields.retain(|key, _| is_kept(key));
                fields.values_mut().for_each(comparable);
            }
            Value::Array(items) => items.iter_mut().for_each(comparable),
            _ => {}
        }
    }

    let (calls, fake) = (Recordings::read().calls, FakePlan::new_project(Version::Early, "alex", "Alex"));
    fake.plan().add_member("sam", "Sam");
    let mut text = Value::from(calls.clone()).to_string();
    for member in calls.iter().find(|call| call["name"] == "members").unwrap()["response"]["body"].as_array().unwrap() {
        text =
            text.replace(member["userId"].as_str().unwrap(), &FakePlan::user_id(member["username"].as_str().unwrap()));
    }
    let mut compared = 0;
    for mut call in serde_json::from_str::<Vec<Value>>(&text).unwrap() {
        let (name, request) = (call["name"].take(), call["request"].take());
        let (method, path) = (request["method"].as_str().unwrap(), request["path"].as_str().unwrap());
        let is_used = ["/issues", "/activity", "/initiatives", "/labels", "/columns", "/documents"]
            .iter()
            .any(|it| path.contains(it));
        let is_unused = ["/issues?", "/feed", "/attachments"].iter().any(|it| path.contains(it));
        let is_staged = ["not a member", "rate limited", "invalid body"].iter().any(|it| name == *it);
        if name != "create number field" && (!is_used || is_unused || is_staged) {
            continue;
        }
        if name == "assign" {
            fake.call("alex", "POST", "/projects/ACME/issues", json!({ "title": "Other", "columnId": 2 }));
        }
        let login = if call["as"] == "agent" { "sam" } else { "alex" };
        let (status, mut reply) = fake.try_call(login, method, path, request["body"].clone());
        let mut recorded = Some(call["response"]["body"].take()).filter(|body| body != "").unwrap_or_default();
        [&mut reply, &mut recorded].into_iter().for_each(comparable);
        assert_eq!((json!(status), reply), (call["response"]["status"].take(), recorded), "{name}");
        compared += 1;
    }
    assert_eq!(compared, 35);
}

#[tokio::test]
#[ignore = "needs the reference files of It's a Plan"]
async fn recorded_issues_read_as_tickets() {
    let calls =
        ["project", "issue by number", "board", "activity, whole", "initiatives", "attachments", "download, no key"];
    let (bench, _serving) = replaying(&calls);
    let (office, key) = (bench.tracker(Seat::Office).await, "ACME-1".into());
    let detail = office.detail(&key, 10).await.unwrap();
    let ticket = &detail.ticket;
    assert_eq!((ticket.status, ticket.priority, &ticket.assignee), (Status::Active, Some(2), &Some("sam".into())));
    assert_eq!((&ticket.children, &ticket.blocks), (&vec!["ACME-2".into()], &vec!["ACME-3".into()]));
    assert_eq!(Vec::from_iter(detail.comments.iter().map(|comment| comment.author.as_str())), ["alex", "sam"]);
    assert_eq!(ticket.author, Some("alex".into()));

    let listed = office.list(&TicketFilter::default()).await.unwrap();
    assert_eq!(
        (&listed[0].blocked_by, &listed[1].parent, &listed[2]),
        (&vec![key.clone()], &Some(key.clone()), ticket)
    );
    assert_eq!(office.fields(&key).await.unwrap(), [("Agent tokens".into(), 1234.0)].into());
    let milestone = office.milestones(false).await.unwrap().remove(0);
    assert_eq!((Some(&milestone.milestone), milestone.open_tickets), (ticket.milestone.as_ref(), 1));
    let file = office.attachments(&key).await.unwrap().remove(0);
    assert_eq!(office.attachment(&key, &file.id).await.unwrap().len() as u64, file.size);
}

#[tokio::test]
#[ignore = "needs the reference files of It's a Plan"]
async fn the_recorded_feed_tells_who_did_what() {
    let (bench, _serving) = replaying(&["project", "activity, whole", "issue by number"]);
    let from_the_beginning = json!({ "ACME": { "from": 0, "polled": 0, "seen": {} } }).to_string();
    let page = bench.tracker(Seat::Office).await.feed(Some(from_the_beginning.into())).await.unwrap();
    let mut news = told(&mut None, page);
    news.retain(|line| !line.contains("edited"));
    let expected = [
        "alex filed ACME-1",
        "sam filed ACME-2",
        "alex filed ACME-3",
        "alex gave ACME-1 to sam",
        "sam moved ACME-1 from backlog to active",
        "alex: ",
        "sam: ",
    ];
    assert_eq!(Vec::from_iter(news.iter().filter_map(|line| line.split_inclusive(": ").next())), expected);
}

#[tokio::test]
#[ignore = "needs the reference files of It's a Plan"]
async fn recorded_refusals_get_their_meaning() {
    let read = async |calls: &[&str], key: &str| {
        let (bench, _serving) = replaying(calls);
        bench.tracker(Seat::Office).await.ticket(&key.into()).await
    };
    for calls in [["bad key"], ["short bad key"]] {
        assert!(read(&calls, "ACME-1").await.unwrap_err().to_string().contains("does not take the key"));
    }
    for calls in [&["no key"][..], &["project", "not a member"]] {
        assert!(matches!(read(calls, "ACME-1").await, Err(PortError::NotSetUp(_))), "{calls:?}");
    }
    not_found(read(&["project", "no such issue"], "ACME-999").await);
    assert!(matches!(read(&["project", "rate limited"], "ACME-1").await, Err(PortError::RateLimited { .. })));

    let (bench, _serving) =
        replaying(&["me", "project", "sub-issue of a sub-issue", "create label, default member role"]);
    let (sam, new) = (bench.tracker(Seat::Developer).await, NewTicket::titled("Refused"));
    assert!(refused(sam.create(&new, None).await).contains("400"));
    assert!(refused(sam.create(&NewTicket { labels: vec!["x".into()], ..new }, None).await).contains("no label `x`"));
    let searched = bench.knowledge(Seat::Developer).await.search("", 1).await;
    assert!(matches!(searched, Err(PortError::Unsupported(_))));
}

#[tokio::test]
#[ignore = "needs the reference files of It's a Plan"]
async fn recorded_deliveries_verify_and_altered_ones_do_not() {
    let mut bench = Bench::new(Version::Early);
    bench.team["office"] = json!({ "events": "webhook" });
    bench.secrets.insert("ITSAPLAN_WEBHOOK_SECRET".into(), "<WEBHOOK_SECRET>".into());
    let (office, deliveries, mut cues) = (bench.tracker(Seat::Office).await, Recordings::read().deliveries, Vec::new());
    for recorded in &deliveries {
        let headers = serde_json::from_value(recorded["headers"].clone()).unwrap();
        let delivery = Delivery { headers, body: recorded["body"].as_str().unwrap().into() };
        cues.extend(office.receive(&delivery).unwrap());

        let (mut longer, mut later) = (delivery.clone(), delivery);
        longer.body.push(b' ');
        later.headers.get_mut("x-itsaplan-signature").unwrap().insert(2, '1');
        assert_eq!([longer, later].map(|it| office.receive(&it).unwrap_err()), [Rejection::BadSignature; 2]);
    }
    assert_eq!((deliveries.len(), cues), (19, vec![Cue::Ticket("ACME-3".into())]));
}
