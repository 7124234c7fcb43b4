//! What every [`Chat`] service does.
#![expect(missing_docs, reason = "each case is named for what it shows")]

use std::sync::Arc;

use outstaff_core::chat::Reach;
use outstaff_core::ids::{ChannelId, Cursor, MessageId};

use super::workplace::{AWKWARD, Accounts, Seat, eventually, refused};
use crate::{Chat, Post};

/// Declares the tests of a chat service, given an expression for its [`Accounts`]. Attributes for every test go
/// first: `chat_contract!(#[ignore = "needs a server"] with Harness::new())`.
#[macro_export]
macro_rules! chat_contract {
    ($(#[$attribute:meta])* with $harness:expr) => {
        $crate::contract_tests!(chat, $harness;
            $(#[$attribute])* an_inbox_has_only_what_others_wrote_since,
            $(#[$attribute])* history_is_oldest_first_with_threads,
            $(#[$attribute])* posting_twice_with_one_key_gives_one_message,
            $(#[$attribute])* a_message_is_acknowledged_once,
            $(#[$attribute])* a_direct_conversation_is_private,
            $(#[$attribute])* an_older_cursor_gives_its_messages_again_after_a_restart,
            $(#[$attribute])* a_message_nudges,
            $(#[$attribute])* a_long_text_arrives_whole_and_once,
            $(#[$attribute])* a_mention_comes_with_the_words,
            $(#[$attribute])* a_blank_or_endless_text_is_refused,
        );
    };
    ($harness:expr) => {
        $crate::chat_contract!(with $harness);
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
    human.post(&channel, Post::new("Before.")).await.unwrap();
    let present = agent.inbox(None).await.unwrap();
    assert_eq!(present.messages, []);
    let own = agent.post(&channel, Post::new("My own.")).await.unwrap();
    let id = human.post(&channel, Post::new(AWKWARD).in_thread(own.clone())).await.unwrap();
    let look = async || agent.inbox(Some(present.cursor.clone())).await.ok().filter(|inbox| !inbox.messages.is_empty());
    let inbox = eventually("the message", look).await;
    let [message] = &inbox.messages[..] else { panic!("expected one message in {inbox:?}") };
    assert_eq!((&message.id, &message.channel, &message.thread), (&id, &channel, &Some(own)));
    assert_eq!((&*message.text, &message.author.login), (AWKWARD, &service.login(Seat::Human)));
    assert_eq!((message.reach, message.outsider, &message.unreadable), (Reach::Direct, false, &None));
    assert_eq!(agent.inbox(Some(inbox.cursor)).await.unwrap().messages, []);
}

pub async fn history_is_oldest_first_with_threads(service: &impl Accounts<dyn Chat>) {
    let (human, agent, channel) = conversation(service).await;
    let question = human.post(&channel, Post::new("question")).await.unwrap();
    let aside = human.post(&channel, Post::new("aside")).await.unwrap();
    let answer = agent.post(&channel, Post::new("answer").in_thread(question.clone())).await.unwrap();
    let texts = async |thread, before, limit| {
        let history = human.history(&channel, thread, before, limit).await.unwrap();
        history.into_iter().map(|message| message.text).collect::<Vec<_>>()
    };
    assert_eq!(texts(None, None, 10).await, ["question", "aside", "answer"]);
    assert_eq!(texts(None, None, 2).await, ["aside", "answer"]);
    assert_eq!(texts(Some(question.clone()), None, 10).await, ["question", "answer"]);
    assert_eq!(texts(Some(question.clone()), None, 1).await, ["answer"]);
    assert_eq!(texts(None, Some(aside), 10).await, ["question"]);
    assert_eq!(texts(None, Some(answer.clone()), 1).await, ["aside"]);
    assert_eq!(texts(Some(question.clone()), Some(answer), 10).await, ["question"]);
    assert_eq!(texts(Some(question.clone()), Some(question), 10).await, [""; 0]);
}

pub async fn posting_twice_with_one_key_gives_one_message(service: &impl Accounts<dyn Chat>) {
    let (human, agent, channel) = conversation(service).await;
    let first = agent.post(&channel, Post::new("Done.").once("report")).await.unwrap();
    let reply = Post::new("And more.").in_thread(first.clone()).once("more");
    let second = agent.post(&channel, reply.clone()).await.unwrap();
    for agent in [agent, service.port(Seat::Developer).await] {
        assert_eq!(agent.post(&channel, Post::new("Done.").once("report")).await.unwrap(), first);
        assert_eq!(agent.post(&channel, reply.clone()).await.unwrap(), second);
    }
    assert_eq!(human.history(&channel, None, None, 10).await.unwrap().len(), 2);
}

pub async fn a_message_is_acknowledged_once(service: &impl Accounts<dyn Chat>) {
    let (human, agent, channel) = conversation(service).await;
    let message = human.post(&channel, Post::new("Hello?")).await.unwrap();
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
    human.post(&channel, Post::new("Between us.")).await.unwrap();
    assert!(other.history(&channel, None, None, 10).await.is_err_and(|error| !error.is_outage()));
    assert!(other.post(&channel, Post::new("Me too.")).await.is_err_and(|error| !error.is_outage()));
    assert_eq!(other.inbox(Some(present)).await.unwrap().messages, []);
}

pub async fn an_older_cursor_gives_its_messages_again_after_a_restart(service: &impl Accounts<dyn Chat>) {
    let (human, agent, channel) = conversation(service).await;
    let root = agent.post(&channel, Post::new("An old thread.")).await.unwrap();
    let stored = agent.inbox(None).await.unwrap().cursor;
    let read = human.post(&channel, Post::new("Read, but not stored.")).await.unwrap();
    assert_eq!(receive(&*agent, &stored, 1).await, std::slice::from_ref(&read));
    drop(agent);
    let missed = human.post(&channel, Post::new("While it was down.").in_thread(root)).await.unwrap();
    assert_eq!(receive(&*service.port(Seat::Developer).await, &stored, 2).await, [read, missed]);
}

/// The ids of the messages after a cursor, once there are at least so many.
async fn receive(chat: &dyn Chat, cursor: &Cursor, count: usize) -> Vec<MessageId> {
    let (mut cursor, mut ids) = (cursor.clone(), Vec::new());
    eventually("the messages", async || {
        let inbox = chat.inbox(Some(cursor.clone())).await.unwrap();
        cursor = inbox.cursor;
        ids.extend(inbox.messages.into_iter().map(|message| message.id));
        (ids.len() >= count).then(|| ids.clone())
    })
    .await
}

pub async fn a_message_nudges(service: &impl Accounts<dyn Chat>) {
    let (human, agent, channel) = conversation(service).await;
    let mut cursor = agent.inbox(None).await.unwrap().cursor;
    let listen = eventually("a nudge", async || {
        agent.nudged(&cursor).await;
        let mut inbox = agent.inbox(Some(cursor.clone())).await.unwrap();
        cursor = inbox.cursor;
        inbox.messages.pop()
    });
    let (heard, said) = tokio::join!(listen, human.post(&channel, Post::new("Wake up.")));
    assert_eq!(heard.id, said.unwrap());
}

pub async fn a_long_text_arrives_whole_and_once(service: &impl Accounts<dyn Chat>) {
    let (human, agent, channel) = conversation(service).await;
    let root = human.post(&channel, Post::new("Tell me all.")).await.unwrap();
    let paragraphs: String = (0..900).map(|number| format!("Λόγος 🙂 number {number} is here.\n\n")).collect();
    let text = paragraphs + &"🙂".repeat(7000);
    let post = Post::new(&text).in_thread(root.clone()).once("long");
    let first = agent.post(&channel, post.clone()).await.unwrap();
    assert_eq!(service.port(Seat::Developer).await.post(&channel, post).await.unwrap(), first);
    let thread = human.history(&channel, Some(root), None, 100).await.unwrap();
    assert_eq!(thread[1].id, first);
    let said: String = thread[1..].iter().flat_map(|part| part.text.split_whitespace()).collect();
    assert!(said == text.split_whitespace().collect::<String>(), "the parts do not add up to the text");
}

pub async fn a_mention_comes_with_the_words(service: &impl Accounts<dyn Chat>) {
    let (human, agent, channel) = conversation(service).await;
    let login = service.login(Seat::Human);
    agent.post(&channel, Post::new("It is ready.").mentioning(login.clone())).await.unwrap();
    let text = agent.history(&channel, None, None, 1).await.unwrap().remove(0).text;
    assert!(text.contains(login.as_str()) && text.ends_with(" It is ready."), "{text}");
    assert!(human.history(&channel, None, None, 1).await.unwrap()[0].text.ends_with("It is ready."));
}

pub async fn a_blank_or_endless_text_is_refused(service: &impl Accounts<dyn Chat>) {
    let (_, agent, channel) = conversation(service).await;
    assert!(refused(agent.post(&channel, Post::new(" \n")).await).contains("blank"));
    assert!(refused(agent.post(&channel, Post::new("x".repeat((2 << 20) + 1))).await).contains("2 MiB"));
}
