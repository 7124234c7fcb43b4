//! The agent's end.

use std::time::Duration;

use async_trait::async_trait;
use outstaff_ports::{AgentEnd, OfficeLink, PortError, PortResult, connection};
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
            Ok(Err(error)) => return Err(PortError::unavailable("reach the office", error)),
            Err(elapsed) => return Err(PortError::unavailable("reach the office", elapsed)),
        };
        let (ours, theirs) = connection();
        tokio::spawn(super::carry(socket, theirs, |_, error| {
            tracing::warn!("agent connection: skipped a frame that cannot be read ({:?})", error.classify());
            None
        }));
        Ok(ours)
    }
}
