//! What becomes of open pull requests when branches have moved.

use std::collections::HashMap;

use outstaff_core::ids::{Branch, CommitId};
use outstaff_core::pull_request::PrState;

use super::Movement;
use crate::fault::Outcome;
use crate::forge::git::Graph;
use crate::forge::pulls::Pull;

/// Brings the pull requests up to date with the refs, and gives back those that changed.
pub(super) fn follow(graph: &Graph, default: &Branch, movement: &Movement, before: Vec<Pull>) -> Outcome<Vec<Pull>> {
    let follower = Follower { graph, default, movement };
    let mut pulls = before.clone();
    for pull in &mut pulls {
        follower.follow_head(pull)?;
    }
    let merged = pulls.iter().filter(|pull| pull.pr.state == PrState::Merged);
    let merged_into: HashMap<_, _> = merged.map(|pull| (pull.pr.head_ref.clone(), pull.pr.base_ref.clone())).collect();
    let mut changed = Vec::new();
    for (mut pull, before) in pulls.into_iter().zip(before) {
        if pull.pr.state == PrState::Open {
            follower.follow_base(&mut pull, &merged_into)?;
        }
        if pull.pr.head_commit != before.pr.head_commit {
            pull.pin_head(graph)?;
            // An approval is of a change, and outlasts only a push that leaves that change as it was.
            if pull.pr.state == PrState::Open
                && !pull.pr.approved_by.is_empty()
                && !graph.same_change(&pull.base_commit, &before.pr.head_commit, &pull.pr.head_commit)?
            {
                pull.pr.approved_by.clear();
            }
        }
        if pull != before {
            changed.push(pull);
        }
    }
    Ok(changed)
}

struct Follower<'a> {
    graph: &'a Graph,
    default: &'a Branch,
    movement: &'a Movement,
}

impl Follower<'_> {
    fn follow_head(&self, pull: &mut Pull) -> Outcome<()> {
        if let Some(merge) = self.movement.merge.as_ref().filter(|merge| merge.number == pull.pr.id.number)
            && self.arrived(&pull.pr.base_ref, &merge.commit)?.is_some()
        {
            pull.mark_merged(merge.commit.clone());
            return Ok(());
        }
        let head = self.graph.tip(&pull.pr.head_ref)?;
        if let Some(head) = &head {
            pull.pr.head_commit = head.clone();
        }
        for branch in [pull.pr.base_ref.clone(), self.default.clone()] {
            if let Some((from, to)) = self.arrived(&branch, &pull.pr.head_commit)? {
                (pull.pr.base_ref, pull.base_commit) = (branch, from);
                pull.mark_merged(to);
                return Ok(());
            }
        }
        if head.is_none() {
            pull.pr.state = PrState::Closed;
        }
        Ok(())
    }

    fn follow_base(&self, pull: &mut Pull, merged_into: &HashMap<Branch, Branch>) -> Outcome<()> {
        // Several of a stack may have merged at once; `take` ends a chain that is a circle.
        let bases = std::iter::successors(Some(&pull.pr.base_ref), |&base| merged_into.get(base));
        let base = bases.take(merged_into.len() + 1).last().filter(|&base| *base != pull.pr.head_ref).cloned();
        if let Some(base) = base
            && let Some(tip) = self.graph.tip(&base)?
        {
            (pull.pr.base_ref, pull.base_commit) = (base, tip);
        } else if let Some(tip) = self.graph.tip(self.default)? {
            pull.retarget(self.default.clone(), tip);
        }
        Ok(())
    }

    /// Where a branch was and is, if this movement brought the commit onto it.
    fn arrived(&self, branch: &Branch, commit: &CommitId) -> Outcome<Option<(CommitId, CommitId)>> {
        let Some(Some(from)) = self.movement.from.get(branch) else { return Ok(None) };
        let Some(to) = self.graph.tip(branch)? else { return Ok(None) };
        Ok((self.graph.contains(&to, commit)? && !self.graph.contains(from, commit)?).then(|| (from.clone(), to)))
    }
}
