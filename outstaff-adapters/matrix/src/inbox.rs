//! The inbox, whose cursor is the token of `/sync`.

use std::collections::BTreeMap;
use std::time::Duration;

use outstaff_core::chat::{ChatMessage, Inbox, Reach};
use outstaff_core::event::{Account, Actor};
use outstaff_core::ids::{ChannelId, Cursor, Login};
use outstaff_core::team::System;
use outstaff_http::Method;
use outstaff_messaging::unless_refused;
use outstaff_ports::{PortResult, random_token};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{ask, last};
use crate::chat::MatrixChat;
use crate::event::{ENCRYPTED, Event, MEMBER, MESSAGE};

const TYPES: [&str; 3] = [MESSAGE, ENCRYPTED, MEMBER];
const TIMELINE_EVENTS: usize = 20;
const LONG_POLL: Duration = Duration::from_secs(30);
/// Tells our cursors from those of a chat service that the team had before.
const CURSOR_PREFIX: &str = "matrix:";

#[derive(Deserialize)]
pub(crate) struct Batch {
    next_batch: String,
    #[serde(default)]
    pub(crate) rooms: Rooms,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Rooms {
    pub(crate) join: BTreeMap<ChannelId, Room>,
    invite: BTreeMap<ChannelId, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Room {
    timeline: Timeline,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Timeline {
    events: Vec<Event>,
    /// Whether events were skipped before these.
    limited: bool,
    prev_batch: Option<String>,
}

fn token(cursor: &Cursor) -> Option<&str> {
    cursor.as_str().strip_prefix(CURSOR_PREFIX)
}

impl MatrixChat {
    pub(crate) async fn read_inbox(&self, cursor: Option<Cursor>) -> PortResult<Inbox> {
        let since = cursor.as_ref().and_then(token);
        let (batch, mut messages) = (self.catch_up(since).await?, Vec::new());
        if let Some(since) = since {
            for (room, Room { timeline }) in batch.rooms.join {
                messages.extend(unless_refused(self.news(&room, timeline, since).await)?);
            }
        }
        messages.sort_by_key(|message| message.at);
        Ok(Inbox { messages, cursor: format!("{CURSOR_PREFIX}{}", batch.next_batch).into(), more: false })
    }

    /// Also returns on trouble, which reading the inbox then reports.
    pub(crate) async fn await_news(&self, cursor: &Cursor) {
        let Some(mut since) = token(cursor).map(str::to_owned) else { return };
        while let Ok(Batch { next_batch, rooms }) = self.sync(Some(&since), LONG_POLL).await
            && rooms.join.is_empty()
            && rooms.invite.is_empty()
        {
            since = next_batch;
        }
    }

    async fn sync(&self, since: Option<&str>, wait: Duration) -> PortResult<Batch> {
        // For two minutes Synapse answers a request that it has seen with what it said then. A type that no event has
        // makes each request new.
        let nothing = json!({ "not_types": ["*"] });
        let filter = json!({
            "presence": nothing,
            "account_data": { "not_types": ["*", random_token().expose()] },
            "room": {
                "timeline": { "types": TYPES, "limit": if since.is_some() { TIMELINE_EVENTS } else { 1 } },
                "state": { "types": [MEMBER], "lazy_load_members": true },
                "ephemeral": nothing,
                "account_data": nothing,
            },
        });
        let request = self.api.request(Method::GET, &["v3", "sync"]).query("filter", filter).query_if("since", since);
        ask(request.query("timeout", wait.as_millis()).held_for(wait)).await
    }

    /// What has happened since then, once the invitations of trusted humans are accepted. Reading again from the same
    /// token puts what they wrote before that into the same batch.
    pub(crate) async fn catch_up(&self, since: Option<&str>) -> PortResult<Batch> {
        let (me, mut tried) = (self.me().await?, Vec::new());
        loop {
            let (batch, tried_before) = (self.sync(since, Duration::ZERO).await?, tried.len());
            for (room, invitation) in &batch.rooms.invite {
                let state = invitation["invite_state"]["events"].as_array().into_iter().flatten();
                // The server puts the invitation itself last. What is before it is only its sender's word.
                let invite =
                    state.rev().find_map(|event| Event::deserialize(event).ok().filter(|it| it.makes(me, "invite")));
                if !tried.contains(room) && invite.is_some_and(|invite| self.trusts(&invite.sender)) {
                    unless_refused(
                        ask::<Value>(self.api.in_room(Method::POST, room, &["join"]).json(&json!({}))).await,
                    )?;
                    tried.push(room.clone());
                }
            }
            if tried.len() == tried_before {
                return Ok(batch);
            }
        }
    }

    fn trusts(&self, login: &Login) -> bool {
        let account = Account { login: login.clone(), bot: false };
        Actor::identify(&self.team, System::Chat, Some(&account)).is_trusted_human()
    }

    /// What was written to this account in one room.
    async fn news(&self, room: &ChannelId, timeline: Timeline, since: &str) -> PortResult<Vec<ChatMessage>> {
        let (me, mut events) = (self.me().await?, Vec::new());
        if timeline.limited && timeline.prev_batch.is_some() {
            let gap = || self.messages(room, json!({ "types": TYPES })).query("to", since);
            events = last(gap, timeline.prev_batch, usize::MAX, |_| true).await?;
        }
        events.extend(timeline.events);
        // A room that was just joined comes with its past.
        let became = |membership| events.iter().rposition(|event| event.makes(me, membership));
        let arrival = became("invite").or_else(|| became("join"));
        events.drain(..arrival.unwrap_or(0));
        events.retain(|event| event.is_said() && event.sender != *me);
        if events.is_empty() {
            return Ok(Vec::new());
        }

        let partner = self.partner(room).await?;
        let mut messages: Vec<_> = events.into_iter().map(|it| it.into_message(room, partner.is_some(), me)).collect();
        messages.retain(|message| message.reach != Reach::Overheard);
        if messages.iter().any(|message| message.unreadable.is_some()) {
            match partner {
                Some(partner) if self.trusts(&partner) => unless_refused(self.plain_room(&partner).await.map(drop))?,
                None if self.has_spoken_in(room).await? => messages.retain(|message| message.unreadable.is_none()),
                _ => {}
            }
        }
        Ok(messages)
    }

    /// In an encrypted room of several people, most of what is said is not for this account, so it speaks up only once.
    async fn has_spoken_in(&self, room: &ChannelId) -> PortResult<bool> {
        let encryption =
            self.api.in_room(Method::GET, room, &["state", "m.room.encryption", ""]).query("format", "event");
        let encrypted_at = unless_refused(ask::<Value>(encryption).await)?["origin_server_ts"].as_i64().unwrap_or(0);
        let own = json!({ "types": [MESSAGE], "senders": [self.me().await?] });
        let latest = last(|| self.messages(room, own.clone()), None, 1, |_| true).await?;
        Ok(latest.iter().any(|event| event.origin_server_ts >= encrypted_at))
    }
}
