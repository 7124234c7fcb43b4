//! A session's way to the model. The credential stays in our process: the CLI calls a port on loopback with a
//! stand-in, and the real one is put in its place on the way out.

mod credential;
mod forward;
mod upstream;

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use credential::{Credential, CredentialKind};
use forward::Forwarder;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use outstaff_ports::{ExposeSecret, PortError, PortResult, SecretString, TokenDigest, random_token};
use tokio::net::TcpListener;
use tokio::task::{JoinSet, spawn_blocking};
use tokio_util::task::AbortOnDropHandle;
pub(crate) use upstream::Upstream;

/// How long to leave a listener alone that cannot accept, as when the process is out of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// A proxy's port and stand-in, before it serves. Connections wait until it does.
pub(crate) struct Door {
    listener: TcpListener,
    url: String,
    stand_in: SecretString,
    credential: Credential,
}

/// A proxy that serves. Dropping it closes its port and its connections, mid-answer if need be.
pub(crate) struct Proxy {
    pub(crate) credential_kind: CredentialKind,
    _serving: AbortOnDropHandle<()>,
}

impl Door {
    pub(crate) async fn open(credential: Credential) -> PortResult<Self> {
        let failed = |error| PortError::unavailable("open a port on loopback for the model calls", error);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(failed)?;
        let url = format!("http://{}", listener.local_addr().map_err(failed)?);
        Ok(Self { listener, url, stand_in: random_token(), credential })
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn stand_in(&self) -> &SecretString {
        &self.stand_in
    }

    pub(crate) fn credential_kind(&self) -> CredentialKind {
        self.credential.kind
    }

    pub(crate) async fn serve(self, upstream: Upstream) -> PortResult<Proxy> {
        let Self { listener, stand_in, credential, .. } = self;
        let (credential_kind, stand_in) = (credential.kind, TokenDigest::of(stand_in.expose_secret()));
        let build = move || upstream.client().map(|client| Forwarder { client, upstream, stand_in, credential });
        let built =
            spawn_blocking(build).await.map_err(|error| PortError::unavailable("build an HTTP client", error))?;
        let forwarder = built.map_err(|error| {
            let cause = forward::root_cause(&error);
            PortError::NotSetUp(format!("Could not prepare HTTPS: {cause}. Install this system's CA certificates."))
        })?;
        Ok(Proxy {
            credential_kind,
            _serving: AbortOnDropHandle::new(tokio::spawn(accept(listener, Arc::new(forwarder)))),
        })
    }
}

async fn accept(listener: TcpListener, forwarder: Arc<Forwarder>) {
    let mut connections = JoinSet::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let forwarder = forwarder.clone();
        let service = service_fn(move |request| {
            let forwarder = forwarder.clone();
            async move { Ok::<_, Infallible>(forwarder.answer(request).await) }
        });
        while connections.try_join_next().is_some() {}
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}
