//! What follows a merge: the pull requests that it affects, and the checks on its commit.

use super::timers::Timer;
use super::{Level, Office, Read, ReadError};
use crate::adapter::PortKind;
use crate::event::Happening;
use crate::ids::{CommitId, PrId, Subject};
use crate::pull_request::{Check, PrState};
use crate::text::first_line;
use crate::world::{MergeOutcome, MergeWatch};

impl Office {
    /// Begins to follow a merged pull request. A repeat changes nothing.
    pub(super) fn follow_merge(&mut self, id: &PrId) {
        let Some(merged) = self.world.pr(id).filter(|pr| pr.state == PrState::Merged && pr.merge.is_none()).cloned()
        else {
            return;
        };
        let stacked = self.world.open_prs(&id.repo).filter(|pr| pr.is_or_was_based_on(&merged.head_ref));
        for pr in stacked.cloned().collect::<Vec<_>>() {
            self.raise(Happening::PrBaseMerged { pr: pr.id.clone(), merged: Some(id.clone()) }, &pr.head_commit);
        }
        if !self.team.is_built_in(PortKind::Vcs) {
            self.reads.refresh(&Read::OpenPrs(id.repo.clone()), self.now);
        }
        let watch = MergeWatch::begin(merged.merge_commit.clone().filter(|_| merged.base_is_default), self.now);
        if merged.base_is_default && watch.outcome == MergeOutcome::Passed {
            self.raise(Happening::PrMergeChecksPassed { pr: id.clone(), recovered_on: None }, &merged.head_commit);
        }
        self.edit_pr(id, |record| record.merge = Some(watch));
        self.read_merge_checks(id);
    }

    /// Reads the checks that would move a followed merge on, if it is being followed.
    pub(super) fn read_merge_checks(&mut self, id: &PrId) {
        let Some(pr) = self.world.pr(id) else { return };
        let read = match &pr.merge {
            Some(MergeWatch { commit: Some(commit), outcome, .. }) => match outcome {
                MergeOutcome::Running | MergeOutcome::Quiet { .. } => Read::MergeChecks(id.clone(), commit.clone()),
                MergeOutcome::Failed(_) => Read::LaterChecks(id.clone(), pr.base_ref.clone(), commit.clone()),
                MergeOutcome::Passed | MergeOutcome::Abandoned => return,
            },
            _ => return,
        };
        self.reads.refresh(&read, self.now);
        // The answer sets the timer anew; this is for when none comes.
        let again = self.now + self.team.office.poll_interval_seconds.duration();
        self.timers.set(Timer::MergeChecks(id.clone()), Some(again));
    }

    pub(super) fn merge_checks_are_unreadable(&mut self, id: &PrId, error: &ReadError) {
        let (now, cause) = (self.now, first_line(&error.message, 200));
        self.log(Level::Warn, format!("work state: the checks on the merge of {id} could not be read: {cause}"));
        self.edit_pr(id, |record| record.merge.as_mut().and_then(|watch| watch.abandon_if_overdue(now)));
    }

    /// Takes in the checks on the merge commit, or with `later` those on the tip of the branch that it is on.
    pub(super) fn weigh_merge_checks(&mut self, id: &PrId, later: bool, on: Option<&CommitId>, checks: &[Check]) {
        let Some(pr) = self.world.pr(id).cloned() else { return };
        let Some(mut watch) = pr.merge.clone() else { return };
        let deadline = match (&watch.outcome, later) {
            (MergeOutcome::Running | MergeOutcome::Quiet { .. }, false) => {
                watch.weigh(&self.team, &id.repo, checks, self.now)
            }
            (MergeOutcome::Failed(_), true) => watch.weigh_recovery(checks, self.now),
            _ => return,
        };
        let poll = (!self.team.is_built_in(PortKind::Vcs))
            .then(|| self.now + self.team.office.poll_interval_seconds.duration());
        self.timers.set(Timer::MergeChecks(id.clone()), deadline.map(|at| poll.map_or(at, |poll| poll.min(at))));
        let (outcome, commit) = (watch.outcome.clone(), watch.commit.clone().unwrap_or_else(|| pr.head_commit.clone()));
        self.edit_pr(id, |record| record.merge = Some(watch));
        match outcome {
            MergeOutcome::Failed(checks) if !later => {
                self.raise(Happening::PrMergeChecksFailed { pr: id.clone(), checks }, commit);
                self.read_merge_checks(id);
            }
            MergeOutcome::Passed => {
                self.raise(
                    Happening::PrMergeChecksPassed { pr: id.clone(), recovered_on: on.filter(|_| later).cloned() },
                    commit,
                );
                self.call_off_moot(&Subject::Pr(id.clone()));
            }
            _ => {}
        }
    }
}
