//! Requests under one key, and what the service's errors mean.

use std::sync::Arc;

use outstaff_http::{Auth, Method, Reply, Request, Service, StatusCode};
use outstaff_ports::{PortError, PortResult, Secret};
use serde::de::DeserializeOwned;

use crate::pacer::{Pacer, REST};

/// It counts as an outage, so that what an agent owes waits for a new key and is not given up.
const BAD_KEY: &str = "It's a Plan does not take the key. Make a new one there, put it in the secret and start again.";

pub(crate) struct Api {
    service: Service,
    /// As the team file names it.
    pub(crate) project: String,
    pacer: Arc<Pacer>,
}

impl Api {
    pub(crate) fn new(url: &str, project: &str, key: Secret, pacer: Arc<Pacer>) -> PortResult<Self> {
        let service = Service::new("It's a Plan", url, None)?.auth(Auth::Header("x-api-key", key)).classify(classify);
        Ok(Self { service, project: project.to_owned(), pacer })
    }

    /// A request for a path, which must hold nothing that a user wrote.
    pub(crate) fn at(&self, method: Method, path: &str) -> Request<'_> {
        self.service.request(method, &Vec::from_iter(path.split('/')))
    }

    /// A request for a path below the project's.
    pub(crate) fn in_project(&self, method: Method, path: &str) -> Request<'_> {
        let below = path.split('/').filter(|segment| !segment.is_empty());
        self.service.request(method, &Vec::from_iter(["projects", &self.project].into_iter().chain(below)))
    }

    /// The reply, be it a success or a refusal.
    pub(crate) async fn send(&self, request: Request<'_>) -> PortResult<Reply> {
        self.pacer.pace(request.send()).await
    }

    pub(crate) async fn fetch<T: DeserializeOwned>(&self, request: Request<'_>) -> PortResult<T> {
        self.pacer.pace(request.fetch()).await
    }

    pub(crate) async fn fetch_if_there<T: DeserializeOwned>(&self, request: Request<'_>) -> PortResult<Option<T>> {
        self.pacer.pace(request.fetch_if_there()).await
    }

    pub(crate) async fn download(&self, request: Request<'_>) -> PortResult<Vec<u8>> {
        self.pacer.pace(request.download(None)).await
    }

    /// Makes a write whose reply says nothing that is needed.
    pub(crate) async fn write(&self, request: Request<'_>) -> PortResult<()> {
        self.send(request).await?.accepted().map(drop)
    }
}

/// A bad key and a rate limit come as 500, before the request is carried out. And only a 404 that names what is missing
/// may count as `NotFound`, on which the office takes a ticket for deleted and stops its work.
fn classify(reply: &Reply) -> Option<PortError> {
    Some(match (reply.status, reply.reason().as_str()) {
        (_, "Invalid API key.") => PortError::Unavailable(BAD_KEY.into()),
        (StatusCode::INTERNAL_SERVER_ERROR, "Rate limit exceeded.") => {
            PortError::RateLimited { retry_after: Some(REST) }
        }
        (StatusCode::FORBIDDEN, "You do not have access to this project") => PortError::NotSetUp(
            "The key's account is not a member of the project on It's a Plan. Invite it, or correct `project`.".into(),
        ),
        (StatusCode::NOT_FOUND, "Project not found") => {
            PortError::NotSetUp("It's a Plan has no such project. Correct `project` in the team file.".into())
        }
        (StatusCode::NOT_FOUND, "Not found") => {
            PortError::Unsupported("This version of It's a Plan cannot do that. Upgrade it.".into())
        }
        (StatusCode::NOT_FOUND, _) if reply.json::<serde_json::Value>().is_err() => PortError::Unavailable(
            "Something other than It's a Plan's API answered 404. If that lasts, check `url`.".into(),
        ),
        _ => return None,
    })
}

/// An error as it counts at the start, when a bad key in this secret can still be refused.
pub(crate) fn at_the_start(error: PortError, secret: &str) -> PortError {
    match error {
        PortError::Unavailable(why) if why == BAD_KEY => PortError::NotSetUp(format!("{secret}: {why}")),
        other => other,
    }
}

/// The number in one of our ids, if the service could have given it out.
pub(crate) fn serial(id: &str) -> Option<u64> {
    id.parse::<i32>().ok().and_then(|number| number.try_into().ok())
}
