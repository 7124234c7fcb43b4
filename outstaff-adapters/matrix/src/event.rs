//! An event as Matrix has it. Its content is whatever its sender chose, so nothing there has a shape to rely on.

use outstaff_core::chat::{ChatMessage, Reach};
use outstaff_core::event::Account;
use outstaff_core::ids::{ChannelId, Login};
use outstaff_core::time::Timestamp;
use serde::Deserialize;
use serde_json::Value;

pub(crate) const MESSAGE: &str = "m.room.message";
pub(crate) const ENCRYPTED: &str = "m.room.encrypted";
pub(crate) const MEMBER: &str = "m.room.member";
pub(crate) const THREAD: &str = "m.thread";
pub(crate) const ANNOTATION: &str = "m.annotation";

const CANNOT_READ: &str =
    "I cannot read this room, because it is encrypted. Please write to me in one without encryption.";

#[derive(Deserialize)]
pub(crate) struct Event {
    /// The events that come with an invitation have no id and no time.
    #[serde(default)]
    event_id: String,
    #[serde(default)]
    pub(crate) origin_server_ts: i64,
    #[serde(rename = "type")]
    kind: String,
    pub(crate) sender: Login,
    pub(crate) state_key: Option<Login>,
    #[serde(default)]
    pub(crate) content: Value,
    #[serde(default)]
    unsigned: Value,
}

impl Event {
    /// Whether it gives this account this membership, which it did not have before.
    pub(crate) fn makes(&self, account: &Login, membership: &str) -> bool {
        self.kind == MEMBER
            && self.state_key.as_ref() == Some(account)
            && self.content["membership"] == membership
            && self.unsigned["prev_content"]["membership"] != membership
    }

    pub(crate) fn is_encrypted(&self) -> bool {
        self.kind == ENCRYPTED
    }

    /// Whether it is a message that has not been deleted, and is no edit or reaction.
    pub(crate) fn is_said(&self) -> bool {
        let is_whole = self.content[if self.is_encrypted() { "algorithm" } else { "body" }].is_string();
        let relation = self.content["m.relates_to"]["rel_type"].as_str();
        (self.kind == MESSAGE || self.is_encrypted()) && is_whole && !matches!(relation, Some("m.replace" | ANNOTATION))
    }

    /// A client that lists no mentions names the account in the text.
    fn mentions(&self, me: &Login) -> bool {
        match &self.content["m.mentions"] {
            Value::Null => ["body", "formatted_body"].iter().any(|part| self.text(part).contains(me.as_str())),
            listed => listed["user_ids"].as_array().is_some_and(|ids| ids.iter().any(|id| id == me.as_str())),
        }
    }

    fn text(&self, part: &str) -> &str {
        self.content[part].as_str().unwrap_or_default()
    }

    /// Clients show a mention as a link, and put the link's words, often a display name, in the plain text.
    fn words(&self, me: &Login) -> String {
        let links = [me.to_string(), me.as_str().replace('@', "%40").replace(':', "%3A")];
        let linked = links.iter().find_map(|id| self.text("formatted_body").split_once(&format!("/#/{id}\">")));
        let name = linked.and_then(|(_, rest)| rest.split_once("</a>")).map_or(me.as_str(), |(name, _)| name);
        let body = self.text("body");
        match body.split_once(me.as_str()).or_else(|| body.split_once(name)) {
            Some((before, after)) => [before, after.trim_start_matches([':', ',', ' '])].concat().trim().to_owned(),
            None => body.to_owned(),
        }
    }

    pub(crate) fn into_message(self, room: &ChannelId, is_direct: bool, me: &Login) -> ChatMessage {
        let relation = &self.content["m.relates_to"];
        let text = match self.text("msgtype") {
            _ if self.is_encrypted() => String::new(),
            "m.file" | "m.image" | "m.audio" | "m.video" => {
                format!("(A file is attached, and not passed on: {})", self.words(me))
            }
            _ => self.words(me),
        };
        ChatMessage {
            id: self.event_id.as_str().into(),
            channel: room.clone(),
            thread: relation["event_id"].as_str().filter(|_| relation["rel_type"] == THREAD).map(Into::into),
            // Matrix has no flag for a bot; by custom they send notices.
            author: Account { login: self.sender.clone(), bot: self.text("msgtype") == "m.notice" },
            outsider: false,
            reach: match () {
                () if is_direct => Reach::Direct,
                // What is encrypted may be a mention.
                () if self.is_encrypted() || self.mentions(me) => Reach::Mention,
                () => Reach::Overheard,
            },
            text,
            unreadable: self.is_encrypted().then(|| CANNOT_READ.into()),
            at: Timestamp(self.origin_server_ts),
        }
    }
}
