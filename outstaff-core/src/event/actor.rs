//! Who acted, and whether to trust them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Account;
use crate::adapter::{Capability, PortKind};
use crate::ids::{Handle, Login};
use crate::team::{Member, System, Team};

/// Who caused an event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Actor {
    /// The office itself.
    Office,
    /// One of the team's agents.
    Agent {
        /// Which.
        handle: Handle,
    },
    /// A person.
    Human {
        /// Their account in the system where they acted.
        login: Login,
        /// Their account in the tracker, if it is known.
        tracker: Option<Login>,
        /// Whether agents take work from them.
        trusted: bool,
    },
    /// A program that is not on the team.
    Automation {
        /// Its account, if it has one.
        login: Option<Login>,
    },
}

impl Actor {
    /// Who an account is. Only an exact identity in the team file makes it an agent, however its name looks.
    ///
    /// A human whom only their permission on a repository could make trusted comes out untrusted, until the
    /// office has looked that up.
    pub fn identify(team: &Team, system: System, account: Option<&Account>) -> Self {
        let Some(Account { login, bot }) = account else { return Self::Automation { login: None } };
        match team.member(system, login) {
            Some(Member::Agent(person)) => Self::Agent { handle: person.handle.clone() },
            Some(Member::Human(human)) => {
                Self::Human { login: login.clone(), tracker: human.identities.tracker.clone(), trusted: true }
            }
            None if *bot || login.as_str().ends_with("[bot]") => Self::Automation { login: Some(login.clone()) },
            None => Self::Human {
                login: login.clone(),
                tracker: (system == System::Tracker).then(|| login.clone()),
                trusted: team.humans.is_none()
                    && system == System::Tracker
                    && !team.can(PortKind::Tracker, Capability::TrackerOpenToStrangers),
            },
        }
    }

    /// The login to look up, when write permission on the repository would make this actor trusted.
    pub(crate) fn needs_permission(&self, team: &Team) -> Option<&Login> {
        match self {
            Self::Human { login, trusted: false, .. } if team.humans.is_none() => Some(login),
            _ => None,
        }
    }

    /// Takes a human's trust from another team file's `humans`, if it has that list.
    pub(crate) fn reconsider(&mut self, team: &Team) {
        if let (Self::Human { login, trusted, .. }, Some(_)) = (self, &team.humans) {
            *trusted = System::ALL.iter().any(|&system| matches!(team.member(system, login), Some(Member::Human(_))));
        }
    }

    /// The agent, if it is one.
    pub fn agent(&self) -> Option<&Handle> {
        if let Self::Agent { handle } = self { Some(handle) } else { None }
    }

    /// Whether it is this agent.
    pub fn is(&self, agent: &Handle) -> bool {
        self.agent() == Some(agent)
    }

    /// Whether it is a human whom agents take work from.
    pub fn is_trusted_human(&self) -> bool {
        matches!(self, Self::Human { trusted: true, .. })
    }

    /// Whether it is a human whom agents take no work from.
    pub fn is_untrusted(&self) -> bool {
        matches!(self, Self::Human { trusted: false, .. })
    }

    /// Whether it is a program that is not on the team.
    pub fn is_automation(&self) -> bool {
        matches!(self, Self::Automation { .. })
    }

    /// The tracker account of a trusted human.
    pub fn trusted_tracker_login(&self) -> Option<&Login> {
        if let Self::Human { tracker, trusted: true, .. } = self { tracker.as_ref() } else { None }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Office => f.write_str("the office"),
            Self::Agent { handle } => handle.fmt(f),
            Self::Human { login, .. } | Self::Automation { login: Some(login) } => login.fmt(f),
            Self::Automation { login: None } => f.write_str("an automation"),
        }
    }
}
