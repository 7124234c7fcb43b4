//! A pull request, with what the office remembers about it, and the events that follow from its changes.

use std::collections::BTreeSet;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::{MergeOutcome, MergeWatch, ReadNo, is_older};
use crate::event::Happening;
use crate::ids::{Branch, Login, TicketKey};
use crate::pull_request::{CheckState, Mergeability, PrState, PullRequest};

/// A pull request in the work state. It dereferences to the pull request as it was last read, without its description.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PrRecord {
    /// The pull request.
    pub pr: PullRequest,
    /// The ticket that it is for.
    pub ticket: Option<TicketKey>,
    /// How the checks on its merge commit are doing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merge: Option<MergeWatch>,
    /// The humans who reviewed it and were trusted then.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub trusted_reviewers: BTreeSet<Login>,
    /// The keys that it names and the tracker does not know, so that they are not asked for at every read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unknown_keys: Vec<TicketKey>,
    /// The branch that it was last stacked on, if it has left that. A host retargets a stack before the office hears of the merge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    former_base: Option<Branch>,
    /// Whether it has been judged as opened for review.
    #[serde(default)]
    pub(crate) announced: bool,
    /// Whether the code host no longer shows it.
    #[serde(default)]
    pub(crate) gone: bool,
    #[serde(skip)]
    read: ReadNo,
}

impl Deref for PrRecord {
    type Target = PullRequest;

    fn deref(&self) -> &PullRequest {
        &self.pr
    }
}

impl PrRecord {
    /// The record of a pull request that the office sees for the first time.
    pub fn new(pr: PullRequest) -> Self {
        Self {
            pr: PullRequest { body: String::new(), ..pr },
            ticket: None,
            merge: None,
            trusted_reviewers: BTreeSet::new(),
            unknown_keys: Vec::new(),
            former_base: None,
            announced: false,
            gone: false,
            read: ReadNo::default(),
        }
    }

    /// Whether it is open and the code host still shows it.
    pub fn is_open(&self) -> bool {
        self.state == PrState::Open && !self.gone
    }

    /// Whether it is stacked on this branch, or was until its latest change of base.
    pub(crate) fn is_or_was_based_on(&self, branch: &Branch) -> bool {
        (self.base_ref == *branch && !self.base_is_default) || self.former_base.as_ref() == Some(branch)
    }

    /// Whether it must stay in memory.
    pub(crate) fn is_live(&self) -> bool {
        let watched = |watch: &MergeWatch| !matches!(watch.outcome, MergeOutcome::Passed | MergeOutcome::Abandoned);
        self.is_open() || self.merge.as_ref().is_some_and(watched)
    }

    pub(crate) fn was_read_after(&self, read: ReadNo) -> bool {
        self.read > read
    }

    /// Whether the two would be stored alike.
    pub(crate) fn stores_as(&self, other: &Self) -> bool {
        *self == Self { read: self.read, ..other.clone() }
    }

    /// Whether the record already holds a newer read than this one.
    pub(crate) fn is_newer_than(&self, pr: &PullRequest, read: ReadNo) -> bool {
        is_older((pr.updated_at, read), (self.updated_at, self.read))
    }

    pub(crate) fn observe(&mut self, pr: PullRequest, read: ReadNo) {
        if pr.base_ref != self.base_ref {
            self.former_base = (!self.base_is_default).then(|| self.base_ref.clone());
        }
        self.pr = PullRequest { body: String::new(), ..pr };
        self.gone = false;
        self.read = read;
    }

    /// The events that its present state calls for. Each is raised once for a head commit.
    pub(crate) fn conditions(&self) -> Vec<Happening> {
        if !self.is_open() {
            return Vec::new();
        }
        let pr = || self.id.clone();
        let merging = match self.mergeability {
            Mergeability::Conflicted => Some(Happening::PrConflicted { pr: pr() }),
            Mergeability::Behind => Some(Happening::PrBehindBase { pr: pr() }),
            Mergeability::Clean | Mergeability::Unknown => None,
        };
        let checking = match CheckState::overall(&self.checks) {
            Some(CheckState::Failed) => {
                let checks = self.checks.iter().filter(|check| check.state == CheckState::Failed).cloned().collect();
                Some(Happening::PrCiFailed { pr: pr(), checks })
            }
            Some(CheckState::Passed) => Some(Happening::PrCiPassed { pr: pr() }),
            Some(CheckState::Pending) | None => None,
        };
        merging.into_iter().chain(checking).collect()
    }

    /// Those of its conditions that are news since `earlier`.
    pub(crate) fn conditions_since(&self, earlier: &Self) -> Vec<Happening> {
        let known = if earlier.head_commit == self.head_commit { earlier.conditions() } else { Vec::new() };
        let mut conditions = self.conditions();
        conditions.retain(|condition| known.iter().all(|old| old.event_type() != condition.event_type()));
        conditions
    }
}
