//! The built-in chat: direct conversations between two members of the team, which only they can read.

use async_trait::async_trait;
use outstaff_core::chat::{ChatMessage, Inbox, Reach};
use outstaff_core::event;
use outstaff_core::ids::{ChannelId, Cursor, Login, MessageId};
use outstaff_core::time::Timestamp;
use outstaff_ports::{Chat, PortResult, Post};

use crate::account::{Account, folded};
use crate::fault::{Outcome, not_found, refused};
use crate::limits;
use crate::records::comments::{self, Remark, Topic};
use crate::records::{Feed, Once, Records};

pub(crate) struct LocalChat {
    pub(crate) records: Records,
    pub(crate) account: Account,
}

/// A conversation is named for the two who have it, so it needs no record of its own.
fn channel_of(one: &Login, other: &Login) -> ChannelId {
    format!("{}+{}", folded(one.min(other)), folded(one.max(other))).into()
}

fn message(channel: &ChannelId, remark: Remark) -> ChatMessage {
    let text = remark.words();
    ChatMessage {
        id: remark.id.to_string().into(),
        channel: channel.clone(),
        thread: remark.thread.map(|root| root.to_string().into()),
        author: event::Account { login: remark.author.into(), bot: false },
        outsider: false,
        reach: Reach::Direct,
        text,
        unreadable: None,
        at: Timestamp(remark.at),
    }
}

impl LocalChat {
    /// The other account in one of this account's conversations.
    fn partner(&self, channel: &ChannelId) -> Outcome<Login> {
        let me = self.account.writer()?;
        let (name, mine) = (channel.as_str(), folded(me));
        let others = [name.strip_prefix(&format!("{mine}+")), name.strip_suffix(&format!("+{mine}"))];
        let mut others = others.into_iter().flatten().filter_map(|other| self.account.colleague(&other.into()).ok());
        others
            .find(|other| other != me && channel_of(me, other) == *channel)
            .ok_or_else(|| not_found(format!("{me} has no conversation `{channel}`. `ost chat HANDLE` starts one.")))
    }

    async fn find(&self, channel: &ChannelId, id: &MessageId) -> Outcome<Remark> {
        let partner = self.partner(channel)?;
        Topic::Chat(channel).find(&self.records.db, id).await?.ok_or_else(|| {
            not_found(format!("This conversation has no message {id}. `ost chat {partner} --history` shows it."))
        })
    }

    async fn root(&self, channel: &ChannelId, thread: Option<MessageId>) -> Outcome<Option<i64>> {
        let Some(id) = thread else { return Ok(None) };
        Ok(Some(self.find(channel, &id).await?.root()))
    }

    fn inbox_feed(&self) -> Outcome<Feed> {
        Ok(Feed::Inbox(self.account.writer()?.clone()))
    }
}

#[async_trait]
impl Chat for LocalChat {
    async fn direct(&self, with: &Login) -> PortResult<ChannelId> {
        let (me, other) = (self.account.writer()?, self.account.colleague(with)?);
        if *me == other {
            return Err(refused(format!("`{other}` is you. Name someone else; `ost team` lists them.")).into());
        }
        Ok(channel_of(me, &other))
    }

    async fn post(&self, channel: &ChannelId, post: Post) -> PortResult<MessageId> {
        let (me, partner, topic) = (self.account.writer()?, self.partner(channel)?, Topic::Chat(channel));
        limits::remark(&post.text)?;
        let text: String = post.mentions.iter().map(|login| format!("@{login} ")).chain([post.text]).collect();
        let root = self.root(channel, post.thread).await?;
        let once = Once::new(me, topic, post.once);
        let mut write = self.records.write().await?;
        if let Some(earlier) = write.said_before(&once).await? {
            return Ok(message(channel, earlier).id);
        }
        let remark = write.say(topic, root, me, &text, &()).await?;
        write.remember(&once, &remark.id).await?;
        let posted = message(channel, remark);
        write.deliver(Feed::Inbox(partner), &posted)?;
        write.commit().await?;
        Ok(posted.id)
    }

    async fn inbox(&self, cursor: Option<Cursor>) -> PortResult<Inbox> {
        let stretch = self.records.stretch(&self.inbox_feed()?, cursor).await?;
        let messages = stretch.entries.into_iter().map(|(_, message)| message).collect();
        Ok(Inbox { messages, cursor: stretch.cursor, more: stretch.more })
    }

    async fn nudged(&self, cursor: &Cursor) {
        match self.inbox_feed() {
            Ok(feed) => self.records.nudged(&feed, cursor).await,
            Err(_) => std::future::pending().await,
        }
    }

    async fn history(
        &self,
        channel: &ChannelId,
        thread: Option<MessageId>,
        before: Option<MessageId>,
        limit: usize,
    ) -> PortResult<Vec<ChatMessage>> {
        self.partner(channel)?;
        let before = match before {
            Some(id) => self.find(channel, &id).await?.id,
            None => i64::MAX,
        };
        let root = self.root(channel, thread).await?;
        let remarks = Topic::Chat(channel).last_before(&self.records.db, root, before, limit).await?;
        Ok(remarks.into_iter().map(|remark| message(channel, remark)).collect())
    }

    async fn acknowledge(&self, channel: &ChannelId, message: &MessageId) -> PortResult<()> {
        let remark = self.find(channel, message).await?;
        comments::acknowledge(&self.records.db, &remark, self.account.writer()?).await?;
        self.records.bell.ring();
        Ok(())
    }

    async fn seen_by(&self, channel: &ChannelId, message: &MessageId) -> PortResult<Vec<Login>> {
        Ok(comments::seen_by(&self.records.db, &self.find(channel, message).await?).await?)
    }
}
