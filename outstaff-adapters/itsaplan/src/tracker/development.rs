//! Pull requests on issues. Later versions show those of the repositories that are connected to the project.

use outstaff_core::ids::PrId;
use outstaff_core::team::{Repo, Team};
use outstaff_core::ticket::EditOutcome;
use outstaff_http::{Method, StatusCode};
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;
use serde_json::json;

use super::PlanTracker;
use super::issues::Issue;

#[derive(Deserialize)]
pub(super) struct DevelopmentLink {
    /// `None` for a branch.
    number: Option<u64>,
    url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Connected {
    id: u64,
    web_url: String,
}

/// Whether a web address is that of the repository, or of something in it.
fn is_in(url: &str, repo: &Repo) -> bool {
    let place = |url: &str| format!("{}/", url.split_once("://").unwrap_or_default().1.to_lowercase());
    repo.hosted().is_some_and(|it| place(url).starts_with(&place(&format!("{}/{}/{}", it.site, it.owner, it.name))))
}

impl DevelopmentLink {
    /// The pull request, if it is in one of the team's repositories.
    pub(super) fn pull_request(&self, team: &Team) -> Option<PrId> {
        let url = self.url.as_ref()?;
        Some(PrId { repo: team.repos.iter().find(|repo| is_in(url, repo))?.name.clone(), number: self.number? })
    }
}

impl PlanTracker {
    /// The service names no version. One that has the route says that issue 0 is missing, and not the route.
    pub(super) async fn has_development(&self) -> PortResult<bool> {
        let api = &self.member.api;
        match api.send(api.at(Method::GET, "issues/0/development/repositories")).await {
            Err(PortError::Unsupported(_)) => Ok(false),
            reply => reply.map(|_| true),
        }
    }

    /// Where the service cannot show it, that is no failure: the pull request is open, and the office knows its ticket.
    pub(super) async fn link_pull_request(&self, issue: &Issue, pr: &PrId) -> PortResult<EditOutcome> {
        let (api, team, path) = (&self.member.api, &self.member.team, format!("issues/{}/development", issue.id));
        if issue.development.iter().any(|link| link.pull_request(team).as_ref() == Some(pr)) {
            return Ok(EditOutcome::Unneeded);
        }
        let connected: Vec<Connected> = match api.fetch(api.at(Method::GET, &format!("{path}/repositories"))).await {
            Err(PortError::Unsupported(_) | PortError::Forbidden(_)) => Vec::new(),
            connected => connected?,
        };
        let Some(repository) =
            team.repo(&pr.repo).and_then(|repo| connected.iter().find(|it| is_in(&it.web_url, repo)))
        else {
            tracing::info!(%pr, "not shown on its ticket: It's a Plan offers this account no such connected repository");
            return Ok(EditOutcome::Unneeded);
        };
        let link = json!({ "repositoryId": repository.id, "number": pr.number });
        let reply = api.send(api.at(Method::POST, &path).json(&link).repeatable()).await?.accepted()?;
        Ok(if reply.status == StatusCode::CREATED { EditOutcome::Made } else { EditOutcome::Unneeded })
    }
}
