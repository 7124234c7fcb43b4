//! What the adapters for outside services share of HTTP: time-outs, rate limits, retries, paging, conditional
//! requests, errors, signatures, and keeping a credential to its own host.

mod auth;
mod cache;
mod download;
mod limits;
pub mod once;
mod pages;
mod polls;
mod reply;
mod request;
mod sending;

use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::Duration;

use outstaff_ports::{PortError, PortResult, Secret, root_cause};
use reqwest::redirect::Policy;
use reqwest::{Client, Url};
pub use reqwest::{Method, StatusCode, Upgraded};

pub use crate::auth::{Auth, is_signed};
use crate::cache::Cache;
use crate::limits::Embargoes;
pub use crate::pages::Pages;
pub use crate::polls::counted;
pub use crate::reply::Reply;
pub use crate::request::Request;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// One service at one address. No credential can leave that address: a path is made of encoded segments, and only a
/// [download](Request::download) follows a redirect.
pub struct Service {
    name: &'static str,
    base: Url,
    auth: Option<Auth>,
    headers: &'static [(&'static str, &'static str)],
    classify: fn(&Reply) -> Option<PortError>,
    cache: Cache,
    embargoes: Embargoes,
    /// Built at the first request, since loading the system's certificates would slow every start.
    client: OnceLock<PortResult<Client>>,
}

impl Service {
    /// The service that errors call `name`, with the token that its requests bear.
    pub fn new(name: &'static str, url: &str, token: Option<Secret>) -> PortResult<Self> {
        let base = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            PortError::NotSetUp(format!(
                "The address of {name} is not a web address. Give one that starts with https://."
            ))
        })?;
        Ok(Self {
            name,
            base,
            auth: token.map(Auth::Bearer),
            headers: &[],
            classify: |_| None,
            cache: Cache::default(),
            embargoes: Embargoes::default(),
            client: OnceLock::new(),
        })
    }

    /// Sends this credential with every request that has none of its own.
    #[must_use]
    pub fn auth(self, auth: Auth) -> Self {
        Self { auth: Some(auth), ..self }
    }

    /// Sends these headers with every request that does not set them itself.
    #[must_use]
    pub fn headers(self, headers: &'static [(&'static str, &'static str)]) -> Self {
        Self { headers, ..self }
    }

    /// Gives the adapter the first word on each reply that is no success. What it calls a rate limit is taken as not
    /// carried out, and so is sent again, even a write.
    #[must_use]
    pub fn classify(self, classify: fn(&Reply) -> Option<PortError>) -> Self {
        Self { classify, ..self }
    }

    /// A request for the path of these segments below the service's address.
    pub fn request(&self, method: Method, path: &[&str]) -> Request<'_> {
        let mut url = self.base.clone();
        if let (Ok(mut segments), false) = (url.path_segments_mut(), path.is_empty()) {
            segments.pop_if_empty().extend(path);
        }
        Request::new(self, method, url)
    }

    /// A `GET` of that path.
    pub fn get(&self, path: &[&str]) -> Request<'_> {
        self.request(Method::GET, path)
    }

    fn client(&self) -> PortResult<&Client> {
        let client = self.client.get_or_init(|| {
            let mut client = Client::builder()
                .user_agent(concat!("outstaff/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(CONNECT_TIMEOUT)
                .redirect(Policy::none());
            if self.is_on_loopback() {
                client = client.no_proxy();
                if self.base.scheme() == "http" {
                    client = client.tls_certs_only([]);
                }
            }
            client.build().map_err(|error| self.failed(error))
        });
        client.as_ref().map_err(Clone::clone)
    }

    fn is_on_loopback(&self) -> bool {
        let host = self.base.host_str().unwrap_or_default();
        host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    /// The URL is left out, as it can hold a ticket.
    fn failed(&self, error: reqwest::Error) -> PortError {
        let error = error.without_url();
        let cause = root_cause(&error);
        if error.is_builder() {
            return PortError::NotSetUp(format!(
                "Could not make a request to {}: {cause}. Check its token.",
                self.name
            ));
        }
        PortError::unavailable(format_args!("reach {}", self.name), cause)
    }
}
