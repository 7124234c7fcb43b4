//! Posting in the office's own channel, beside the loop.

use std::sync::Arc;

use outstaff_core::ids::{ChannelId, OnceKey};
use outstaff_core::office::Input;
use outstaff_ports::{Chat, Post};
use tokio::sync::Mutex;
use tokio::task::JoinSet;

/// The posts that are under way. Dropping it ends them: each is stored, and asked for again by the next core.
pub(crate) struct Channel {
    /// Locked for each post, so that an answer does not overtake its question.
    chat: Arc<Mutex<Option<Arc<dyn Chat>>>>,
    posting: JoinSet<Input>,
}

impl Channel {
    pub(crate) fn new(chat: Option<Arc<dyn Chat>>) -> Self {
        Self { chat: Arc::new(Mutex::new(chat)), posting: JoinSet::new() }
    }

    pub(crate) fn post(&mut self, number: u64, channel: ChannelId, text: String, once: OnceKey) {
        let chat = self.chat.clone();
        self.posting.spawn(async move {
            let error = match &*chat.lock().await {
                Some(chat) => chat.post(&channel, Post::new(text).once(once)).await.err().map(|it| it.to_string()),
                None => Some("The office was given no chat.".to_owned()),
            };
            Input::Posted { number, error }
        });
    }

    /// What became of the next post to end. Safe to cancel.
    pub(crate) async fn next(&mut self) -> Input {
        next_ended(&mut self.posting, "chat adapter").await
    }
}

/// The outcome of the next of an adapter's tasks to end, whenever there is one. Safe to cancel.
pub(crate) async fn next_ended(tasks: &mut JoinSet<Input>, adapter: &str) -> Input {
    loop {
        match tasks.join_next().await {
            Some(Ok(outcome)) => return outcome,
            Some(Err(crash)) => tracing::error!("the {adapter} crashed: {crash}"),
            None => std::future::pending().await,
        }
    }
}
