//! Moving refs, so that the database agrees with them whenever the process is killed.
//!
//! A [`Movement`] is recorded, then the refs move, then one transaction records what follows for pull requests and
//! removes the movement. One that is left over is settled from the refs as they are, whether or not they moved.

mod follow;
mod protection;
mod settle;
mod upkeep;
mod vault;

use std::collections::BTreeMap;
use std::sync::Arc;

use outstaff_core::ids::{Branch, CommitId, Login};
use sea_orm::ActiveValue::Set;
use sea_orm::EntityTrait;
use sea_orm::sea_query::OnConflict;
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedMutexGuard;

use super::git::branch_of;
use super::{Forge, Hosted};
use crate::account::Account;
use crate::fault::Outcome;
use crate::records::tables::movement;

/// A change to one ref. `None` is a ref that does not exist.
#[derive(Clone)]
pub(super) struct RefUpdate {
    pub(super) name: String,
    pub(super) old: Option<CommitId>,
    pub(super) new: Option<CommitId>,
}

/// Whether an update was made, or in words for whoever pushed why not.
pub(super) type Verdict = Result<(), String>;

#[derive(Clone, Serialize, Deserialize)]
struct Movement {
    by: Login,
    /// The branches that move, and where each was before.
    from: BTreeMap<Branch, Option<CommitId>>,
    merge: Option<Merge>,
}

/// A pull request that is merged if its base comes to have this commit.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Merge {
    pub(super) number: u64,
    pub(super) commit: CommitId,
}

#[derive(Default)]
pub(super) struct TurnState {
    unsettled: Option<Movement>,
    movements: u64,
}

/// The right to change a repository's refs and pull requests, which agree with each other when it is granted.
pub(super) struct Turn {
    pub(super) forge: Arc<Forge>,
    pub(super) repo: Arc<Hosted>,
    state: OwnedMutexGuard<TurnState>,
}

impl Forge {
    pub(super) async fn turn(self: &Arc<Self>, repo: &Arc<Hosted>) -> Outcome<Turn> {
        let mut turn = Turn { forge: self.clone(), repo: repo.clone(), state: repo.turn.clone().lock_owned().await };
        turn.settle().await?;
        Ok(turn)
    }

    pub(super) async fn resume_movements(self: &Arc<Self>) -> Outcome<()> {
        for row in movement::Entity::find().all(&self.records.db).await? {
            if let Some(repo) = self.repos.get(&row.repo.into()) {
                repo.turn.lock().await.unsettled = Some(serde_json::from_str(&row.record)?);
                self.turn(repo).await?;
            }
        }
        Ok(())
    }
}

impl Turn {
    /// Makes those of the updates that the forge's rules allow, or if `atomic` all or none. `received` says whether
    /// each one's commits have arrived.
    pub(super) async fn push(
        &mut self,
        account: &Account,
        updates: Vec<RefUpdate>,
        received: Vec<Verdict>,
        atomic: bool,
    ) -> Outcome<Vec<Verdict>> {
        if self.repo.is_vault {
            return self.push_to_vault(updates, received).await;
        }
        let rules = protection::Rules { default_branch: self.repo.default_branch.clone(), human: account.is_human() };
        let judged = self.repo.with_graph(move |graph| {
            let judge = |(update, received): (RefUpdate, Verdict)| {
                let verdict = if received.is_ok() { rules.judge(graph, &update)? } else { received };
                Ok((update, verdict))
            };
            updates.into_iter().zip(received).map(judge).collect::<Outcome<Vec<_>>>()
        });
        let judged = judged.await?;
        let allowed: Vec<_> =
            judged.iter().filter(|(_, verdict)| verdict.is_ok()).map(|(update, _)| update.clone()).collect();
        let held_back = atomic && allowed.len() < judged.len();
        let made = if held_back { Vec::new() } else { self.move_refs(account.writer()?, allowed, None).await? };
        let mut made = made.into_iter();
        let mut next = || made.next().unwrap_or_else(|| Err("another ref of this atomic push was refused".into()));
        Ok(judged.into_iter().map(|(_, verdict)| verdict.and_then(|()| next())).collect())
    }

    /// Moves refs with no questions asked, and records what follows from that.
    pub(super) async fn move_refs(
        &mut self,
        by: &Login,
        updates: Vec<RefUpdate>,
        merge: Option<Merge>,
    ) -> Outcome<Vec<Verdict>> {
        let from = updates.iter().filter_map(|update| Some((branch_of(&update.name)?, update.old.clone()))).collect();
        let movement = Movement { by: by.clone(), from, merge };
        if self.matters(&movement).await? {
            let record = Set(serde_json::to_string(&movement)?);
            let row = movement::ActiveModel { repo: Set(self.repo.name().to_string()), record };
            // One whose answer was lost may be there still. Its refs never moved.
            let replace = OnConflict::column(movement::Column::Repo).update_column(movement::Column::Record).to_owned();
            movement::Entity::insert(row).on_conflict(replace).exec_without_returning(&self.forge.records.db).await?;
            self.state.unsettled = Some(movement);
        }
        let moved = self.repo.with_graph(move |graph| {
            let set = |update: &RefUpdate| graph.set_ref(&update.name, update.new.as_ref());
            Ok(updates.iter().map(|update| set(update).map_err(|fault| fault.0.to_string())).collect())
        });
        let verdicts = moved.await;
        if let Err(fault) = self.settle().await {
            let (forge, repo) = (self.forge.clone(), self.repo.clone());
            self.forge.in_background(async move { drop(forge.insist("record a push", || forge.turn(&repo)).await) });
            return Err(fault);
        }
        self.keep_tidy();
        verdicts
    }
}
