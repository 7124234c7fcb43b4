//! The agent protocol over a WebSocket: one JSON frame in each text message.

mod client;
mod server;
mod welcomes;

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use outstaff_core::failure::Failure;
use outstaff_core::limits::in_units;
use outstaff_core::protocol::{FRAME_LIMIT, Frame};
use outstaff_ports::{FrameReceiver, FrameSender};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::frame::Frame as Fragment;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Bytes, Error, Message};

pub use client::WebSocketLink;
pub use server::agent_routes;

/// Frames are small and connections many, so the buffers start small too.
const BUFFER: usize = 4096;

pub(crate) fn config() -> WebSocketConfig {
    WebSocketConfig::default()
        .max_message_size(Some(FRAME_LIMIT))
        .max_frame_size(Some(FRAME_LIMIT))
        .read_buffer_size(BUFFER)
        .write_buffer_size(0)
}

/// A text message in pieces. A socket keeps a buffer as large as the largest that it has sent, and `welcome` is large.
fn fragments(parts: Vec<Bytes>) -> impl Iterator<Item = Message> {
    let cut = |part: &Bytes| Vec::from_iter(part.chunks(BUFFER).map(|piece| part.slice_ref(piece)));
    let pieces: Vec<_> = parts.iter().flat_map(cut).collect();
    let count = pieces.len();
    pieces.into_iter().enumerate().map(move |(index, piece)| {
        let kind = if index == 0 { Data::Text } else { Data::Continue };
        Message::Frame(Fragment::message(piece, OpCode::Data(kind), index + 1 == count))
    })
}

fn written(value: &impl Serialize) -> Bytes {
    serde_json::to_vec(value).expect("frames have only string keys").into()
}

/// Carries frames between a socket and one end of a connection, until either closes. `misread` is given a message
/// that is no frame, with the reason, and may answer it. A frame past the limit would end the connection, and each
/// one after it that it is sent again on; so it goes to `oversized`, which may give another to send in its place.
async fn carry<In: DeserializeOwned, Out>(
    socket: WebSocketStream<impl AsyncRead + AsyncWrite + Unpin>,
    (incoming, mut outgoing): (FrameSender<In>, FrameReceiver<Out>),
    to_text: impl Fn(&Frame<Out>) -> Vec<Bytes>,
    misread: impl Fn(&[u8], serde_json::Error) -> Option<Frame<Out>>,
    oversized: impl Fn(Frame<Out>, Failure, &FrameSender<In>) -> Option<Frame<Out>>,
) {
    let (mut sink, mut stream) = socket.split();
    let (answer, mut answers) = mpsc::channel(1);
    // Reading and writing go on side by side: two ends that each wrote before they read could wait for ever.
    let read = async {
        while let Some(message) = stream.next().await {
            let message = message?;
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
        Ok(())
    };
    let write = async {
        while let Some(frame) = tokio::select! { frame = outgoing.next() => frame, frame = answers.recv() => frame } {
            let mut text = to_text(&frame);
            let bytes: usize = text.iter().map(Bytes::len).sum();
            if bytes > FRAME_LIMIT {
                tracing::warn!(bytes, "agent connection: a frame is too large to send");
                let most = in_units(FRAME_LIMIT);
                let message = format!(
                    "That is more than the {most} that a frame between office and agent holds. Make it shorter."
                );
                let Some(instead) = oversized(frame, Failure::new("protocol.too_large", message), &incoming) else {
                    continue;
                };
                text = to_text(&instead);
            }
            for fragment in fragments(text) {
                if sink.send(fragment).await.is_err() {
                    return;
                }
            }
        }
        sink.close().await.ok();
    };
    if let Err(Error::Capacity(_)) = tokio::select! { ended = read => ended, () = write => Ok(()) } {
        let reason = format!("A frame may have at most {}. Send less.", in_units(FRAME_LIMIT));
        tracing::warn!("agent connection: closed. {reason}");
        let farewell = Message::Close(Some(CloseFrame { code: CloseCode::Size, reason: reason.into() }));
        tokio::time::timeout(Duration::from_secs(1), sink.send(farewell)).await.ok();
    }
}
