//! Changes to a ticket, and which of them are still to be made.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Status, Ticket};
use crate::ids::{Label, Login, MilestoneId, PrId, TicketKey};

/// What a change counts on finding. The office decides on what it last saw; someone may have acted since.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expect<T> {
    /// Make the change whatever is there.
    #[default]
    Anything,
    /// Make it only if this is still the value.
    Still(T),
}

words! {
    /// How a ticket is linked to another.
    pub enum LinkKind {
        /// The other cannot go on until this one closes.
        Blocks = "blocks",
        /// This one cannot go on until the other closes.
        BlockedBy = "blocked_by",
        /// They have to do with each other.
        Relates = "relates",
    }
}

/// One change to a ticket.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum TicketEdit {
    /// Moves it to a status.
    Move { to: Status, expect: Expect<Status> },
    /// Gives it to someone, or to nobody.
    Assign { to: Option<Login>, expect: Expect<Option<Login>> },
    /// Adds a comment.
    Comment(String),
    /// Adds a comment about the changes before it, unless one of those was overtaken.
    Note(String),
    /// Replaces its title.
    Retitle(String),
    /// Replaces its description.
    Describe(String),
    /// Makes it a sub-ticket of another, or of none.
    SetParent(Option<TicketKey>),
    /// Links it to another ticket.
    Link { kind: LinkKind, other: TicketKey },
    /// Removes a link to another ticket.
    Unlink { kind: LinkKind, other: TicketKey },
    /// Adds a label.
    AddLabel(Label),
    /// Removes a label.
    RemoveLabel(Label),
    /// Sets or clears its priority.
    SetPriority(Option<u8>),
    /// Puts it in a milestone, or in none.
    SetMilestone(Option<MilestoneId>),
    /// Sets the number field of this name.
    SetField { name: String, value: f64 },
    /// Shows a pull request on it.
    LinkPr { pr: PrId, url: Option<String> },
}

impl fmt::Display for TicketEdit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Move { to, .. } => write!(f, "move to {to}"),
            Self::Assign { to: Some(login), .. } => write!(f, "assign to {login}"),
            Self::Assign { to: None, .. } => f.write_str("assign to nobody"),
            Self::Comment(_) | Self::Note(_) => f.write_str("comment"),
            Self::Retitle(_) => f.write_str("change the title"),
            Self::Describe(_) => f.write_str("change the description"),
            Self::SetParent(Some(parent)) => write!(f, "put under {parent}"),
            Self::SetParent(None) => f.write_str("take from under its parent"),
            Self::Link { kind, other } => write!(f, "link {kind} {other}"),
            Self::Unlink { kind, other } => write!(f, "unlink {kind} {other}"),
            Self::AddLabel(label) => write!(f, "label {label}"),
            Self::RemoveLabel(label) => write!(f, "remove the label {label}"),
            Self::SetPriority(Some(priority)) => write!(f, "set priority {priority}"),
            Self::SetPriority(None) => f.write_str("clear the priority"),
            Self::SetMilestone(Some(milestone)) => write!(f, "put in milestone {milestone}"),
            Self::SetMilestone(None) => f.write_str("take out of its milestone"),
            Self::SetField { name, value } => write!(f, "set {name} to {value}"),
            Self::LinkPr { pr, .. } => write!(f, "link {pr}"),
        }
    }
}

/// How the report of an edit that was not needed starts.
pub(crate) const NO_NEED: &str = "had no need to change";

impl TicketEdit {
    /// What it says, if it adds a comment.
    pub fn comment_text(&self) -> Option<&str> {
        if let Self::Comment(text) | Self::Note(text) = self { Some(text) } else { None }
    }

    /// Whether the ticket's own fields show that it would change nothing. [`plan_edits`] judges moves and assignments,
    /// and only the tracker knows of the rest.
    pub fn shows_in(&self, ticket: &Ticket) -> bool {
        match self {
            Self::Retitle(title) => ticket.title == *title,
            Self::SetParent(parent) => ticket.parent == *parent,
            Self::AddLabel(label) => ticket.labels.contains(label),
            Self::RemoveLabel(label) => !ticket.labels.contains(label),
            Self::SetPriority(priority) => ticket.priority == *priority,
            Self::SetMilestone(id) => ticket.milestone.as_ref().map(|milestone| &milestone.id) == id.as_ref(),
            _ => false,
        }
    }

    /// What became of it on a ticket, as the rest of a sentence that starts with whoever made it.
    pub fn report(&self, ticket: &TicketKey, outcome: EditOutcome) -> String {
        match (outcome, self) {
            (EditOutcome::Unneeded, _) => format!("{NO_NEED} {ticket} ({self})"),
            (EditOutcome::Overtaken, _) => format!("left {ticket} as someone else had changed it (no {self})"),
            (EditOutcome::Made, Self::Move { to, .. }) => format!("moved {ticket} to {to}"),
            (EditOutcome::Made, Self::Assign { to: Some(login), .. }) => format!("assigned {ticket} to {login}"),
            (EditOutcome::Made, Self::Comment(_) | Self::Note(_)) => format!("commented on {ticket}"),
            (EditOutcome::Made, _) => format!("changed {ticket} ({self})"),
        }
    }
}

words! {
    /// What became of a change.
    pub enum EditOutcome {
        /// It was made.
        Made = "made",
        /// The ticket was that way already.
        Unneeded = "unneeded",
        /// Someone changed the ticket first, so it was skipped.
        Overtaken = "overtaken",
    }
}

/// What should become of each edit, given the ticket as it is now. A tracker makes those that come out as `Made`.
///
/// A ticket that was closed meanwhile is nobody's to take: an assignment that expects a value is then overtaken too.
/// So is one that goes with a closing that is overtaken.
pub fn plan_edits(ticket: &Ticket, edits: &[TicketEdit]) -> Vec<EditOutcome> {
    fn swap<T: PartialEq + Clone>(current: &mut T, to: &T, expect: &Expect<T>) -> EditOutcome {
        match expect {
            _ if current == to => EditOutcome::Unneeded,
            Expect::Still(expected) if expected != current => EditOutcome::Overtaken,
            _ => {
                *current = to.clone();
                EditOutcome::Made
            }
        }
    }

    let (mut status, mut assignee) = (ticket.status, ticket.assignee.clone());
    let keeps_holder = edits.iter().any(|edit| {
        let TicketEdit::Move { to, expect: Expect::Still(from) } = edit else { return false };
        *from != status && *to != status && (status.is_closed() || to.is_closed())
    });
    let mut overtaken = false;
    edits
        .iter()
        .map(|edit| {
            let outcome = match edit {
                TicketEdit::Move { to, expect } => swap(&mut status, to, expect),
                TicketEdit::Assign { expect: Expect::Still(_), .. } if keeps_holder => EditOutcome::Overtaken,
                TicketEdit::Assign { to, expect } => swap(&mut assignee, to, expect),
                TicketEdit::Note(_) if overtaken => EditOutcome::Overtaken,
                _ => EditOutcome::Made,
            };
            overtaken |= outcome == EditOutcome::Overtaken;
            outcome
        })
        .collect()
}
