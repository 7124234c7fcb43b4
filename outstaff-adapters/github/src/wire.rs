//! GitHub's JSON, as far as both ports read it.

use outstaff_core::event::Account;
use outstaff_core::ids::Login;
use outstaff_core::time::{Timestamp, rfc3339};
use serde::Deserialize;

/// What GitHub's own pages call a user who was deleted.
const GHOST: &str = "ghost";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub(crate) struct Moment(#[serde(deserialize_with = "rfc3339")] pub(crate) Timestamp);

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct User {
    pub(crate) id: u64,
    pub(crate) login: Login,
    #[serde(rename = "type", default)]
    kind: String,
}

impl User {
    pub(crate) fn is_bot(&self) -> bool {
        self.kind == "Bot"
    }
}

/// A deleted user is a stranger, and not the service itself.
pub(crate) fn account(user: Option<&User>) -> Account {
    Account { login: user.map_or_else(|| GHOST.into(), |user| user.login.clone()), bot: user.is_some_and(User::is_bot) }
}

#[derive(Debug, Deserialize)]
pub(crate) struct Comment {
    pub(crate) id: u64,
    pub(crate) user: Option<User>,
    pub(crate) body: Option<String>,
    pub(crate) html_url: String,
    pub(crate) created_at: Moment,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Label {
    pub(crate) name: String,
}

/// Something that was done to an issue or a pull request.
#[derive(Debug, Deserialize)]
pub(crate) struct Event {
    pub(crate) id: u64,
    pub(crate) event: String,
    pub(crate) actor: Option<User>,
    pub(crate) created_at: Moment,
    pub(crate) label: Option<Label>,
    pub(crate) assignee: Option<User>,
    pub(crate) assigner: Option<User>,
    pub(crate) state_reason: Option<String>,
}
