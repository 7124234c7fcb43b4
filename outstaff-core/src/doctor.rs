//! The doctor's checks: whether the office and each agent have what they need, and what to do if not.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::adapter::Descriptor;
use crate::ids::Handle;
use crate::team::{Member, System, Team};
use crate::time::Timestamp;

words! {
    /// How a check came out.
    pub enum CheckStatus {
        /// All is well.
        Pass = "pass",
        /// The team works, but less well or less safely than it could.
        Warn = "warn",
        /// Something does not work.
        Fail = "fail",
    }
}

/// One thing that was checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// What was checked, such as `git` or `repo.shop`. It is unique within its scope.
    pub name: String,
    /// How it came out.
    pub status: CheckStatus,
    /// What was found.
    pub message: String,
    /// What to do about it, unless it passed.
    #[serde(default)]
    pub fix: Option<String>,
}

impl Check {
    /// One that passed.
    pub fn pass(name: impl Into<String>, message: impl Into<String>) -> Self {
        Self { name: name.into(), status: CheckStatus::Pass, message: message.into(), fix: None }
    }

    /// One that warns.
    pub fn warn(name: impl Into<String>, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: CheckStatus::Warn, fix: Some(fix.into()), ..Self::pass(name, message) }
    }

    /// One that failed.
    pub fn fail(name: impl Into<String>, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: CheckStatus::Fail, ..Self::warn(name, message, fix) }
    }
}

/// Whose checks they are. It is written `office`, which is nobody's handle, or as the agent's handle.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The office's.
    Office,
    /// An agent's.
    #[serde(untagged)]
    Agent(Handle),
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Office => f.write_str("office"),
            Self::Agent(handle) => handle.fmt(f),
        }
    }
}

/// A check's latest result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredCheck {
    /// Whose it is.
    pub scope: Scope,
    /// The result.
    #[serde(flatten)]
    pub check: Check,
    /// Since when it has had this status.
    pub first_seen: Timestamp,
    /// When it was last made.
    pub last_seen: Timestamp,
}

impl StoredCheck {
    /// A result with no past.
    pub fn new(scope: Scope, check: Check, now: Timestamp) -> Self {
        Self { scope, check, first_seen: now, last_seen: now }
    }

    /// Whether it failed.
    pub fn has_failed(&self) -> bool {
        self.check.status == CheckStatus::Fail
    }
}

/// What the team's adapters require of its members' accounts; `None` if they require nothing.
pub fn check_identities(team: &Team, adapters: &[Descriptor]) -> Option<Check> {
    let required = System::ALL.iter().filter_map(|&system| {
        let chosen = team.integration(system.port(), None)?;
        let port = adapters.iter().find(|adapter| adapter.name == chosen.adapter)?.port(system.port())?;
        Some(port.identity_checks.iter().map(move |check| (system, check)))
    });
    let required: Vec<_> = required.flatten().collect();
    let members = team.humans().iter().map(Member::Human).chain(team.people.iter().map(Member::Agent));
    let faults = members.flat_map(|member| {
        let found =
            required.iter().filter_map(move |(system, it)| (it.fault)(team, member, member.identities().on(*system)));
        found.map(move |fault| format!("{}: {fault}.", member.name()))
    });
    let faults: Vec<_> = faults.collect();
    (!required.is_empty()).then(|| match faults.as_slice() {
        [] => Check::pass("identities", "Everyone's accounts have the form that their services need."),
        _ => Check::warn("identities", faults.join(" "), "Correct `identities` where `ost validate` points."),
    })
}
