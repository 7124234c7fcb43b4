//! Chat: messages as any service has them, which of them an agent takes, and what it says back.

mod splitting;
mod thread;
pub(crate) mod wording;

use serde::{Deserialize, Serialize};

pub use splitting::Divisible;
pub(crate) use splitting::in_messages;
pub use thread::{Filed, InboxMark, Origin, RequestKey, Target, Thread, ThreadRecord, Written};
pub use wording::OFFICE_AWAY;

use crate::event::{Account, Actor};
use crate::ids::{ChannelId, Cursor, MessageId};
use crate::team::{System, Team};
use crate::time::Timestamp;

/// The most characters of a message to an agent.
pub const MESSAGE_LIMIT: usize = 40_000;

/// Why a longer message is not taken.
pub const TOO_LONG: &str = "That message is over 40,000 characters, which is more than an agent reads. Put the text on a ticket, and name that.";

/// What an agent does with a message in its inbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triage<'a> {
    /// Nothing at all: it is not a trusted human's, or not for the agent.
    Ignore,
    /// It cannot be taken, and its author is told this.
    Decline(&'a str),
    /// It gets its eyes, and goes to the office.
    Pass,
}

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

    /// Whether a trusted human wrote it to the account that reads it.
    pub(crate) fn is_request(&self, team: &Team) -> bool {
        self.reach != Reach::Overheard && self.actor(team).is_trusted_human()
    }

    /// What to do with it.
    pub fn triage(&self, team: &Team) -> Triage<'_> {
        match &self.unreadable {
            _ if !self.is_request(team) => Triage::Ignore,
            Some(why) => Triage::Decline(why),
            None if self.text.chars().nth(MESSAGE_LIMIT).is_some() => Triage::Decline(TOO_LONG),
            None => Triage::Pass,
        }
    }
}

/// A stretch of the messages that others wrote to one account, oldest first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inbox {
    /// The messages.
    pub messages: Vec<ChatMessage>,
    /// Where the next stretch starts.
    pub cursor: Cursor,
    /// Whether the next stretch can be read at once.
    pub more: bool,
}
