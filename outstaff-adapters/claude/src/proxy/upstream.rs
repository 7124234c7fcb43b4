//! Where the model calls go, and how to get there.

use std::ffi::OsStr;
use std::time::Duration;

use hyper::Uri;
use outstaff_core::adapter::PortKind;
use outstaff_ports::{AdapterContext, ExposeSecret, PortError, PortResult, exempt_loopback_from_proxies};
use reqwest::redirect::Policy;
use reqwest::{Client, NoProxy, Proxy, Url};

use crate::{BASE_URL, BASE_URL_VARIABLE};

const ANTHROPIC: &str = "https://api.anthropic.com";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(crate) struct Upstream {
    base: Url,
    network_proxy: Option<Proxy>,
}

impl Upstream {
    /// The runtime's `base_url`, or else `ANTHROPIC_BASE_URL`, or else Anthropic's API.
    pub(crate) fn of(context: &AdapterContext) -> PortResult<Self> {
        let variable = context.secrets.get(BASE_URL_VARIABLE)?;
        let (source, base) = match context.text_option(PortKind::Runtime, BASE_URL.name) {
            Some(option) => (BASE_URL.name, option),
            None => (BASE_URL_VARIABLE, variable.as_ref().map_or(ANTHROPIC, ExposeSecret::expose_secret)),
        };
        let usable = |url: &Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@');
        let base = Url::parse(base).ok().filter(usable).ok_or_else(|| {
            PortError::NotSetUp(format!(
                "`{source}` is not an address that Claude Code can use. Write it like `https://gateway.example.com`, \
                 with no user name or password."
            ))
        })?;
        Ok(Self { network_proxy: network_proxy(context, base.scheme())?, base })
    }

    /// Blocks while it reads the machine's certificates.
    pub(super) fn client(&self) -> reqwest::Result<Client> {
        let mut client = Client::builder().no_proxy().redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT);
        match &self.network_proxy {
            Some(proxy) => client = client.proxy(proxy.clone()),
            None if self.base.scheme() == "http" => client = client.tls_certs_only([]),
            None => {}
        }
        client.build()
    }

    /// Where a request for this path and query goes.
    pub(super) fn url(&self, asked: &Uri) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{}", self.base.path().trim_end_matches('/'), asked.path()));
        url.set_query(asked.query());
        url
    }

    /// For messages. The rest of a gateway's address may be secret.
    pub(super) fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }
}

/// The proxy that this machine reaches the network through, if any. Loopback is never reached through it.
fn network_proxy(context: &AdapterContext, scheme: &str) -> PortResult<Option<Proxy>> {
    let mut env = context.launcher.base_env();
    exempt_loopback_from_proxies(&mut env);
    let variable = |name: &str| {
        let spellings = [name.to_lowercase(), name.to_uppercase()];
        spellings
            .into_iter()
            .find_map(|name| Some((env.get(OsStr::new(&name))?.to_str().filter(|value| !value.is_empty())?, name)))
    };
    let Some((address, name)) = variable(&format!("{scheme}_proxy")).or_else(|| variable("all_proxy")) else {
        return Ok(None);
    };
    let proxy = Proxy::all(address)
        .map_err(|_| PortError::NotSetUp(format!("{name} is not the address of a proxy. Correct it, or unset it.")))?;
    Ok(Some(proxy.no_proxy(variable("no_proxy").and_then(|(hosts, _)| NoProxy::from_string(hosts)))))
}
