//! Writing `welcome`, which holds the whole team. After a restart every agent gets one at once, so they share its text.

use std::sync::Arc;

use outstaff_core::protocol::{Frame, OfficeMessage, Welcome};
use outstaff_core::team::Team;
use parking_lot::Mutex;
use serde_json::json;
use tokio_tungstenite::tungstenite::Bytes;

use super::written;

/// The latest team that was written, and its text.
#[derive(Clone, Default)]
pub(super) struct Welcomes(Arc<Mutex<Option<TeamText>>>);

type TeamText = (Arc<Team>, Bytes);

impl Welcomes {
    /// Any frame's text, in parts.
    pub(super) fn write(&self, frame: &Frame<OfficeMessage>) -> Vec<Bytes> {
        let OfficeMessage::Welcome(Welcome { team, heartbeat_seconds, resume, acts, chat_cursor }) = &frame.message
        else {
            return vec![written(frame)];
        };
        let (id, reply_to) = (json!(frame.id), json!(frame.reply_to));
        let before = format!(r#"{{"id":{id},"replyTo":{reply_to},"type":"welcome","payload":{{"team":"#);
        let rest =
            json!({ "heartbeatSeconds": heartbeat_seconds, "resume": resume, "acts": acts, "chatCursor": chat_cursor });
        vec![before.into(), self.text_of(team), format!(",{}}}", &rest.to_string()[1..]).into()]
    }

    fn text_of(&self, team: &Arc<Team>) -> Bytes {
        let mut latest = self.0.lock();
        latest.take_if(|(known, _)| !Arc::ptr_eq(known, team));
        latest.get_or_insert_with(|| (team.clone(), written(team))).1.clone()
    }
}
