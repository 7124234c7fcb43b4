//! Commit statuses, and the logs of those that Actions set.

use outstaff_core::ids::{CommitId, RepoName};
use outstaff_core::pull_request::{Check, CheckState};
use outstaff_core::text::first_line;
use outstaff_ports::{PortError, PortResult};

use super::GiteaVcs;
use crate::wire::{Action, Outcome, Status};

const LOG_BYTES: usize = 1 << 20;

impl GiteaVcs {
    /// The latest status of each name.
    pub(super) async fn statuses(&self, repo: &RepoName, commit: &CommitId) -> PortResult<Vec<Status>> {
        let list = self.api.get(repo, &["commits", commit.as_str(), "status"])?;
        let mut statuses: Vec<Status> = self.api.pages(list).await?.within("statuses").all().await?;
        statuses.sort_by(|a, b| a.context.cmp(&b.context));
        statuses.dedup_by(|a, b| a.context == b.context);
        Ok(statuses)
    }

    pub(super) fn check(&self, status: Status) -> Check {
        let state = match status.status {
            Outcome::Success | Outcome::Skipped | Outcome::Warning => CheckState::Passed,
            Outcome::Failure | Outcome::Error => CheckState::Failed,
            Outcome::Pending => CheckState::Pending,
        };
        // Actions give a path from the server's origin.
        let origin = || self.api.site.split('/').take(3).collect::<Vec<_>>().join("/");
        let url = Some(status.target_url).filter(|url| !url.is_empty());
        let url = url.map(|url| if url.starts_with('/') { origin() + &url } else { url });
        Check { name: status.context, state, summary: first_line(&status.description, 200).into_owned(), url }
    }

    /// A status names its job only by the job's page.
    pub(super) async fn job_log(&self, repo: &RepoName, commit: &CommitId, name: &str) -> PortResult<String> {
        let status = self.statuses(repo, commit).await?.into_iter().find(|status| status.context == name);
        let status = status.ok_or_else(|| PortError::NotFound(format!("{commit} has no check named {name}.")))?;
        let Some(job) = self.job(repo, commit, &status.target_url).await? else {
            let page = self.check(status).url.map_or("It names no page".into(), |url| format!("Its page is {url}"));
            return Err(PortError::Unsupported(format!(
                "Gitea shows this account no log of the check {name}. {page}."
            )));
        };
        let log = self.api.get(repo, &["actions", "jobs", &job.to_string(), "logs"])?.download(Some(LOG_BYTES)).await?;
        Ok(String::from_utf8_lossy(&log).into_owned())
    }

    async fn job(&self, repo: &RepoName, commit: &CommitId, page: &str) -> PortResult<Option<u64>> {
        let Some((run_page, _)) = page.rsplit_once("/jobs/") else { return Ok(None) };
        let runs = self.api.get(repo, &["actions", "runs"])?.query("head_sha", commit);
        let Some(run) = self.action(runs, "workflow_runs", run_page).await? else { return Ok(None) };
        self.action(self.api.get(repo, &["actions", "runs", &run.to_string(), "jobs"])?, "jobs", page).await
    }

    async fn action(
        &self,
        list: outstaff_http::Request<'_>,
        field: &'static str,
        page: &str,
    ) -> PortResult<Option<u64>> {
        match self.api.pages::<Action>(list).await?.within(field).all().await {
            // Older servers do not have these lists, or show them only to the repository's owners.
            Err(PortError::NotFound(_) | PortError::Forbidden(_)) => Ok(None),
            actions => Ok(actions?.into_iter().find(|action| action.html_url.ends_with(page)).map(|action| action.id)),
        }
    }
}
