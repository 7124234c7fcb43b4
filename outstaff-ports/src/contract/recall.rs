//! What every [`Store`] does for recall.
#![expect(missing_docs, reason = "each case is named for what it shows")]

use outstaff_core::ids::{ItemId, Subject};
use outstaff_core::office::Changes;
use outstaff_core::recall::{Concern, Moment, MomentKind, RecallQuery};
use outstaff_core::time::Timestamp;

use super::store::Holder;
use super::workplace::AWKWARD;
use crate::Store;

/// Declares the tests of a store's recall, given what `store_contract!` is.
#[macro_export]
macro_rules! recall_contract {
    ($harness:expr) => {
        $crate::contract_tests!(recall, $harness;
            words_are_found_in_any_form_newest_first,
            whatever_is_typed_is_only_words,
            a_history_is_an_agents_own_and_all_of_what_its_work_refers_to,
            the_filters_narrow_a_search,
            a_long_history_is_whole,
        );
    };
}

fn ticket(number: u32) -> Subject {
    Subject::Ticket(format!("ACME-{number}").into())
}

fn thread() -> Subject {
    Subject::Conversation("dm/1".into())
}

/// Ada's comment.
fn comment(at: i64, subject: Subject, text: &str) -> Moment {
    let (at, who) = (Timestamp(at), Some("Ada".into()));
    Moment { at, kind: MomentKind::Event, owner: None, item: None, subject, who, text: text.into(), url: None }
}

fn chat(at: i64, owner: &str, text: &str) -> Moment {
    Moment { kind: MomentKind::Chat, owner: Some(owner.into()), ..comment(at, thread(), text) }
}

fn concern(person: &str, item: u64, subject: Subject) -> Concern {
    Concern { person: person.into(), item: ItemId(item), subject }
}

async fn add(office: &mut Holder<'_>, moments: Vec<Moment>, concerns: Vec<Concern>) {
    office.commit(Changes { moments, concerns, ..Changes::default() }).await;
}

fn words(typed: &str) -> RecallQuery {
    RecallQuery { terms: typed.split_whitespace().map(Into::into).collect(), limit: 20, ..RecallQuery::default() }
}

/// The times of what is found.
async fn found(store: &impl AsRef<dyn Store>, person: &str, query: RecallQuery) -> Vec<i64> {
    store.as_ref().recall(&person.into(), &query).await.unwrap().iter().map(|moment| moment.at.0).collect()
}

pub async fn words_are_found_in_any_form_newest_first(store: &impl AsRef<dyn Store>) {
    let (mut office, _) = Holder::load(store).await;
    let linked = Moment { url: Some("https://chat.test/2".into()), ..chat(3, "sam", "A greeting, at the Café") };
    add(&mut office, vec![chat(1, "sam", "Greetings failed"), linked.clone(), chat(2, "sam", "We greeted it")], vec![])
        .await;
    assert_eq!(found(store, "sam", words("greeting")).await, [3, 2, 1]);
    assert_eq!(found(store, "sam", words("fails GREET")).await, [1]);
    assert_eq!(store.as_ref().recall(&"sam".into(), &words("cafe")).await.unwrap(), [linked]);
    assert_eq!(found(store, "sam", RecallQuery { limit: 1, ..words("") }).await.len(), 1);
}

pub async fn whatever_is_typed_is_only_words(store: &impl AsRef<dyn Store>) {
    let (mut office, _) = Holder::load(store).await;
    let texts = ["ACME-12 is not near done", "12 things for ACME", AWKWARD, "apples", "pears"];
    add(&mut office, (1..).zip(texts).map(|(at, text)| chat(at, "sam", text)).collect(), vec![]).await;
    for typed in ["ACME-12", "NOT", "NEAR(done", "\"done", "^done*", "(is) +not", "{done}:"] {
        assert_eq!(found(store, "sam", words(typed)).await, [1], "{typed}");
    }
    for typed in ["apples OR pears", "app*", "text:apples", "any0", "\"", "*", ".", "'; --", "x\0y", "!apples|pears"] {
        assert_eq!(found(store, "sam", words(typed)).await, [0; 0], "{typed}");
    }
}

