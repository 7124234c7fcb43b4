//! What every [`Chat`] service does.
#![expect(missing_docs, reason = "each case is named for what it shows")]

use std::sync::Arc;

use outstaff_core::ids::ChannelId;

use super::workplace::{AWKWARD, Accounts, Seat, eventually, once};
use crate::Chat;

/// Declares the tests of a chat service, given an expression for its [`Accounts`].
#[macro_export]
macro_rules! chat_contract {
    ($harness:expr) => {
        $crate::contract_tests!(chat, $harness;
            an_inbox_has_only_what_others_wrote_since,
            history_is_oldest_first_with_threads,
            posting_twice_with_one_key_gives_one_message,
            a_message_is_acknowledged_once,
            a_direct_conversation_is_private,
        );
    };
}

/// The human's port, the developer's, and the conversation that both arrive at.
async fn conversation(service: &impl Accounts<dyn Chat>) -> (Arc<dyn Chat>, Arc<dyn Chat>, ChannelId) {
    let (human, agent) = (service.port(Seat::Human).await, service.port(Seat::Developer).await);
    let channel = human.direct(&service.login(Seat::Developer)).await.unwrap();
    assert_eq!(agent.direct(&service.login(Seat::Human)).await.unwrap(), channel);
    (human, agent, channel)
}

pub async fn an_inbox_has_only_what_others_wrote_since(service: &impl Accounts<dyn Chat>) {
    let (human, agent, channel) = conversation(service).await;
    human.post(&channel, None, "Before.", None).await.unwrap();
    let present = agent.inbox(None).await.unwrap();
    assert_eq!(present.messages, []);
    let own = agent.post(&channel, None, "My own.", None).await.unwrap();
    let id = human.post(&channel, Some(own.clone()), AWKWARD, None).await.unwrap();
    let look = async || agent.inbox(Some(present.cursor.clone())).await.ok().filter(|inbox| !inbox.messages.is_empty());
    let inbox = eventually("the message", look).await;
    let [message] = &inbox.messages[..] else { panic!("expected one message in {inbox:?}") };
    assert_eq!((&message.id, &message.channel, &message.thread), (&id, &channel, &Some(own)));
    assert_eq!((&*message.text, &message.author.login), (AWKWARD, &service.login(Seat::Human)));
    assert_eq!(agent.inbox(Some(inbox.cursor)).await.unwrap().messages, []);
}

pub async fn history_is_oldest_first_with_threads(service: &impl Accounts<dyn Chat>) {
    let (human, agent, channel) = conversation(service).await;
    let question = human.post(&channel, None, "question", None).await.unwrap();
    human.post(&channel, None, "aside", None).await.unwrap();
    agent.post(&channel, Some(question.clone()), "answer", None).await.unwrap();
    let texts = async |thread, limit| {
        let history = human.history(&channel, thread, limit).await.unwrap();
        history.into_iter().map(|message| message.text).collect::<Vec<_>>()
    };
    assert_eq!(texts(None, 10).await, ["question", "aside", "answer"]);
    assert_eq!(texts(None, 2).await, ["aside", "answer"]);
    assert_eq!(texts(Some(question), 10).await, ["question", "answer"]);
}

pub async fn posting_twice_with_one_key_gives_one_message(service: &impl Accounts<dyn Chat>) {
    let (human, agent, channel) = conversation(service).await;
    let first = agent.post(&channel, None, "Done.", once("report")).await.unwrap();
    assert_eq!(agent.post(&channel, None, "Done.", once("report")).await.unwrap(), first);
    assert_eq!(human.history(&channel, None, 10).await.unwrap().len(), 1);
}

pub async fn a_message_is_acknowledged_once(service: &impl Accounts<dyn Chat>) {
    let (human, agent, channel) = conversation(service).await;
    let message = human.post(&channel, None, "Hello?", None).await.unwrap();
    assert_eq!(human.seen_by(&channel, &message).await.unwrap(), []);
    for _ in 0..2 {
        agent.acknowledge(&channel, &message).await.unwrap();
    }
    assert_eq!(human.seen_by(&channel, &message).await.unwrap(), [service.login(Seat::Developer)]);
}

pub async fn a_direct_conversation_is_private(service: &impl Accounts<dyn Chat>) {
    let (human, _, channel) = conversation(service).await;
    let other = service.port(Seat::Reviewer).await;
    let present = other.inbox(None).await.unwrap().cursor;
    human.post(&channel, None, "Between us.", None).await.unwrap();
    assert!(other.history(&channel, None, 10).await.is_err_and(|error| !error.is_outage()));
    assert!(other.post(&channel, None, "Me too.", None).await.is_err_and(|error| !error.is_outage()));
    assert_eq!(other.inbox(Some(present)).await.unwrap().messages, []);
}
