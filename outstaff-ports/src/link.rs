//! An agent's connection to the office.

use async_trait::async_trait;
use outstaff_core::protocol::{AgentMessage, Frame, OfficeMessage};
use tokio::sync::mpsc;

use crate::PortResult;

/// A way to reach the office. The office itself is one, for agents in its own process; a WebSocket client is
/// another; and the WebSocket server hands each socket on to one.
#[async_trait]
pub trait OfficeLink: Send + Sync {
    /// Opens a connection. Its first frame must be `hello`.
    async fn connect(&self) -> PortResult<AgentEnd>;
}

/// The agent's end of a connection.
pub type AgentEnd = (FrameSender<AgentMessage>, FrameReceiver<OfficeMessage>);

/// The office's end of a connection.
pub type OfficeEnd = (FrameSender<OfficeMessage>, FrameReceiver<AgentMessage>);

/// The two ends of a new connection. Frames arrive in order; dropping an end closes it.
pub fn connection() -> (AgentEnd, OfficeEnd) {
    let (to_office, from_agent) = mpsc::unbounded_channel();
    let (to_agent, from_office) = mpsc::unbounded_channel();
    ((FrameSender(to_office), FrameReceiver(from_office)), (FrameSender(to_agent), FrameReceiver(from_agent)))
}

/// Sends frames to the other end.
#[derive(Clone, Debug)]
pub struct FrameSender<M>(mpsc::UnboundedSender<Frame<M>>);

impl<M> FrameSender<M> {
    /// Sends a frame, or drops it if the connection is closed: the receiver tells of that, and whatever matters is
    /// sent again on the next connection.
    pub fn send(&self, frame: Frame<M>) {
        let _ = self.0.send(frame);
    }
}

/// Receives frames from the other end.
#[derive(Debug)]
pub struct FrameReceiver<M>(mpsc::UnboundedReceiver<Frame<M>>);

impl<M> FrameReceiver<M> {
    /// The next frame, or `None` once the connection is closed. Safe to cancel.
    pub async fn next(&mut self) -> Option<Frame<M>> {
        self.0.recv().await
    }
}
