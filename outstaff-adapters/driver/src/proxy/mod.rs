//! A session's way to the model. The credential stays in our process: the CLI calls a port on loopback with a
//! stand-in, and the real one is put in its place on the way out. The answers show what was used, and what went wrong.

mod access;
mod forward;
mod readings;
mod trouble;

use std::sync::Arc;

use access::Credential;
pub use access::{ANTHROPIC, BASE_URL, CredentialKind, ModelAccess, ModelApi, OPENAI, SECRET};
use forward::Forwarder;
use outstaff_ports::{PortResult, Secret, TokenDigest, TurnEnd, random_token};
pub(crate) use readings::Readings;
use tokio::sync::watch;

use crate::{Listener, Serving};

/// A proxy's port and stand-in, before it serves.
pub struct Door {
    listener: Listener,
    stand_in: Secret,
    credential: Credential,
    access: ModelAccess,
}

/// A proxy that serves, until it is dropped.
pub struct Proxy {
    pub(crate) readings: watch::Sender<Readings>,
    _serving: Serving,
}

impl Door {
    /// Takes a port for one session.
    pub async fn open(access: &ModelAccess) -> PortResult<Self> {
        let (credential, listener) = (access.credential()?, Listener::open().await?);
        Ok(Self { listener, stand_in: random_token(), credential, access: access.clone() })
    }

    /// What the CLI is to take for the API's address.
    pub fn url(&self) -> &str {
        self.listener.url()
    }

    /// What the CLI is to take for the credential.
    pub fn stand_in(&self) -> &str {
        self.stand_in.expose()
    }

    /// A CLI may behave differently for each kind, so its stand-in is of the same kind as the real one.
    pub fn credential_kind(&self) -> CredentialKind {
        self.credential.kind
    }

    /// Starts to serve. Its HTTP client is built now, while the CLI starts, so an idle agent has none.
    pub async fn serve(self) -> PortResult<Proxy> {
        let Self { listener, stand_in, credential, access } = self;
        let (client, stand_in) = (access.route.client().await?, TokenDigest::of(stand_in.expose()));
        let readings = watch::Sender::default();
        let forwarder = Arc::new(Forwarder { client, access, stand_in, credential, readings: readings.clone() });
        Ok(Proxy { readings, _serving: listener.serve(move |request| forwarder.clone().answer(request)) })
    }
}

impl Proxy {
    /// Forgets what the last turn used and met with.
    pub fn begin_turn(&self) {
        self.readings.send_replace(Readings::default());
    }

    /// How a turn that fails now ends, if the latest model call failed.
    pub fn trouble(&self) -> Option<TurnEnd> {
        self.readings.borrow().trouble.clone().map(|trouble| trouble.end)
    }
}
