//! What a page's forms send: verbs, and orders to the office.

use axum::Json;
use axum::extract::Path;
use outstaff_core::failure::Failure;
use outstaff_core::office::Command;
use outstaff_core::verbs::Answer;
use serde_json::{Value, json};

use crate::visit::Visit;

/// A refusal is an ordinary answer for the form to show, so its status is 200 too.
fn told(outcome: Result<Answer, Failure>) -> Json<Value> {
    Json(outcome.map_or_else(|failure| json!({ "error": failure }), |answer| json!(answer)))
}

pub(crate) async fn verb(visit: Visit, Path(name): Path<String>, Json(options): Json<Value>) -> Json<Value> {
    told(visit.run(&name, options).await)
}

pub(crate) async fn steer(visit: Visit, Json(command): Json<Command>) -> Json<Value> {
    told(visit.office.steer(command).await.map(|text| Answer { text, ..Answer::default() }))
}

pub(crate) async fn check_up(visit: Visit) -> Json<Value> {
    told(visit.office.doctor().await.map(|_| Answer::default()))
}
