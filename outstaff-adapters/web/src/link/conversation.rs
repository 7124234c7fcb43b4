//! One connection of the office link. One frame is dealt with at a time, and changes are counted and not queued, so
//! nothing piles up behind a slow service.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use outstaff_core::failure::Failure;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::{ServiceLink, Socket, described};
use crate::api::methods::{METHODS, Params, answer};

const VERSION: u32 = 1;

/// After this much silence the service is pinged, and after as much again it is given up. It has as long to take a frame.
const PATIENCE: Duration = Duration::from_secs(30);

/// Changes within this long of a notice share the next.
const BETWEEN_NOTICES: Duration = Duration::from_millis(100);

/// The most bytes of an answer.
const LARGEST_ANSWER: usize = 15 << 20;

#[derive(Deserialize)]
struct Request {
    r#type: String,
    #[serde(default)]
    payload: Option<Map<String, Value>>,
}

impl ServiceLink {
    /// Why the connection was lost; `None` once the office has ended.
    pub(super) async fn converse(&mut self, mut socket: Socket) -> Option<String> {
        let mut told = *self.revisions.borrow_and_update();
        let (mut heard_at, mut told_at, mut is_pinged) = (Instant::now(), Instant::now(), false);
        let hello = json!({ "version": VERSION, "team": self.team, "release": self.release, "methods": METHODS });
        let mut frame = notice("hello", hello);
        loop {
            match timeout(PATIENCE, socket.send(frame)).await {
                Ok(Ok(())) => {}
                Ok(Err(error)) => return Some(described(error)),
                Err(_) => return Some("The service has stopped reading.".to_owned()),
            }
            frame = loop {
                let changed = async {
                    sleep_until(told_at + BETWEEN_NOTICES).await;
                    self.revisions.changed().await
                };
                tokio::select! {
                    message = socket.next() => {
                        (heard_at, is_pinged) = (Instant::now(), false);
                        match message {
                            Some(Ok(message)) if message.is_text() || message.is_binary() => {
                                break self.reply(&message.into_data()).await;
                            }
                            Some(Ok(_)) => {}
                            Some(Err(error)) => return Some(described(error)),
                            None => return Some("The service closed the connection.".to_owned()),
                        }
                    }
                    changed = changed => {
                        if changed.is_err() {
                            timeout(BETWEEN_NOTICES, socket.close(None)).await.ok();
                            return None;
                        }
                        let now = *self.revisions.borrow_and_update();
                        let topics = now.changed_since(std::mem::replace(&mut told, now));
                        told_at = Instant::now();
                        break notice("changed", json!({ "topics": topics }));
                    }
                    () = sleep_until(heard_at + PATIENCE) => {
                        if is_pinged {
                            return Some("The service has gone silent.".to_owned());
                        }
                        (heard_at, is_pinged) = (Instant::now(), true);
                        break Message::Ping(Default::default());
                    }
                }
            };
        }
    }

    async fn reply(&self, bytes: &[u8]) -> Message {
        let frame: Value = serde_json::from_slice(bytes).unwrap_or_default();
        let (r#type, payload) = match self.answer(&frame).await {
            Ok(answer) => ("result", answer),
            Err(failure) => ("error", json!(failure).to_string()),
        };
        Message::text(format!(r#"{{"replyTo":{},"type":"{type}","payload":{payload}}}"#, frame["id"]))
    }

    async fn answer(&self, frame: &Value) -> Result<String, Failure> {
        let Request { r#type, payload } = Request::deserialize(frame).map_err(|_| {
            Failure::new("request.body", r#"A request is JSON such as {"id": "1", "type": "items", "payload": {}}."#)
        })?;
        let answer = answer(&*self.office, &r#type, Params::Object(payload.unwrap_or_default())).await?;
        if answer.len() > LARGEST_ANSWER {
            let message = format!("The answer has over {} MiB. Ask for less.", LARGEST_ANSWER >> 20);
            return Err(Failure::new("answer.too_large", message));
        }
        Ok(answer)
    }
}

fn notice(r#type: &str, payload: Value) -> Message {
    Message::text(json!({ "type": r#type, "payload": payload }).to_string())
}
