//! A message as Slack has it.

use std::fmt;

use outstaff_core::chat::Reach;
use outstaff_core::ids::{ChannelId, Login, MessageId};
use outstaff_core::time::Timestamp;
use outstaff_ports::{PortError, PortResult};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MICROS: u64 = 1_000_000;

/// When a message was posted, in microseconds, which is also its name within its conversation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Ts(u64);

impl Ts {
    pub(crate) fn from_seconds(seconds: u64) -> Self {
        Self(seconds.saturating_mul(MICROS))
    }

    /// Two conversations can have a message of the same time, so an id names both.
    pub(crate) fn id(self, channel: &ChannelId) -> MessageId {
        format!("{channel}/{self}").into()
    }

    pub(crate) fn of(id: &MessageId) -> PortResult<Self> {
        let ts = id.as_str().rsplit_once('/').and_then(|(_, ts)| Self::try_from(ts.to_owned()).ok());
        ts.ok_or_else(|| PortError::NotFound(format!("Slack has no message {id}.")))
    }

    pub(crate) fn minutes_earlier(self, minutes: u64) -> Self {
        Self(self.0.saturating_sub(minutes * 60 * MICROS))
    }

    pub(crate) fn time(self) -> Timestamp {
        Timestamp((self.0 / 1000) as i64)
    }
}

impl TryFrom<String> for Ts {
    type Error = std::num::ParseIntError;

    /// Slack always writes six decimals.
    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.replacen('.', "", 1).parse().map(Self)
    }
}

impl From<Ts> for String {
    fn from(ts: Ts) -> Self {
        ts.to_string()
    }
}

impl fmt::Display for Ts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:06}", self.0 / MICROS, self.0 % MICROS)
    }
}

/// A message in an event or a listing.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Message {
    pub(crate) ts: Ts,
    pub(crate) thread_ts: Option<Ts>,
    pub(crate) latest_reply: Option<Ts>,
    pub(crate) user: Option<Login>,
    pub(crate) bot_id: Option<Login>,
    pub(crate) text: String,
    pub(crate) files: Vec<File>,
    pub(crate) metadata: Value,
    subtype: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct File {
    pub(crate) name: String,
}

impl Message {
    /// Whether someone said it. Edits, deletions and arrivals come as messages too.
    pub(crate) fn is_said(&self) -> bool {
        matches!(self.subtype.as_deref(), None | Some("file_share" | "thread_broadcast" | "me_message" | "bot_message"))
    }

    pub(crate) fn is_by(&self, account: &Login) -> bool {
        self.user.as_ref() == Some(account)
    }

    pub(crate) fn reach(&self, channel: &ChannelId, me: &Login) -> Reach {
        if channel.as_str().starts_with('D') {
            Reach::Direct
        } else if ['>', '|'].iter().any(|end| self.text.contains(&format!("<@{me}{end}"))) {
            Reach::Mention
        } else {
            Reach::Overheard
        }
    }

    pub(crate) fn is_for(&self, channel: &ChannelId, me: &Login) -> bool {
        self.is_said() && !self.is_by(me) && self.reach(channel, me) != Reach::Overheard
    }
}

/// Messages by when and where they were posted, so that each is there once, and the oldest first.
pub(crate) type Messages = std::collections::BTreeMap<(Ts, ChannelId), Message>;
