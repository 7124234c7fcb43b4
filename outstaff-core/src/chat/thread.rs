//! Threads, and what the office remembers of each.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::ids::{
    AdapterName, ChannelId, ConversationId, Cursor, Handle, ItemId, Login, MessageId, SessionId, Subject,
};
use crate::ticket::NewTicket;
use crate::time::Timestamp;

/// How many of the items that were asked for in a thread it remembers.
const MOST_WORK: usize = 5;

/// A message and its replies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thread {
    /// The conversation that it is in.
    pub channel: ChannelId,
    /// The message that starts it.
    pub root: MessageId,
}

impl Thread {
    /// Its name as the subject of work.
    pub fn conversation(&self) -> ConversationId {
        format!("{}/{}", self.channel, self.root).into()
    }
}

/// The message in which something was asked for, and so where the answer goes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// Its thread.
    #[serde(flatten)]
    pub thread: Thread,
    /// The message.
    pub message: MessageId,
    /// The chat account of the human who wrote it.
    pub requester: Login,
}

/// What a human wrote to an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Written {
    /// The message.
    pub id: MessageId,
    /// Who wrote it.
    pub author: Login,
    /// What it says.
    pub text: String,
    /// When.
    pub at: Timestamp,
}

/// One agent's side of a thread. Another agent in the same thread has a record of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadRecord {
    /// The agent.
    pub person: Handle,
    /// The thread.
    pub conversation: ConversationId,
    /// The runtime session that its chat sessions share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionId>,
    /// The latest items that were filed or attached here, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub work: Vec<ItemId>,
    /// The latest messages that the agent passed on, oldest first.
    pub log: Vec<Written>,
}

impl ThreadRecord {
    pub(crate) fn new(person: Handle, conversation: ConversationId) -> Self {
        Self { person, conversation, session: None, work: Vec::new(), log: Vec::new() }
    }

    pub(crate) fn add_work(&mut self, item: ItemId) {
        self.work.retain(|&known| known != item);
        self.work.push(item);
        self.work.drain(..self.work.len().saturating_sub(MOST_WORK));
    }
}

/// How far an agent has read its messages. The office keeps it, so that an agent that loses its disk misses none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InboxMark {
    /// The agent.
    pub person: Handle,
    /// The adapter that made the cursor. Another one starts from the present.
    pub adapter: AdapterName,
    /// Where the next stretch starts.
    pub cursor: Cursor,
}

names! {
    /// Tells one request in a message from another, however often it is filed.
    RequestKey;
}

impl RequestKey {
    /// A ticket is the same request as another with its title, assignee and parent. A model that files it again
    /// seldom words the description alike.
    pub fn of_ticket(ticket: &NewTicket) -> Self {
        let whose = ticket.assignee.as_ref().map_or("", Login::as_str);
        Self::of_title(&format!("{whose} {} {}", ticket.parent.as_ref().map_or("", AsRef::as_ref), ticket.title))
    }

    /// Case, spacing and a closing full stop make no difference.
    pub fn of_title(title: &str) -> Self {
        let words: Vec<_> = title.trim_end().trim_end_matches('.').split_whitespace().collect();
        hex::encode(&Sha256::digest(words.join(" ").to_lowercase())[..12]).into()
    }

    /// Adding to the same work twice is one request.
    pub fn of_work(target: &Target) -> Self {
        match target {
            Target::Subject(subject) => format!("attach/{subject}").into(),
            Target::Item(item) => format!("attach/{item}").into(),
        }
    }
}

/// The work that a request is added to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// A work item, which is how work with no ticket is named.
    Item(ItemId),
    /// A ticket or a pull request.
    #[serde(untagged)]
    Subject(Subject),
}

/// A request that a chat session has filed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filed {
    /// The request.
    pub request: RequestKey,
    /// What it became, or was added to.
    pub subject: Subject,
    /// The item that does it; `None` for a ticket that is someone else's, or for later.
    pub item: Option<ItemId>,
    /// What the requester is told of that item, in place of the session's final message.
    pub reply: Option<String>,
}
