//! Recording what a movement did, in one transaction.

use std::collections::BTreeMap;

use outstaff_core::ids::Branch;
use outstaff_core::pull_request::PrState;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::follow::follow;
use super::{Movement, Turn};
use crate::fault::Outcome;
use crate::forge::pulls::{self, Pull};
use crate::records::BATCH;
use crate::records::tables::{movement, pull};

impl Turn {
    /// Whether anything could follow from a movement. Nothing does from a branch that has no pull request yet.
    pub(super) async fn matters(&self, movement: &Movement) -> Outcome<bool> {
        Ok(movement.from.contains_key(&self.repo.default_branch) || !self.concerned(movement).await?.is_empty())
    }

    pub(super) async fn settle(&mut self) -> Outcome<()> {
        let Some(movement) = self.state.unsettled.clone() else { return Ok(()) };
        let (by, default) = (movement.by.clone(), self.repo.default_branch.clone());
        let open = self.concerned(&movement).await?;
        let followed = self.repo.with_graph(move |graph| {
            let tip = graph.tip(&default)?;
            let new_tip = movement.from.get(&default).filter(|&from| *from != tip).and(tip);
            Ok((follow(graph, &default, &movement, open)?, new_tip))
        });
        let (mut changed, new_tip) = followed.await?;
        // A merge is told first, since it is the reason for the rest.
        changed.sort_by_key(|pull| pull.pr.state != PrState::Merged);

        let mut change = self.change().await?;
        for pull in changed {
            change.report(pull, Some(&by))?;
        }
        if let Some(tip) = new_tip {
            change.landed(tip);
        }
        movement::Entity::delete_by_id(self.repo.name().as_str()).exec(&change.write.db).await?;
        change.commit().await?;
        self.state.unsettled = None;
        Ok(())
    }

    /// The open pull requests from or into the branches that move, and the stacks on top of those.
    async fn concerned(&self, movement: &Movement) -> Outcome<Vec<Pull>> {
        let (db, open) = (&self.forge.records.db, pulls::in_state(self.repo.name(), PrState::Open));
        if movement.from.contains_key(&self.repo.default_branch) || movement.from.len() > BATCH {
            return pulls::load_all(db, open).await;
        }
        let mut bases: Vec<Branch> = movement.from.keys().cloned().collect();
        let on = |column: pull::Column, branches: &[Branch]| {
            open.clone().filter(column.is_in(branches.iter().map(Branch::as_str)))
        };
        let mut found = BTreeMap::new();
        let mut next = pulls::load_all(db, on(pull::Column::HeadRef, &bases)).await?;
        loop {
            for pull in next {
                let head = pull.pr.head_ref.clone();
                if found.insert(pull.pr.id.number, pull).is_none() {
                    bases.push(head);
                }
            }
            if bases.is_empty() {
                return Ok(found.into_values().collect());
            }
            next = pulls::load_all(db, on(pull::Column::BaseRef, &std::mem::take(&mut bases))).await?;
        }
    }
}
