//! An adapter: direct chat that is kept in one JSON file. A team file chooses it as `logbook`.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use outstaff_core::adapter::{AdapterOption, Descriptor, OptionShape, PortDescriptor, PortKind};
use outstaff_core::chat::{ChatMessage, Inbox, Reach};
use outstaff_core::event::Account;
use outstaff_core::ids::{ChannelId, Cursor, Login, MessageId, OnceKey};
use outstaff_core::team::System;
use outstaff_ports::{Adapter, AdapterContext, Bell, Chat, Clock, PortError, PortResult, Post, async_trait};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

const FILE: AdapterOption =
    AdapterOption { name: "file", about: "where the messages are kept", required: true, shape: OptionShape::Text };

/// What the ports of all accounts share.
#[derive(Clone, Default)]
pub(crate) struct LogbookAdapter {
    writing: Arc<Mutex<()>>,
    written: Bell,
}

#[async_trait]
impl Adapter for LogbookAdapter {
    fn descriptor(&self) -> Descriptor {
        let chat = PortDescriptor { options: &[FILE], ..PortDescriptor::new(PortKind::Chat) };
        Descriptor { name: "logbook".into(), ports: vec![chat] }
    }

    async fn chat(&self, context: &AdapterContext) -> PortResult<Arc<dyn Chat>> {
        let file = context.team_dir.join(context.text_option(PortKind::Chat, FILE.name).unwrap_or_default());
        let login = context.login(System::Chat).cloned().unwrap_or("office".into());
        Ok(Arc::new(Logbook { shared: self.clone(), file, login, clock: context.clock.clone() }))
    }
}

/// The logbook as one account sees it.
struct Logbook {
    shared: LogbookAdapter,
    file: PathBuf,
    login: Login,
    clock: Arc<dyn Clock>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    message: ChatMessage,
    once: Option<OnceKey>,
    seen_by: Vec<Login>,
}

impl Logbook {
    async fn read(&self) -> PortResult<Vec<Entry>> {
        match tokio::fs::read(&self.file).await {
            Ok(json) => {
                serde_json::from_slice(&json).map_err(|error| PortError::unavailable("read the logbook", error))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(PortError::unavailable("read the logbook", error)),
        }
    }

    /// The file is replaced whole, so that a reader never finds half of it.
    async fn change<T>(&self, edit: impl FnOnce(&mut Vec<Entry>) -> T) -> PortResult<T> {
        let _turn = self.shared.writing.lock().await;
        let (mut entries, draft) = (self.read().await?, self.file.with_added_extension("new"));
        let outcome = edit(&mut entries);
        let write = async {
            tokio::fs::write(&draft, serde_json::to_vec_pretty(&entries)?).await?;
            tokio::fs::rename(&draft, &self.file).await
        };
        write.await.map_err(|error| PortError::unavailable("write the logbook", error))?;
        self.shared.written.ring();
        Ok(outcome)
    }

    /// A conversation's id is its two logins.
    fn admit(&self, channel: &ChannelId) -> PortResult<()> {
        let is_member = channel.as_str().split(' ').any(|login| Login::new(login) == self.login);
        is_member.then_some(()).ok_or_else(|| PortError::NotFound(format!("You have no conversation `{channel}`.")))
    }

    async fn conversation(&self, channel: &ChannelId) -> PortResult<impl Iterator<Item = Entry>> {
        self.admit(channel)?;
        Ok(self.read().await?.into_iter().filter(move |entry| entry.message.channel == *channel))
    }
}

/// A cursor is the number of entries that were read.
fn position(cursor: &Cursor) -> usize {
    cursor.as_str().parse().unwrap_or_default()
}

#[async_trait]
impl Chat for Logbook {
    async fn direct(&self, with: &Login) -> PortResult<ChannelId> {
        Ok(format!("{} {}", with.min(&self.login), with.max(&self.login)).to_lowercase().into())
    }

