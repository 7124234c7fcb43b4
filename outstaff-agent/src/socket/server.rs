//! The agent's end of a round's socket.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use outstaff_core::failure::Failure;
use outstaff_core::limits::REQUEST_BYTES;
use outstaff_core::round::Env;
use outstaff_ports::{TokenDigest, random_token};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::{Request, RoundClient, Wish};
use crate::round::Host;

/// Further callers wait, which bounds the memory that a round can make the agent use.
const MOST_CALLS: usize = 16;

/// Serves a round on a new socket in `dir` until the handle is dropped. Gives the variables that lead to it too.
pub(crate) fn serve(dir: &Path, host: Arc<Host>) -> io::Result<(AbortOnDropHandle<()>, Env)> {
    let (path, secret) = (dir.join(".agent"), random_token());
    let listener = UnixListener::bind(&path)?;
    // The round may run as another user. The folder is the round's alone.
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o666))?;
    host.keep_secret(&secret);
    let task = tokio::spawn(listen(listener, TokenDigest::of(secret.expose()), host).in_current_span());
    let way_in = [(RoundClient::SOCKET_VARIABLE, path.into()), (RoundClient::SECRET_VARIABLE, secret.expose().into())];
    Ok((AbortOnDropHandle::new(task), way_in.map(|(name, value)| (name.into(), value)).into()))
}

async fn listen(listener: UnixListener, secret: TokenDigest, host: Arc<Host>) {
    let mut calls = JoinSet::new();
    loop {
        tokio::select! {
            biased;
            accepted = listener.accept(), if calls.len() < MOST_CALLS => match accepted {
                Ok((stream, _)) => _ = calls.spawn(answer(stream, secret, host.clone()).in_current_span()),
                Err(error) => {
                    tracing::warn!(%error, "could not take a call from the round");
                    host.desk.kit.clock.sleep(Duration::from_secs(1)).await;
                }
            },
            Some(_) = calls.join_next() => {}
        }
    }
}

async fn answer(mut stream: UnixStream, secret: TokenDigest, host: Arc<Host>) -> io::Result<()> {
    let mut bytes = Vec::new();
    (&mut stream).take(REQUEST_BYTES as u64).read_to_end(&mut bytes).await?;
    let request = serde_json::from_slice::<Request>(&bytes).ok().filter(|request| secret.matches(&request.secret));
    let answer = match request.map(|request| request.wish) {
        Some(Wish::Verb { name, options, cwd }) => serde_json::to_vec(&host.verb(&name, options, cwd.as_deref()).await),
        Some(Wish::GitCredential(request)) => serde_json::to_vec(&host.git_credential(&request).await),
        None => {
            let message =
                format!("This call is not the round's. Leave {} as it was set.", RoundClient::SECRET_VARIABLE);
            serde_json::to_vec(&Err::<(), _>(Failure::new("round.unauthorized", message)))
        }
    };
    stream.write_all(&answer?).await
}
