//! Bookkeeping that an agent's process does as itself, with no model.

use serde::{Deserialize, Serialize};

use crate::chat::Thread;
use crate::ids::{ActId, DocId, Login, OnceKey, TicketKey};
use crate::ticket::TicketEdit;

/// Changes that the office asks an agent to make, in order, stopping at the first that fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Act {
    /// The same however often the act is sent.
    pub id: ActId,
    /// The changes.
    pub ops: Vec<Op>,
}

impl Act {
    /// Whether it only speaks in chat. Such acts are made in a line of their own, so that neither an outage of chat
    /// nor one of the tracker holds up the other.
    pub fn is_for_chat(&self) -> bool {
        self.ops.iter().all(Op::is_for_chat)
    }

    /// Whether it answers someone in their thread.
    pub fn is_report(&self) -> bool {
        matches!(self.ops.first(), Some(Op::ChatPost { .. }))
    }

    /// The key under which the op at `index` is made, so that it shows once whatever crashes.
    pub fn once_key(&self, index: usize) -> OnceKey {
        format!("{}/{index}", self.id).into()
    }
}

/// One change in an act.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Op {
    /// Edits a ticket.
    EditTicket { ticket: TicketKey, edits: Vec<TicketEdit> },
    /// Shows a document on a ticket.
    LinkDoc { ticket: TicketKey, doc: DocId },
    /// Sends a human a direct message.
    ChatDm { to: Login, text: String },
    /// Replies in a thread, and pings these accounts. If the service refuses that, `to` gets a direct message.
    ChatPost { thread: Thread, to: Login, mentions: Vec<Login>, text: String },
}

/// An agent's answer to an act.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ActResult {
    /// The act.
    pub id: ActId,
    /// What became of each change.
    pub lines: Vec<String>,
    /// What stopped it, if anything did. An outage, or a token that a human must replace, is waited out and never reported here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Op {
    /// Whether it says something in chat.
    pub fn is_for_chat(&self) -> bool {
        matches!(self, Self::ChatDm { .. } | Self::ChatPost { .. })
    }

    /// The ticket that it changes, with the edits.
    pub fn ticket_edits(&self) -> Option<(&TicketKey, &[TicketEdit])> {
        if let Self::EditTicket { ticket, edits } = self { Some((ticket, edits)) } else { None }
    }
}

impl std::fmt::Display for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::EditTicket { ticket, edits } => {
                let edits: Vec<_> = edits.iter().map(ToString::to_string).collect();
                write!(f, "{ticket}: {}", edits.join(", "))
            }
            Self::LinkDoc { ticket, doc } => write!(f, "{ticket}: link the document {doc}"),
            Self::ChatDm { to, .. } => write!(f, "send {to} a direct message"),
            Self::ChatPost { .. } => f.write_str("reply in chat"),
        }
    }
}
