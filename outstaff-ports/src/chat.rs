//! Chat.

use async_trait::async_trait;
use outstaff_core::chat::{ChatMessage, Inbox};
use outstaff_core::ids::{ChannelId, Cursor, Login, MessageId, OnceKey};

use crate::PortResult;

/// A chat service, as one account sees it.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait Chat: Send + Sync {
    /// The direct conversation with another account, opened if there is none.
    async fn direct(&self, with: &Login) -> PortResult<ChannelId>;

    /// Posts a message, in the thread of another if given. A repeat with the same `once` gives the same message.
    async fn post(
        &self,
        channel: &ChannelId,
        thread: Option<MessageId>,
        text: &str,
        once: Option<OnceKey>,
    ) -> PortResult<MessageId>;

    /// What others wrote to this account after `cursor`. With none, the cursor is the present and there are no
    /// messages.
    async fn inbox(&self, cursor: Option<Cursor>) -> PortResult<Inbox>;

    /// Returns once the inbox has something after `cursor`. A service that cannot tell never returns, and is polled.
    async fn nudged(&self, _cursor: &Cursor) {
        std::future::pending().await
    }

    /// At most the last `limit` messages, oldest first: of a whole conversation with its threads, or of one thread
    /// with the message that started it.
    async fn history(
        &self,
        channel: &ChannelId,
        thread: Option<MessageId>,
        limit: usize,
    ) -> PortResult<Vec<ChatMessage>>;

    /// Shows that a message was seen, with an eyes reaction. A repeat changes nothing.
    async fn acknowledge(&self, channel: &ChannelId, message: &MessageId) -> PortResult<()>;

    /// Who has acknowledged a message.
    async fn seen_by(&self, channel: &ChannelId, message: &MessageId) -> PortResult<Vec<Login>>;
}
