//! The agent's end.

use std::time::Duration;

use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::repository::Repository;
use outstaff_ports::{PortError, PortResult, Secret, root_cause};
use reqwest::redirect::Policy;
use reqwest::{Client, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::ErrorBody;

const CONNECT_WITHIN: Duration = Duration::from_secs(10);

/// Long enough for the merge of a large repository.
const ANSWER_WITHIN: Duration = Duration::from_secs(120);

pub(super) struct Remote {
    pub(super) person: Handle,
    token: Secret,
    /// The office's address, with a slash at its end.
    base: String,
    client: Client,
}

impl Remote {
    pub(super) fn new(office_url: &str, person: Handle, token: Secret) -> PortResult<Self> {
        let base = beside(office_url).ok_or_else(|| {
            let examples = "`ws://office:8080/agent` or `wss://office.example.com/agent`";
            PortError::NotSetUp(format!("The office's URL must look like {examples}."))
        })?;
        let mut client = Client::builder().no_proxy().redirect(Policy::none()).connect_timeout(CONNECT_WITHIN);
        if base.scheme() == "http" {
            // Reading the system's certificates would slow the start.
            client = client.tls_certs_only([]);
        }
        Ok(Self { person, token, base: base.into(), client: client.build().map_err(unreachable)? })
    }

    pub(super) async fn call<T: DeserializeOwned>(&self, port: &str, method: &str, arguments: Value) -> PortResult<T> {
        let request = self.client.post(format!("{}workplace/{port}/{method}", self.base)).timeout(ANSWER_WITHIN);
        let request = request.basic_auth(&self.person, Some(self.token.expose())).json(&arguments);
        let response = request.send().await.map_err(unreachable)?;
        let status = response.status();
        if status.is_success() {
            return response.json().await.map_err(unreachable);
        }
        Err(match response.json::<ErrorBody>().await {
            Ok(body) => port_error(body.error),
            Err(_) => PortError::unavailable("reach the office's workplace", format_args!("a proxy answered {status}")),
        })
    }

    /// The office names its repositories by the address that humans use, which may lead nowhere from here.
    pub(super) fn seen_from_here(&self, repository: Repository) -> Repository {
        Repository { clone_url: format!("{}git/{}.git", self.base, repository.name), ..repository }
    }
}

/// The web address of the folder that a WebSocket's is in.
fn beside(socket_url: &str) -> Option<Url> {
    let mut url = Url::parse(socket_url).ok()?.join(".").ok()?;
    let scheme = match url.scheme() {
        "ws" => "http",
        "wss" => "https",
        _ => return None,
    };
    url.set_scheme(scheme).ok().map(|()| url)
}

fn unreachable(error: reqwest::Error) -> PortError {
    PortError::unavailable("reach the office's workplace", root_cause(&error.without_url()))
}

fn port_error(Failure { code, message, .. }: Failure) -> PortError {
    match &*code {
        "rate_limited" => PortError::RateLimited { retry_after: None },
        "unavailable" => PortError::Unavailable(message),
        "not_found" => PortError::NotFound(message),
        "forbidden" => PortError::Forbidden(message),
        "unsupported" => PortError::Unsupported(message),
        "not_set_up" | "unauthorized" => PortError::NotSetUp(message),
        _ => PortError::Refused(message),
    }
}
