//! What the adapters for outside chat services share: whose token to use, Markdown that is safe to render, and posts
//! in parts.

mod accounts;
mod markdown;
mod parts;

pub use accounts::{Absent, check_identity, office_token, own_token};
pub use markdown::{inert, inert_events};
use outstaff_ports::{PortError, PortResult};
pub use parts::{Part, parts};

/// Takes a refusal as nothing, so that a conversation that has shut an account out holds up nothing else. An outage
/// and a bad token stay errors, since what was asked for can still be had.
pub fn unless_refused<T: Default>(result: PortResult<T>) -> PortResult<T> {
    match result {
        Err(error) if !error.is_outage() && !matches!(error, PortError::NotSetUp(_)) => {
            tracing::warn!(%error, "passed over a conversation");
            Ok(T::default())
        }
        result => result,
    }
}
