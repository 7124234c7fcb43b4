//! Telling a conflict from a check that is still running. The server says `mergeable: false` for both, and for a draft.

use std::collections::HashMap;
use std::time::Duration;

use outstaff_core::ids::{CommitId, PrId, RepoName};
use outstaff_core::pull_request::Mergeability;
use outstaff_core::time::Timestamp;
use outstaff_ports::{PortResult, Vcs};
use parking_lot::{Mutex, MutexGuard};

use super::GiteaVcs;
use crate::wire::{Pull, State};

/// How long a pull request must stay unmergeable, with the same head and base, to count as conflicted.
const SETTLES_WITHIN: Duration = Duration::from_secs(5);

struct Doubt {
    ends: (CommitId, CommitId),
    since: Timestamp,
    is_conflict: bool,
}

/// The open pull requests that were unmergeable when they were last read.
#[derive(Default)]
pub(super) struct Doubts(Mutex<HashMap<PrId, Doubt>>);

impl Doubts {
    fn all(&self) -> MutexGuard<'_, HashMap<PrId, Doubt>> {
        self.0.lock()
    }
}

impl GiteaVcs {
    pub(super) async fn mergeability(&self, repo: &RepoName, pull: &Pull) -> PortResult<Mergeability> {
        let (id, now) = (PrId { repo: repo.clone(), number: pull.number }, self.context.clock.now());
        if pull.mergeable || pull.state != State::Open || pull.is_draft() {
            self.doubts.all().remove(&id);
            return Ok(if pull.mergeable && pull.state == State::Open {
                Mergeability::Clean
            } else {
                Mergeability::Unknown
            });
        }
        let ends = (pull.head.sha.clone(), pull.base.sha.clone());
        let known = self.doubts.all().get(&id).filter(|it| it.ends == ends).map(|it| (it.since, it.is_conflict));
        let (since, was_conflict) = known.unwrap_or((now, false));
        // A head that has all of its base cannot conflict with it, however long the server takes.
        let is_conflict =
            was_conflict || (now >= since + SETTLES_WITHIN && !self.contains(repo, &ends.0, &ends.1).await?);
        self.doubts.all().insert(id, Doubt { ends, since, is_conflict });
        Ok(if is_conflict { Mergeability::Conflicted } else { Mergeability::Unknown })
    }
}
