//! What is particular to this service's issues.

use outstaff_core::ids::{PrId, TicketKey};
use outstaff_core::ticket::{EditOutcome, Expect, LinkKind, NewTicket, Status, TicketEdit, TicketFilter};
use outstaff_fixtures::itsaplan::Version;
use outstaff_ports::contract::workplace::{Seat, once, refused};
use serde_json::json;

use crate::bench::{Bench, Reader, VERSIONS};

fn key(number: u32) -> TicketKey {
    format!("ACME-{number}").into()
}

#[tokio::test]
async fn columns_map_by_name_and_then_by_kind() {
    let mut bench = Bench::new(Version::Early);
    bench.team["workflow"] = json!({ "statuses": { "review": "qa" } });
    for (name, kind) in [("QA", "started"), ("Shipped", "completed"), ("Next", "unstarted")] {
        bench.fake.call("ada", "POST", "/projects/ACME/columns", json!({ "name": name, "stateType": kind }));
    }
    bench.fake.file("Wandering", None);
    let (sam, mut statuses) = (bench.tracker(Seat::Developer).await, Vec::new());
    for column in 1..=10 {
        bench.change("ACME-1", json!({ "columnId": column }));
        statuses.push(sam.ticket(&key(1)).await.unwrap().status.as_str());
    }
    assert_eq!(statuses.join(" "), "backlog ready active done canceled unmapped blocked review done unmapped");
    for (to, column) in [(Status::Review, "QA"), (Status::Ready, "Todo")] {
        sam.edit(&key(1), &[TicketEdit::Move { to, expect: Expect::Anything }], None).await.unwrap();
        assert_eq!(bench.fake.standing("ACME-1").0, column);
    }
}

#[tokio::test]
async fn a_list_has_every_ticket_as_it_reads_alone_and_costs_little() {
    let bench = Bench::new(Version::Early);
    for _ in 0..520 {
        bench.fake.file("One of many", Some("sam"));
    }
    let (ada, all) = (bench.tracker(Seat::Human).await, TicketFilter::default());
    for (child, blocker) in [(2, 3), (5, 6)] {
        let link = TicketEdit::Link { kind: LinkKind::BlockedBy, other: key(blocker) };
        ada.edit(&key(child), &[TicketEdit::SetParent(Some(key(child - 1))), link], None).await.unwrap();
    }
    bench.fake.call("ada", "POST", "/issues/105/archive", json!({}));

    let listed = ada.list(&all).await.unwrap();
    assert_eq!(listed.len(), 519);
    for ticket in &listed[514..] {
        assert_eq!(*ticket, ada.ticket(&ticket.key).await.unwrap());
    }
    assert_eq!((&listed[515].children, &listed[517].blocked_by), (&vec![key(5)], &vec![key(3)]));
    bench.cost();
    ada.list(&all).await.unwrap();
    assert!(bench.cost() <= 4, "the board, the two with an archived relative, and perhaps the project");
}

#[tokio::test]
async fn a_ticket_that_is_archived_while_open_is_canceled() {
    let bench = Bench::new(Version::Early);
    bench.fake.file("Shelved", Some("sam"));
    let mut reader = Reader::from_now(&bench).await;
    bench.fake.call("ada", "POST", "/issues/101/archive", json!({}));
    assert_eq!(reader.news().await, ["ada edited ACME-1"]);
    assert_eq!(reader.office.ticket(&key(1)).await.unwrap().status, Status::Canceled);
}

#[tokio::test]
async fn what_the_project_lacks_is_refused_before_anything_changes() {
    let bench = Bench::new(Version::Early);
    bench.fake.file("Kept", None);
    let sam = bench.tracker(Seat::Developer).await;
    for (edit, why) in [
        (TicketEdit::AddLabel("new".into()), "The project has no label `new`. Ask one of its owners to add it."),
        (TicketEdit::SetPriority(Some(5)), "There is no priority 5. Choose 1 (urgent) to 4 (low)."),
        (
            TicketEdit::SetField { name: "Cost".into(), value: 1.0 },
            "The project has no number field `Cost`. Ask one of its owners to add it.",
        ),
    ] {
        let edits = [TicketEdit::Retitle("Changed".into()), edit, TicketEdit::Comment("Said".into())];
        assert_eq!(refused(sam.edit(&key(1), &edits, None).await), why);
    }
    assert_eq!((&bench.fake.issue("ACME-1")["title"], bench.fake.comments("ACME-1").len()), (&json!("Kept"), 0));
}

