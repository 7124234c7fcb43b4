//! The inbox. Slack has no feed to read by cursor, so it is what the socket has heard, and after any gap in listening
//! what Slack's history has.

use std::collections::BTreeSet;

use outstaff_core::chat::Inbox;
use outstaff_core::ids::{ChannelId, Cursor};
use outstaff_messaging::unless_refused;
use outstaff_ports::{PortError, PortResult};
use serde::{Deserialize, Serialize};

use crate::api::PAGE;
use crate::chat::SlackChat;
use crate::message::{Message, Messages, Ts};
use crate::socket::{Heard, Stint};

/// How long after its time a message may still turn up. Slack tries an event for the last time after about five.
const LATE_MINUTES: u64 = 15;

/// What a cursor holds.
#[derive(Default, Serialize, Deserialize)]
struct Position {
    stint: Stint,
    /// Everything up to this time has been given.
    settled: Ts,
    /// So have these later messages.
    given: BTreeSet<(Ts, ChannelId)>,
}

impl Position {
    /// A cursor from another chat service is as good as none.
    fn of(cursor: &Cursor) -> Option<Self> {
        serde_json::from_str(cursor.as_str()).ok()
    }

    fn lacks(&self, key: &(Ts, ChannelId)) -> bool {
        key.0 > self.settled && !self.given.contains(key)
    }
}

#[derive(Deserialize)]
struct Conversation {
    id: ChannelId,
}

impl SlackChat {
    pub(crate) async fn read_inbox(&self, cursor: Option<Cursor>) -> PortResult<Inbox> {
        let known = cursor.as_ref().and_then(Position::of);
        let is_start = known.is_none();
        let mut heard = self.socket().await?.heard.clone();
        let settled = self.api.last_answer().minutes_earlier(LATE_MINUTES);
        let mut position = known.unwrap_or_else(|| Position { settled, ..Position::default() });

        let (stint, mut messages) = {
            let heard = heard.wait_for(|heard| heard.link.is_some()).await;
            let heard = heard.map_err(|error| PortError::unavailable("listen to Slack", error))?;
            let new = heard.messages.iter().filter(|(key, _)| position.lacks(key));
            let new: Messages = new.map(|(key, message)| (key.clone(), message.clone())).collect();
            (heard.link.clone().transpose()?.unwrap_or_default(), new)
        };
        if stint != position.stint {
            messages.extend(self.catch_up(position.settled).await?.into_iter().filter(|(key, _)| position.lacks(key)));
        }

        position.stint = stint;
        position.settled = position.settled.max(settled);
        position.given.extend(messages.keys().cloned());
        position.given.retain(|(ts, _)| *ts > position.settled);
        let cursor = serde_json::to_string(&position).expect("a position is JSON").into();
        let messages = if is_start { Vec::new() } else { self.translate(messages).await? };
        Ok(Inbox { messages, cursor, more: false })
    }

    /// Also returns on trouble, which reading the inbox then reports.
    pub(crate) async fn await_news(&self, cursor: &Cursor) {
        let (Some(position), Ok(socket)) = (Position::of(cursor), self.socket().await) else { return };
        let is_news = |heard: &Heard| match &heard.link {
            Some(Ok(stint)) => *stint != position.stint || heard.messages.keys().any(|key| position.lacks(key)),
            Some(Err(_)) => true,
            None => false,
        };
        let _ = socket.heard.clone().wait_for(is_news).await.map(drop);
    }

    /// What was written to this account since then, in every conversation that it is in.
    async fn catch_up(&self, since: Ts) -> PortResult<Messages> {
        let (me, limit) = (&self.me().await?.user_id, PAGE.to_string());
        let arguments =
            [("types", "im,mpim,public_channel,private_channel"), ("exclude_archived", "true"), ("limit", &limit)];
        let conversations = self.api.list::<Conversation>("users.conversations", &arguments, "channels", |_| false);
        let mut found = Messages::new();
        for Conversation { id } in conversations.await? {
            // A reply shows only on the message that starts its thread, so this reads a page of older messages too.
            let is_enough =
                |read: &[Message]| read.len() >= PAGE && read.last().is_some_and(|oldest| oldest.ts <= since);
            let messages = unless_refused(self.conversation(&id, None, PAGE, is_enough, since).await)?;
            found.extend(messages.into_iter().filter(|(_, message)| message.is_for(&id, me)));
        }
        Ok(found)
    }
}
