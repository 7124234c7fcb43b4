//! One request of someone who was let in.

use std::ops::Deref;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use outstaff_core::adapter::PortKind;
use outstaff_core::failure::Failure;
use outstaff_core::ids::Login;
use outstaff_core::team::{Human, System, Team};
use outstaff_core::verbs::Answer;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Dashboard;

/// Names the version of a large part that the open page shows already.
const SHOWN_HEADER: &str = "outstaff-shown";

#[derive(Clone)]
pub(crate) struct Visit {
    dashboard: Arc<Dashboard>,
    pub(crate) team: Arc<Team>,
    /// The path that every link starts from.
    pub(crate) base: Arc<str>,
    human: Option<usize>,
    shown: Option<String>,
}

impl Deref for Visit {
    type Target = Dashboard;

    fn deref(&self) -> &Dashboard {
        &self.dashboard
    }
}

impl<S: Sync> FromRequestParts<S> for Visit {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, StatusCode> {
        parts.extensions.get().cloned().ok_or(StatusCode::UNAUTHORIZED)
    }
}

impl Visit {
    pub(crate) fn new(
        dashboard: Arc<Dashboard>,
        team: Arc<Team>,
        base: Arc<str>,
        human: Option<usize>,
        headers: &HeaderMap,
    ) -> Self {
        let shown = headers.get(SHOWN_HEADER).and_then(|value| value.to_str().ok()).map(str::to_owned);
        Self { dashboard, team, base, human, shown }
    }

    /// Who it is; `None` on a team that lists no humans.
    pub(crate) fn human(&self) -> Option<&Human> {
        self.team.humans().get(self.human?)
    }

    pub(crate) fn login(&self, system: System) -> Option<&Login> {
        self.human()?.identities.on(system)
    }

    pub(crate) fn shows_already(&self, version: &str) -> bool {
        self.shown.as_deref() == Some(version)
    }

    /// The name of the outside service behind a port, if there is one.
    pub(crate) fn outside(&self, port: PortKind) -> Option<&str> {
        self.team.integration(port, None).filter(|_| !self.team.is_built_in(port)).map(|it| it.adapter.as_str())
    }

    pub(crate) async fn run(&self, verb: &str, options: Value) -> Result<Answer, Failure> {
        self.verbs.run(verb, options, self.human().map(|human| human.name.clone())).await
    }

    /// The `data` of a verb's answer.
    pub(crate) async fn ask<T: DeserializeOwned>(&self, verb: &str, options: Value) -> Result<T, Failure> {
        serde_json::from_value(self.run(verb, options).await?.data).map_err(|error| {
            Failure::new("verb.unreadable", format!("The dashboard cannot read the answer of `{verb}`: {error}."))
        })
    }

    /// The same, and the content of the file that comes with it.
    pub(crate) async fn file<T: DeserializeOwned>(&self, verb: &str, options: Value) -> Result<(T, Vec<u8>), Failure> {
        #[derive(Deserialize)]
        struct WithContent<T> {
            #[serde(flatten)]
            about: T,
            content: String,
        }
        let WithContent { about, content } = self.ask(verb, options).await?;
        Ok((about, BASE64_STANDARD.decode(content).unwrap_or_default()))
    }
}
