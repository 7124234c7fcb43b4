//! Chat.

use async_trait::async_trait;
use outstaff_core::chat::{ChatMessage, Inbox};
use outstaff_core::ids::{ChannelId, Cursor, Login, MessageId, OnceKey};
use serde::{Deserialize, Serialize};

use crate::PortResult;

/// Something to say in chat.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Post {
    /// The words, in Markdown. Nothing in them pings anyone or passes for the service's own markup.
    pub text: String,
    /// Who is pinged, before the words.
    pub mentions: Vec<Login>,
    /// The message whose thread it goes in.
    pub thread: Option<MessageId>,
    /// Makes a repeat in the same conversation and thread post nothing twice.
    pub once: Option<OnceKey>,
}

impl Post {
    /// These words, in no thread and with no ping.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The same in the thread that starts with this message.
    #[must_use]
    pub fn in_thread(self, root: MessageId) -> Self {
        Self { thread: Some(root), ..self }
    }

    /// The same with a ping for one more account.
    #[must_use]
    pub fn mentioning(mut self, login: Login) -> Self {
        self.mentions.push(login);
        self
    }

    /// The same under a key.
    #[must_use]
    pub fn once(self, key: impl Into<OnceKey>) -> Self {
        Self { once: Some(key.into()), ..self }
    }
}

/// A chat service, as one account sees it.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait Chat: Send + Sync {
    /// The account that the service takes this port's token for; `None` if it works with no token.
    async fn account(&self) -> PortResult<Option<Login>> {
        Ok(None)
    }

    /// A direct conversation with another account that both can read, opened if there is none.
    async fn direct(&self, with: &Login) -> PortResult<ChannelId>;

    /// Posts a text whole, as several messages if the service needs that, and gives the id of the first. A repeat
    /// under the same key adds only the messages that are missing. A blank text, or one over 2 MiB, is refused.
    async fn post(&self, channel: &ChannelId, post: Post) -> PortResult<MessageId>;

    /// What others wrote to this account after `cursor`: direct messages, and mentions in channels. With no cursor, it
    /// is the present and there are no messages.
    ///
    /// An older cursor gives its messages again, also after a restart, and a message can come twice, with the same id.
    /// The cursor can move with no message. Messages of strangers and bots may be among them: see
    /// [`ChatMessage::actor`].
    async fn inbox(&self, cursor: Option<Cursor>) -> PortResult<Inbox>;

    /// Returns once the inbox may have something after `cursor`. A service that cannot tell never returns, and is
    /// polled.
    async fn nudged(&self, _cursor: &Cursor) {
        std::future::pending().await
    }

    /// At most the last `limit` messages, oldest first: of a whole conversation with its threads, or of one thread
    /// with the message that started it. With `before`, only those that are older than that message.
    async fn history(
        &self,
        channel: &ChannelId,
        thread: Option<MessageId>,
        before: Option<MessageId>,
        limit: usize,
    ) -> PortResult<Vec<ChatMessage>>;

    /// Shows that a message was seen, with an eyes reaction. A repeat changes nothing.
    async fn acknowledge(&self, channel: &ChannelId, message: &MessageId) -> PortResult<()>;

    /// Who has acknowledged a message.
    async fn seen_by(&self, channel: &ChannelId, message: &MessageId) -> PortResult<Vec<Login>>;
}
