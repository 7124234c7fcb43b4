//! The port.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::chat::{ChatMessage, Inbox};
use outstaff_core::ids::{ChannelId, Cursor, Login, MessageId};
use outstaff_core::team::Team;
use outstaff_http::{Method, Request};
use outstaff_messaging::{check_identity, parts};
use outstaff_ports::{Chat, PortResult, Post};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Mutex, OnceCell};

use crate::api::{Api, ask, last};
use crate::event::{ANNOTATION, ENCRYPTED, Event, MESSAGE, THREAD};
use crate::{TOKEN, html};

/// An event may have 64 KiB, with what the server adds to it.
const CONTENT_BYTES: usize = 48_000;
const EYES: &str = "👀";

#[derive(Deserialize)]
struct Identity {
    user_id: Login,
}

#[derive(Deserialize)]
struct Sent {
    event_id: MessageId,
}

/// An event, and the token from which to read what was before it.
#[derive(Deserialize)]
struct Context {
    event: Event,
    start: String,
}

pub(crate) struct MatrixChat {
    pub(crate) api: Api,
    pub(crate) team: Arc<Team>,
    /// Held while one is looked for, so that two posts do not make a room each.
    pub(crate) plain_rooms: Mutex<HashMap<Login, ChannelId>>,
    expected: Option<Login>,
    me: OnceCell<Login>,
}

impl MatrixChat {
    pub(crate) fn new(api: Api, team: Arc<Team>, expected: Option<Login>) -> Self {
        Self { api, team, plain_rooms: Mutex::default(), expected, me: OnceCell::new() }
    }

    pub(crate) async fn me(&self) -> PortResult<&Login> {
        let whoami = || async {
            let Identity { user_id } = ask(self.api.request(Method::GET, &["v3", "account", "whoami"])).await?;
            check_identity(self.expected.as_ref(), &user_id, TOKEN).map(|()| user_id)
        };
        self.me.get_or_try_init(whoami).await
    }

    pub(crate) fn messages(&self, room: &ChannelId, filter: Value) -> Request<'_> {
        self.api.in_room(Method::GET, room, &["messages"]).query("filter", filter)
    }

    async fn context(&self, room: &ChannelId, event: &MessageId) -> PortResult<Context> {
        let request = self.api.in_room(Method::GET, room, &["context", event.as_str()]);
        ask(request.query("limit", 0).query("filter", json!({ "lazy_load_members": true }))).await
    }
}

#[async_trait]
impl Chat for MatrixChat {
    async fn account(&self) -> PortResult<Option<Login>> {
        Ok(Some(self.me().await?.clone()))
    }

    async fn direct(&self, with: &Login) -> PortResult<ChannelId> {
        self.plain_room(with).await
    }

    async fn post(&self, room: &ChannelId, post: Post) -> PortResult<MessageId> {
        let parts = parts(room, &post, CONTENT_BYTES, |markdown, mentions| {
            let content = html::content(markdown, mentions);
            let size = content.to_string().len();
            (content, size)
        })?;
        self.me().await?;
        let mut sent = Vec::new();
        for mut part in parts {
            if let Some(root) = &post.thread {
                part.content["m.relates_to"] = json!({
                    "rel_type": THREAD,
                    "event_id": root,
                    "is_falling_back": true,
                    "m.in_reply_to": { "event_id": root },
                });
            }
            // The server answers a transaction that it has seen with the event that it made then.
            let request = self.api.in_room(Method::PUT, room, &["send", MESSAGE, &part.key]).json(&part.content);
            sent.push(ask::<Sent>(request).await?.event_id);
        }
        Ok(sent.swap_remove(0))
    }

    async fn inbox(&self, cursor: Option<Cursor>) -> PortResult<Inbox> {
        self.read_inbox(cursor).await
    }

    async fn nudged(&self, cursor: &Cursor) {
        self.await_news(cursor).await
    }

    async fn history(
        &self,
        room: &ChannelId,
        thread: Option<MessageId>,
        before: Option<MessageId>,
        limit: usize,
    ) -> PortResult<Vec<ChatMessage>> {
        let (me, is_direct) = (self.me().await?, self.partner(room).await?.is_some());
        let from = match &before {
            Some(event) => Some(self.context(room, event).await?.start),
            None => None,
        };
        let events = match &thread {
            None => {
                last(|| self.messages(room, json!({ "types": [MESSAGE, ENCRYPTED] })), from, limit, Event::is_said)
                    .await?
            }
            Some(root) => {
                let mut events =
                    last(|| self.api.relations(room, root.as_str(), THREAD), from, limit, Event::is_said).await?;
                if events.len() < limit && before != thread {
                    let first = self.context(room, root).await?.event;
                    events.splice(..0, first.is_said().then_some(first));
                }
                events
            }
        };
        Ok(events.into_iter().map(|event| event.into_message(room, is_direct, me)).collect())
    }

    async fn acknowledge(&self, room: &ChannelId, message: &MessageId) -> PortResult<()> {
        let reaction = json!({ "m.relates_to": { "rel_type": ANNOTATION, "event_id": message, "key": EYES } });
        let request = self.api.in_room(Method::PUT, room, &["send", "m.reaction", &format!("eyes-{message}")]);
        ask::<Value>(request.json(&reaction)).await.map(drop)
    }

    async fn seen_by(&self, room: &ChannelId, message: &MessageId) -> PortResult<Vec<Login>> {
        let is_eyes = |event: &Event| event.content["m.relates_to"]["key"] == EYES;
        let reactions =
            last(|| self.api.relations(room, message.as_str(), ANNOTATION), None, usize::MAX, is_eyes).await?;
        Ok(reactions.into_iter().map(|event| event.sender).collect())
    }
}
