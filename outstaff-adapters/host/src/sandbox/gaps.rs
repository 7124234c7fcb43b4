//! What a sandbox that runs may still lack.

use std::fmt;
use std::path::PathBuf;

/// Something that the sandbox cannot give on this machine. It shows as a sentence or two, with the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SandboxGap {
    /// The team file turns it off.
    Off,
    /// Files cannot be moved between directories.
    Moves,
    /// Signals and abstract sockets are not confined.
    Signals,
    /// Sockets that have a path are not confined.
    Sockets,
    /// Cargo's settings in this file are withheld, because they hold a credential.
    CargoSettings(PathBuf),
    /// This directory leaves the `PATH`, because agents' own users cannot get to it.
    Barred(PathBuf),
}

impl SandboxGap {
    pub(crate) fn lack(&self) -> String {
        let words = match self {
            Self::Off => "The sandbox is off: agents' commands can read and change all that this user can.",
            Self::Moves => {
                "Commands in the sandbox cannot rename or link a file into another directory, which breaks some builds."
            }
            Self::Signals => {
                "Commands in the sandbox can signal this user's other processes and reach abstract sockets."
            }
            Self::Sockets => {
                "Commands in the sandbox can connect to this user's sockets, such as a container engine's, an SSH \
                 agent's or the session bus, and act outside it through them."
            }
            Self::Barred(dir) => {
                &format!("{} is closed to other users, so agents cannot run its programs.", dir.display())
            }
            Self::CargoSettings(file) => &format!(
                "{} holds a credential, so the sandbox keeps it closed, and Cargo fails in any directory below it.",
                file.display()
            ),
        };
        words.to_owned()
    }

    pub(crate) fn remedy(&self) -> &'static str {
        match self {
            Self::Off => "Take `sandbox: off` out of the team file to confine them.",
            Self::Moves => "Linux 5.19 allows it.",
            Self::Signals => "Linux 6.12 prevents both.",
            Self::Sockets => "Linux 7.1 prevents it; until then, run the team as a user who has none.",
            Self::Barred(_) => "Install those that they need for every user.",
            Self::CargoSettings(_) => "Move the credential to credentials.toml.",
        }
    }
}

impl fmt::Display for SandboxGap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.lack(), self.remedy())
    }
}
