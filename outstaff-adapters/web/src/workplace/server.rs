//! The office's end.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Path, Request, State};
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use axum::routing::post;
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use outstaff_core::adapter::PortKind;
use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::limits::WORKPLACE_REQUEST_BYTES;
use outstaff_ports::{Adapter, AdapterContext, PortError, PortResult, Stop};
use serde_json::Value;

use super::methods::{self, Call};
use crate::api::{Refusal, whole_body};

/// Gives the context that acts as an agent, if this is that agent's token.
pub type Admission = Arc<dyn Fn(Handle, &str) -> Option<AdapterContext> + Send + Sync>;

#[derive(Clone)]
struct Counter {
    workplace: Arc<dyn Adapter>,
    admit: Admission,
    stop: Stop,
}

/// `/workplace`, where an agent uses the ports of the built-in workplace's adapter under its own account. No other
/// adapter is reached through it, so the office's secrets are never used for an agent. `stop` ends the calls that wait.
pub fn workplace_routes(workplace: Arc<dyn Adapter>, admit: Admission, stop: Stop) -> Router {
    let routes = Router::new().route("/workplace/{port}/{method}", post(serve));
    routes.layer(DefaultBodyLimit::max(WORKPLACE_REQUEST_BYTES)).with_state(Counter { workplace, admit, stop })
}

async fn serve(
    State(counter): State<Counter>,
    Path((port, method)): Path<(String, String)>,
    request: Request,
) -> Result<Json<Value>, Refusal> {
    let context = counter.caller(request.headers()).ok_or_else(|| {
        Failure::new("unauthorized", "The office has no agent with that handle and token. Check both.")
    })?;
    let body = whole_body(Bytes::from_request(request, &()).await, WORKPLACE_REQUEST_BYTES)?;
    let arguments = serde_json::from_slice(&body)
        .map_err(|error| Failure::new("refused", format!("The arguments must be a JSON object: {error}.")))?;
    let call = Call { method, arguments, stop: counter.stop.clone() };
    Ok(Json(counter.answer(&context, &port, call).await.map_err(Failure::from)?))
}

impl Counter {
    fn caller(&self, headers: &HeaderMap) -> Option<AdapterContext> {
        let pair = headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Basic ")?;
        let pair = String::from_utf8(BASE64_STANDARD.decode(pair).ok()?).ok()?;
        let (handle, token) = pair.split_once(':')?;
        (self.admit)(handle.into(), token)
    }

    async fn answer(&self, context: &AdapterContext, port: &str, call: Call) -> PortResult<Value> {
        let (workplace, has) = (&self.workplace, |kind| context.team.is_built_in(kind));
        let lacking = || PortError::Unsupported("The team has no such port on the built-in workplace.".into());
        match port {
            "vcs" if has(PortKind::Vcs) => methods::vcs(&*workplace.vcs(context).await?, call).await,
            "vault" if has(PortKind::Vcs) => methods::vault(&*workplace.vault_access(context).await?, call).await,
            "mail" if has(PortKind::Vcs) => {
                methods::mail(&*workplace.mailbox(context).await?.ok_or_else(lacking)?, call).await
            }
            "tracker" if has(PortKind::Tracker) => methods::tracker(&*workplace.tracker(context).await?, call).await,
            "knowledge" if has(PortKind::Knowledge) => {
                methods::knowledge(&*workplace.knowledge(context).await?, call).await
            }
            "chat" if has(PortKind::Chat) => methods::chat(&*workplace.chat(context).await?, call).await,
            _ => Err(lacking()),
        }
    }
}
