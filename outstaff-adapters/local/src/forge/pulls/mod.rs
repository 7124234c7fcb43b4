//! Pull requests.

mod change;
mod lifecycle;
mod reading;
pub(super) mod reviews;

use outstaff_core::ids::{Branch, CommitId, PrId, RepoName};
use outstaff_core::pull_request::{PrState, PullRequest};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Select};
use serde::{Deserialize, Serialize};

pub(super) use change::Change;
pub(super) use reading::TrialMerge;

use super::git::Graph;
use crate::fault::{Outcome, not_found};
use crate::records::tables::pull::{Column, Entity};

/// A pull request as it is kept. Its checks, its mergeability and whether its base is the default are filled in when
/// it is read.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Pull {
    pub(super) pr: PullRequest,
    /// The tip of its base; once it is merged or closed, the last that it was compared with.
    pub(super) base_commit: CommitId,
    /// Whether its merge commit failed a check, and no later head of the default branch has passed.
    pub(super) merge_failing: bool,
}

impl Pull {
    pub(super) fn mark_merged(&mut self, commit: CommitId) {
        (self.pr.state, self.pr.draft, self.pr.merge_commit) = (PrState::Merged, false, Some(commit));
    }

    /// On another base it brings other commits, which nobody has approved.
    pub(super) fn retarget(&mut self, base: Branch, tip: CommitId) {
        (self.pr.base_ref, self.base_commit) = (base, tip);
        self.pr.approved_by.clear();
    }

    /// Keeps its commits, whatever becomes of its branch.
    pub(super) fn pin_head(&self, graph: &Graph) -> Outcome<()> {
        graph.set_ref(&format!("refs/pull/{}/head", self.pr.id.number), Some(&self.pr.head_commit))
    }

    /// The commit whose checks matter to it.
    fn checked_commit(&self) -> Option<&CommitId> {
        match self.pr.state {
            PrState::Open => Some(&self.pr.head_commit),
            PrState::Merged | PrState::Closed => self.pr.merge_commit.as_ref(),
        }
    }
}

pub(super) async fn load(db: &impl ConnectionTrait, id: &PrId) -> Outcome<Pull> {
    let row = Entity::find_by_id((id.repo.to_string(), id.number.cast_signed())).one(db).await?;
    let row =
        row.ok_or_else(|| not_found(format!("There is no pull request {id}. `ost pr list` shows the open ones.")))?;
    Ok(serde_json::from_str(&row.record)?)
}

pub(super) async fn load_all(db: &impl ConnectionTrait, pulls: Select<Entity>) -> Outcome<Vec<Pull>> {
    pulls.all(db).await?.iter().map(|row| Ok(serde_json::from_str(&row.record)?)).collect()
}

pub(super) fn in_repo(repo: &RepoName) -> Select<Entity> {
    Entity::find().filter(Column::Repo.eq(repo.as_str()))
}

pub(super) fn in_state(repo: &RepoName, state: PrState) -> Select<Entity> {
    in_repo(repo).filter(Column::State.eq(state.as_str()))
}

/// The open ones with this head, and the merged ones with this merge commit.
pub(super) fn checked_at(repo: &RepoName, commit: &CommitId) -> Select<Entity> {
    in_repo(repo).filter(Column::CheckedCommit.eq(commit.as_str()))
}
