//! Deliveries. The feeds say what happened, so a delivery only names what they would not.

use outstaff_core::adapter::PortKind;
use outstaff_core::event::Cue;
use outstaff_core::ids::{PrId, RepoName};
use outstaff_http::is_signed;
use outstaff_issues::Project;
use outstaff_ports::{Delivery, Rejection};
use serde_json::{Map, Value};

use crate::client::Client;
use crate::settings::chosen_for;

const ISSUES: [&str; 5] = ["issue", "sub_issue", "parent_issue", "blocked_issue", "blocking_issue"];

impl Client {
    /// The cues for both ports, so that one hook is enough.
    pub(crate) fn receive(&self, delivery: &Delivery) -> Result<Vec<Cue>, Rejection> {
        let secret = self.webhook_secret.as_ref().ok_or(Rejection::Unsupported)?;
        let signature = delivery.header("x-hub-signature-256").and_then(|header| header.strip_prefix("sha256="));
        if !signature.is_some_and(|signature| is_signed(secret, &[&delivery.body], signature)) {
            return Err(Rejection::BadSignature);
        }
        let event = delivery.header("x-github-event").ok_or(Rejection::Malformed)?;
        let body = Value::from(delivery.json::<Map<String, Value>>()?);
        let cues = match event {
            "issues" | "sub_issues" | "issue_dependencies" => self.ticket_cues(&body),
            _ => self.code_cue(event, &body).map(|cue| vec![cue]),
        };
        Ok(cues.unwrap_or_default())
    }

    /// The team's repository whose `owner/name` an address ends in.
    fn repo_at(&self, address: &Value) -> Option<&RepoName> {
        let mut parts = address.as_str()?.rsplit('/');
        let (name, owner) = (parts.next()?, parts.next()?);
        let mut repos = self.context.team.repos.iter().filter_map(|repo| Some((&repo.name, repo.hosted()?)));
        repos.find(|(_, it)| it.owner.eq_ignore_ascii_case(owner) && it.name.eq_ignore_ascii_case(name)).map(|it| it.0)
    }

    fn ticket_cues(&self, body: &Value) -> Option<Vec<Cue>> {
        chosen_for(&self.context.team, PortKind::Tracker)?;
        let project = Project::of(&self.context).ok()?;
        let issues = ISSUES.iter().map(|field| &body[field]);
        let ours = issues.filter(|issue| self.repo_at(&issue["repository_url"]) == Some(&project.repo));
        Some(ours.filter_map(|issue| Some(Cue::Ticket(project.key(issue["number"].as_u64()?)))).collect())
    }

    fn code_cue(&self, event: &str, body: &Value) -> Option<Cue> {
        chosen_for(&self.context.team, PortKind::Vcs)?;
        let repo = self.repo_at(&body["repository"]["full_name"])?.clone();
        Some(match event {
            "check_run" | "check_suite" => Cue::Commit(repo, body[event]["head_sha"].as_str()?.into()),
            "status" => Cue::Commit(repo, body["sha"].as_str()?.into()),
            _ => Cue::Pr(PrId { repo, number: body["pull_request"]["number"].as_u64()? }),
        })
    }
}
