//! Who serves a team's routes, and where.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use axum::Router;
use axum::http::Uri;
use axum::serve::ListenerExt;
use outstaff_core::failure::Failure;
use outstaff_ports::Stop;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::output::cannot;

pub(crate) enum Serving {
    Ourselves(TcpListener),
    /// The program that embeds the team.
    ByHost(Mount),
}

/// Where this machine reaches the routes.
#[derive(Clone)]
pub(crate) struct Mount {
    origin: String,
    /// Empty, or a path with no slash at its end.
    pub(super) prefix: String,
    pub(super) is_loopback: bool,
}

impl Mount {
    pub(crate) fn at(url: &str) -> Result<Self, Failure> {
        let is_plain = |path: &str| path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_".contains(c));
        let read = |uri: Uri| {
            let scheme = uri.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?;
            (uri.query().is_none() && is_plain(uri.path())).then_some(Self {
                origin: format!("{scheme}://{}", uri.authority()?),
                prefix: uri.path().trim_end_matches('/').to_owned(),
                is_loopback: matches!(uri.host()?, "127.0.0.1" | "localhost" | "[::1]"),
            })
        };
        url.parse().ok().and_then(read).ok_or_else(|| {
            let message = format!(
                "A team cannot be served at `{url}`. Give an address such as `http://127.0.0.1:3000/team`, whose path \
                 has only letters, digits, `-` and `_`."
            );
            Failure::new("url.invalid", message)
        })
    }

    pub(super) fn url(&self) -> String {
        format!("{}{}", self.origin, self.prefix)
    }

    /// The same place under another name of the host's.
    pub(crate) fn url_at(&self, origin: &str) -> Result<String, Failure> {
        match Self::at(origin)? {
            Self { origin, prefix, .. } if prefix.is_empty() => Ok(origin + &self.prefix),
            _ => Err(Failure::new("url.invalid", format!("The origin `{origin}` has a path. Leave that out."))),
        }
    }

    pub(super) fn place(&self, routes: Router) -> Router {
        if self.prefix.is_empty() { routes } else { Router::new().nest(&format!("{}/", self.prefix), routes) }
    }
}

impl Serving {
    pub(super) fn mount(&self) -> Result<Mount, Failure> {
        match self {
            Self::ByHost(mount) => Ok(mount.clone()),
            Self::Ourselves(listener) => Ok(Mount {
                origin: url_of(listener)?,
                prefix: String::new(),
                is_loopback: listener.local_addr().is_ok_and(|address| address.ip().is_loopback()),
            }),
        }
    }

    /// Serves until `stop`, unless that is the host's to do.
    pub(super) fn begin(self, routes: Router, stop: Stop) -> Option<JoinHandle<std::io::Result<()>>> {
        let Self::Ourselves(listener) = self else { return None };
        let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap_or(()));
        let serving = axum::serve(listener, routes).with_graceful_shutdown(async move { stop.raised().await });
        Some(tokio::spawn(serving.into_future()))
    }
}

/// Where this machine reaches a listener.
pub(crate) fn url_of(listener: &TcpListener) -> Result<String, Failure> {
    let mut address = listener.local_addr().map_err(cannot("listen", "Try another port."))?;
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    Ok(format!("http://{address}"))
}
