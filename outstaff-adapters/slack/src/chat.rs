//! The port.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::chat::{ChatMessage, Inbox};
use outstaff_core::event::Account;
use outstaff_core::ids::{ChannelId, Cursor, Login, MessageId};
use outstaff_messaging::{check_identity, parts, unless_refused};
use outstaff_ports::{Chat, PortError, PortResult, Post};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::{Mutex, OnceCell};

use crate::api::{Api, PAGE, read};
use crate::message::{Message, Messages, Ts};
use crate::socket::Socket;
use crate::{BOT_TOKEN, mrkdwn};

/// Slack itself splits a text of more than 4,000 characters, wherever that falls.
const MESSAGE_BYTES: usize = 3900;
const EYES: &str = "eyes";
/// Slack's own bot, which does not call itself one.
const SLACKBOT: &str = "USLACKBOT";

#[derive(Deserialize)]
pub(crate) struct Me {
    pub(crate) user_id: Login,
    team_id: String,
    enterprise_id: Option<String>,
}

/// What Slack says of an account.
#[derive(Clone, Copy)]
struct Standing {
    bot: bool,
    outsider: bool,
}

pub(crate) struct SlackChat {
    pub(crate) api: Api,
    /// Under the app's token, which the office does not have.
    app: Option<Arc<Api>>,
    expected: Option<Login>,
    me: OnceCell<Me>,
    socket: OnceCell<Socket>,
    /// Keeps a post's parts together, and a repeat from looking before the first has been made.
    posting: Mutex<()>,
}

impl SlackChat {
    pub(crate) fn new(api: Api, app: Option<Api>, expected: Option<Login>) -> Self {
        Self {
            api,
            app: app.map(Arc::new),
            expected,
            me: OnceCell::new(),
            socket: OnceCell::new(),
            posting: Mutex::new(()),
        }
    }

    pub(crate) async fn me(&self) -> PortResult<&Me> {
        let ask = || async {
            let me: Me = read(&self.api.call("auth.test", &[]).await?)?;
            check_identity(self.expected.as_ref(), &me.user_id, BOT_TOKEN).map(|()| me)
        };
        self.me.get_or_try_init(ask).await
    }

    /// Opened only by a reader of the inbox: Slack gives each event to just one of an app's sockets.
    pub(crate) async fn socket(&self) -> PortResult<&Socket> {
        let app =
            self.app.clone().ok_or_else(|| PortError::Unsupported("The office does not listen to chat.".into()))?;
        let me = self.me().await?.user_id.clone();
        Ok(self.socket.get_or_init(|| async { Socket::open(app, me) }).await)
    }

    /// The messages that are in no thread or start one, newest first.
    async fn timeline(
        &self,
        channel: &ChannelId,
        before: Option<Ts>,
        page: usize,
        is_enough: impl Fn(&[Message]) -> bool,
    ) -> PortResult<Vec<Message>> {
        let (limit, latest) = (page.clamp(1, PAGE).to_string(), before.map(String::from));
        let mut arguments = vec![("channel", channel.as_str()), ("limit", &limit), ("include_all_metadata", "true")];
        arguments.extend(latest.as_deref().map(|latest| ("latest", latest)));
        self.api.list("conversations.history", &arguments, "messages", is_enough).await
    }

    /// The message that starts a thread, and its replies after `since`.
    async fn thread(&self, channel: &ChannelId, root: Ts, since: Ts) -> PortResult<Vec<Message>> {
        let (limit, ts, oldest) = (PAGE.to_string(), root.to_string(), since.max(root).to_string());
        let arguments = [
            ("channel", channel.as_str()),
            ("ts", &ts),
            ("oldest", &oldest),
            ("inclusive", "true"),
            ("limit", &limit),
            ("include_all_metadata", "true"),
        ];
        self.api.list("conversations.replies", &arguments, "messages", |_| false).await
    }

    /// A stretch of the timeline, with the replies that its threads have had since `replied_since`.
    pub(crate) async fn conversation(
        &self,
        channel: &ChannelId,
        before: Option<Ts>,
        page: usize,
        is_enough: impl Fn(&[Message]) -> bool,
        replied_since: Ts,
    ) -> PortResult<Messages> {
        let mut messages = Vec::new();
        for message in self.timeline(channel, before, page, is_enough).await? {
            if message.latest_reply.is_some_and(|latest| latest > replied_since) {
                messages.extend(unless_refused(self.thread(channel, message.ts, replied_since).await)?);
            }
            messages.push(message);
        }
        Ok(in_order(channel, messages))
    }

    pub(crate) async fn translate(&self, messages: Messages) -> PortResult<Vec<ChatMessage>> {
        let (me, mut standings, mut translated) = (&self.me().await?.user_id, HashMap::new(), Vec::new());
        for ((ts, channel), message) in messages {
            let Some(login) = message.user.clone().or_else(|| message.bot_id.clone()) else { continue };
            if message.bot_id.is_none() && !standings.contains_key(&login) {
                standings.insert(login.clone(), self.standing(&login).await?);
            }
            let standing = standings.get(&login).filter(|_| message.bot_id.is_none());
            let Standing { bot, outsider } = standing.copied().unwrap_or(Standing { bot: true, outsider: false });
            let mut text = mrkdwn::to_markdown(&message.text, me);
            text.extend(
                message.files.iter().map(|file| format!("\n(A file is attached, and not passed on: {})", file.name)),
            );
            translated.push(ChatMessage {
                id: ts.id(&channel),
                thread: message.thread_ts.filter(|root| *root != ts).map(|root| root.id(&channel)),
                author: Account { login, bot },
                outsider,
                reach: message.reach(&channel, me),
                text,
                unreadable: None,
                at: ts.time(),
                channel,
            });
        }
        Ok(translated)
    }

