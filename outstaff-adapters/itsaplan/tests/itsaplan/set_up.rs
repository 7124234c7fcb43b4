//! Keys, options, and what each server turns out to offer.

use outstaff_core::adapter::Capability::*;
use outstaff_core::adapter::PortKind;
use outstaff_core::ticket::NewTicket;
use outstaff_fixtures::itsaplan::{FakePlan, Version};
use outstaff_ports::contract::workplace::{Seat, forbidden};
use outstaff_ports::{Adapter, PortError};
use serde_json::json;

use crate::bench::Bench;

#[tokio::test]
async fn capabilities_are_those_of_the_server() {
    let offered = async |bench: &Bench, port| bench.adapter.capabilities(&bench.context(Seat::Office), port).await;
    let lacks = |answer, what| matches!(answer, Err(PortError::Unsupported(why)) if why.contains(what));

    let early = Bench::new(Version::Early);
    assert_eq!(offered(&early, PortKind::Tracker).await.unwrap(), [TrackerFields, TrackerInitiatives]);
    assert!(lacks(offered(&early, PortKind::Knowledge).await, "has no documents"));
    assert_eq!(early.knowledge(Seat::Office).await.feed(None).await.unwrap().entries, []);

    let mut later = Bench::new(Version::Later);
    assert_eq!(
        offered(&later, PortKind::Tracker).await.unwrap(),
        [TrackerDevelopment, TrackerFields, TrackerInitiatives]
    );
    assert_eq!(offered(&later, PortKind::Knowledge).await.unwrap(), [KnowledgeIssueLinks, KnowledgeNotes]);
    later.fake.plan().switched_off = vec!["initiatives", "documents"];
    assert_eq!(offered(&later, PortKind::Tracker).await.unwrap(), [TrackerDevelopment, TrackerFields]);
    assert!(lacks(offered(&later, PortKind::Knowledge).await, "switched off"));
    let milestones = later.tracker(Seat::Office).await.milestones(false).await;
    assert!(matches!(milestones, Err(PortError::Unsupported(_))));

    later.fake.plan().switched_off.clear();
    let integrations = &mut later.team["integrations"];
    integrations["knowledge"] = std::mem::replace(&mut integrations["tracker"], json!("other"));
    assert_eq!(offered(&later, PortKind::Knowledge).await.unwrap(), [KnowledgeNotes]);
}

#[tokio::test]
async fn a_board_without_every_column_is_refused_with_their_names() {
    let bench = Bench::on(FakePlan::new_project(Version::Early, "office", "Office"));
    let why = bench.adapter.capabilities(&bench.context(Seat::Office), PortKind::Tracker).await.unwrap_err();
    assert!(matches!(why, PortError::NotSetUp(why) if why.contains("has no column `In Review` or `Blocked`.")));
}

#[tokio::test]
async fn a_bad_key_is_refused_at_the_start_by_its_name() {
    let bench = Bench::new(Version::Early);
    for (login, secret) in [("rae", "ITSAPLAN_API_KEY_RAE: "), ("office", "ITSAPLAN_API_KEY: ")] {
        bench.fake.plan().set_key_valid(login, false);
        let why = bench.adapter.capabilities(&bench.context(Seat::Office), PortKind::Tracker).await.unwrap_err();
        assert!(matches!(why, PortError::NotSetUp(why) if why.starts_with(secret)));
    }
}

#[tokio::test]
async fn nobody_writes_with_anothers_key() {
    let mut bench = Bench::new(Version::Early);
    bench.fake.file("To read", None);
    bench.secrets.retain(|name, _| name == "ITSAPLAN_API_KEY");
    let (ada, sam, new) =
        (bench.tracker(Seat::Human).await, bench.tracker(Seat::Developer).await, NewTicket::titled("No"));
    assert_eq!(bench.cost(), 0, "making a port asks nothing");
    assert!(forbidden(ada.create(&new, None).await).contains("ITSAPLAN_API_KEY_ADA"));
    let why = sam.create(&new, None).await.unwrap_err().to_string();
    assert!(why.contains("that of office, but `identities.tracker` says sam"), "{why}");
    assert_eq!(ada.list(&Default::default()).await.unwrap().len(), 1);

    bench.secrets.clear();
    let missing = bench.adapter.tracker(&bench.context(Seat::Developer)).await.err().unwrap();
    assert_eq!(missing.to_string(), "It's a Plan needs a key. Set the secret ITSAPLAN_API_KEY_SAM.");
}

#[tokio::test]
async fn one_key_never_goes_to_two_servers() {
    let (mut bench, other) = (Bench::new(Version::Later), FakePlan::start(Version::Later));
    bench.team["integrations"]["knowledge"] = json!({ "adapter": "itsaplan", "url": other.url() });
    let why = bench.adapter.capabilities(&bench.context(Seat::Office), PortKind::Knowledge).await.unwrap_err();
    assert!(matches!(why, PortError::NotSetUp(why) if why.contains("on one server")));
}
