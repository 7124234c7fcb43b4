//! Mail to agents: issues on the recipient's vault.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::ids::{ConversationId, Handle, Login, Subject};
use crate::text::clip;
use crate::time::Timestamp;

const CONVERSATION: &str = "mail:";

words! {
    /// Where a mail stands. On a code host these are labels.
    pub enum MailState {
        /// Its recipient has not seen its latest message.
        New = "mail:new",
        /// Its recipient has been woken for it.
        Working = "mail:working",
        /// Its recipient has answered.
        Replied = "mail:replied",
        /// Nothing more is needed.
        Closed = "mail:closed",
    }
}

impl MailState {
    /// Where a mail stands after one more message.
    pub fn after_message(by_recipient: bool) -> Self {
        if by_recipient { Self::Replied } else { Self::New }
    }
}

/// A mail, written `sam#4`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MailId {
    /// The agent that it is for.
    pub to: Handle,
    /// Its number in their vault.
    pub number: u64,
}

serde_as_text!(MailId);

impl fmt::Display for MailId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.to, self.number)
    }
}

/// Also reads it as a prompt shows it: `conversation:mail:sam#4`.
impl FromStr for MailId {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        let parts = text.trim().rsplit(':').next().and_then(|id| id.split_once('#'));
        parts.and_then(|(to, number)| Some(Self { to: to.into(), number: number.parse().ok()? })).ok_or_else(|| {
            let message = format!("`{}` is no mail's id, such as `sam#4`. `ost mail list` has them.", clip(text, 80));
            Failure::new("option.invalid", message)
        })
    }
}

impl MailId {
    /// What events and work items know it by.
    pub fn conversation(&self) -> ConversationId {
        format!("{CONVERSATION}{self}").into()
    }

    /// The mail that a work item is about, if it is about one.
    pub fn of(subject: &Subject) -> Option<Self> {
        let Subject::Conversation(id) = subject else { return None };
        id.as_str().strip_prefix(CONVERSATION)?.parse().ok()
    }
}

/// A mail, without its messages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mail {
    /// Its id.
    pub id: MailId,
    /// Who sent it.
    pub from: Login,
    /// What it is about.
    pub subject: String,
    /// Where it stands.
    pub state: MailState,
    /// When it was sent.
    pub at: Timestamp,
}
