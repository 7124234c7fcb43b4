//! Socket Mode: one connection, kept open, and what it has heard.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use outstaff_core::ids::{ChannelId, Login};
use outstaff_http::{Method, Service, Upgraded};
use outstaff_ports::{PortError, PortResult, random_token};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_util::task::AbortOnDropHandle;

use crate::SERVICE;
use crate::api::{Api, read};
use crate::message::{Message, Messages};

/// After this much silence the connection is pinged, and after as much again it is given up.
const SILENCE: Duration = Duration::from_secs(20);
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const MOST_KEPT: usize = 1000;

/// Names a stretch of time in which every message was heard, and is still kept.
pub(crate) type Stint = String;

#[derive(Default)]
pub(crate) struct Heard {
    /// `None` until the first attempt to connect has ended.
    pub(crate) link: Option<PortResult<Stint>>,
    /// The latest messages for this account.
    pub(crate) messages: Messages,
}

impl Heard {
    fn begin_stint(&mut self) {
        self.link = Some(Ok(random_token().expose()[..16].to_owned()));
    }

    fn keep(&mut self, channel: ChannelId, message: Message) {
        if self.messages.len() == MOST_KEPT {
            // A reader that has not had the older ones will ask Slack for them.
            (0..MOST_KEPT / 2).for_each(|_| drop(self.messages.pop_first()));
            self.begin_stint();
        }
        self.messages.entry((message.ts, channel)).or_insert(message);
    }
}

/// Listens until it is dropped.
pub(crate) struct Socket {
    pub(crate) heard: watch::Receiver<Heard>,
    _listening: AbortOnDropHandle<()>,
}

impl Socket {
    pub(crate) fn open(app: Arc<Api>, me: Login) -> Self {
        let (sender, heard) = watch::channel(Heard::default());
        Self { heard, _listening: AbortOnDropHandle::new(tokio::spawn(keep_listening(app, me, sender))) }
    }
}

async fn keep_listening(app: Arc<Api>, me: Login, heard: watch::Sender<Heard>) {
    let mut pause = Duration::ZERO;
    loop {
        let began = Instant::now();
        if let Err(error) = listen(&app, &me, &heard).await {
            tracing::debug!(%error, "the connection to Slack ended");
            if let PortError::RateLimited { retry_after: Some(asked) } = error {
                pause = asked;
            }
            // A connection that had worked is replaced without troubling the reader, unless that fails too.
            heard.send_modify(|heard| heard.link = (!matches!(heard.link, Some(Ok(_)))).then_some(Err(error)));
        } else {
            heard.send_modify(|heard| heard.link = None);
        }
        tokio::time::sleep(pause.saturating_sub(began.elapsed())).await;
        let has_lasted = began.elapsed() > 2 * LONGEST_PAUSE;
        pause = if has_lasted { SHORTEST_PAUSE } else { (pause * 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE) };
    }
}

/// The address holds its own ticket, and gets no token.
async fn connect(app: &Api) -> PortResult<WebSocketStream<Upgraded>> {
    let url: String = read(&app.call("apps.connections.open", &[]).await?["url"])?;
    let service = Service::new(SERVICE, &url.replacen("ws", "http", 1), None)?;
    let request = service
        .request(Method::GET, &[])
        .header("sec-websocket-version", "13")
        .header("sec-websocket-key", generate_key());
    Ok(WebSocketStream::from_raw_socket(request.upgrade("websocket").await?, Role::Client, None).await)
}

/// Returns when Slack asks for a new connection.
async fn listen(app: &Api, me: &Login, heard: &watch::Sender<Heard>) -> PortResult<()> {
    let lost = |cause: &dyn std::fmt::Display| PortError::unavailable("listen to Slack", cause);
    let (mut socket, mut pinged) = (connect(app).await?, false);
    loop {
        let frame = match timeout(SILENCE, socket.next()).await {
            Ok(Some(frame)) => frame.map_err(|error| lost(&error))?,
            Ok(None) => return Err(lost(&"it closed the connection")),
            Err(_) if pinged => return Err(lost(&"it has gone silent")),
            Err(_) => {
                pinged = true;
                socket.send(Frame::Ping(Default::default())).await.map_err(|error| lost(&error))?;
                continue;
            }
        };
        pinged = false;
        let Frame::Text(text) = frame else { continue };
        let envelope: Value = serde_json::from_str(&text).unwrap_or_default();
        match envelope["type"].as_str() {
            Some("hello") => heard.send_modify(Heard::begin_stint),
            Some("disconnect") => return Ok(()),
            _ => {}
        }
        let event = &envelope["payload"]["event"];
        if matches!(event["type"].as_str(), Some("message" | "app_mention"))
            && let (Ok(channel), Ok(message)) = (read::<ChannelId>(&event["channel"]), read::<Message>(event))
            && message.is_for(&channel, me)
        {
            heard.send_modify(|heard| heard.keep(channel, message));
        }
        if let Some(id) = envelope["envelope_id"].as_str() {
            socket.send(Frame::text(json!({ "envelope_id": id }).to_string())).await.map_err(|error| lost(&error))?;
        }
    }
}
