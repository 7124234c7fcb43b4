//! Serving clones and fetches.

use std::io::Cursor;
use std::process::Stdio;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use futures_util::StreamExt;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio_util::io::ReaderStream;

use super::{Refusal, Service, reader};
use crate::fault::Outcome;
use crate::forge::Forge;
use crate::limits::FETCH_REQUEST_BYTES;

const CHUNK_BYTES: usize = 64 * 1024;

pub(super) async fn serve(
    State(forge): State<Arc<Forge>>,
    Path(path): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let (repo, _) = forge.admit(&path, Service::Upload, &headers)?;
    let (mut input, mut request) = (reader(&headers, body).take(FETCH_REQUEST_BYTES as u64 + 1), Vec::new());
    input.read_to_end(&mut request).await.map_err(Refusal::unreadable)?;
    if input.limit() == 0 {
        let why = format!("The request is longer than {FETCH_REQUEST_BYTES} bytes. Fetch fewer refs at a time.");
        return Err(Refusal(StatusCode::PAYLOAD_TOO_LARGE, why));
    }
    let mut git = Service::Upload.command(&repo, &headers);
    git.arg(".");
    Ok(Service::Upload.respond("result", stream(git, Vec::new(), request)?))
}

/// The preface, and then what git prints as it prints it. Git is killed if the client leaves first.
pub(super) fn stream(mut git: Command, preface: Vec<u8>, input: Vec<u8>) -> Outcome<Body> {
    let mut child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both were piped");
    let (reading, read) = tokio::sync::oneshot::channel::<()>();
    tokio::spawn(async move {
        let feed = async move { stdin.write_all(&input).await };
        tokio::select! {
            _ = async { tokio::join!(feed, child.wait()) } => {}
            _ = read => drop(child.kill().await),
        }
    });
    let output = ReaderStream::with_capacity(Cursor::new(preface).chain(stdout), CHUNK_BYTES);
    // The body holds `reading`, so dropping the body tells the task above.
    Ok(Body::from_stream(output.inspect(move |_| {
        let _held = &reading;
    })))
}
