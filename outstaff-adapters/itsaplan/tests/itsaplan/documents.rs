//! What is particular to this service's documents.

use std::time::Duration;

use outstaff_core::doc::{DocEdit, NewDoc};
use outstaff_core::ids::DocId;
use outstaff_fixtures::itsaplan::Version;
use outstaff_ports::Knowledge;
use outstaff_ports::contract::workplace::{Seat, not_found, once, refused};
use serde_json::{Value, json};

use crate::bench::{Bench, NOTHING, told};

async fn write(knowledge: &dyn Knowledge, body: &str) -> DocId {
    knowledge.create(&NewDoc { title: "Plan".into(), body: body.into(), parent: None }, None).await.unwrap().id
}

fn as_ada(bench: &Bench, method: &str, path: &str, body: Value) -> Value {
    bench.fake.call("ada", method, &format!("/projects/ACME/documents{path}"), body)
}

/// Writes a document in the editor as someone, and gives its id.
fn open(bench: &Bench, login: &str) -> String {
    let id = &bench.fake.call(login, "POST", "/projects/ACME/documents", json!({ "content": "Text" }))["id"];
    as_ada(bench, "POST", &format!("/{id}/session"), Value::Null);
    id.to_string()
}

fn remark(bench: &Bench, doc: &str, body: &str) {
    as_ada(
        bench,
        "POST",
        &format!("/{doc}/comments"),
        json!({ "body": body, "version": 1, "from": 1, "to": 5, "quote": "Text" }),
    );
}

#[tokio::test]
async fn a_comment_is_anchored_where_its_passage_stands() {
    let bench = Bench::new(Version::Later);
    let sam = bench.knowledge(Seat::Developer).await;
    let doc = write(&*sam, "---\n\n# 🙂 Plan\n\n> We **ship** on 🙂\n\nFriday, or later.").await;
    for passage in ["Plan", "We ship on 🙂", "🙂\nFriday", "later."] {
        sam.comment(&doc, Some(passage.into()), "Why?", None).await.unwrap();
    }
    sam.comment(&doc, None, "Good.", None).await.unwrap();
    let comments = as_ada(&bench, "GET", &format!("/{doc}/comments"), Value::Null);
    let places: Value = comments.as_array().unwrap().iter().map(|it| json!([it["from"], it["to"]])).collect();
    assert_eq!(places, json!([[5, 9], [12, 25], [23, 34], [39, 45], [0, 9]]));
    assert_eq!(sam.doc(&doc, None).await.unwrap().summary.version, 1);

    for passage in ["**ship**", " "] {
        assert!(refused(sam.comment(&doc, Some(passage.into()), "Why?", None).await).contains("no such passage"));
    }
    assert!(refused(sam.comment(&write(&*sam, "").await, None, "Why?", None).await).contains("no text"));
    let long = "🙂".repeat(3000);
    sam.comment(&write(&*sam, &long).await, Some(long.clone()), "Much.", None).await.unwrap();
}

#[tokio::test]
async fn a_new_text_replaces_the_editors_form_and_a_new_title_does_not() {
    let bench = Bench::new(Version::Later);
    let (sam, doc) = (bench.knowledge(Seat::Developer).await, open(&bench, "sam"));
    let has_form = || !as_ada(&bench, "GET", &format!("/{doc}"), Value::Null)["contentJson"].is_null();
    let edit = |based_on, body: &str| DocEdit { based_on, title: Some("Plan".into()), body: Some(body.into()) };
    sam.update(&doc.as_str().into(), &edit(1, "Text")).await.unwrap();
    assert!(has_form());
    sam.update(&doc.as_str().into(), &edit(2, "Other")).await.unwrap();
    assert!(!has_form());
    assert!(not_found(sam.doc(&doc.as_str().into(), Some(2)).await).contains("only the last is kept"));
}

#[tokio::test]
async fn a_page_is_found_by_its_key_after_a_human_renamed_it() {
    let bench = Bench::new(Version::Later);
    let notes = NewDoc { title: "Agent notes/Sam".into(), body: "Notes".into(), parent: None };
    bench.knowledge(Seat::Reviewer).await.create(&notes, once("notes/sam")).await.unwrap();
    let sam = bench.knowledge(Seat::Developer).await;
    let page = sam.create(&notes, once("notes/sam")).await.unwrap();
    as_ada(&bench, "PATCH", &format!("/{}", page.id), json!({ "version": 1, "title": "Sam's" }));
    let found = sam.create(&notes, once("notes/sam")).await.unwrap();
    assert_eq!((found.id.as_str(), found.author.as_str(), found.updated_by.as_str()), ("2", "sam", "ada"));
}

#[tokio::test]
async fn a_poll_reads_agents_documents_first_and_the_others_in_turn() {
    let bench = Bench::new(Version::Later);
    let (agents, humans) = (open(&bench, "sam"), Vec::from_iter((0..33).map(|_| open(&bench, "ada"))));
    remark(&bench, &agents, "Old");
    remark(&bench, &humans[0], "Old");
    let (office, mut cursor) = (bench.knowledge(Seat::Office).await, None);
    let mut news = async || {
        let page = office.feed(cursor.clone()).await.unwrap();
        assert!(bench.cost() <= 27, "the project, the list and 25 documents");
        told(&mut cursor, page)
    };
    bench.fake.plan().ahead = Duration::from_secs(1);
    assert_eq!(news().await, NOTHING);

    bench.fake.plan().ahead = Duration::from_secs(3600);
    humans.iter().for_each(|doc| remark(&bench, doc, doc));
    remark(&bench, &agents, "Sam's");
    remark(&bench, &open(&bench, "sam"), "Brand new");
    bench.fake.plan().ahead = Duration::from_secs(7200);
    let mut heard = news().await;
    assert!(heard.contains(&"ada: Sam's".into()) && heard.contains(&"ada: Brand new".into()), "{heard:?}");
    bench.fake.plan().delete_document(&agents);
    for _ in 0..3 {
        heard.extend(news().await);
    }
    heard.retain(|said| said[5..].parse::<u32>().is_ok() || said == "ada: Old");
    heard.sort_by_key(|said| (said.len(), said.clone()));
    assert_eq!(heard, Vec::from_iter(humans.iter().map(|doc| format!("ada: {doc}"))));
}
