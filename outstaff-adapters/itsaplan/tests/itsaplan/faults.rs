//! Nothing is lost or doubled when the service misbehaves.

use std::time::Duration;

use outstaff_core::doc::{DocEdit, NewDoc};
use outstaff_core::ids::TicketKey;
use outstaff_core::ticket::EditOutcome::Made;
use outstaff_core::ticket::{Expect, NewTicket, Status, TicketEdit};
use outstaff_fixtures::itsaplan::{FakePlan, Version};
use outstaff_fixtures::proxy::Fault;
use outstaff_ports::contract::workplace::{Seat, not_found, once};
use outstaff_ports::{PortError, PortResult};
use serde_json::json;

use crate::bench::{Bench, NOTHING, Reader, VERSIONS};

fn first() -> TicketKey {
    "ACME-1".into()
}

fn start() -> TicketEdit {
    TicketEdit::Move { to: Status::Active, expect: Expect::Still(Status::Ready) }
}

/// Tries again after an outage, as an agent does.
async fn outlast<T>(attempt: impl AsyncFn() -> PortResult<T>) -> T {
    match attempt().await {
        Err(error) if error.is_outage() => attempt().await.unwrap(),
        outcome => outcome.unwrap(),
    }
}

#[tokio::test]
async fn both_ports_of_a_key_together_stay_under_the_rate_limit() {
    let bench = Bench::new(Version::Later);
    bench.fake.file("Popular", None);
    let (tracker, knowledge) = (bench.tracker(Seat::Office).await, bench.knowledge(Seat::Office).await);
    let mut readers = tokio::task::JoinSet::new();
    for _ in 0..8 {
        let (tracker, knowledge, key) = (tracker.clone(), knowledge.clone(), first());
        readers.spawn(async move {
            for _ in 0..11 {
                tokio::try_join!(tracker.ticket(&key), knowledge.search("", 1)).unwrap();
            }
        });
    }
    readers.join_all().await;
    assert!(bench.cost() > 176);
    assert_eq!(bench.fake.plan().limited, 0);
}

