//! The API's routes.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_DISPOSITION, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{StatusCode, Uri};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use outstaff_core::failure::Failure;
use outstaff_core::limits::REQUEST_BYTES;
use outstaff_core::verbs::Answer;
use outstaff_ports::{OfficeQueries, Secret, TokenDigest, VerbRunner};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::methods::{METHODS, Params, answer};
use super::metrics::metrics;
use super::{ACTING_AS, DoctorBody, ErrorBody};

#[derive(Clone)]
struct Api {
    office: Arc<dyn OfficeQueries>,
    verbs: Arc<dyn VerbRunner>,
}

/// `/healthz` and `/readyz`; and `/doctor` and the routes under `/api`, which need `Authorization: Bearer <token>`.
pub fn api_routes(office: Arc<dyn OfficeQueries>, verbs: Arc<dyn VerbRunner>, token: &Secret) -> Router {
    (METHODS.iter().copied().fold(Router::new(), with_method))
        .route("/api/verbs/{name}", post(verb))
        .route("/api/openapi.json", get(async || Json(super::openapi::document())))
        .route("/api/artifacts/{owner}/{folder}", get(artifact))
        .route("/doctor", get(stored_checks).post(make_checks))
        .route("/api/steer", post(steer))
        .route("/api/watch", get(watch))
        .route("/metrics", get(async |State(api): State<Api>| metrics(&*api.office).await.map_err(Refusal)))
        .route("/api/{*rest}", any(no_such_route))
        .route_layer(from_fn_with_state(TokenDigest::of(token.expose()), authorize))
        .route("/healthz", get(alive))
        .route("/readyz", get(alive))
        .layer(DefaultBodyLimit::max(REQUEST_BYTES))
        .with_state(Api { office, verbs })
}

pub(super) async fn authorize(State(token): State<TokenDigest>, request: Request, next: Next) -> Response {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    match header.and_then(|value| value.split_once(' ')) {
        Some((scheme, given)) if scheme.eq_ignore_ascii_case("bearer") && token.matches(given.trim()) => {
            next.run(request).await
        }
        _ => {
            let message =
                "This needs the header `Authorization: Bearer <token>`, with the token that `ost up --json` prints.";
            ([(WWW_AUTHENTICATE, "Bearer")], Refusal(Failure::new("unauthorized", message))).into_response()
        }
    }
}

pub(crate) struct Refusal(Failure);

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self(failure)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.0.code.rsplit('.').next().unwrap_or_default() {
            "unauthorized" => StatusCode::UNAUTHORIZED,
            "forbidden" => StatusCode::FORBIDDEN,
            "not_found" => StatusCode::NOT_FOUND,
            "unknown" if self.0.code.starts_with("verb.") => StatusCode::NOT_FOUND,
            "too_large" => StatusCode::PAYLOAD_TOO_LARGE,
            "rate_limited" => StatusCode::TOO_MANY_REQUESTS,
            "unavailable" | "stopped" => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::BAD_REQUEST,
        };
        (status, Json(ErrorBody { error: self.0 })).into_response()
    }
}

pub(crate) fn whole_body(body: Result<Bytes, BytesRejection>, most_bytes: usize) -> Result<Bytes, Failure> {
    body.map_err(|error| match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => Failure::new(
            "request.too_large",
            format!("A request may have at most {} MiB. Send less.", most_bytes >> 20),
        ),
        _ => Failure::new("request.body", format!("{error}.")),
    })
}

/// A JSON body, whatever type the request declares. None at all is an empty object.
fn parse<T: DeserializeOwned>(body: Result<Bytes, BytesRejection>) -> Result<T, Failure> {
    let body = whole_body(body, REQUEST_BYTES)?;
    serde_json::from_slice(if body.is_empty() { b"{}" } else { &body })
        .map_err(|error| Failure::new("request.body", format!("The body must be a JSON object of options: {error}.")))
}

async fn verb(
    State(api): State<Api>,
    Path(name): Path<String>,
    body: Result<Bytes, BytesRejection>,
) -> Result<Json<Answer>, Refusal> {
    let mut options: Map<String, Value> = parse(body)?;
    let acting_as = match options.remove(ACTING_AS) {
        None | Some(Value::Null) => None,
        Some(Value::String(identity)) => Some(identity),
        Some(_) => return Err(Failure::new("request.body", "`as` must be a human's identity, as a string.").into()),
    };
    Ok(Json(api.verbs.run(&name, options.into(), acting_as).await?))
}

/// An agent wrote it, so a browser is told to save it and not to show it.
async fn artifact(State(api): State<Api>, Path((owner, folder)): Path<(String, String)>) -> Result<Response, Refusal> {
    let shown = api.verbs.run("artifact_show", json!({ "id": format!("{owner}/{folder}") }), None).await?;
    let content = BASE64_STANDARD.decode(shown.data["content"].as_str().unwrap_or_default()).unwrap_or_default();
    Ok(([(CONTENT_TYPE, "application/octet-stream"), (CONTENT_DISPOSITION, "attachment")], content).into_response())
}

fn with_method(routes: Router<Api>, method: &'static str) -> Router<Api> {
    let ask = move |State(api): State<Api>, uri: Uri| async move {
        let answer = answer(&*api.office, method, Params::Query(uri)).await;
        answer.map(|json| ([(CONTENT_TYPE, "application/json")], json)).map_err(Refusal)
    };
    routes.route(&format!("/api/{method}"), get(ask))
}

async fn stored_checks(State(api): State<Api>) -> Result<Json<DoctorBody>, Refusal> {
    Ok(Json(api.office.health().await?.doctor.into()))
}

async fn make_checks(State(api): State<Api>) -> Result<Json<DoctorBody>, Refusal> {
    Ok(Json(api.office.doctor().await?.into()))
}

async fn steer(State(api): State<Api>, body: Result<Bytes, BytesRejection>) -> Result<Json<Answer>, Refusal> {
    Ok(Json(Answer { text: api.office.steer(parse(body)?).await?, ..Answer::default() }))
}

/// One JSON line for each happening, until the office stops.
async fn watch(State(api): State<Api>) -> Result<Response, Refusal> {
    let lines = futures_util::stream::unfold(api.office.watch().await?, async |mut watcher| {
        let line = serde_json::to_string(&watcher.next().await?).map(|json| json + "\n");
        Some((line, watcher))
    });
    Ok(([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response())
}

async fn no_such_route(uri: Uri) -> Refusal {
    Refusal(Failure::new("route.not_found", format!("There is no {}. Verbs are at `/api/verbs/<name>`.", uri.path())))
}

async fn alive(State(api): State<Api>) -> Response {
    match api.office.health().await {
        Ok(_) => Json(json!({ "ok": true, "state": "running" })).into_response(),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, Json(json!({ "ok": false, "state": "stopped" }))).into_response(),
    }
}
