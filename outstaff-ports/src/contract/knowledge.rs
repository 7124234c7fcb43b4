//! What every [`Knowledge`] base does.
#![expect(missing_docs, reason = "each case is named for what it shows")]

use outstaff_core::doc::{DocEdit, DocSummary, NewDoc};
use outstaff_core::event::Happening;
use outstaff_core::ticket::NewTicket;

use super::workplace::{AWKWARD, Accounts, Follower, Seat, eventually, forbidden, not_found, once, refused};
use crate::{Knowledge, Tracker};

/// Declares the tests of a knowledge base, given an expression for its [`Accounts`] and those of its tracker.
#[macro_export]
macro_rules! knowledge_contract {
    ($harness:expr) => {
        $crate::contract_tests!(knowledge, $harness;
            a_document_reads_back_and_is_created_once,
            every_version_is_kept_with_its_author,
            a_change_to_an_old_version_is_refused,
            search_finds_the_latest_words_and_takes_no_syntax,
            comments_form_threads_and_reach_the_feed,
            a_document_is_linked_to_a_ticket_once,
            the_office_only_reads_documents,
        );
    };
}

fn page(title: &str, body: &str) -> NewDoc {
    NewDoc { title: title.into(), body: body.into(), parent: None }
}

async fn write(knowledge: &dyn Knowledge, title: &str, body: &str) -> DocSummary {
    knowledge.create(&page(title, body), None).await.unwrap()
}

fn rewrite(doc: &DocSummary, body: &str) -> DocEdit {
    DocEdit { based_on: doc.version, title: None, body: Some(body.into()) }
}

pub async fn a_document_reads_back_and_is_created_once(service: &impl Accounts<dyn Knowledge>) {
    let agent = service.port(Seat::Developer).await;
    let parent = Some(write(&*agent, "Ошибка выхода", "").await.id);
    let new = NewDoc { parent, ..page("Ошибка входа", AWKWARD) };
    let created = agent.create(&new, once("a")).await.unwrap();
    assert_eq!(agent.create(&new, once("a")).await.unwrap(), created);
    let read = service.port(Seat::Office).await.doc(&created.id, None).await.unwrap();
    assert_eq!((&read.summary, read.body), (&created, new.body));
    assert_eq!(
        (created.title, created.parent, created.author),
        (new.title, new.parent, service.login(Seat::Developer))
    );
    not_found(agent.doc(&"999999".into(), None).await);
}

pub async fn every_version_is_kept_with_its_author(service: &impl Accounts<dyn Knowledge>) {
    let (agent, human) = (service.port(Seat::Developer).await, service.port(Seat::Human).await);
    let first = write(&*agent, "Plan", "Draft.").await;
    let second = human.update(&first.id, &rewrite(&first, "Final.")).await.unwrap();
    assert_eq!((&second.author, &second.updated_by), (&first.author, &service.login(Seat::Human)));
    assert_eq!(agent.doc(&first.id, None).await.unwrap().body, "Final.");
    assert_eq!(agent.doc(&first.id, Some(first.version)).await.unwrap().body, "Draft.");
    assert_eq!(agent.revisions(&first.id, 10).await.unwrap(), [second, first]);
}

pub async fn a_change_to_an_old_version_is_refused(service: &impl Accounts<dyn Knowledge>) {
    let (agent, human) = (service.port(Seat::Developer).await, service.port(Seat::Human).await);
    let first = write(&*agent, "Plan", "Draft.").await;
    let second = human.update(&first.id, &rewrite(&first, "Ada's.")).await.unwrap();
    refused(agent.update(&first.id, &rewrite(&first, "Sam's.")).await);
    assert_eq!(human.update(&first.id, &rewrite(&first, "Ada's.")).await.unwrap(), second);
}

pub async fn search_finds_the_latest_words_and_takes_no_syntax(service: &impl Accounts<dyn Knowledge>) {
    let agent = service.port(Seat::Developer).await;
    write(&*agent, "Refunds", "How money goes back.").await;
    let changed = write(&*agent, "Shipping", "Parcels by zeppelin.").await;
    agent.update(&changed.id, &rewrite(&changed, "Refunds of postage. Ошибка.")).await.unwrap();
    let titles =
        async |query| agent.search(query, 10).await.unwrap().into_iter().map(|doc| doc.title).collect::<Vec<_>>();
    eventually("the change to be indexed", async || (titles("ОШИБКА").await == ["Shipping"]).then_some(())).await;
    assert_eq!(titles("refunds").await, ["Refunds", "Shipping"]);
    assert_eq!(titles("zeppelin").await, [""; 0]);
    assert_eq!(titles("\"money* (%").await, ["Refunds"]);
    assert_eq!(titles("").await, ["Shipping", "Refunds"]);
    assert_eq!(agent.search("refunds", 1).await.unwrap().len(), 1);
}

pub async fn comments_form_threads_and_reach_the_feed(service: &impl Accounts<dyn Knowledge>) {
    let (agent, human) = (service.port(Seat::Developer).await, service.port(Seat::Human).await);
    let office = service.port(Seat::Office).await;
    let (doc, anchor_text) = (write(&*agent, "Plan", "We ship on Friday.").await.id, Some("Friday".to_owned()));
    let mut feed = Follower::new(async |cursor| office.feed(cursor).await).await;
    let question = human.comment(&doc, anchor_text.clone(), "Why?", None).await.unwrap();
    let general = human.comment(&doc, None, "Good.", None).await.unwrap();
    let answer = agent.reply(&doc, &question.id, AWKWARD, once("a")).await.unwrap();
    assert_eq!(agent.reply(&doc, &question.id, AWKWARD, once("a")).await.unwrap(), answer);
    let thanks = human.reply(&doc, &answer.id, "Thanks.", None).await.unwrap();

    for said in [&question, &answer] {
        let (doc, comment, body) = (doc.clone(), said.id.clone(), said.body.clone());
        let entry = feed.next(&Happening::DocCommented { doc, comment, body, anchor_text: anchor_text.clone() }).await;
        assert_eq!(entry.by.unwrap().login, said.author);
    }
    let threads = office.threads(&doc).await.unwrap().into_iter().map(|thread| (thread.anchor_text, thread.comments));
    assert_eq!(Vec::from_iter(threads), [(anchor_text, vec![question, answer, thanks]), (None, vec![general])]);
}

pub async fn a_document_is_linked_to_a_ticket_once(service: &(impl Accounts<dyn Knowledge> + Accounts<dyn Tracker>)) {
    let tracker = Accounts::<dyn Tracker>::port(service, Seat::Developer).await;
    let agent = Accounts::<dyn Knowledge>::port(service, Seat::Developer).await;
    let ticket = tracker.create(&NewTicket::titled("Planned"), None).await.unwrap().key;
    let doc = write(&*agent, "Plan", "").await;
    for _ in 0..2 {
        agent.link_ticket(&doc.id, &ticket).await.unwrap();
    }
    assert_eq!(agent.linked(&ticket).await.unwrap(), [doc]);
}

pub async fn the_office_only_reads_documents(service: &impl Accounts<dyn Knowledge>) {
    let (doc, office) = (write(&*service.port(Seat::Human).await, "Safe", "").await, service.port(Seat::Office).await);
    forbidden(office.create(&page("No", ""), None).await);
    forbidden(office.update(&doc.id, &rewrite(&doc, "No.")).await);
    forbidden(office.comment(&doc.id, None, "No.", None).await);
}
