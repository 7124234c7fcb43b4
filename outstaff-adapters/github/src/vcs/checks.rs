//! The checks on a commit, which GitHub keeps in two lists: check runs and commit statuses.

use std::collections::HashSet;

use outstaff_core::ids::CommitId;
use outstaff_core::pull_request::{Check, CheckState};
use outstaff_core::text::first_line;
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;

use crate::client::Repo;

const LOG_BYTES: usize = 1 << 20;
const SUMMARY_CHARS: usize = 200;

/// A check run, or the job of a workflow, which has the same id as its check run.
#[derive(Deserialize)]
struct Run {
    id: u64,
    name: String,
    conclusion: Option<String>,
    html_url: Option<String>,
    #[serde(default)]
    output: Output,
    app: Option<App>,
    /// Only a job has it.
    run_id: Option<u64>,
}

#[derive(Default, Deserialize)]
struct Output {
    title: Option<String>,
    summary: Option<String>,
    text: Option<String>,
}

#[derive(Deserialize)]
struct App {
    slug: Option<String>,
}

#[derive(Deserialize)]
struct WorkflowRun {
    id: u64,
}

#[derive(Deserialize)]
struct Status {
    context: String,
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

enum Log {
    Job(u64),
    Reported(String),
}

impl Run {
    fn read(self) -> (Check, Log) {
        let state = match self.conclusion.as_deref() {
            None => CheckState::Pending,
            Some("success" | "neutral" | "skipped") => CheckState::Passed,
            Some(_) => CheckState::Failed,
        };
        let Output { title, summary, text } = self.output;
        let is_job = self.run_id.is_some() || self.app.and_then(|app| app.slug).as_deref() == Some("github-actions");
        let outcome = title.clone().or(self.conclusion).unwrap_or_default();
        let report = || [title, summary, text].into_iter().flatten().collect::<Vec<_>>().join("\n\n");
        let check =
            Check { name: self.name, state, summary: first_line(&outcome, SUMMARY_CHARS).into(), url: self.html_url };
        (check, if is_job { Log::Job(self.id) } else { Log::Reported(report()) })
    }
}

impl Status {
    fn read(self) -> (Check, Log) {
        let state = match self.state.as_str() {
            "pending" => CheckState::Pending,
            "success" => CheckState::Passed,
            _ => CheckState::Failed,
        };
        let report = self.description.unwrap_or_default();
        let summary = first_line(&report, SUMMARY_CHARS).into();
        (Check { name: self.context, state, summary, url: self.target_url }, Log::Reported(report))
    }
}

impl Repo<'_> {
    pub(super) async fn checks(&self, commit: &CommitId) -> PortResult<Vec<Check>> {
        Ok(self.checks_and_logs(commit).await?.into_iter().map(|(check, _)| check).collect())
    }

    pub(super) async fn check_log(&self, commit: &CommitId, name: &str) -> PortResult<String> {
        match self.checks_and_logs(commit).await?.into_iter().find(|(check, _)| check.name == name) {
            Some((_, Log::Job(id))) => {
                let call = self.get(&[&"actions", &"jobs", &id, &"logs"]);
                Ok(String::from_utf8_lossy(&call.run(|request| request.download(Some(LOG_BYTES))).await?).into())
            }
            Some((Check { url: Some(url), .. }, Log::Reported(report))) => {
                Ok(format!("{report}\n\nThe rest is at {url}"))
            }
            Some((_, Log::Reported(report))) => Ok(report),
            None => Err(PortError::NotFound(format!("There is no check `{name}` on {commit}."))),
        }
    }

    async fn checks_and_logs(&self, commit: &CommitId) -> PortResult<Vec<(Check, Log)>> {
        let mut runs = self.runs(commit).await?;
        runs.sort_by_key(|run| run.id);
        // A workflow that is started twice cancels its first run, which then says nothing about the commit.
        let is_superseded = |run: &Run| {
            run.conclusion.as_deref() == Some("cancelled")
                && runs.iter().any(|it| it.name == run.name && it.id > run.id)
        };
        let superseded: HashSet<_> = runs.iter().filter(|run| is_superseded(run)).map(|run| run.id).collect();
        // The combined state is of no use: it is `pending` where there is no status at all.
        let statuses: Vec<Status> = self.get(&[&"commits", commit, &"status"]).all_within("statuses").await?;
        let runs = runs.into_iter().filter(|run| !superseded.contains(&run.id)).map(Run::read);
        let mut checks: Vec<_> = runs.chain(statuses.into_iter().map(Status::read)).collect();
        // Two workflows may each have a job of one name.
        let mut taken = HashSet::new();
        for (check, _) in &mut checks {
            let (name, mut count) = (check.name.clone(), 1);
            while !taken.insert(check.name.clone()) {
                count += 1;
                check.name = format!("{name} ({count})");
            }
        }
        Ok(checks)
    }

    async fn runs(&self, commit: &CommitId) -> PortResult<Vec<Run>> {
        match self.get(&[&"commits", commit, &"check-runs"]).all_within("check_runs").await {
            // A fine-grained token cannot be given the permission for checks, but it can read those of Actions as jobs.
            Err(PortError::Forbidden(_)) if self.client.reads_with_a_personal_token() => {
                let (workflows, mut jobs) = (self.get(&[&"actions", &"runs"]).query("head_sha", commit), Vec::new());
                for WorkflowRun { id } in workflows.all_within("workflow_runs").await? {
                    jobs.extend(self.get(&[&"actions", &"runs", &id, &"jobs"]).all_within("jobs").await?);
                }
                Ok(jobs)
            }
            // The office would take a refusal for a pull request that is gone.
            Err(PortError::Forbidden(why)) => Err(PortError::NotSetUp(format!("{why} Let the App read checks."))),
            runs => runs,
        }
    }
}
