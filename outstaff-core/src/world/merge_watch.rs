//! Following the checks on a merge commit until they decide.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::adapter::PortKind;
use crate::ids::{CommitId, RepoName};
use crate::pull_request::{Check, CheckState};
use crate::team::{Minutes, Team};
use crate::time::Timestamp;

const MINUTE: Duration = Duration::from_secs(60);

/// How long a failed merge is watched for a recovery.
const RECOVERY: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// How the checks on a merge commit are doing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MergeWatch {
    /// The merge commit; `None` when the code host names none.
    pub commit: Option<CommitId>,
    /// When the office saw the merge.
    pub since: Timestamp,
    /// Where the checks stand.
    pub outcome: MergeOutcome,
}

/// Where the checks on a merge commit stand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum MergeOutcome {
    /// None has started, or some still run.
    Running,
    /// These have all passed since then, but another may yet start.
    Quiet { since: Timestamp, names: Vec<String> },
    /// They passed.
    Passed,
    /// These failed. They may still pass on a later commit.
    Failed(Vec<Check>),
    /// They did not pass in two weeks.
    Abandoned,
}

/// How long to wait for the first check, for a further one, and for all to finish.
struct Patience {
    start: Duration,
    settle: Duration,
    finish: Duration,
}

impl Patience {
    fn of(team: &Team, repo: &RepoName) -> Self {
        let settings = &team.policies.merge_checks;
        // The built-in forge lists a commit's checks the moment that it has the commit, so there is nothing to wait for.
        let built_in = team.is_built_in(PortKind::Vcs);
        let unchecked = built_in && team.repo(repo).is_none_or(|repo| repo.checks.is_empty());
        let wait = |set: Option<Minutes>, default: u32| match set {
            _ if unchecked => Duration::ZERO,
            Some(minutes) => minutes.duration(),
            None if built_in => Duration::ZERO,
            None => MINUTE * default,
        };
        Self {
            start: wait(settings.wait_for_start_minutes, 5),
            settle: wait(settings.settle_minutes, 2),
            finish: settings.timeout_minutes.duration(),
        }
    }
}

impl MergeWatch {
    pub(crate) fn begin(commit: Option<CommitId>, now: Timestamp) -> Self {
        let outcome = if commit.is_some() { MergeOutcome::Running } else { MergeOutcome::Passed };
        Self { commit, since: now, outcome }
    }

    pub(crate) fn moments(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        let quiet = if let MergeOutcome::Quiet { since, .. } = &mut self.outcome { Some(since) } else { None };
        quiet.into_iter().chain([&mut self.since])
    }

    /// Takes in the checks on the merge commit. Returns when the outcome would change if they stayed as they are.
    pub(crate) fn weigh(
        &mut self,
        team: &Team,
        repo: &RepoName,
        checks: &[Check],
        now: Timestamp,
    ) -> Option<Timestamp> {
        let patience = Patience::of(team, repo);
        let in_state = |state| checks.iter().filter(move |check| check.state == state).cloned();
        let (waiting, deadline, then) = match CheckState::overall(checks) {
            None => (MergeOutcome::Running, self.since + patience.start, MergeOutcome::Passed),
            Some(CheckState::Failed) => {
                (MergeOutcome::Running, now, MergeOutcome::Failed(in_state(CheckState::Failed).collect()))
            }
            Some(CheckState::Pending) => {
                let late = in_state(CheckState::Pending).map(|check| Check {
                    state: CheckState::Failed,
                    summary: "did not finish in time".into(),
                    ..check
                });
                (MergeOutcome::Running, self.since + patience.finish, MergeOutcome::Failed(late.collect()))
            }
            Some(CheckState::Passed) => {
                let mut names: Vec<_> = checks.iter().map(|check| check.name.clone()).collect();
                names.sort();
                let since = match &self.outcome {
                    MergeOutcome::Quiet { since, names: quiet } if *quiet == names => *since,
                    _ => now,
                };
                (MergeOutcome::Quiet { since, names }, since + patience.settle, MergeOutcome::Passed)
            }
        };
        self.outcome = if now >= deadline { then } else { waiting };
        (now < deadline).then_some(deadline)
    }

    /// Takes in the checks on a later head that contains a failed merge. Returns when to stop watching.
    pub(crate) fn weigh_recovery(&mut self, checks: &[Check], now: Timestamp) -> Option<Timestamp> {
        let MergeOutcome::Failed(failed) = &self.outcome else { return None };
        let passes = |name| checks.iter().any(|check| check.name == name && check.state == CheckState::Passed);
        if failed.iter().all(|check| passes(check.name.as_str())) {
            self.outcome = MergeOutcome::Passed;
            return None;
        }
        self.abandon_if_overdue(now)
    }

    /// Stops watching a merge that has not passed in two weeks. Otherwise returns when that is due.
    pub(crate) fn abandon_if_overdue(&mut self, now: Timestamp) -> Option<Timestamp> {
        let deadline = self.since + RECOVERY;
        if now >= deadline && self.outcome != MergeOutcome::Passed {
            self.outcome = MergeOutcome::Abandoned;
        }
        (now < deadline).then_some(deadline)
    }
}
