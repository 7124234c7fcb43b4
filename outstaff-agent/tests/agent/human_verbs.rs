use outstaff_agent::HumanVerbs;
use outstaff_core::ledger::sha256;
use outstaff_core::time::Timestamp;
use outstaff_core::vault::Publication;
use outstaff_ports::{Acting, AdapterContext, VerbRunner};
use serde_json::{Value, json};

use crate::harness::{World, code};

#[tokio::test]
async fn tickets_are_filed_changed_and_listed() {
    let world = World::new().await;
    for (title, assignee) in [("Ошибка входа", "Sam"), ("Ошибка выхода", "none"), ("Third", "me")]
    {
        world.verb("ticket_create", json!({ "title": title, "assignee": assignee, "body": "Steps" })).await.unwrap();
    }
    world.humans.run("ticket_comment", json!({ "key": "acme-1", "body": "Me too" }), Some("bo".into())).await.unwrap();
    world.verb("ticket_assign", json!({ "key": "ACME-1", "who": "Bo" })).await.unwrap();
    world.verb("ticket_move", json!({ "key": "ACME-1", "status": "Done" })).await.unwrap();

    let shown = world.verb("ticket_show", json!({ "key": "ACME-1" })).await.unwrap();
    assert_eq!(shown.text, "ACME-1 \"Ошибка входа\" (done, bo)\nada filed it:\n> Steps\nbo wrote:\n> Me too");
    let (data, comment) = (&shown.data, &shown.data["comments"][0]);
    assert_eq!(
        json!([data["status"], data["assignee"], comment["author"], comment["body"]]),
        json!(["done", "bo", "bo", "Me too"])
    );

    let keys = async |options: Value| {
        let listed = world.data("ticket_list", options).await;
        Vec::from_iter(listed.as_array().unwrap().iter().map(|ticket| ticket["key"].as_str().unwrap())).join(" ")
    };
    assert_eq!(keys(json!({})).await, "ACME-3 ACME-2 ACME-1");
    assert_eq!(keys(json!({ "limit": u64::MAX })).await, "ACME-3 ACME-2 ACME-1");
    assert_eq!(keys(json!({ "limit": 1 })).await, "ACME-3");
    assert_eq!(keys(json!({ "status": "ready" })).await, "ACME-3 ACME-2");
    assert_eq!(keys(json!({ "assignee": "me" })).await, "ACME-3");
    assert_eq!(keys(json!({ "assignee": "none", "limit": 1 })).await, "ACME-2");
}

#[tokio::test]
async fn a_call_that_names_nothing_real_writes_nothing() {
    let world = World::new().await;
    for (verb, options, expected) in [
        ("ticket_create", json!({ "title": "Fix", "assignee": "kim" }), "person.unknown"),
        ("ticket_create", json!({ "title": "Fix", "status": "soon" }), "status.unknown"),
        ("ticket_show", json!({ "key": "ACME-1" }), "ticket.not_found"),
        ("ticket_comment", json!({ "key": "no key at all", "body": "Hi" }), "ticket.not_found"),
        ("pr_status", json!({ "number": u64::MAX }), "pr.not_found"),
        ("pr_list", json!({ "repo": "shoe" }), "repo.unknown"),
        ("pr_review", json!({ "number": 1, "approve": true, "request_changes": true }), "option.invalid"),
        ("pr_open", json!({ "title": "Fix" }), "option.missing"),
        ("pr_open", json!({ "title": "Fix", "head": "nowhere" }), "branch.not_pushed"),
        ("handback", json!({ "status": "done" }), "round.required"),
    ] {
        assert_eq!(code(world.verb(verb, options).await), expected, "{verb}");
    }
    assert_eq!(code(world.humans.run("me", json!({}), Some("sam".into())).await), "person.unknown");
    assert_eq!(world.data("ticket_list", json!({})).await, json!([]));
}

#[tokio::test]
async fn a_pull_request_is_read_reviewed_and_merged() {
    let (mut world, _agent, mut office) = World::started().await;
    world.with_pr(&mut office, false).await;
    let text = async |verb, options| world.verb(verb, options).await.unwrap().text;
    let first = || json!({ "number": 1 });
    assert!(text("pr_diff", first()).await.ends_with("+fixed"));
    text("pr_comment", json!({ "number": 1, "body": "Why?" })).await;
    text("pr_review", json!({ "number": 1, "request_changes": true, "body": "Add a test." })).await;
    assert_eq!(text("pr_conversation", first()).await, "ada wrote:\n> Why?\nada requested changes:\n> Add a test.");
    assert_eq!(text("pr_threads", first()).await, "No review threads.");
    assert!(text("pr_status", first()).await.contains("Changes requested by: ada"));

    text("pr_review", json!({ "number": 1, "approve": true })).await;
    let merged = text("pr_merge", json!({ "number": 1, "method": "squash" })).await;
    assert_eq!(merged, "Merged shop#1 \"Fix totals\" (merged, by sam, totals into stable, for ACME-1)");
    assert_eq!(text("pr_list", json!({})).await, "No open pull requests.");
}

#[tokio::test]
async fn the_mail_and_artifacts_of_someone_who_has_left_are_listed_by_their_handle() {
    let mut world = World::with(&[("integrations:", "memory: { store: vault }\nintegrations:")]).await;
    world.verb("mail_send", json!({ "to": "sam", "subject": "Notes", "body": "Please draft them." })).await.unwrap();
    let (run, title, file) = ("w1.1".parse().unwrap(), "Report".into(), "report.md".into());
    let publication = Publication { run, title, file, sha256: sha256("Totals") };
    let artifact = publication.of(b"Totals", "sam".into(), None, Timestamp(0)).unwrap();
    let changes = artifact.changes(&artifact.folders().next().unwrap(), b"Totals".into());
    let admin = world.registry.vault_admin(&world.context.acting_as(Acting::Office)).await.unwrap().unwrap();
    admin.write(&"sam".into(), &changes, "Publish").await.unwrap();

    world.change_team(|team| team.people.clear());
    let context = AdapterContext { team: world.welcome.team.clone(), ..world.context.clone() };
    let humans = HumanVerbs::new(world.registry.clone(), context);
    for (verb, title) in [("mail_list", "Notes"), ("artifact_list", "Report")] {
        let listed = humans.run(verb, json!({ "person": "sam" }), None).await.unwrap().text;
        assert!(listed.contains(title), "{listed}");
        for slip in ["sma", "../sam"] {
            assert_eq!(code(humans.run(verb, json!({ "person": slip }), None).await), "person.unknown");
        }
    }
}
