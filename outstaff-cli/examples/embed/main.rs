//! A small service with a team inside it. It files a ticket, merges the agent's pull request, and ends once the ticket
//! is done. A script stands in for the model, so it needs no account.
//!
//! `cargo run --example embed`

mod shop;

use std::error::Error;

use axum::Router;
use axum::routing::get;
use outstaff_cli::{EmbeddedTeam, OstProgram, Outstaff};
use outstaff_core::office::Doing;
use outstaff_ports::{OfficeQueries, Stop};
use serde_json::json;
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let ost = OstProgram::this_one()?;
    let (project, state_dir) = (shop::throwaway()?, tempfile::tempdir()?);

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/team", listener.local_addr()?);
    let stop = Stop::new();
    let team = Outstaff::new().team(&project, &state_dir, ost).start(&url, stop.clone()).await?;

    let app = Router::new().route("/", get(async || "My own service")).merge(team.routes());
    tokio::spawn(axum::serve(listener, app).into_future());

    let finished = finish_a_ticket(&team).await;
    stop.raise();
    team.stopped().await?;
    finished
}

async fn finish_a_ticket(team: &EmbeddedTeam) -> Result<(), Box<dyn Error>> {
    let mut watcher = team.office().watch().await?;
    let filed = team.verb("ticket_create", json!({ "title": "Greet visitors", "assignee": "sam" })).await?;
    let ticket = json!({ "key": filed.data["key"] });
    while team.verb("ticket_show", ticket.clone()).await?.data["status"] != "done" {
        let activity = watcher.next().await.ok_or("the office has stopped")?;
        if activity.what.is_headline() {
            println!("{activity}");
        }
        match activity.what {
            Doing::HandedBack { .. } => _ = team.verb("pr_merge", json!({ "number": 1 })).await?,
            Doing::Failed { error, .. } => return Err(error.into()),
            _ => {}
        }
    }
    println!("The ticket is done.");
    Ok(())
}
