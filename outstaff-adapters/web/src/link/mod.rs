//! The office link: the office connects out to a service, answers its questions and tells it of changes.
//! `docs/link.md` describes the exchange.

mod conversation;

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use outstaff_core::doctor::Check;
use outstaff_core::office::Revisions;
use outstaff_ports::{LINK_TOKEN, OfficeQueries, Secret};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_tungstenite::tungstenite::Error;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::http::HeaderValue;
use tokio_tungstenite::tungstenite::http::header::AUTHORIZATION;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

const CONNECT_WITHIN: Duration = Duration::from_secs(20);

/// Jitter makes each pause up to twice as long.
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// How the link is doing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum LinkState {
    /// There is no link.
    #[default]
    Off,
    /// Its first attempt has yet to end.
    Connecting,
    /// It is connected.
    Connected,
    /// It is not, for this reason, and keeps trying.
    Down(String),
}

impl LinkState {
    /// The state as one of the doctor's checks, if there is a link.
    pub fn check(&self) -> Option<Check> {
        let fix = format!("Check `link.url` and {LINK_TOKEN}, and that the service is up. The office keeps trying.");
        match self {
            Self::Off => None,
            Self::Connecting => Some(Check::warn("link", "The service has yet to answer.", fix)),
            Self::Connected => Some(Check::pass("link", "The office is connected to the service.")),
            Self::Down(why) => Some(Check::fail("link", why, fix)),
        }
    }
}

/// What the office needs to keep a link to a service.
pub struct ServiceLink {
    /// The service's `wss://` or `ws://` address.
    pub url: String,
    /// What the office proves itself with.
    pub token: Secret,
    /// The team's name.
    pub team: String,
    /// The release that the office says it is.
    pub release: String,
    /// What answers the service.
    pub office: Arc<dyn OfficeQueries>,
    /// The office's revisions.
    pub revisions: watch::Receiver<Revisions>,
    /// Is told how the link is doing.
    pub state: watch::Sender<LinkState>,
}

impl ServiceLink {
    /// Keeps the link up until the office has ended, or this is dropped. The office never waits for it.
    pub async fn keep(mut self) {
        let backoff = ExponentialBuilder::new().with_min_delay(SHORTEST_PAUSE).with_max_delay(LONGEST_PAUSE);
        let backoff = backoff.with_jitter().without_max_times();
        let mut pauses = backoff.build();
        self.state.send_replace(LinkState::Connecting);
        while self.revisions.has_changed().is_ok() {
            let why = match self.connect().await {
                Ok(socket) => {
                    let since = Instant::now();
                    self.report(LinkState::Connected);
                    let Some(why) = self.converse(socket).await else { break };
                    // A service that hangs up at once is as good as down.
                    if since.elapsed() > LONGEST_PAUSE {
                        pauses = backoff.build();
                    }
                    why
                }
                Err(why) => why,
            };
            self.report(LinkState::Down(why));
            sleep(pauses.next().unwrap_or(LONGEST_PAUSE)).await;
        }
        self.state.send_replace(LinkState::Off);
    }

    async fn connect(&self) -> Result<Socket, String> {
        let mut request = self.url.as_str().into_client_request().map_err(described)?;
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", self.token.expose()))
            .map_err(|_| format!("{LINK_TOKEN} has characters that a header cannot hold."))?;
        bearer.set_sensitive(true);
        request.headers_mut().insert(AUTHORIZATION, bearer);
        let connecting = connect_async_with_config(request, Some(crate::socket::config()), true);
        let connected = timeout(CONNECT_WITHIN, connecting).await.map_err(|_| "The service does not answer.")?;
        connected.map(|(socket, _)| socket).map_err(described)
    }

    /// An outage is logged when it begins or changes, and not at each attempt.
    fn report(&self, state: LinkState) {
        match &state {
            _ if self.state.send_replace(state.clone()) == state => {}
            LinkState::Down(why) => tracing::warn!("link: {why} The office keeps trying."),
            _ => tracing::info!("link: connected"),
        }
    }
}

fn described(error: Error) -> String {
    match error {
        Error::Http(response) => format!("The service refused the connection with {}.", response.status()),
        // The address may hold a secret.
        Error::Url(_) | Error::HttpFormat(_) => "`link.url` cannot be connected to.".to_owned(),
        error => format!("The connection to the service failed: {error}."),
    }
}
