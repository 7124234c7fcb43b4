//! Pull requests as the port gives them.

use std::sync::Arc;

use outstaff_core::ids::CommitId;
use outstaff_core::pull_request::{Mergeability, PrState, PullRequest};
use sea_orm::{QueryOrder, QuerySelect};

use super::{Pull, in_state, load_all};
use crate::fault::Outcome;
use crate::forge::{Forge, Hosted, checks};
use crate::limits;
use crate::records::tables::pull::Column;

/// Whether a head merged cleanly into a base. It is tried when someone asks, so that a merge does not wait for a
/// trial of every other pull request.
pub(in crate::forge) struct TrialMerge {
    commits: (CommitId, CommitId),
    clean: bool,
}

impl Forge {
    pub(in crate::forge) async fn list_pulls(
        &self,
        repo: &Arc<Hosted>,
        state: PrState,
        limit: Option<usize>,
    ) -> Outcome<Vec<PullRequest>> {
        let latest = in_state(repo.name(), state).order_by_desc(Column::UpdatedAt).order_by_desc(Column::Number);
        let pulls = load_all(&self.records.db, latest.limit(limit.map(limits::rows))).await?;
        self.present_all(repo, pulls).await
    }

    pub(in crate::forge) async fn present(&self, repo: &Arc<Hosted>, pull: Pull) -> Outcome<PullRequest> {
        Ok(self.present_all(repo, vec![pull]).await?.remove(0))
    }

    async fn present_all(&self, repo: &Arc<Hosted>, pulls: Vec<Pull>) -> Outcome<Vec<PullRequest>> {
        let heads: Vec<_> = pulls.iter().map(|pull| &pull.pr.head_commit).collect();
        let checks = checks::on_commits(&self.records.db, repo.name(), heads.into_iter()).await?;
        let mut presented = Vec::new();
        for pull in pulls {
            presented.push(PullRequest {
                mergeability: mergeability(repo, &pull).await?,
                base_is_default: pull.pr.base_ref == repo.default_branch,
                checks: checks.get(&pull.pr.head_commit).cloned().unwrap_or_default(),
                ..pull.pr
            });
        }
        Ok(presented)
    }
}

async fn mergeability(repo: &Hosted, pull: &Pull) -> Outcome<Mergeability> {
    match pull.pr.state {
        PrState::Open => {}
        PrState::Merged => return Ok(Mergeability::Clean),
        PrState::Closed => return Ok(Mergeability::Unknown),
    }
    let trials = || repo.trials.lock();
    let (number, commits) = (pull.pr.id.number, (pull.base_commit.clone(), pull.pr.head_commit.clone()));
    let known = trials().get(&number).filter(|trial| trial.commits == commits).map(|trial| trial.clean);
    let clean = match known {
        Some(clean) => clean,
        None => {
            let (base, head) = commits.clone();
            let clean = repo.with_graph(move |graph| graph.merges_cleanly(&base, &head)).await?;
            trials().insert(number, TrialMerge { commits, clean });
            clean
        }
    };
    Ok(if clean { Mergeability::Clean } else { Mergeability::Conflicted })
}
