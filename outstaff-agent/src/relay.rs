//! The chat relay: what humans write to the agent gets its eyes, and goes to the office.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use outstaff_core::adapter::PortKind;
use outstaff_core::chat::{ChatMessage, OFFICE_AWAY, Triage};
use outstaff_core::ids::{Cursor, MessageId};
use outstaff_core::protocol::AgentMessage;
use outstaff_ports::{Chat, Post, within};
use tokio::task::JoinSet;
use tracing::Instrument;

use crate::desk::Desk;
use crate::waiting::{outlast, pause_after, pauses};

/// How long a message may wait for the office before its author is told.
const OFFICE_PATIENCE: Duration = Duration::from_secs(30);

/// Reads on from `cursor`, for ever. The cursor goes to the office after the messages before it, so a crash can only
/// bring a message again, which the office knows by its id.
pub(crate) async fn keep_listening(desk: &Arc<Desk>, mut cursor: Option<Cursor>) {
    let Some(chat) = desk.workplace.chat.as_deref() else { return desk.listening.raise() };
    let (clock, mut backoff, mut waiting) = (&*desk.kit.clock, pauses(), JoinSet::new());
    if cursor.is_some() {
        desk.listening.raise();
    }
    loop {
        let inbox = match chat.inbox(cursor.clone()).await {
            Ok(inbox) => inbox,
            Err(error) => {
                tracing::warn!(%error, "could not read chat");
                desk.listening.raise();
                clock.sleep(pause_after(&error, &mut backoff)).await;
                continue;
            }
        };
        backoff = pauses();
        while waiting.try_join_next().is_some() {}
        for message in inbox.messages.iter().filter(|message| message.triage(&desk.team) == Triage::Pass) {
            waiting.spawn(pass_on(desk.clone(), message.clone()).in_current_span());
        }
        join_all(inbox.messages.iter().map(|message| react(desk, chat, message))).await;
        if cursor.replace(inbox.cursor.clone()).as_ref() != Some(&inbox.cursor) {
            let stored = desk.kit.office.ask(AgentMessage::ChatCursor { cursor: inbox.cursor.clone() });
            if !desk.listening.is_raised() {
                stored.await.ok();
                desk.listening.raise();
            }
        }
        if !inbox.more {
            let poll = clock.sleep(desk.team.office.poll_interval_seconds.duration());
            tokio::select! { biased; () = chat.nudged(&inbox.cursor) => {}, () = poll, if !nudges(desk) => {} }
        }
    }
}

fn nudges(desk: &Desk) -> bool {
    desk.team.is_built_in(PortKind::Chat)
}

/// Sends the message at once, so that messages keep their order; the future only watches for the answer.
fn pass_on(desk: Arc<Desk>, message: ChatMessage) -> impl Future<Output = ()> {
    let taken = desk.kit.office.ask(AgentMessage::ChatMessage(Box::new(message.clone())));
    async move {
        if within(&*desk.kit.clock, OFFICE_PATIENCE, taken).await.is_none() {
            tell_author(&desk, &message, Some(message.root()), OFFICE_AWAY).await;
        }
    }
}

async fn react(desk: &Desk, chat: &dyn Chat, message: &ChatMessage) {
    match message.triage(&desk.team) {
        Triage::Ignore => tracing::debug!(author = %message.author.login, "ignored a chat message"),
        Triage::Decline(why) => tell_author(desk, message, message.thread.as_ref(), why).await,
        Triage::Pass => {
            if let Err(error) = chat.acknowledge(&message.channel, &message.id).await {
                tracing::warn!(%error, "could not react to a chat message");
            }
        }
    }
}

async fn tell_author(desk: &Desk, message: &ChatMessage, thread: Option<&MessageId>, text: &str) {
    let Some(chat) = &desk.workplace.chat else { return };
    let post = Post { thread: thread.cloned(), ..Post::new(text).once(format!("relay/{}", message.id)) };
    if let Err(error) = outlast(&*desk.kit.clock, || chat.post(&message.channel, post.clone())).await {
        tracing::warn!(%error, "could not reply to a chat message");
    }
}
