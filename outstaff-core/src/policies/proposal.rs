//! What a policy can ask for.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::act::Op;
use crate::ids::{Handle, Login, PrId, Subject, TicketKey};
use crate::work::WorkKind;

/// Something that a policy wants to happen. The aggregation decides whether it does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Proposal {
    /// An agent runs a round.
    Wake(Wake),
    /// An agent's process makes changes as itself, with no model.
    Act { by: Handle, ops: Vec<Op> },
    /// An agent tells a human, known by their tracker account, that this work has landed on them.
    Notify { by: Handle, human: Login, tickets: Vec<TicketKey>, pr: Option<PrId> },
    /// Work on a ticket ends, except this agent's.
    Stop { ticket: TicketKey, except: Option<Handle> },
    /// Wakes of this person and this kind do not happen; `None` is any.
    Suppress { person: Option<Handle>, kind: Option<WorkKind> },
    /// Nothing, for a reason worth recording. It leaves other proposals alone.
    Drop { reason: Cow<'static, str> },
}

/// A round that a policy asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wake {
    /// Who runs it.
    pub person: Handle,
    /// What kind of round it is.
    pub kind: WorkKind,
    /// What it is about.
    pub subject: Subject,
    /// What the agent is asked to do. It is taken as an instruction, so it must not repeat what others wrote.
    pub instruction: Cow<'static, str>,
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let on = |op: &Op| if op.is_for_chat() { "" } else { "on " };
        match self {
            Self::Wake(wake) => write!(f, "wake {} on {} ({})", wake.person, wake.subject, wake.kind),
            Self::Act { by, ops } => {
                let ops: Vec<_> = ops.iter().map(|op| format!("{}{op}", on(op))).collect();
                write!(f, "as {by}, {}", ops.join("; "))
            }
            Self::Notify { by, human, tickets, .. } => {
                let tickets: Vec<_> = tickets.iter().map(TicketKey::as_str).collect();
                write!(f, "have {by} tell {human} about {}", tickets.join(", "))
            }
            Self::Stop { ticket, except: None } => write!(f, "stop all work on {ticket}"),
            Self::Stop { ticket, except: Some(spared) } => write!(f, "stop all work on {ticket} but {spared}'s"),
            Self::Suppress { person, kind } => {
                write!(f, "keep {} from being woken", person.as_ref().map_or("everyone", Handle::as_str))?;
                kind.map_or(Ok(()), |kind| write!(f, " for a round of kind {kind}"))
            }
            Self::Drop { reason } => write!(f, "do nothing: {reason}"),
        }
    }
}