    async fn post(&self, channel: &ChannelId, Post { text, mentions, thread, once }: Post) -> PortResult<MessageId> {
        self.admit(channel)?;
        if text.trim().is_empty() || text.len() > 2 << 20 {
            return Err(PortError::Refused("A message can be neither blank nor over 2 MiB.".into()));
        }
        let mut message = ChatMessage {
            id: "".into(),
            channel: channel.clone(),
            thread,
            author: Account { login: self.login.clone(), bot: false },
            outsider: false,
            reach: Reach::Direct,
            text: mentions.iter().map(|login| format!("@{login} ")).chain([text]).collect(),
            unreadable: None,
            at: self.clock.now(),
        };
        self.change(|entries| {
            let place = |it: &ChatMessage| (it.author.clone(), it.channel.clone(), it.thread.clone());
            let earlier = entries.iter().find(|it| it.once == once && place(&it.message) == place(&message));
            if let Some(earlier) = earlier.filter(|_| once.is_some()) {
                return earlier.message.id.clone();
            }
            message.id = entries.len().to_string().into();
            entries.push(Entry { message: message.clone(), once, seen_by: Vec::new() });
            message.id
        })
        .await
    }

    async fn inbox(&self, cursor: Option<Cursor>) -> PortResult<Inbox> {
        let entries = self.read().await?;
        let end = entries.len();
        let news = entries.into_iter().skip(cursor.as_ref().map_or(end, position)).map(|entry| entry.message);
        let messages = news.filter(|it| it.author.login != self.login && self.admit(&it.channel).is_ok()).collect();
        Ok(Inbox { messages, cursor: end.to_string().into(), more: false })
    }

    async fn nudged(&self, cursor: &Cursor) {
        let mut writes = self.shared.written.listen();
        while !self.read().await.is_ok_and(|entries| entries.len() > position(cursor)) {
            writes.rung().await;
        }
    }

    async fn history(
        &self,
        channel: &ChannelId,
        thread: Option<MessageId>,
        before: Option<MessageId>,
        limit: usize,
    ) -> PortResult<Vec<ChatMessage>> {
        let all = self.conversation(channel).await?.map(|entry| entry.message);
        let older = all.take_while(|message| Some(&message.id) != before.as_ref());
        let mut wanted: Vec<_> = older.filter(|it| thread.as_ref().is_none_or(|root| it.root() == root)).collect();
        Ok(wanted.split_off(wanted.len().saturating_sub(limit)))
    }

    async fn acknowledge(&self, channel: &ChannelId, message: &MessageId) -> PortResult<()> {
        self.admit(channel)?;
        self.change(|entries| {
            let entry = entries.iter_mut().find(|it| it.message.id == *message && it.message.channel == *channel);
            if let Some(entry) = entry.filter(|entry| !entry.seen_by.contains(&self.login)) {
                entry.seen_by.push(self.login.clone());
            }
        })
        .await
    }

    async fn seen_by(&self, channel: &ChannelId, message: &MessageId) -> PortResult<Vec<Login>> {
        let entry = self.conversation(channel).await?.find(|entry| entry.message.id == *message);
        Ok(entry.map(|entry| entry.seen_by).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use outstaff_adapters::host::SystemClock;
    use outstaff_ports::contract::workplace::{Accounts, Seat};

    use super::*;

    struct Service(LogbookAdapter, tempfile::TempDir);

    #[async_trait]
    impl Accounts<dyn Chat> for Service {
        async fn port(&self, seat: Seat) -> Arc<dyn Chat> {
            let file = self.1.path().join("logbook.json");
            Arc::new(Logbook { shared: self.0.clone(), file, login: self.login(seat), clock: Arc::new(SystemClock) })
        }

        fn login(&self, seat: Seat) -> Login {
            format!("{seat:?}").into()
        }
    }

    outstaff_ports::chat_contract!(Service(LogbookAdapter::default(), tempfile::tempdir().unwrap()));
}
