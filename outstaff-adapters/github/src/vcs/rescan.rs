//! Listing open pull requests cheaply. A full read takes four or five requests, and the office lists every minute, so
//! each is read again only as far as something may have changed.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use outstaff_core::ids::{CommitId, PrId};
use outstaff_core::pull_request::{CheckState, Mergeability, PullRequest};
use outstaff_core::time::Timestamp;
use outstaff_issues::read_all;
use outstaff_ports::PortResult;

use super::wire::Pull;
use crate::client::Repo;

/// Times are whole seconds, so a read this soon after a change may have missed another with the same time.
const SETTLED_AFTER: Duration = Duration::from_secs(10);

/// For this long after a change, further checks may yet start.
const CHECKS_MAY_START: Duration = Duration::from_secs(30 * 60);

/// Checks that passed long ago are still read this often, since someone may run them again.
const PASSED_CHECKS_MINUTES: u64 = 4 * 60;

#[derive(Clone)]
struct Known {
    pr: PullRequest,
    /// The tip of its base before it was read, if that is known.
    base_tip: Option<CommitId>,
    read_at: Timestamp,
    checks_read_at: Timestamp,
}

/// The open pull requests as they were last read.
#[derive(Default)]
pub(super) struct Memory(Mutex<HashMap<PrId, Known>>);

impl Memory {
    fn lock(&self) -> MutexGuard<'_, HashMap<PrId, Known>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has the next listing read it in full, so that it cannot undo what a read of its own has just shown.
    pub(super) fn forget(&self, id: &PrId) {
        self.lock().remove(id);
    }

    /// The most recently changed first.
    pub(super) async fn open(&self, repo: &Repo<'_>, limit: usize) -> PortResult<Vec<PullRequest>> {
        let mut pulls: Vec<Pull> = repo.get(&[&"pulls"]).all().await?;
        pulls.sort_by_key(|pull| pull.number);
        pulls.dedup_by_key(|pull| pull.number);
        self.lock()
            .retain(|id, _| id.repo != *repo.name || pulls.binary_search_by_key(&id.number, |it| it.number).is_ok());
        pulls.sort_by_key(|pull| std::cmp::Reverse((pull.updated_at.0, pull.number)));
        pulls.truncate(limit);
        let mut tips = HashMap::new();
        for base in pulls.iter().map(|pull| &pull.base.branch) {
            if !tips.contains_key(base) {
                tips.insert(base, repo.branch_head(base).await?);
            }
        }
        read_all(pulls.iter().map(|pull| self.current(repo, pull, tips[&pull.base.branch].clone())).collect()).await
    }

    async fn current(&self, repo: &Repo<'_>, listed: &Pull, base_tip: Option<CommitId>) -> PortResult<PullRequest> {
        let (id, now) = (PrId { repo: repo.name.clone(), number: listed.number }, repo.client.context.clock.now());
        let is_unchanged = |known: &Known| {
            (known.pr.updated_at, &known.pr.head_commit) == (listed.updated_at.0, &listed.head.sha)
                && known.read_at >= known.pr.updated_at + SETTLED_AFTER
        };
        let known = self.lock().get(&id).cloned().filter(is_unchanged);
        let Some(mut known) = known else {
            let pr = repo.complete(&repo.pull(listed.number).await?).await?;
            self.lock().insert(id, Known { pr: pr.clone(), base_tip, read_at: now, checks_read_at: now });
            return Ok(pr);
        };
        if known.base_tip != base_tip || known.pr.mergeability == Mergeability::Unknown {
            let again = repo.pull(listed.number).await?.outline(repo);
            let is_same_head = again.head_commit == known.pr.head_commit;
            known.pr.mergeability = if is_same_head { again.mergeability } else { Mergeability::Unknown };
            known.base_tip = base_tip;
        }
        // Each has its own minute, so that a large team's do not all come due in one hour.
        let turn = |at: Timestamp| {
            (at.since(Timestamp(0)).as_secs() / 60 + listed.id.wrapping_mul(97) % PASSED_CHECKS_MINUTES)
                / PASSED_CHECKS_MINUTES
        };
        if CheckState::overall(&known.pr.checks).is_some_and(|state| state != CheckState::Passed)
            || known.checks_read_at < known.pr.updated_at + CHECKS_MAY_START
            || turn(known.checks_read_at) != turn(now)
        {
            (known.pr.checks, known.checks_read_at) = (repo.checks(&known.pr.head_commit).await?, now);
        }
        let pr = known.pr.clone();
        self.lock().entry(id).and_modify(|kept| *kept = known);
        Ok(pr)
    }
}
