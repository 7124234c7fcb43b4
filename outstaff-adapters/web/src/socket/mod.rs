//! The agent protocol over a WebSocket: one JSON frame in each text message.

mod client;
mod server;

use futures_util::{SinkExt, StreamExt};
use outstaff_core::protocol::{FRAME_LIMIT, Frame};
use outstaff_ports::{FrameReceiver, FrameSender};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

pub use client::WebSocketLink;
pub use server::agent_routes;

pub(crate) fn config() -> WebSocketConfig {
    // Frames are small and connections many, so the buffers start small too.
    WebSocketConfig::default()
        .max_message_size(Some(FRAME_LIMIT))
        .max_frame_size(Some(FRAME_LIMIT))
        .read_buffer_size(4096)
        .write_buffer_size(0)
}

/// Carries frames between a socket and one end of a connection, until either closes. `misread` is given a message
/// that is no frame, with the reason, and may answer it.
async fn carry<In: DeserializeOwned, Out: Serialize>(
    socket: WebSocketStream<impl AsyncRead + AsyncWrite + Unpin>,
    (incoming, mut outgoing): (FrameSender<In>, FrameReceiver<Out>),
    misread: impl Fn(&[u8], serde_json::Error) -> Option<Frame<Out>>,
) {
    let (mut sink, mut stream) = socket.split();
    let (answer, mut answers) = mpsc::channel(1);
    // Reading and writing go on side by side: two ends that each wrote before they read could wait for ever.
    let read = async {
        while let Some(Ok(message)) = stream.next().await {
            if !message.is_text() && !message.is_binary() {
                continue;
            }
            let bytes = message.into_data();
            match serde_json::from_slice(&bytes) {
                Ok(frame) => incoming.send(frame),
                Err(error) => {
                    if let Some(frame) = misread(&bytes, error) {
                        answer.send(frame).await.ok();
                    }
                }
            }
        }
    };
    let write = async {
        while let Some(frame) = tokio::select! { frame = outgoing.next() => frame, frame = answers.recv() => frame } {
            let text = serde_json::to_string(&frame).expect("frames have only string keys");
            if sink.send(Message::text(text)).await.is_err() {
                return;
            }
        }
        sink.close().await.ok();
    };
    tokio::select! { () = read => {}, () = write => {} }
}
