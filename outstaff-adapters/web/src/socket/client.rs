//! The agent's end.

use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::failure::Failure;
use outstaff_core::protocol::{AgentMessage, Frame, OfficeMessage};
use outstaff_ports::{AgentEnd, FrameSender, OfficeLink, PortError, PortResult, connection};
use tokio_tungstenite::connect_async_with_config;
use tokio_tungstenite::tungstenite::Error;

const CONNECT_WITHIN: Duration = Duration::from_secs(20);

/// Reaches an office in another process.
#[derive(Clone, Debug)]
pub struct WebSocketLink {
    url: String,
}

impl WebSocketLink {
    /// A link to a URL such as `ws://office:8080/agent`.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into() }
    }
}

#[async_trait]
impl OfficeLink for WebSocketLink {
    async fn connect(&self) -> PortResult<AgentEnd> {
        let connecting = connect_async_with_config(&self.url, Some(super::config()), true);
        let socket = match tokio::time::timeout(CONNECT_WITHIN, connecting).await {
            Ok(Ok((socket, _))) => socket,
            Ok(Err(error @ (Error::Url(_) | Error::HttpFormat(_)))) => {
                return Err(PortError::NotSetUp(format!(
                    "The office's URL must look like `ws://office:8080/agent`: {error}."
                )));
            }
            // It is waited out, since a proxy answers so until it has a route.
            Ok(Err(Error::Http(response))) if !response.status().is_server_error() => {
                let cause = format!(
                    "its URL answers {}, and not with a WebSocket. Check that the URL ends in `/agent`, and that any \
                     proxy passes WebSockets on",
                    response.status()
                );
                return Err(PortError::unavailable("reach the office", cause));
            }
            Ok(Err(error)) => return Err(PortError::unavailable("reach the office", error)),
            Err(elapsed) => return Err(PortError::unavailable("reach the office", elapsed)),
        };
        let (ours, theirs) = connection();
        tokio::spawn(super::carry(socket, theirs, |frame| vec![super::written(frame)], skip, refuse_oversized));
        Ok(ours)
    }
}

fn skip(_: &[u8], error: serde_json::Error) -> Option<Frame<AgentMessage>> {
    tracing::warn!("agent connection: skipped a frame that cannot be read ({:?})", error.classify());
    None
}

/// Answers in the office's place, so that the agent does not send it again.
fn refuse_oversized(
    frame: Frame<AgentMessage>,
    failure: Failure,
    to_agent: &FrameSender<OfficeMessage>,
) -> Option<Frame<AgentMessage>> {
    to_agent.send(Frame { id: "too_large".into(), reply_to: Some(frame.id), message: OfficeMessage::Error(failure) });
    None
}