pub async fn a_history_is_an_agents_own_and_all_of_what_its_work_refers_to(store: &impl AsRef<dyn Store>) {
    let (mut office, _) = Holder::load(store).await;
    let moments =
        vec![comment(1, ticket(1), "x"), comment(2, ticket(2), "x"), chat(3, "sam", "x"), chat(4, "kim", "x")];
    let concerns = vec![concern("sam", 1, ticket(1)), concern("sam", 1, thread()), concern("kim", 2, thread())];
    add(&mut office, moments, concerns).await;
    assert_eq!(found(store, "sam", words("x")).await, [3, 1]);
    assert_eq!(found(store, "kim", RecallQuery { about: Some(thread()), ..words("x") }).await, [4]);
    assert_eq!(found(store, "lee", words("x")).await, [0; 0]);

    let again = vec![concern("kim", 3, ticket(1)), concern("kim", 4, ticket(1)), concern("sam", 1, ticket(1))];
    add(&mut office, vec![comment(5, ticket(1), "x")], again).await;
    add(&mut office, vec![], vec![concern("sam", 5, ticket(1))]).await;
    assert_eq!(found(store, "kim", words("x")).await, [5, 4, 1]);
    assert_eq!(found(store, "sam", words("x")).await, [5, 3, 1]);
}

pub async fn the_filters_narrow_a_search(store: &impl AsRef<dyn Store>) {
    let (mut office, _) = Holder::load(store).await;
    let pr = Subject::Pr("shop#4".parse().unwrap());
    let moments = vec![
        comment(1, ticket(1), "x"),
        Moment { who: Some("@bob:chat.test".into()), ..comment(2, pr.clone(), "x") },
        chat(3, "sam", "x"),
        Moment { item: Some(ItemId(1)), who: None, subject: Subject::Board, ..chat(4, "sam", "x") },
        comment(5, ticket(2), "x"),
        comment(6, ticket(11), "x"),
    ];
    let mut concerns = Vec::from([ticket(1), ticket(2), pr.clone(), thread()].map(|it| concern("sam", 1, it)));
    concerns.push(concern("sam", 2, ticket(11)));
    add(&mut office, moments, concerns).await;
    let about = |subject| RecallQuery { about: Some(subject), ..words("x") };
    assert_eq!(found(store, "sam", about(ticket(1))).await, [4, 3, 2, 1]);
    assert_eq!(found(store, "sam", about(pr)).await, [4, 3, 2]);
    assert_eq!(found(store, "sam", about(ticket(3))).await, [0; 0]);
    let with = vec!["nobody".into(), "@Bob:chat.test".into()];
    assert_eq!(found(store, "sam", RecallQuery { with, ..words("") }).await, [2]);
    let since = |at| RecallQuery { since: Some(Timestamp(at)), with: vec!["ada".into()], ..about(ticket(1)) };
    assert_eq!(found(store, "sam", since(3)).await, [3]);
    assert_eq!(found(store, "sam", since(7)).await, [0; 0]);
}

pub async fn a_long_history_is_whole(store: &impl AsRef<dyn Store>) {
    let (mut office, _) = Holder::load(store).await;
    for batch in 0..4 {
        let moments =
            (batch * 300..batch * 300 + 300).map(|at| comment(at, ticket(1), &format!("n{at} m{}", at % 400)));
        add(
            &mut office,
            moments.collect(),
            vec![concern(["sam", "kim"][batch as usize / 2], 1 + batch as u64, ticket(1))],
        )
        .await;
    }
    for person in ["sam", "kim"] {
        assert_eq!(found(store, person, words("m7")).await, [807, 407, 7]);
        assert_eq!(found(store, person, RecallQuery { limit: 1000, ..words("") }).await.len(), RecallQuery::MOST);
    }
}
