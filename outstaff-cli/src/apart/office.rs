//! `ost office`.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use axum::Router;
use outstaff_adapters::web::{Standing, health_routes, webhook_routes};
use outstaff_core::failure::Failure;
use outstaff_core::office::Doing;
use outstaff_core::team::EventMode;
use outstaff_ports::{Secrets, Stop, Watcher, random_token};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::{API_TOKEN, setting};
use crate::args::Globals;
use crate::databases::{Databases, STANDING_BY};
use crate::machine::Machine;
use crate::output::Outcome;
use crate::project::TeamSource;
use crate::state::{StateDir, secrets_in};
use crate::up::Assembly;
use crate::up::agents::Agents;
use crate::up::assembly::Setup;
use crate::up::serving::{Serving, url_of};

const AGENT_PORT: u16 = 8080;
const HEALTH_PORT: u16 = 8081;
const WEBHOOK_PORT: u16 = 8082;

pub(crate) async fn run(globals: &Globals) -> Result<Outcome, Failure> {
    super::run_until_stopped(async |interrupted| serve(globals, interrupted).await).await
}

/// The address at which humans reach the office, if that is not the one that it listens on.
pub(crate) fn public_url() -> Result<Option<String>, Failure> {
    let (name, expected) = ("OUTSTAFF_PUBLIC_URL", "an address such as `https://office.example.com`, with no path");
    let Some(url) = setting::<axum::http::Uri>(name, expected)? else { return Ok(None) };
    match (url.scheme_str(), url.authority(), url.path()) {
        (Some(scheme @ ("http" | "https")), Some(host), "/") => Ok(Some(format!("{scheme}://{host}"))),
        _ => Err(Failure::new("env.invalid", format!("{name} is `{url}`. Set it to {expected}."))),
    }
}

async fn serve(globals: &Globals, interrupted: Stop) -> Result<(), Failure> {
    let address = setting("OUTSTAFF_BIND", "an IP address, such as 0.0.0.0")?.unwrap_or(Ipv4Addr::LOCALHOST.into());
    let (public_url, state) = (public_url()?, StateDir::find(globals)?);
    let token = secrets_in(state.secrets()).get(API_TOKEN)?.unwrap_or_else(random_token);
    let (standing, mut beside) = (watch::Sender::new(Standing::Starting), JoinSet::new());
    let mut serve_beside = |listener: TcpListener, routes: Router| {
        let url = url_of(&listener);
        beside.spawn(axum::serve(listener, routes).into_future());
        url
    };
    let health = listen(address, "OUTSTAFF_HEALTH_PORT", HEALTH_PORT).await?;
    let health_url = serve_beside(health, health_routes(standing.subscribe(), &token))?;
    tracing::info!(event = "listening", health_url, "The office is starting.");

    let start = async {
        let load = || TeamSource::find(globals)?.load();
        let (project, mut has_waited) = (load()?, false);
        if !project.warnings.is_empty() {
            tracing::warn!("{}", project.warnings);
        }
        let standing_by = || {
            has_waited = true;
            standing.send_replace(Standing::Standby);
            tracing::info!(event = "standby", "{STANDING_BY}");
        };
        let claim = Databases::of(&state)?.claim(&state, Some(standing_by)).await?;
        standing.send_replace(Standing::Starting);
        let project = if has_waited { load()? } else { project };
        let listener = listen(address, "OUTSTAFF_AGENT_PORT", AGENT_PORT).await?;
        let webhooks = match project.team.office.events {
            EventMode::Webhook => Some(listen(address, "OUTSTAFF_WEBHOOK_PORT", WEBHOOK_PORT).await?),
            _ => None,
        };
        let (serving, machine) = (Serving::Ourselves(listener), Machine::of(&state)?);
        let setup = Setup { serving, public_url, token, agents: Agents::Elsewhere, machine, store: None };
        Ok::<_, Failure>((Assembly::open(&project, &state, claim, setup).await?, webhooks))
    };
    let Some(started) = interrupted.unless_raised(start).await else { return Ok(()) };
    let ((mut assembly, watcher), webhooks) = started?;
    tokio::spawn(log_rounds(watcher));
    let office = Arc::new(assembly.office.clone());
    let webhook_url = webhooks.and_then(|listener| serve_beside(listener, webhook_routes(office.clone())).ok());
    standing.send_replace(Standing::Running(office));
    tracing::info!(event = "ready", url = assembly.url, webhook_url, "The office is running. `ost open` signs you in.");

    let broken = interrupted.unless_raised(assembly.keep_up()).await;
    standing.send_replace(Standing::Stopping);
    let stopped = assembly.stop().await;
    broken.map_or(stopped, Err)
}

/// What a round said, or failed with, is left to its journal.
async fn log_rounds(mut watcher: Box<dyn Watcher>) {
    while let Some(activity) = watcher.next().await {
        match activity.what {
            Doing::Started { run, person, kind, .. } => {
                tracing::info!(event = "round_started", %person, %run, %kind, "A round has started.");
            }
            Doing::HandedBack { run, person, status, .. } => {
                tracing::info!(event = "round_ended", %person, %run, %status, "A round has ended.");
            }
            Doing::Failed { run, person, .. } => {
                tracing::warn!(event = "round_failed", %person, %run, "A round has failed. `ost work show` says why.");
            }
            _ => {}
        }
    }
}

async fn listen(address: IpAddr, variable: &str, usual: u16) -> Result<TcpListener, Failure> {
    let port = setting(variable, "a port number, or to 0 for any that is free")?.unwrap_or(usual);
    TcpListener::bind((address, port)).await.map_err(|error| {
        let message =
            format!("Could not listen on port {port} of {address}: {error}. Stop what uses it, or set {variable}.");
        Failure::new("port.unavailable", message)
    })
}
