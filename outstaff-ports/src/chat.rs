//! Chat.

use async_trait::async_trait;
use outstaff_core::ids::{ChannelId, Login, MessageId, OnceKey};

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
}
