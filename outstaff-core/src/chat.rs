//! Messages, as any chat service has them.

use serde::{Deserialize, Serialize};

use crate::event::{Account, Actor};
use crate::ids::{ChannelId, Cursor, MessageId};
use crate::team::{System, Team};
use crate::time::Timestamp;

/// How a message concerns the account that reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// It is in a direct conversation.
    #[default]
    Direct,
    /// It is in a channel, and mentions the account.
    Mention,
    /// It is in a channel, and does not. Only history has these.
    Overheard,
}

/// A chat message. Its ids may hold any character, and only the adapter that made them can read or order them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChatMessage {
    /// Its id, the same however often it is delivered.
    pub id: MessageId,
    /// The conversation that it is in.
    pub channel: ChannelId,
    /// The message that started its thread; `None` if it is in no thread or starts one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread: Option<MessageId>,
    /// Who wrote it.
    pub author: Account,
    /// Whether the service says that they are a guest, or belong to another organisation.
    #[serde(default)]
    pub outsider: bool,
    /// How it concerns the account that reads it.
    #[serde(default)]
    pub reach: Reach,
    /// What they wrote, in Markdown, without the markup that mentions the account that reads it.
    pub text: String,
    /// Set, with no text, when the adapter cannot read the message: why, and what its author can do, in words to post
    /// back to them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
    /// When.
    pub at: Timestamp,
}

impl ChatMessage {
    /// The thread that a reply belongs in: the one that this message is in, or starts.
    pub fn root(&self) -> &MessageId {
        self.thread.as_ref().unwrap_or(&self.id)
    }

    /// Who wrote it. What the service marks as a bot's or an outsider's is no trusted human's, whoever is listed.
    pub fn actor(&self, team: &Team) -> Actor {
        match Actor::identify(team, System::Chat, Some(&self.author)) {
            Actor::Human { login, .. } if self.author.bot => Actor::Automation { login: Some(login) },
            Actor::Human { login, .. } if self.outsider => Actor::Human { login, tracker: None, trusted: false },
            actor => actor,
        }
    }
}

/// A stretch of the messages that others wrote to one account, oldest first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inbox {
    /// The messages.
    pub messages: Vec<ChatMessage>,
    /// Where the next stretch starts.
    pub cursor: Cursor,
    /// Whether the next stretch can be read at once.
    pub more: bool,
}