#[tokio::test]
async fn a_rate_limit_is_waited_out_in_each_of_its_forms() {
    let limited = async |version, answer: Fault| {
        let bench = Bench::new(version);
        bench.fake.file("Limited", None);
        bench.proxy.fail_once("POST", "/comments", answer);
        bench.fake.plan().burst = 2;
        let said = [TicketEdit::Comment("Once".into())];
        bench.tracker(Seat::Developer).await.edit(&first(), &said, None).await.unwrap();
        assert_eq!((bench.fake.comments("ACME-1").len(), bench.proxy.faults().len()), (1, 1));
    };
    let early = Fault::Error(500, r#"{"error":"Rate limit exceeded."}"#);
    tokio::join!(limited(Version::Early, early), limited(Version::Later, Fault::RateLimit(1)));
}

#[tokio::test]
async fn another_server_error_is_repeated_for_a_read_and_not_for_a_write() {
    let bench = Bench::new(Version::Early);
    bench.fake.file("Shaky", None);
    let sam = bench.tracker(Seat::Developer).await;
    bench.proxy.fail_once("GET", "/issues/1", Fault::Status(502));
    sam.ticket(&first()).await.unwrap();
    bench.proxy.fail_once("POST", "/comments", Fault::Error(500, r#"{"error":"Internal server error"}"#));
    assert!(sam.edit(&first(), &[TicketEdit::Comment("Lost".into())], None).await.unwrap_err().is_outage());
    assert_eq!(bench.fake.comments("ACME-1"), NOTHING);
}

#[tokio::test]
async fn a_lost_reply_doubles_no_write() {
    let bench = Bench::new(Version::Later);
    let (tracker, knowledge) = (bench.tracker(Seat::Developer).await, bench.knowledge(Seat::Developer).await);
    let mut answered = std::collections::HashSet::new();
    bench.proxy.fail(move |seen| {
        (seen.method != "GET" && answered.insert((seen.method.clone(), seen.target.clone())))
            .then_some(Fault::LostReply)
    });

    outlast(async || tracker.create(&NewTicket::titled("Once"), once("ticket")).await).await;
    let edits = [start(), TicketEdit::Note("Started.".into()), TicketEdit::Comment("More.".into())];
    assert_eq!(outlast(async || tracker.edit(&first(), &edits, once("act")).await).await, [Made; 3]);
    outlast(async || tracker.attach(&first(), "log.txt", b"log".into(), once("file")).await).await;
    outlast(async || tracker.create_milestone("Launch", "").await).await;
    let new = NewDoc { title: "Plan".into(), body: "Draft.".into(), parent: None };
    let doc = outlast(async || knowledge.create(&new, once("doc")).await).await.id;
    let edit = DocEdit { based_on: 1, title: None, body: Some("Final.".into()) };
    assert_eq!(outlast(async || knowledge.update(&doc, &edit).await).await.version, 2);
    outlast(async || knowledge.comment(&doc, None, "Good.", once("remark")).await).await;
    outlast(async || knowledge.link_ticket(&doc, &first()).await).await;

    let counts = [
        tracker.list(&Default::default()).await.unwrap().len(),
        tracker.attachments(&first()).await.unwrap().len(),
        tracker.milestones(true).await.unwrap().len(),
        knowledge.search("", 10).await.unwrap().len(),
        knowledge.threads(&doc).await.unwrap().len(),
        knowledge.linked(&first()).await.unwrap().len(),
    ];
    assert_eq!((counts, bench.fake.comments("ACME-1").len(), bench.proxy.faults().len()), ([1; 6], 2, 10));
}

#[tokio::test]
async fn a_move_whose_reply_was_lost_does_not_undo_what_a_human_did_since() {
    let bench = Bench::new(Version::Early);
    bench.fake.file("Contested", Some("sam"));
    let sam = bench.tracker(Seat::Developer).await;
    bench.proxy.fail_once("PATCH", "/issues", Fault::Status(503));
    sam.edit(&first(), &[start()], once("act")).await.unwrap_err();
    bench.proxy.fail_once("PATCH", "/issues", Fault::LostReply);
    sam.edit(&first(), &[start()], once("act")).await.unwrap_err();
    assert_eq!(bench.fake.standing("ACME-1").0, "In Progress");
    bench.change("ACME-1", json!({ "columnId": 2 }));
    assert_eq!(sam.edit(&first(), &[start()], once("act")).await.unwrap(), [Made]);
    assert_eq!(bench.fake.standing("ACME-1").0, "Todo");
}

#[tokio::test]
async fn a_new_process_finishes_an_edit_that_was_cut_short() {
    let bench = Bench::new(Version::Early);
    bench.fake.file("Interrupted", Some("sam"));
    let edits = [start(), TicketEdit::Note("One".into()), TicketEdit::Comment("Two".into())];
    for allowed in [0, 1] {
        let mut comments = 0;
        bench.proxy.fail(move |seen| {
            comments += usize::from(seen.method == "POST");
            (seen.method == "POST" && comments > allowed).then_some(Fault::Status(503))
        });
        bench.tracker(Seat::Developer).await.edit(&first(), &edits, once("act")).await.unwrap_err();
    }
    bench.proxy.heal();
    bench.change("ACME-1", json!({ "columnId": 2 }));
    let sam = bench.tracker(Seat::Developer).await;
    sam.edit(&first(), &edits, once("act")).await.unwrap();
    let read = sam.detail(&first(), 10).await.unwrap();
    assert_eq!(Vec::from_iter(read.comments.iter().map(|comment| &comment.body)), ["One", "Two"]);
    assert_eq!(read.ticket.status, Status::Ready);
}

#[tokio::test]
async fn an_hours_outage_loses_nothing() {
    for bench in VERSIONS.map(Bench::new) {
        let mut reader = Reader::from_now(&bench).await;
        bench.proxy.fail(|_| Some(Fault::Status(503)));
        for minute in [1, 30, 60] {
            bench.fake.plan().ahead = Duration::from_secs(60 * minute);
            bench.fake.file("Meanwhile", None);
        }
        assert!(reader.office.feed(reader.cursor.clone()).await.unwrap_err().is_outage());
        bench.proxy.heal();
        assert_eq!(reader.news().await, ["ada filed ACME-1", "ada filed ACME-2", "ada filed ACME-3"]);
        assert_eq!(reader.news().await, NOTHING);
    }
}

#[tokio::test]
async fn a_bad_key_a_lost_seat_or_a_lost_project_is_never_taken_for_a_deleted_ticket() {
    let bench = Bench::new(Version::Early);
    bench.fake.file("Still there", None);
    let mut reader = Reader::from_now(&bench).await;
    reader.office.ticket(&first()).await.unwrap();
    bench.fake.comment("ada", "ACME-1", "Meanwhile");
    let fault = async || reader.office.ticket(&first()).await.unwrap_err();
    let is_about = |error, what| matches!(error, PortError::NotSetUp(why) if why.contains(what));

    bench.fake.plan().set_key_valid("office", false);
    assert!(matches!(fault().await, PortError::Unavailable(why) if why.contains("does not take the key")));
    bench.fake.plan().set_key_valid("office", true);
    bench.fake.plan().exists = false;
    assert!(is_about(fault().await, "no such project"));
    bench.fake.plan().exists = true;
    bench.proxy.fail(|_| Some(Fault::Error(404, "404 page not found")));
    assert!(fault().await.is_outage());
    bench.proxy.heal();
    assert_eq!(reader.news().await, ["ada: Meanwhile"]);

    bench.fake.call("ada", "DELETE", "/issues/101", json!(null));
    not_found(reader.office.ticket(&first()).await);
    bench.fake.plan().remove_member("office");
    assert!(is_about(reader.office.ticket(&first()).await.unwrap_err(), "not a member"));
}

#[tokio::test]
async fn deleted_comments_issues_and_users_stop_nothing() {
    for bench in VERSIONS.map(Bench::new) {
        let (fake, mut reader) = (&bench.fake, Reader::from_now(&bench).await);
        fake.file("Kept", None);
        let last_seen = fake.comment("ada", "ACME-1", "Regretted");
        assert_eq!(reader.news().await.len(), 2);
        fake.plan().delete_comment(&last_seen["id"]);
        for login in ["gone", "left"] {
            fake.plan().add_member(login, login);
            fake.comment(login, "ACME-1", "Bye");
        }
        bench.change("ACME-1", json!({ "assigneeUserId": FakePlan::user_id("gone") }));
        fake.plan().delete_user("gone");
        fake.plan().remove_member("left");
        fake.file("Mistake", Some("sam"));
        fake.call("ada", "DELETE", "/issues/102", json!(null));
        fake.comment("ada", "ACME-1", "Still here");

        assert_eq!(reader.news().await, ["nobody: Bye", "nobody: Bye", "ada edited ACME-1", "ada: Still here"]);
        let comments = reader.office.detail(&first(), 10).await.unwrap().comments;
        assert_eq!(
            Vec::from_iter(comments.iter().map(|it| it.author.as_str())),
            ["unknown[bot]", "unknown[bot]", "ada"]
        );
    }
}

#[tokio::test]
async fn a_feed_that_never_gets_past_its_first_page_is_an_outage() {
    let bench = Bench::new(Version::Early);
    let reader = Reader::from_now(&bench).await;
    bench.proxy.fail(|_| Some(Fault::Answer(r#"{"items":[],"nextCursor":{"ts":"2027-01-02","id":1}}"#)));
    assert!(reader.office.feed(reader.cursor.clone()).await.unwrap_err().is_outage());
}
