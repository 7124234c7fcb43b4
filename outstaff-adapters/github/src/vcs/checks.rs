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
    check_suite: Option<Suite>,
}

#[derive(Deserialize)]
struct Suite {
    id: u64,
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
    workflow_id: u64,
    event: String,
    check_suite_id: Option<u64>,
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
    fn state(&self) -> CheckState {
        match self.conclusion.as_deref() {
            None => CheckState::Pending,
            Some("success" | "neutral" | "skipped") => CheckState::Passed,
            Some(_) => CheckState::Failed,
        }
    }

    fn ended_as(&self, conclusion: &str) -> bool {
        self.conclusion.as_deref() == Some(conclusion)
    }

    fn is_later_namesake_of(&self, other: &Self) -> bool {
        self.name == other.name && self.id > other.id
    }

    fn among<'a>(&self, workflows: &'a [WorkflowRun]) -> Option<&'a WorkflowRun> {
        let is_in_suite =
            |it: &WorkflowRun| self.check_suite.as_ref().is_some_and(|suite| it.check_suite_id == Some(suite.id));
        workflows.iter().find(|it| self.run_id == Some(it.id) || is_in_suite(it))
    }

    /// Whether a later start of its workflow on the same commit, as when a title was mended, has the last word. One that
    /// skipped the job has not tried it.
    fn is_superseded_by(&self, later: &Self, workflows: &[WorkflowRun]) -> bool {
        let is_started_again = |(first, again): (&WorkflowRun, &WorkflowRun)| {
            first.id != again.id && (first.workflow_id, &first.event) == (again.workflow_id, &again.event)
        };
        later.is_later_namesake_of(self)
            && (self.ended_as("cancelled")
                || !later.ended_as("skipped")
                    && self.among(workflows).zip(later.among(workflows)).is_some_and(is_started_again))
    }

    fn read(self) -> (Check, Log) {
        let state = self.state();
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
        // The office would take a refusal for a pull request that is gone.
        let explain = |error| match error {
            PortError::Forbidden(why) => PortError::NotSetUp(format!(
                "{why} Let the office's App or token read the checks, commit statuses and Actions of {}.",
                self.name
            )),
            other => other,
        };
        let mut runs = self.runs(commit).await.map_err(explain)?;
        runs.sort_by_key(|run| run.id);
        let superseded = self.superseded(commit, &runs).await?;
        // The combined state is of no use: it is `pending` where there is no status at all.
        let statuses =
            self.get(&[&"commits", commit, &"status"]).all_within::<Status>("statuses").await.map_err(explain)?;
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

    /// GitHub lists the runs of every start of a workflow, and only Actions knows which workflow a run is from.
    async fn superseded(&self, commit: &CommitId, runs: &[Run]) -> PortResult<HashSet<u64>> {
        let failed = || runs.iter().filter(|run| run.state() == CheckState::Failed);
        let is_in_doubt = |run: &Run| !run.ended_as("cancelled") && runs.iter().any(|it| it.is_later_namesake_of(run));
        let workflows = match failed().any(is_in_doubt) {
            true => match self.workflow_runs(commit).await {
                Err(PortError::Forbidden(_)) => Vec::new(),
                workflows => workflows?,
            },
            false => Vec::new(),
        };
        Ok(failed()
            .filter(|run| runs.iter().any(|it| run.is_superseded_by(it, &workflows)))
            .map(|run| run.id)
            .collect())
    }

    async fn workflow_runs(&self, commit: &CommitId) -> PortResult<Vec<WorkflowRun>> {
        self.get(&[&"actions", &"runs"]).query("head_sha", commit).all_within("workflow_runs").await
    }

    /// A fine-grained token cannot be given the permission for checks, but it can read those of Actions as jobs.
    async fn runs(&self, commit: &CommitId) -> PortResult<Vec<Run>> {
        let refused = || self.client.without_check_runs.lock();
        if !refused().contains(self.name) {
            match self.get(&[&"commits", commit, &"check-runs"]).all_within("check_runs").await {
                Err(PortError::Forbidden(_)) if self.client.reads_with_a_personal_token() => {}
                runs => return runs,
            }
        }
        let mut jobs = Vec::new();
        for WorkflowRun { id, .. } in self.workflow_runs(commit).await? {
            jobs.extend(self.get(&[&"actions", &"runs", &id, &"jobs"]).all_within("jobs").await?);
        }
        refused().insert(self.name.clone());
        Ok(jobs)
    }
}
