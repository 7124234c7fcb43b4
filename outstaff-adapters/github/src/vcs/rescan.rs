//! Listing open pull requests cheaply. A full read takes four or five requests, and the office lists every minute, so
//! each is read again only as far as something may have changed.

use std::collections::HashMap;
use std::time::Duration;

use outstaff_core::ids::{CommitId, PrId};
use outstaff_core::pull_request::{CheckState, Mergeability, PullRequest};
use outstaff_core::time::Timestamp;
use outstaff_issues::read_all;
use outstaff_ports::{PortError, PortResult};
use parking_lot::{Mutex, MutexGuard};

use super::wire::Pull;
use crate::client::Repo;

/// Times are whole seconds, so a read this soon after a change may have missed another with the same time.
const SETTLED_AFTER: Duration = Duration::from_secs(10);

/// For this long after a change, further checks may yet start.
const CHECKS_MAY_START: Duration = Duration::from_secs(30 * 60);

/// The checks of this many are read at every poll, since someone may run them again. That is free while a token lasts,
/// but costs two requests with each new one, and GitHub also limits the requests of a minute.
const WATCHED: usize = 40;

/// Those of the others are read this often.
const TURN_MINUTES: u64 = 4 * 60;

#[derive(Clone)]
struct Known {
    pr: PullRequest,
    /// GitHub's, which is unique among repositories.
    id: u64,
    /// The tip of its base before it was read, if that is known.
    base_tip: Option<CommitId>,
    read_at: Timestamp,
    checks_read_at: Timestamp,
    /// When it or its checks last changed.
    stirred_at: Timestamp,
}

impl Known {
    /// The greater, the sooner its checks are likely to change.
    fn liveliness(&self) -> (bool, Timestamp, u64) {
        (self.pr.checks.iter().any(|check| check.state == CheckState::Pending), self.stirred_at, self.id)
    }

    /// Each has its own minute, so that a large team's do not all come due in one hour.
    fn turn(&self, at: Timestamp) -> u64 {
        (at.since(Timestamp(0)).as_secs() / 60 + self.id.wrapping_mul(97) % TURN_MINUTES) / TURN_MINUTES
    }
}

/// The open pull requests as they were last read.
#[derive(Default)]
pub(super) struct Memory(Mutex<HashMap<PrId, Known>>);

impl Memory {
    fn lock(&self) -> MutexGuard<'_, HashMap<PrId, Known>> {
        self.0.lock()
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
        let reads = pulls.iter().map(|pull| {
            let current = self.current(repo, pull, tips[&pull.base.branch].clone());
            async move {
                match current.await {
                    // One that GitHub has removed, as it does a spammer's, must not pass for the whole repository.
                    Err(PortError::NotFound(_)) => Ok(None),
                    current => current.map(Some),
                }
            }
        });
        Ok(read_all(reads.collect()).await?.into_iter().flatten().collect())
    }

    fn is_watched(&self, known: &Known) -> bool {
        let own = known.liveliness();
        self.lock().values().filter(|other| other.liveliness() > own).nth(WATCHED - 1).is_none()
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
            let known = Known {
                pr: pr.clone(),
                id: listed.id,
                base_tip,
                read_at: now,
                checks_read_at: now,
                stirred_at: pr.updated_at,
            };
            self.lock().insert(id, known);
            return Ok(pr);
        };
        if known.base_tip != base_tip || known.pr.mergeability == Mergeability::Unknown {
            let again = repo.pull(listed.number).await?.outline(repo);
            let is_same_head = again.head_commit == known.pr.head_commit;
            known.pr.mergeability = if is_same_head { again.mergeability } else { Mergeability::Unknown };
            known.base_tip = base_tip;
        }
        if known.checks_read_at < known.stirred_at + CHECKS_MAY_START
            || known.turn(known.checks_read_at) != known.turn(now)
            || self.is_watched(&known)
        {
            let checks = repo.checks(&known.pr.head_commit).await?;
            if checks != known.pr.checks {
                known.stirred_at = now;
            }
            (known.pr.checks, known.checks_read_at) = (checks, now);
        }
        let pr = known.pr.clone();
        self.lock().entry(id).and_modify(|kept| *kept = known);
        Ok(pr)
    }
}
