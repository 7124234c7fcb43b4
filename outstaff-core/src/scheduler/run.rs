//! A run of a work item.

use serde::{Deserialize, Serialize};

use crate::ids::{AdapterName, ModelName, RunId, Subject};
use crate::spend::Meter;
use crate::time::Timestamp;
use crate::transcript::Part;
use crate::work::{HandBackStatus, ModelUsage};

/// One accepted run of an item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// Its id.
    pub id: RunId,
    /// The runtime that it runs on.
    pub runtime: AdapterName,
    /// The model: the one configured, until the runtime says which it is.
    pub model: ModelName,
    /// When it was accepted.
    pub started_at: Timestamp,
    /// When it ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<Timestamp>,
    /// Where it stands.
    pub state: RunState,
    /// What it made, or handed in for review.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<Subject>,
    /// What it used.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub usage: Vec<ModelUsage>,
    /// How far that has been booked.
    #[serde(default, skip_serializing_if = "Meter::is_unused")]
    pub meter: Meter,
    /// How many parts of its transcript have ended.
    #[serde(default)]
    pub parts: u32,
}

impl Run {
    /// The part of its transcript that can still get steps, and so is not in the ledger yet.
    pub fn open_part(&self) -> Option<Part> {
        let is_open = matches!(self.state, RunState::Running | RunState::Ending | RunState::Stale);
        is_open.then_some(Part { run: self.id, part: self.parts + 1 })
    }

    /// The same run, going on.
    pub(crate) fn resumed(self) -> Self {
        let meter = match self.state {
            RunState::Declined => Meter { report: 0, earlier: self.usage.clone(), ..self.meter },
            _ => self.meter,
        };
        Self { state: RunState::Running, ended_at: None, meter, ..self }
    }
}

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    /// Its agent is at it.
    Running,
    /// Its agent restarted and gave it back. It is offered again as the same run.
    Declined,
    /// No heartbeat came for it. If its agent turns out to be at it after all, it goes on.
    Stale,
    /// It was handed back, and the office is reading the ticket before it decides what that means.
    Ending,
    /// It was handed back like this.
    HandedBack(HandBackStatus),
    /// It failed.
    Failed,
    /// Its runtime could not go on, through no fault of the item's.
    SetBack,
}

impl std::fmt::Display for RunState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Running | Self::Ending => f.write_str("running"),
            Self::Declined => f.write_str("cut short by a restart"),
            Self::Stale => f.write_str("went silent"),
            Self::HandedBack(status) => write!(f, "handed back as {status}"),
            Self::Failed => f.write_str("failed"),
            Self::SetBack => f.write_str("put off"),
        }
    }
}
