//! Which rooms are direct conversations, and with whom.

use outstaff_core::ids::{ChannelId, Login};
use outstaff_http::Method;
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::ask;
use crate::chat::MatrixChat;
use crate::event::Event;

#[derive(Deserialize)]
struct Members {
    chunk: Vec<Event>,
}

#[derive(Deserialize)]
struct Created {
    room_id: ChannelId,
}

impl MatrixChat {
    /// The one other account that is in a room or invited to it, which makes the room a direct conversation. The flag
    /// `is_direct` would stay on a room that has grown, and be missing from one made to avoid encryption.
    pub(crate) async fn partner(&self, room: &ChannelId) -> PortResult<Option<Login>> {
        let me = self.me().await?;
        let members: Members =
            ask(self.api.in_room(Method::GET, room, &["members"]).query("not_membership", "leave")).await?;
        let present =
            members.chunk.into_iter().filter(|it| matches!(it.content["membership"].as_str(), Some("join" | "invite")));
        let mut others: Vec<_> = present.filter_map(|it| it.state_key).filter(|other| other != me).collect();
        Ok(others.pop().filter(|_| others.is_empty()))
    }

    async fn is_plain_with(&self, room: &ChannelId, other: &Login) -> PortResult<bool> {
        if self.partner(room).await?.as_ref() != Some(other) {
            return Ok(false);
        }
        match ask::<Value>(self.api.in_room(Method::GET, room, &["state", "m.room.encryption", ""])).await {
            Err(PortError::NotFound(_)) => Ok(true),
            settings => settings.map(|_| false),
        }
    }

    /// An unencrypted room with only that account, made if there is none.
    pub(crate) async fn plain_room(&self, with: &Login) -> PortResult<ChannelId> {
        let mut known = self.plain_rooms.lock().await;
        if let Some(room) = known.get(with)
            && self.is_plain_with(room, with).await?
        {
            return Ok(room.clone());
        }
        let room = self.find_or_make_room(with).await?;
        known.insert(with.clone(), room.clone());
        Ok(room)
    }

    async fn find_or_make_room(&self, with: &Login) -> PortResult<ChannelId> {
        for room in self.catch_up(None).await?.rooms.join.into_keys() {
            if self.is_plain_with(&room, with).await? {
                return Ok(room);
            }
        }
        let settings = json!({ "is_direct": true, "invite": [with], "preset": "trusted_private_chat" });
        let Created { room_id } = ask(self.api.request(Method::POST, &["v3", "createRoom"]).json(&settings)).await?;
        Ok(room_id)
    }
}
