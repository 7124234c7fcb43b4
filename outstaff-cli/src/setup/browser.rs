//! The pages on loopback from which a person sends GitHub each App's manifest, and to which GitHub sends them back.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use axum::Router;
use axum::extract::Query;
use axum::response::Html;
use axum::routing::get;
use maud::{DOCTYPE, Markup, html};
use outstaff_adapters::github::{MadeApp, WantedApp};
use outstaff_core::failure::Failure;
use outstaff_ports::{Stop, random_token};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};

use super::dialog::Dialog;
use super::drawer::Drawer;
use crate::commands::open::start_browser;
use crate::output::cannot;
use crate::up::serving::url_of;

/// How long the last page gets to reach the browser.
const LAST_PAGE: Duration = Duration::from_secs(2);

/// Returns once each is made. An App's secrets are saved as soon as it is, so breaking this off loses none.
pub(super) async fn create(
    wanted: &[WantedApp],
    drawer: &mut Drawer,
    dialog: &Dialog,
) -> Result<Vec<MadeApp>, Failure> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(cannot("listen", "Try again."))?;
    // Whoever can reach the page could have an App of their own taken for the team's.
    let path = format!("/{}", random_token().expose());
    let url = url_of(&listener)? + &path;
    let (visit, mut visits) = mpsc::unbounded_channel();
    let show = async move |Query(query): Query<HashMap<String, String>>| {
        let (reply, page) = oneshot::channel::<String>();
        visit.send((query, reply)).ok();
        Html(page.await.unwrap_or_default())
    };
    let over = Stop::new();
    let is_over = over.clone();
    let serving = axum::serve(listener, Router::new().route(&path, get(show)));
    let server = tokio::spawn(serving.with_graceful_shutdown(async move { is_over.raised().await }).into_future());
    dialog.say(&format!("\nGo on in a browser on this machine:\n  {url}\n"));
    start_browser(&url);

    let (mut made, mut state) = (Vec::new(), random_token());
    while let Some(app) = wanted.get(made.len())
        && let Some((query, reply)) = visits.recv().await
    {
        let mut fault = None;
        // A page that is loaded again brings the code of an earlier App.
        if query.get("state").is_some_and(|it| it == state.expose()) {
            match app.fetch(query.get("code").map_or("", String::as_str)).await {
                Ok(new) => {
                    new.secrets.iter().try_for_each(|(name, value)| drawer.put(name, value))?;
                    made.push(new);
                    state = random_token();
                }
                Err(error) => fault = Some(format!("Could not fetch the App's key. {error}")),
            }
        }
        reply.send(page(wanted, &made, &url, state.expose(), fault).into_string()).ok();
    }
    drop(visits);
    over.raise();
    tokio::time::timeout(LAST_PAGE, server).await.ok();
    Ok(made)
}

fn page(wanted: &[WantedApp], made: &[MadeApp], url: &str, state: &str, fault: Option<String>) -> Markup {
    html! {
        (DOCTYPE)
        meta charset="utf-8";
        meta name="referrer" content="origin";
        title { "Outstaff's GitHub Apps" }
        body style="font: 1.1rem/1.5 system-ui; max-width: 40rem; margin: 3rem auto" {
            h1 { "Outstaff's GitHub Apps" }
            @if let Some(fault) = fault { p role="alert" { b { (fault) } } }
            @for (app, made) in wanted.iter().zip(made) {
                p { a href=(made.install_url) target="_blank" { "Install " (made.login) } " on " (app.install_on) "." }
            }
            @if let Some(app) = wanted.get(made.len()) {
                @let target = |is_organization| format!("{}?state={state}", app.form_url(is_organization));
                form method="post" action=(target(true)) {
                    p { "Next is " b { (app.name) } ". GitHub asks you to confirm it, and then sends you back here." }
                    input type="hidden" name="manifest" value=(app.manifest(url));
                    button { "Create it in the organization " (app.owner) } " "
                    button formaction=(target(false)) { (app.owner) " is my own account" }
                }
            } @else {
                p { "That is all of them. Once they are installed, go back to your terminal." }
            }
        }
    }
}
