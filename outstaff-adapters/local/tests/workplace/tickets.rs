//! What the built-in tracker promises beyond the contract.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use outstaff_core::event::Happening;
use outstaff_core::ticket::{LinkKind, NewTicket, Status, TicketEdit, TicketFilter};
use outstaff_ports::contract::workplace::{Seat, once};
use serde_json::json;

use crate::site::{Site, fails_with, team};

#[tokio::test]
async fn keys_and_the_feed_outlast_a_restart_and_a_new_prefix() {
    let site = Site::new().await;
    let ada = site.tracker(Seat::Human).await;
    let start = ada.feed(None).await.unwrap().cursor;
    let old = ada.create(&NewTicket::titled("Old"), once("a")).await.unwrap();
    let told = ada.feed(Some(start.clone())).await.unwrap();
    let mut team = team();
    team["integrations"]["tracker"]["project"] = json!("shop");
    let site = site.close().await.open(team).await;
    assert!(ada.ticket(&old.key).await.unwrap_err().is_outage());

    let ada = site.tracker(Seat::Human).await;
    ada.nudged(&start).await;
    assert_eq!(
        (ada.feed(Some(start)).await.unwrap(), ada.feed(None).await.unwrap().cursor),
        (told.clone(), told.cursor)
    );
    assert_eq!(ada.create(&NewTicket::titled("Old"), once("a")).await.unwrap(), old);
    let new = ada.create(&NewTicket { parent: Some("acme-1".into()), ..NewTicket::titled("New") }, None).await.unwrap();
    assert_eq!((new.key.as_str(), new.parent), ("SHOP-2", Some("ACME-1".into())));
    fails_with(ada.ticket(&"SHOP-1".into()).await, "There is no ticket SHOP-1. `ost ticket list`");
}

#[tokio::test]
async fn a_nudge_waits_for_news_and_misses_none() {
    let site = Site::new().await;
    let (ada, office) = (site.tracker(Seat::Human).await, site.tracker(Seat::Office).await);
    let cursor = office.feed(None).await.unwrap().cursor;
    let mut nudged = office.nudged(&cursor);
    assert_eq!((&mut nudged).now_or_never(), None);
    ada.create(&NewTicket::titled("News"), None).await.unwrap();
    nudged.await;
    office.nudged(&cursor).await;
    let caught_up = office.feed(Some(cursor)).await.unwrap().cursor;
    assert_eq!(office.nudged(&caught_up).now_or_never(), None);
}

#[tokio::test(flavor = "multi_thread")]
async fn tickets_filed_together_are_numbered_in_order_and_refused_one_by_one() {
    let site = Site::new().await;
    let ada = site.tracker(Seat::Human).await;
    let mut cursor = ada.feed(None).await.unwrap().cursor;
    let orphan = NewTicket { parent: Some("ACME-9999".into()), ..NewTicket::titled("Orphan") };
    let (fine, ada) = (&NewTicket::titled("Fine"), &ada);
    let three = |at: usize| {
        let orphan = &orphan;
        async move {
            tokio::join!(
                ada.create(fine, once(&at.to_string())),
                ada.create(orphan, None),
                ada.create(fine, once(&at.to_string()))
            )
        }
    };
    for (first, refused, again) in join_all((0..250).map(three)).await {
        assert_eq!(first.unwrap().key, again.unwrap().key);
        fails_with(refused, "no ticket ACME-9999");
    }
    let mut told = Vec::new();
    loop {
        let page = ada.feed(Some(cursor)).await.unwrap();
        told.extend(page.entries.into_iter().map(|entry| entry.what));
        cursor = page.cursor;
        if !page.more {
            break;
        }
    }
    assert_eq!(
        told,
        Vec::from_iter((1..=250).map(|at| Happening::TicketCreated { ticket: format!("ACME-{at}").into() }))
    );
}

#[tokio::test]
async fn both_ends_of_a_link_get_newer_even_when_the_clock_goes_back() {
    let site = Site::new().await;
    let ada = site.tracker(Seat::Human).await;
    let file = async |title| ada.create(&NewTicket::titled(title), None).await.unwrap().key;
    let (one, other) = (file("One").await, file("Other").await);
    for edit in
        [TicketEdit::SetParent(Some(other.clone())), TicketEdit::Link { kind: LinkKind::Blocks, other: other.clone() }]
    {
        let (before, cursor) =
            (ada.list(&TicketFilter::default()).await.unwrap(), ada.feed(None).await.unwrap().cursor);
        site.clock.turn_back(Duration::from_secs(3600));
        ada.edit(&one, &[edit], None).await.unwrap();
        let told: Vec<_> = ada.feed(Some(cursor)).await.unwrap().entries.into_iter().map(|entry| entry.what).collect();
        for ticket in before {
            assert!(ada.ticket(&ticket.key).await.unwrap().updated_at > ticket.updated_at);
            assert!(told.contains(&Happening::TicketEdited { ticket: ticket.key }));
        }
    }
    fails_with(
        ada.edit(&other, &[TicketEdit::Link { kind: LinkKind::Blocks, other: one }], None).await,
        "neither could",
    );
}

#[tokio::test]
async fn one_bad_edit_undoes_the_rest_and_says_why() {
    let site = Site::new().await;
    let ada = site.tracker(Seat::Human).await;
    let big = NewTicket { body: "ü".repeat(1024 * 1024), ..NewTicket::titled("Big") };
    let key = ada.create(&big, None).await.unwrap().key;
    let (before, cursor) = (ada.detail(&key, 10).await.unwrap(), ada.feed(None).await.unwrap().cursor);
    for (bad, words) in [
        (TicketEdit::Retitle(" \n".into()), "blank"),
        (TicketEdit::Retitle("🙂".repeat(4097)), "4096 characters"),
        (TicketEdit::Describe(format!("{}!", big.body)), "2 MiB"),
        (TicketEdit::Comment(String::new()), "blank"),
        (
            TicketEdit::Assign { to: Some("sma".into()), expect: Default::default() },
            "mean `sam`? Choose one of Ada, sam, rae.",
        ),
        (TicketEdit::Move { to: Status::Unmapped, expect: Default::default() }, "backlog"),
        (TicketEdit::SetPriority(Some(0)), "most urgent is 1"),
        (TicketEdit::SetField { name: "Cost".into(), value: f64::NAN }, "a number"),
        (TicketEdit::SetMilestone(Some("soon".into())), "`ost milestone list`"),
        (TicketEdit::Link { kind: LinkKind::Relates, other: key.clone() }, "itself"),
    ] {
        fails_with(ada.edit(&key, &[TicketEdit::Comment("First.".into()), bad], once("a")).await, words);
    }
    fails_with(ada.attach(&key, "../up.txt", Vec::new(), None).await, "plain file name");
    fails_with(ada.attach(&key, "huge.bin", vec![0; 25 * 1024 * 1024 + 1], None).await, "25 MiB");
    assert!(ada.detail(&key, 10).await.unwrap() == before && before.body == big.body);
    assert_eq!(ada.feed(Some(cursor)).await.unwrap().entries, []);
}
