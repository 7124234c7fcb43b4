//! Why an item is to stop.

use serde::{Deserialize, Serialize};

use super::Item;
use crate::ids::Login;
use crate::time::Timestamp;
use crate::work::ItemStatus;

/// Its ticket was closed while it ran, or a human stopped it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stopped {
    pub(crate) notice: String,
    /// Whether the round is interrupted. Otherwise it ends by itself, and the notice gets a round of its own.
    pub(crate) interrupt: bool,
    /// With this, the item is kept for a human to take up again. Without, it is over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) halt: Option<Halt>,
}

/// A human's stop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Halt {
    /// Their account in the tracker.
    pub(crate) by: Option<Login>,
    pub(crate) at: Timestamp,
    /// Whether a human had more to say before the round had ended.
    pub(crate) lifted: bool,
}

impl Item {
    pub(crate) fn halt(&self) -> Option<&Halt> {
        self.stop.as_ref()?.halt.as_ref()
    }

    /// Whether a human has stopped it.
    pub(crate) fn is_halted(&self) -> bool {
        self.halt().is_some()
    }

    /// Has it run again if it is parked, or once its round has ended if a human is stopping that.
    pub(crate) fn go_on(&mut self) {
        if self.is_parked() {
            (self.stop, self.reason) = (None, None);
            self.requeue();
        } else if let (ItemStatus::Active, Some(Stopped { halt: Some(halt), .. })) = (self.status, &mut self.stop) {
            halt.lifted = true;
        }
    }
}
