//! The pages.

mod agent;
mod board;
mod chat;
mod docs;
mod find;
mod health;
mod inbox;
mod mail;
mod pull;
mod pulls;
mod round;
mod spend;
mod team;
mod ticket;
mod timeline;
mod why;

use axum::Router;
use axum::routing::get;
pub(crate) use health::is_well;
pub(crate) use inbox::waiting_for;
use outstaff_core::failure::Failure;

use crate::html::frame::Shown;

pub(crate) fn routes() -> Router {
    Router::new()
        .route("/", get(inbox::page))
        .route("/find", get(find::page))
        .route("/team", get(team::page))
        .route("/team/{handle}", get(agent::page))
        .route("/team/{handle}/vault/{commit}", get(agent::change))
        .route("/artifacts/{owner}/{folder}", get(agent::artifact))
        .route("/artifacts/{owner}/{folder}/file", get(agent::download))
        .route("/board", get(board::page))
        .route("/board/new", get(board::filing))
        .route("/tickets/{key}", get(ticket::page))
        .route("/tickets/{key}/edit", get(ticket::editing))
        .route("/tickets/{key}/files/{id}", get(ticket::file))
        .route("/pulls", get(pulls::page))
        .route("/pulls/{repo}/{number}", get(pull::page))
        .route("/pulls/{repo}/{number}/log", get(pulls::log))
        .route("/rounds/{item}", get(round::page))
        .route("/why", get(why::list))
        .route("/why/{event}", get(why::page))
        .route("/chat", get(chat::first))
        .route("/chat/{handle}", get(chat::page))
        .route("/docs", get(docs::list))
        .route("/docs/new", get(docs::writing))
        .route("/docs/{id}", get(docs::page))
        .route("/docs/{id}/edit", get(docs::editing))
        .route("/mail", get(mail::list))
        .route("/mail/{id}", get(mail::page))
        .route("/spend", get(spend::page))
        .route("/health", get(health::page))
        .route("/health/ledger", get(health::ledger))
        .fallback(async || Shown::Err(not_found("There is no such page.").into()))
}

fn not_found(message: impl Into<String>) -> Failure {
    Failure::new("page.not_found", message)
}
