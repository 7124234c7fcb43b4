//! Git's smart HTTP protocol.

mod fetch;
mod packets;
mod push;

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;

use async_compression::tokio::bufread::GzipDecoder;
use axum::Router;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::TryStreamExt;
use outstaff_core::repository::Access;
use tokio::io::AsyncRead;
use tokio::process::Command;
use tokio_util::io::StreamReader;

use super::git::INCOMING;
use super::{Forge, Hosted};
use crate::account::Account;
use crate::fault::Fault;

impl Forge {
    pub(crate) fn routes(self: &Arc<Self>) -> Router {
        Router::new()
            .route("/git/{repo}/info/refs", get(advertise))
            .route("/git/{repo}/git-upload-pack", post(fetch::serve))
            .route("/git/{repo}/git-receive-pack", post(push::serve))
            .with_state(self.clone())
    }

    /// The repository at a path and the account that asks, if its token allows the service there.
    fn admit(&self, path: &str, service: Service, headers: &HeaderMap) -> Result<(Arc<Hosted>, Account), Refusal> {
        let grant = token(headers).and_then(|token| self.grant(&token)).ok_or_else(|| {
            let why = "The forge needs a token that it gave out and that has not expired. Use the remote that \
                       `ost remote add` sets up, while `ost up` runs.";
            Refusal(StatusCode::UNAUTHORIZED, why.into())
        })?;
        let repo = &grant.repo;
        if path.strip_suffix(".git").unwrap_or(path) != repo.as_str() {
            let why = format!("This token is only for `{repo}`. Get one for the repository that you want.");
            return Err(Refusal(StatusCode::FORBIDDEN, why));
        }
        if service == Service::Receive && grant.access < Access::Write {
            let why = format!("This token can only read `{repo}`. Pushing needs a `write` grant in the team file.");
            return Err(Refusal(StatusCode::FORBIDDEN, why));
        }
        Ok((self.repo(repo).cloned().or_else(|_| self.vault(repo))?, grant.account))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Service {
    Upload,
    Receive,
}

impl Service {
    fn name(self) -> &'static str {
        match self {
            Self::Upload => "upload-pack",
            Self::Receive => "receive-pack",
        }
    }

    /// Git, about to talk to the client. Its last argument, the repository, is still to come.
    fn command(self, repo: &Hosted, headers: &HeaderMap) -> Command {
        let mut git = repo.git();
        if self.speaks_version_2(headers) {
            git.env("GIT_PROTOCOL", "version=2");
        }
        git.arg("-c").arg(format!("transfer.hideRefs={INCOMING}"));
        git.args(["-c", "receive.hideRefs=refs/pull", "-c", "uploadpack.allowFilter=true"]);
        git.args([self.name(), "--stateless-rpc"]);
        git
    }

    fn speaks_version_2(self, headers: &HeaderMap) -> bool {
        let asked =
            text(headers, "git-protocol").is_some_and(|wishes| wishes.split(':').any(|wish| wish == "version=2"));
        asked && self == Self::Upload
    }

    fn respond(self, kind: &str, body: impl Into<Body>) -> Response {
        let content_type = format!("application/x-git-{}-{kind}", self.name());
        ([(header::CONTENT_TYPE, content_type), (header::CACHE_CONTROL, "no-cache".into())], body.into())
            .into_response()
    }
}

/// An answer in plain text, which git shows to its user.
struct Refusal(StatusCode, String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let challenge = [(header::WWW_AUTHENTICATE, r#"Basic realm="Outstaff""#)];
        (self.0, (self.0 == StatusCode::UNAUTHORIZED).then_some(challenge), self.1 + "\n").into_response()
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, fault.0.to_string())
    }
}

impl Refusal {
    fn unreadable(error: std::io::Error) -> Self {
        Self(StatusCode::BAD_REQUEST, format!("The forge could not read git's request: {error}."))
    }
}

async fn advertise(
    State(forge): State<Arc<Forge>>,
    Path(path): Path<String>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let asked = query.get("service").and_then(|service| service.strip_prefix("git-"));
    let known = [Service::Upload, Service::Receive].into_iter().find(|service| asked == Some(service.name()));
    let service = known.unwrap_or(Service::Upload);
    let (repo, _) = forge.admit(&path, service, &headers)?;
    if known.is_none() {
        return Err(Refusal(StatusCode::BAD_REQUEST, "This address is for `git clone`, `fetch` and `push`.".into()));
    }
    let mut preface = Vec::new();
    if !service.speaks_version_2(&headers) {
        packets::write(&mut preface, format!("# service=git-{}\n", service.name()).as_bytes());
        preface.extend(packets::FLUSH);
    }
    let mut git = service.command(&repo, &headers);
    git.args(["--advertise-refs", "."]);
    Ok(service.respond("advertisement", fetch::stream(git, preface, Vec::new())?))
}

/// A request's body, unpacked as it arrives.
fn reader(headers: &HeaderMap, body: Body) -> Pin<Box<dyn AsyncRead + Send>> {
    let raw = StreamReader::new(body.into_data_stream().map_err(std::io::Error::other));
    match text(headers, header::CONTENT_ENCODING.as_str()) {
        Some("gzip" | "x-gzip") => Box::pin(GzipDecoder::new(raw)),
        _ => Box::pin(raw),
    }
}

fn token(headers: &HeaderMap) -> Option<String> {
    let (scheme, value) = text(headers, header::AUTHORIZATION.as_str())?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(value.to_owned());
    }
    let pair = String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?;
    Some(pair.rsplit_once(':')?.1.to_owned())
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
