//! The office's end.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use hyper_util::rt::TokioIo;
use outstaff_core::failure::Failure;
use outstaff_core::protocol::{AgentMessage, Frame, FrameId, OfficeMessage};
use outstaff_core::text::clip;
use outstaff_ports::{FrameSender, OfficeLink};
use serde::Deserialize;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::welcomes::Welcomes;

/// `/agent`, which hands each WebSocket on to the office. The office checks the token in its first frame.
pub fn agent_routes(office: Arc<dyn OfficeLink>) -> Router {
    Router::new().route("/agent", get(upgrade)).with_state((office, Welcomes::default()))
}

async fn upgrade(State((office, welcomes)): State<(Arc<dyn OfficeLink>, Welcomes)>, request: Request) -> Response {
    let Ok(response) = create_response_with_body(&request, axum::body::Body::empty) else {
        return (StatusCode::UPGRADE_REQUIRED, "Agents connect here with a WebSocket.\n").into_response();
    };
    let end = match office.connect().await {
        Ok(end) => end,
        Err(error) => return (StatusCode::SERVICE_UNAVAILABLE, error.to_string()).into_response(),
    };
    tokio::spawn(async move {
        if let Ok(upgraded) = hyper::upgrade::on(request).await {
            let socket = WebSocketStream::from_raw_socket(TokioIo::new(upgraded), Role::Server, Some(super::config()));
            super::carry(socket.await, end, |frame| welcomes.write(frame), refuse, refuse_oversized).await;
        }
    });
    response
}

/// A malformed or unknown message gets an error, and the connection stays open.
fn refuse(bytes: &[u8], error: serde_json::Error) -> Option<Frame<OfficeMessage>> {
    #[derive(Deserialize)]
    struct Envelope {
        id: FrameId,
    }

    let message = format!("That is not a frame of the agent protocol: {}.", clip(&error.to_string(), 300));
    Some(Frame {
        id: "malformed".into(),
        reply_to: serde_json::from_slice(bytes).ok().map(|Envelope { id }| id),
        message: OfficeMessage::Error(Failure::new("protocol.malformed", message)),
    })
}

fn refuse_oversized(
    frame: Frame<OfficeMessage>,
    failure: Failure,
    _: &FrameSender<AgentMessage>,
) -> Option<Frame<OfficeMessage>> {
    frame.reply_to.is_some().then_some(Frame { message: OfficeMessage::Error(failure), ..frame })
}