    async fn standing(&self, login: &Login) -> PortResult<Standing> {
        let me = self.me().await?;
        let answer = match self.api.call("users.info", &[("user", login.as_str())]).await {
            Err(PortError::NotFound(_) | PortError::Refused(_)) => return Ok(Standing { bot: false, outsider: true }),
            answer => answer?,
        };
        let user = &answer["user"];
        let is_any = |flags: &[&str]| flags.iter().any(|flag| user[*flag] == true);
        let is_ours = user["team_id"] == me.team_id
            || me.enterprise_id.as_deref().is_some_and(|ours| user["enterprise_user"]["enterprise_id"] == ours);
        Ok(Standing {
            bot: is_any(&["is_bot", "is_workflow_bot"]) || login.as_str() == SLACKBOT,
            outsider: !is_ours || is_any(&["is_restricted", "is_ultra_restricted", "is_stranger", "deleted"]),
        })
    }
}

fn in_order(channel: &ChannelId, messages: Vec<Message>) -> Messages {
    messages.into_iter().filter(Message::is_said).map(|message| ((message.ts, channel.clone()), message)).collect()
}

#[async_trait]
impl Chat for SlackChat {
    async fn account(&self) -> PortResult<Option<Login>> {
        Ok(Some(self.me().await?.user_id.clone()))
    }

    async fn direct(&self, with: &Login) -> PortResult<ChannelId> {
        let user = with.as_str().to_ascii_uppercase();
        read(&self.api.call("conversations.open", &[("users", &user)]).await?["channel"]["id"])
    }

    async fn post(&self, channel: &ChannelId, post: Post) -> PortResult<MessageId> {
        let parts = parts(channel, &post, MESSAGE_BYTES, |markdown, mentions| {
            let text = mrkdwn::from_markdown(markdown, mentions);
            let size = text.len();
            (text, size)
        })?;
        let (me, root) = (&self.me().await?.user_id, post.thread.as_ref().map(Ts::of).transpose()?);
        let _turn = self.posting.lock().await;
        let earlier = match (&post.once, root) {
            (None, _) => Vec::new(),
            // Where Slack will not show a thread, saying something twice is better than not at all.
            (Some(_), Some(root)) => unless_refused(self.thread(channel, root, root).await)?,
            (Some(_), None) => self.timeline(channel, None, PAGE, |read| read.len() >= PAGE + parts.len()).await?,
        };
        let (thread_ts, mut posted) = (root.map(String::from), Vec::new());
        for part in &parts {
            let metadata = json!({ "event_type": "outstaff_post", "event_payload": { "key": part.key } });
            if let Some(same) =
                earlier.iter().find(|it| it.is_by(me) && it.metadata["event_payload"]["key"] == part.key)
            {
                posted.push(same.ts);
                continue;
            }
            let metadata = metadata.to_string();
            let mut arguments = vec![
                ("channel", channel.as_str()),
                ("text", &part.content),
                ("metadata", &metadata),
                ("parse", "none"),
                ("unfurl_links", "false"),
                ("unfurl_media", "false"),
            ];
            arguments.extend(thread_ts.as_deref().map(|root| ("thread_ts", root)));
            posted.push(read(&self.api.call("chat.postMessage", &arguments).await?["ts"])?);
        }
        Ok(posted[0].id(channel))
    }

    async fn inbox(&self, cursor: Option<Cursor>) -> PortResult<Inbox> {
        self.read_inbox(cursor).await
    }

    async fn nudged(&self, cursor: &Cursor) {
        self.await_news(cursor).await
    }

    async fn history(
        &self,
        channel: &ChannelId,
        thread: Option<MessageId>,
        before: Option<MessageId>,
        limit: usize,
    ) -> PortResult<Vec<ChatMessage>> {
        let before = before.as_ref().map(Ts::of).transpose()?;
        let messages = match thread {
            Some(root) => in_order(channel, self.thread(channel, Ts::of(&root)?, Ts::default()).await?),
            None => self.conversation(channel, before, limit, |read| read.len() >= limit, Ts::default()).await?,
        };
        let older = messages.into_iter().filter(|((ts, _), _)| before.is_none_or(|before| *ts < before));
        let last: Messages = older.rev().take(limit).collect();
        self.translate(last).await
    }

    async fn acknowledge(&self, channel: &ChannelId, message: &MessageId) -> PortResult<()> {
        let ts = Ts::of(message)?.to_string();
        self.api
            .call("reactions.add", &[("channel", channel.as_str()), ("timestamp", &ts), ("name", EYES)])
            .await
            .map(drop)
    }

    async fn seen_by(&self, channel: &ChannelId, message: &MessageId) -> PortResult<Vec<Login>> {
        let ts = Ts::of(message)?.to_string();
        let answer = self
            .api
            .call("reactions.get", &[("channel", channel.as_str()), ("timestamp", &ts), ("full", "true")])
            .await?;
        let eyes =
            answer["message"]["reactions"].as_array().into_iter().flatten().find(|reaction| reaction["name"] == EYES);
        eyes.map_or(Ok(Vec::new()), |eyes| read(&eyes["users"]))
    }
}
