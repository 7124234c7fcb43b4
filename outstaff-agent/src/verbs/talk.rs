//! `ost chat`: a human's side of the built-in chat.

use std::time::Duration;

use outstaff_core::chat::{ChatMessage, MESSAGE_LIMIT, TOO_LONG};
use outstaff_core::failure::Failure;
use outstaff_core::ids::{ChannelId, Login, MessageId};
use outstaff_core::team::Member;
use outstaff_core::verbs::{Answer, Talk, answers, lookup};
use outstaff_ports::{Chat, PortResult, Post, within};

use super::{Caller, count};

const USUAL_HISTORY: usize = 1000;

/// How long `wait_after` holds an answer back.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

impl Caller<'_> {
    pub(super) async fn talk(&self, options: Talk) -> Result<Answer, Failure> {
        let chat = self.workplace.chat.as_deref().ok_or_else(|| {
            Failure::new("chat.missing", "The team has no chat. Add `integrations.chat` to the team file.")
        })?;
        let agent = lookup::agent(self.team, &options.handle.trim().trim_start_matches('@').to_lowercase())?;
        let (own, theirs) = (lookup::chat_account(self.member)?, lookup::chat_account(Member::Agent(agent))?);
        let (channel, thread) = (chat.direct(theirs).await?, options.thread.map(MessageId::from));
        match (options.message, options.history) {
            (Some(text), _) if text.chars().nth(MESSAGE_LIMIT).is_some() => {
                Err(Failure::new("option.too_long", TOO_LONG))
            }
            (Some(text), false) => {
                let id = chat.post(&channel, Post { thread: thread.clone(), ..Post::new(text) }).await?;
                Ok(answers::message_sent(&agent.handle, &id, thread.as_ref().unwrap_or(&id)))
            }
            (None, true) => {
                if let Some(last) = options.wait_after {
                    self.await_message(chat, &channel, &last.into()).await?;
                }
                let messages = chat.history(&channel, thread, None, options.limit.map_or(USUAL_HISTORY, count)).await?;
                Ok(answers::chat_history(&messages, own, &unseen(chat, &messages, own).await?))
            }
            (Some(_), true) => Err(Failure::new("option.invalid", "Give a message or `--history`, not both.")),
            (None, false) => Err(Failure::new("option.missing", "Give a message, or `--history`.")),
        }
    }

    async fn await_message(&self, chat: &dyn Chat, channel: &ChannelId, last: &MessageId) -> PortResult<()> {
        let (Some(humans), now) = (self.humans, chat.inbox(None).await?.cursor) else { return Ok(()) };
        if chat.history(channel, None, None, 1).await?.last().is_none_or(|message| message.id == *last) {
            within(&*humans.context.clock, LONGEST_WAIT, chat.nudged(&now)).await;
        }
        Ok(())
    }
}

/// An agent sees its messages in order, so only those after the last one with eyes can lack them.
async fn unseen(chat: &dyn Chat, messages: &[ChatMessage], own: &Login) -> PortResult<Vec<MessageId>> {
    let mut unseen = Vec::new();
    for message in messages.iter().rev().filter(|message| message.author.login == *own) {
        if !chat.seen_by(&message.channel, &message.id).await?.is_empty() {
            break;
        }
        unseen.push(message.id.clone());
    }
    Ok(unseen)
}