#[tokio::test]
async fn a_pull_request_that_cannot_be_shown_fails_nothing() {
    for bench in VERSIONS.map(Bench::new) {
        bench.fake.file("Linked", None);
        bench.fake.plan().repositories.push("https://elsewhere.example.test/acme/shop".into());
        let link = TicketEdit::LinkPr { pr: PrId { repo: "shop".into(), number: 4 }, url: None };
        let outcomes = bench.tracker(Seat::Developer).await.edit(&key(1), &[link], once("link")).await;
        assert_eq!(outcomes.unwrap(), [EditOutcome::Unneeded]);
    }
}

#[tokio::test]
async fn a_marker_outlasts_a_new_description_and_counts_only_for_its_author() {
    let bench = Bench::new(Version::Early);
    let (sam, new) = (bench.tracker(Seat::Developer).await, NewTicket::titled("Once"));
    bench.tracker(Seat::Reviewer).await.create(&new, once("a")).await.unwrap();
    assert_eq!(sam.create(&new, once("a")).await.unwrap().key, key(2));
    sam.edit(&key(2), &[TicketEdit::Describe("Better".into())], None).await.unwrap();
    assert_eq!(sam.create(&new, once("a")).await.unwrap().key, key(2));
    assert_eq!(sam.detail(&key(2), 0).await.unwrap().body, "Better");

    let said = [TicketEdit::Comment("Mine".into())];
    bench.tracker(Seat::Reviewer).await.edit(&key(1), &said, once("b")).await.unwrap();
    sam.edit(&key(1), &said, once("b")).await.unwrap();
    assert_eq!(bench.fake.comments("ACME-1").len(), 2);
}

#[tokio::test]
async fn text_of_any_kind_can_be_attached_and_other_types_are_the_servers_to_refuse() {
    let bench = Bench::new(Version::Early);
    bench.fake.file("With files", None);
    let sam = bench.tracker(Seat::Developer).await;
    for (name, content) in [("report.json", &b"{}"[..]), ("Makefile", b"all:"), ("shot.png", b"\x89PNG")] {
        sam.attach(&key(1), name, content.into(), None).await.unwrap();
    }
    let files = bench.fake.call("ada", "GET", "/issues/101/attachments", json!(null));
    let types: Vec<_> = files.as_array().unwrap().iter().map(|file| &file["contentType"]).collect();
    assert_eq!(types, ["text/plain", "text/plain", "image/png"]);
    assert!(
        refused(sam.attach(&key(1), "all.zip", vec![0xff], None).await)
            .contains("\"application/zip\" are not accepted")
    );
}

#[tokio::test]
async fn milestones_come_from_every_page() {
    let bench = Bench::new(Version::Early);
    bench.fake.plan().page_size = 2;
    let sam = bench.tracker(Seat::Developer).await;
    for title in ["1", "2", "3", "4", "5", "1"] {
        sam.create_milestone(title, "").await.unwrap();
    }
    let titles: String = sam.milestones(false).await.unwrap().into_iter().map(|it| it.milestone.title).collect();
    assert_eq!(titles, "12345");
}

#[tokio::test]
async fn links_lead_to_the_web_app_of_each_version() {
    let pages = ["https://plan.example.test/project/ACME/issue/1", "https://plan.example.test/shop/issue/ACME-1"];
    for ((mut bench, project), page) in VERSIONS.map(Bench::new).into_iter().zip(["ACME", "shop.ACME"]).zip(pages) {
        bench.team["integrations"]["tracker"]["web_url"] = "https://plan.example.test/".into();
        bench.team["integrations"]["tracker"]["project"] = project.into();
        let filed = bench.tracker(Seat::Developer).await.create(&NewTicket::titled("Linked"), None).await.unwrap();
        assert_eq!((filed.key, filed.url.as_deref()), (key(1), Some(page)));
    }
}
