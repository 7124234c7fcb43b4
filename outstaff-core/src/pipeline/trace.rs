//! The record of how an event was judged.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::act::{ActResult, Op};
use crate::event::Event;
use crate::ids::{ActId, EventId, ItemId, PolicyId, PrId, RunId, Subject};
use crate::policies::{Proposal, Test};
use crate::protocol::RefRole;
use crate::ticket::TicketEdit;
use crate::time::Timestamp;
use crate::world::Situation;

/// An event, what it met, what each policy made of it and what was decided. It holds facts, not sentences.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// The event.
    pub event: Event,
    /// What the policies could see.
    pub situation: Situation,
    /// Each policy that listens to this type of event, in order.
    pub policies: Vec<PolicyRun>,
    /// What is to happen.
    pub decisions: Vec<Decision>,
    /// What came of the decisions later, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sequels: Vec<(Timestamp, Sequel)>,
}

/// What one policy made of an event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyRun {
    /// The policy.
    pub policy: PolicyId,
    /// The conditions that held, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held: Vec<Test>,
    /// The first condition that did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unmet: Option<Test>,
    /// What went wrong, if the policy itself failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Its reason, or a choice that it made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remark: Option<Cow<'static, str>>,
    /// What it proposed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proposals: Vec<Proposed>,
}

impl PolicyRun {
    pub(super) fn of(policy: PolicyId) -> Self {
        Self { policy, held: Vec::new(), unmet: None, error: None, remark: None, proposals: Vec::new() }
    }

    /// Whether all its conditions held.
    pub fn matched(&self) -> bool {
        self.unmet.is_none() && self.error.is_none()
    }
}

/// A proposal, and what the aggregation made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposed {
    /// The proposal.
    #[serde(flatten)]
    pub proposal: Proposal,
    /// What became of it.
    pub fate: Fate,
}

impl From<Proposal> for Proposed {
    fn from(proposal: Proposal) -> Self {
        Self { proposal, fate: Fate::Kept }
    }
}

/// What became of a proposal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// It stands.
    Kept,
    /// This earlier policy proposed the same wake, which now has both instructions.
    Merged(PolicyId),
    /// This policy suppressed it.
    Suppressed(PolicyId),
    /// This policy's act sets a ticket's status or assignee otherwise, and wins. The rest of the proposal stands.
    Outranked(PolicyId),
    /// It breaks a rule that no policy may.
    Rejected(Invariant),
}

words! {
    /// A rule that holds whatever the policies propose.
    pub enum Invariant {
        /// Only the team's agents are woken, or act.
        NotAnAgent = "not_an_agent",
        /// An agent's own action does not wake it.
        OwnAction = "own_action",
        /// The report of an act wakes nobody.
        Echo = "echo",
        /// Another program's action wakes nobody.
        Automation = "automation",
        /// An act only keeps the books.
        NotBookkeeping = "not_bookkeeping",
        /// A policy has one act for an event.
        SecondAct = "second_act",
        /// A team's own policies do not act on the reports of each other's acts.
        OwnEcho = "own_echo",
    }
}

/// Something that is to happen. It is never a suppression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    /// What.
    #[serde(flatten)]
    pub what: Proposal,
    /// The policy that proposed it; `None` for a drop of the pipeline's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<PolicyId>,
    /// The work item that a wake was queued as, or folded into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item_id: Option<ItemId>,
    /// When it was folded: every event that the item has taken in so far.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folded: Vec<EventId>,
}

impl Decision {
    pub(super) fn new(what: Proposal, policy: Option<PolicyId>) -> Self {
        Self { what, policy, item_id: None, folded: Vec::new() }
    }

    /// Its plain form, as `--json` shows it and a scenario's `expect` matches it.
    pub fn outline(&self) -> Value {
        let mut outline = match &self.what {
            Proposal::Wake(wake) => json!({
                "type": "wake",
                "person": wake.person,
                "kind": wake.kind,
                "subject": wake.subject.to_string(),
                "instruction": wake.instruction,
            }),
            Proposal::Act { by, ops } => {
                json!({ "type": "act", "as": by, "ops": ops.iter().flat_map(outline_op).collect::<Vec<_>>() })
            }
            other => json!(other),
        };
        for (key, value) in [("policy", json!(self.policy)), ("itemId", json!(self.item_id))] {
            if !value.is_null() {
                outline[key] = value;
            }
        }
        outline
    }
}

fn outline_op(op: &Op) -> Vec<Value> {
    let (ticket, edits) = match op {
        Op::EditTicket { ticket, edits } => (ticket, edits),
        Op::LinkDoc { ticket, doc } => return vec![json!({ "ticket": ticket, "link_doc": doc })],
        Op::ChatDm { .. } | Op::ChatPost { .. } => return vec![json!(op)],
    };
    let outline = |edit: &TicketEdit| {
        let (key, value) = match edit {
            TicketEdit::Move { to, .. } => ("move", json!(to)),
            TicketEdit::Assign { to, .. } => ("assign", json!(to)),
            TicketEdit::Comment(text) | TicketEdit::Note(text) => ("comment", json!(text)),
            TicketEdit::AddLabel(label) => ("add_label", json!(label)),
            TicketEdit::RemoveLabel(label) => ("remove_label", json!(label)),
            TicketEdit::LinkPr { pr, .. } => ("link_pr", json!(pr)),
            other => ("edit", json!(other)),
        };
        json!({ "ticket": ticket, key: value })
    };
    edits.iter().map(outline).collect()
}

/// Something that followed from a decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Sequel {
    /// An act was first sent to its agent.
    ActDelivered { id: ActId },
    /// The agent answered it.
    ActAnswered(ActResult),
    /// A run was offered with this context; for a merge, also with these other pull requests.
    ContextHandedOver { run: RunId, linked: Vec<HandedOver>, nearby: Vec<PrId> },
    /// The item was called off before it ran again.
    ItemCanceled { item: ItemId, reason: String },
}

/// One linked thing in a wake context, and how much of it went in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandedOver {
    /// The thing.
    pub subject: Subject,
    /// Its page.
    pub url: Option<String>,
    /// Why it belongs.
    pub role: RefRole,
    /// The event that made it belong, if one did.
    pub source: Option<EventId>,
    /// How many comments, threads or messages.
    pub comments: usize,
    /// How many review comments.
    pub reviews: usize,
}
