//! A tracker on a code host's issues. Issues are only open or closed and cannot be assigned to every agent, so labels
//! hold a ticket's status, agent and priority, and the end of its description holds the links that the host lacks.
//!
//! An adapter implements [`IssueHost`] and wraps it in an [`IssueTracker`], or for its vaults in an [`IssueMailbox`].

mod description;
mod editing;
mod feed;
mod filing;
mod host;
mod labels;
mod links;
mod mail;
mod project;
mod reading;
mod tracker;
mod window;

use futures_util::{StreamExt, TryStreamExt, stream};
use outstaff_ports::PortResult;

pub use crate::host::*;
pub use crate::labels::{label_maker, labels_of};
pub use crate::mail::IssueMailbox;
pub use crate::project::{PROJECT, Project, REPO};
pub use crate::tracker::IssueTracker;
pub use crate::window::Windows;

/// Code hosts punish many requests at once.
const AT_ONCE: usize = 4;

/// The outcomes of these reads in their order, with only a few under way at a time.
pub async fn read_all<T>(reads: Vec<impl Future<Output = PortResult<T>>>) -> PortResult<Vec<T>> {
    stream::iter(reads).buffered(AT_ONCE).try_collect().await
}
