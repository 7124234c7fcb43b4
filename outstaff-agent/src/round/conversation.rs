//! What was said in chat before the message that a session answers.

use outstaff_core::chat::{ChatMessage, Origin, Thread};
use outstaff_core::round::{MESSAGES_SHOWN, since_last_request};
use outstaff_core::time::Timestamp;
use outstaff_ports::PortResult;

use super::Host;

impl Host {
    /// The time, and the messages that a chat session lacks, oldest first. It is best effort.
    pub(super) async fn conversation(&self, is_resumed: bool) -> Option<(Timestamp, Vec<ChatMessage>)> {
        let (origin, chat) = (self.offer.chat_origin()?, self.desk.workplace.chat.as_deref()?);
        let Origin { thread: Thread { channel, root }, message, .. } = origin;
        let read = async {
            let mut thread = Vec::new();
            if message != root {
                thread = chat.history(channel, Some(root.clone()), Some(message.clone()), MESSAGES_SHOWN).await?;
            }
            if is_resumed {
                return Ok(since_last_request(&self.desk.team, thread));
            }
            let earlier = match MESSAGES_SHOWN.saturating_sub(thread.len()) {
                0 => Vec::new(),
                room => chat.history(channel, None, Some(root.clone()), room).await?,
            };
            PortResult::Ok([earlier, thread].concat())
        };
        let messages = read.await.inspect_err(|error| tracing::warn!(%error, "could not read the conversation"));
        Some((self.desk.kit.clock.now(), messages.ok()?))
    }
}
