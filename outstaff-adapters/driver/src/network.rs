//! HTTP: out by this machine's way to the network, and in on a port of loopback that lasts for one session.

use std::convert::Infallible;
use std::ffi::OsStr;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use outstaff_core::round::Env;
use outstaff_ports::{PortError, PortResult, exempt_loopback_from_proxies, root_cause};
use reqwest::redirect::Policy;
use reqwest::{Body, Client, NoProxy, Proxy, Url};
use tokio::net::TcpListener;
use tokio::task::{JoinSet, spawn_blocking};
use tokio_util::task::AbortOnDropHandle;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// How long to leave a listener alone that cannot accept, as when the process is out of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// An address, and how this machine gets there.
#[derive(Clone)]
pub struct Route {
    /// The address.
    pub url: Url,
    network_proxy: Option<Proxy>,
}

impl Route {
    /// The way to `address` by the proxy that `env` names, if any. Loopback is never reached through it. `source`
    /// stands for the address in a message, since it may be secret.
    pub fn to(address: &str, source: &str, mut env: Env) -> PortResult<Self> {
        let usable = |url: &Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@');
        let url = Url::parse(address).ok().filter(usable).ok_or_else(|| {
            PortError::NotSetUp(format!(
                "`{source}` is not an address that can be used. Write it like `https://gateway.example.com`, with no \
                 user name or password."
            ))
        })?;
        exempt_loopback_from_proxies(&mut env);
        let variable = |name: &str| {
            let set = |name: String| Some((env.get(OsStr::new(&name))?.to_str().filter(|it| !it.is_empty())?, name));
            [name.to_lowercase(), name.to_uppercase()].into_iter().find_map(set)
        };
        let Some((proxy, name)) = variable(&format!("{}_proxy", url.scheme())).or_else(|| variable("all_proxy")) else {
            return Ok(Self { url, network_proxy: None });
        };
        let proxy = Proxy::all(proxy).map_err(|_| {
            PortError::NotSetUp(format!("{name} is not the address of a proxy. Correct it, or unset it."))
        })?;
        let exempt = variable("no_proxy").and_then(|(hosts, _)| NoProxy::from_string(hosts));
        Ok(Self { url, network_proxy: Some(proxy.no_proxy(exempt)) })
    }

    /// A client that takes this way, and follows no redirect: that would take a credential elsewhere.
    pub async fn client(&self) -> PortResult<Client> {
        let mut client = Client::builder().no_proxy().redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT);
        match &self.network_proxy {
            Some(proxy) => client = client.proxy(proxy.clone()),
            None if self.url.scheme() == "http" => client = client.tls_certs_only([]),
            None => {}
        }
        // It reads the machine's certificates.
        let built = spawn_blocking(|| client.build()).await;
        built.map_err(|error| PortError::unavailable("build an HTTP client", error))?.map_err(|error| {
            let cause = root_cause(&error);
            PortError::NotSetUp(format!("Could not prepare HTTPS: {cause}. Install this system's CA certificates."))
        })
    }

    /// For messages. The rest of the address may be secret.
    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }
}

/// A free port of loopback. Connections wait until it serves.
pub struct Listener {
    socket: TcpListener,
    url: String,
}

/// A port that is served. Dropping it closes the port and its connections, mid-answer if need be.
pub struct Serving {
    _accepting: AbortOnDropHandle<()>,
}

impl Listener {
    /// Takes a port.
    pub async fn open() -> PortResult<Self> {
        let failed = |error| PortError::unavailable("open a port on loopback for the runtime", error);
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(failed)?;
        Ok(Self { url: format!("http://{}", socket.local_addr().map_err(failed)?), socket })
    }

    /// Its address.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Answers each request in this way.
    pub fn serve<F>(self, answer: impl Fn(Request<Incoming>) -> F + Send + Sync + 'static) -> Serving
    where
        F: Future<Output = Response<Body>> + Send + 'static,
    {
        let (answer, mut connections) = (Arc::new(answer), JoinSet::new());
        let accepting = async move {
            loop {
                let Ok((stream, _)) = self.socket.accept().await else {
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                    continue;
                };
                let _ = stream.set_nodelay(true);
                let answer = answer.clone();
                let service = service_fn(move |request| {
                    let answering = answer(request);
                    async { Ok::<_, Infallible>(answering.await) }
                });
                while connections.try_join_next().is_some() {}
                connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        };
        Serving { _accepting: AbortOnDropHandle::new(tokio::spawn(accepting)) }
    }
}
