//! Messages, as any chat service has them.

use serde::{Deserialize, Serialize};

use crate::event::Account;
use crate::ids::{ChannelId, Cursor, MessageId};
use crate::time::Timestamp;

/// A chat message.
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
    /// What they wrote, in Markdown.
    pub text: String,
    /// When.
    pub at: Timestamp,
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
