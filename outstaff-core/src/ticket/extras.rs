//! What not every tracker has: milestones of their own, and files on tickets.

use serde::{Deserialize, Serialize};

use super::Milestone;
use crate::ids::{AttachmentId, Login};
use crate::time::Timestamp;

/// A milestone with its description and its progress.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MilestoneDetail {
    /// The milestone.
    #[serde(flatten)]
    pub milestone: Milestone,
    /// What it is for.
    pub body: String,
    /// Whether someone closed it.
    pub closed: bool,
    /// How many of its tickets are open.
    pub open_tickets: u64,
    /// How many of its tickets are done or canceled.
    pub closed_tickets: u64,
}

/// A file on a ticket, without its content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    /// Its id.
    pub id: AttachmentId,
    /// Its file name, with no folder.
    pub name: String,
    /// Its size in bytes.
    pub size: u64,
    /// Who attached it.
    pub author: Login,
    /// When.
    pub at: Timestamp,
}
