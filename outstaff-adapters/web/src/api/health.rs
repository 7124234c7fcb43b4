//! What an orchestrator probes. It is served from before the office has started until after it has stopped.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use axum::{Json, Router};
use outstaff_core::doctor::CheckStatus;
use outstaff_core::failure::Failure;
use outstaff_ports::{OfficeQueries, Secret, TokenDigest};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::server::authorize;
use super::{DoctorBody, Refusal};

/// The office answers once all that it has decided is committed, so silence means that its store is away.
const ANSWER_WITHIN: Duration = Duration::from_secs(2);

/// How far an office's process is.
#[derive(Clone)]
pub enum Standing {
    /// It does not serve yet.
    Starting,
    /// It waits for another office on its database to end.
    Standby,
    /// It serves.
    Running(Arc<dyn OfficeQueries>),
    /// It is about to end.
    Stopping,
}

type Followed = State<watch::Receiver<Standing>>;

/// `/healthz` and `/readyz`; and `/doctor`, which needs `Authorization: Bearer <token>`.
pub fn health_routes(standing: watch::Receiver<Standing>, token: &Secret) -> Router {
    Router::new()
        .route("/doctor", get(stored_checks).post(make_checks))
        .route_layer(from_fn_with_state(TokenDigest::of(token.expose()), authorize))
        .route("/healthz", get(async |standing: Followed| Report::of(standing).await.answer(|it| it.is_alive)))
        .route("/readyz", get(async |standing: Followed| Report::of(standing).await.answer(|it| it.is_ready)))
        .with_state(standing)
}

/// It needs no token, so it holds only counts.
struct Report {
    state: &'static str,
    is_alive: bool,
    is_ready: bool,
    components: Value,
}

impl Report {
    async fn of(State(standing): Followed) -> Self {
        let unready = |state, is_alive| Self { state, is_alive, is_ready: false, components: json!({}) };
        let office = match &*standing.borrow() {
            Standing::Starting => return unready("starting", true),
            Standing::Standby => return unready("standby", true),
            Standing::Stopping => return unready("stopping", false),
            Standing::Running(office) => office.clone(),
        };
        let asked = tokio::time::timeout(ANSWER_WITHIN, async { tokio::try_join!(office.health(), office.people()) });
        let part = |ok: bool, detail: String| json!({ "ok": ok, "detail": detail });
        let (health, people) = match asked.await {
            Ok(Ok(answers)) => answers,
            Ok(Err(_)) => return unready("failed", false),
            // A restart would not bring the store back.
            Err(_) => {
                let components = json!({ "store": part(false, "it does not answer".into()) });
                return Self { components, ..unready("running", true) };
            }
        };
        let connected = people.iter().filter(|person| person.connected).count();
        let away = health.sources.iter().filter(|source| source.error.is_some()).count();
        let found = |status| health.doctor.iter().filter(|stored| stored.check.status == status).count();
        let components = json!({
            "store": part(true, "all is committed".into()),
            "agents": part(true, format!("{connected} of {} connected", people.len())),
            "intake": part(away == 0, format!("{away} of {} sources away", health.sources.len())),
            "scheduler": part(true, format!("{} events pending, {} acts owed", health.pending_events, health.owed_acts)),
            "doctor": part(true, format!("{} fail, {} warn", found(CheckStatus::Fail), found(CheckStatus::Warn))),
        });
        Self { state: "running", is_alive: true, is_ready: true, components }
    }

    fn answer(self, holds: fn(&Self) -> bool) -> (StatusCode, Json<Value>) {
        let ok = holds(&self);
        let status = if ok { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
        (status, Json(json!({ "ok": ok, "state": self.state, "components": self.components })))
    }
}

fn running(State(standing): Followed) -> Result<Arc<dyn OfficeQueries>, Failure> {
    match &*standing.borrow() {
        Standing::Running(office) => Ok(office.clone()),
        _ => Err(Failure::new("unavailable", "The office is not running. `/readyz` says when it is.")),
    }
}

async fn stored_checks(standing: Followed) -> Result<Json<DoctorBody>, Refusal> {
    Ok(Json(running(standing)?.health().await?.doctor.into()))
}

async fn make_checks(standing: Followed) -> Result<Json<DoctorBody>, Refusal> {
    Ok(Json(running(standing)?.doctor().await?.into()))
}
