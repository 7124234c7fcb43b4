//! A team at work inside another program.

mod builder;
pub(crate) mod host_store;
mod ost_program;

use std::sync::Arc;

use axum::Router;
use outstaff_core::failure::Failure;
use outstaff_core::verbs::Answer;
use outstaff_office::Office;
use outstaff_ports::{Secret, VerbRunner};
use serde_json::Value;
use tokio::sync::watch;

pub use self::builder::TeamBuilder;
pub use self::ost_program::OstProgram;

/// An office, its agents and the built-in workplace, at work in this process. Its clones are the same team, which
/// runs until the signal that it was started with is raised, whether or not this is kept.
#[derive(Clone)]
pub struct EmbeddedTeam {
    office: Office,
    verbs: Arc<dyn VerbRunner>,
    routes: Router,
    token: Secret,
    dashboard: String,
    ended: watch::Receiver<Option<Result<(), Failure>>>,
}

impl EmbeddedTeam {
    /// The office. It takes [events](Office::submit), and answers [`OfficeQueries`](outstaff_ports::OfficeQueries),
    /// among which `watch` follows its decisions.
    pub fn office(&self) -> &Office {
        &self.office
    }

    /// Runs the verb with this tool name, such as `ticket_create`, as the first of the team's humans.
    pub async fn verb(&self, name: &str, options: Value) -> Result<Answer, Failure> {
        self.verbs.run(name, options, None).await
    }

    /// Runs verbs as any of the team's humans.
    pub fn verbs(&self) -> Arc<dyn VerbRunner> {
        self.verbs.clone()
    }

    /// The API, the dashboard, webhooks and the built-in forge, below the path of the URL that the team was started
    /// with. Merge them into your router, and serve that until the team has [stopped](Self::stopped): agents fetch
    /// and push through them. They check their own tokens.
    pub fn routes(&self) -> Router {
        self.routes.clone()
    }

    /// The bearer token that opens the API.
    pub fn token(&self) -> &Secret {
        &self.token
    }

    /// A link that signs the first human in to the dashboard, for a day from the start.
    pub fn dashboard_link(&self) -> &str {
        &self.dashboard
    }

    /// Returns once the team has ended, with its rounds handed back and its state directory free. It fails if the team
    /// was not asked to stop.
    pub async fn stopped(&self) -> Result<(), Failure> {
        let ended = self.ended.clone().wait_for(Option::is_some).await.ok().and_then(|ended| ended.clone());
        ended.unwrap_or_else(|| Err(crashed()))
    }
}

fn crashed() -> Failure {
    Failure::new("office.crashed", "The team crashed. Nothing is lost: start it again.")
}
