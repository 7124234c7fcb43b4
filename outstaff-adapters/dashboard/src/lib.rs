//! Outstaff's dashboard: pages over the office's queries and the verbs.
//!
//! [`Dashboard::routes`] is an axum router for the host program to serve. Pages are written on the server. One script
//! sends their forms as verbs and orders, and fetches a page again when it hears that something has changed.

mod access;
mod actions;
mod assets;
mod download;
mod html;
mod live;
mod pages;
mod visit;

use std::sync::Arc;

pub use access::{DashboardKey, Invitation};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::{get, post};
use outstaff_core::limits::REQUEST_BYTES;
use outstaff_ports::{Bell, Clock, OfficeQueries, OfficeRecords, TokenDigest, VerbRunner};

use crate::access::{Door, UsedLinks};

/// What the dashboard shows, and whom it lets in.
pub struct Dashboard {
    /// The office's present.
    pub office: Arc<dyn OfficeQueries>,
    /// What the office has on file.
    pub records: Arc<dyn OfficeRecords>,
    /// Runs verbs as the human who is signed in.
    pub verbs: Arc<dyn VerbRunner>,
    /// Those that ring when something has changed that the office does not hear of.
    pub bells: Vec<Bell>,
    /// The clock.
    pub clock: Arc<dyn Clock>,
    /// The API's token. As a bearer token it opens every page, as the first of the team's humans.
    pub token: TokenDigest,
    /// What sign-in links and cookies are checked against.
    pub key: DashboardKey,
}

impl Dashboard {
    /// Its routes. They answer every path that no other route has, and none without a token, a link or a cookie.
    pub fn routes(self) -> Router {
        self.routes_for("")
    }

    /// The same routes, for a program that nests them below a path such as `/team`, which their links then start with.
    pub fn routes_for(self, prefix: &str) -> Router {
        let (place, dashboard) = (self.key.place(), Arc::new(self));
        let door = |base: &str| Door { dashboard: dashboard.clone(), base: format!("{prefix}{base}").into() };
        let below = |base: &str| {
            pages::routes()
                .route("/assets/{name}", get(assets::serve))
                .route("/live", get(live::changes))
                .route("/verbs/{name}", post(actions::verb))
                .route("/check-up", post(actions::check_up))
                .route("/steer", post(actions::steer))
                .layer(from_fn_with_state(door(base), access::admit))
        };
        below("/")
            .nest(&place, below(&place))
            .route("/sign-in", get(access::sign_in).with_state((door(&place), UsedLinks::default())))
            .layer(DefaultBodyLimit::max(REQUEST_BYTES))
            .layer(map_response(access::with_precautions))
    }
}
