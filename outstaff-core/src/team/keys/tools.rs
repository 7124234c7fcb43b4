//! What agents may run and reach: `policies.commands`, `sandbox` and `mcp_servers`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize, Serializer};

use super::EnvValue;
use crate::yaml::{TextOr, one_or_many, switch};

section! {
    /// Which commands agents may run. A deny wins, and an allow narrows its program to what is listed.
    Commands {
        /// What agents may run, each `{ program, subcommand, reason }`. An entry narrows its program to what is listed.
        allow: Vec<CommandRule>,
        /// What they may not run, in the same form. A deny wins.
        deny: Vec<CommandRule>,
    }
}

/// Some uses of a program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommandRule {
    /// The program's name, without a path.
    pub program: String,
    /// The subcommand; empty for every use.
    #[serde(default, deserialize_with = "one_or_many")]
    pub subcommand: Vec<String>,
    /// Why, for the agent who is refused.
    pub reason: Option<String>,
}

/// What commands can reach: `off`, or paths beyond the usual ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "TextOr<SandboxKeys>")]
pub struct Sandbox {
    /// Whether commands run with no sandbox.
    pub off: bool,
    /// What commands may also read. Each is absolute, or starts with `~/`.
    pub read: Vec<PathBuf>,
    /// What they may also change, in the same form.
    pub write: Vec<PathBuf>,
    /// Whether each agent's commands run as an OS user of its own, which takes root.
    pub users: bool,
}

#[derive(Serialize, Deserialize)]
struct SandboxKeys {
    #[serde(default, deserialize_with = "one_or_many")]
    read: Vec<PathBuf>,
    #[serde(default, deserialize_with = "one_or_many")]
    write: Vec<PathBuf>,
    #[serde(default)]
    users: bool,
}

impl TryFrom<TextOr<SandboxKeys>> for Sandbox {
    type Error = &'static str;

    fn try_from(written: TextOr<SandboxKeys>) -> Result<Self, Self::Error> {
        match written {
            TextOr::Full(SandboxKeys { read, write, users }) => Ok(Self { off: false, read, write, users }),
            TextOr::Text(word) => switch(&word)
                .map(|on| Self { off: !on, ..Self::default() })
                .ok_or("expected `off`, or lists of paths under `read` and `write`"),
        }
    }
}

impl Serialize for Sandbox {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.off {
            return serializer.serialize_str("off");
        }
        SandboxKeys { read: self.read.clone(), write: self.write.clone(), users: self.users }.serialize(serializer)
    }
}

section! {
    /// A tool server: a program to start, or an address.
    McpServer {
        /// The program to start, unless there is a `url`.
        command: Option<String>,
        /// Its arguments.
        args: Vec<String>,
        /// Its variables, each a value or `{ secret: NAME }`.
        env: BTreeMap<String, EnvValue>,
        /// The address, unless there is a `command`.
        url: Option<String>,
        /// Headers to send there, each a value or `{ secret: NAME }`.
        headers: BTreeMap<String, EnvValue>,
        /// The only tools that may be called, by name or by a pattern with `*`; empty for all.
        #[serde(deserialize_with = "one_or_many")]
        allow: Vec<String>,
        /// The tools that may not be called, whatever `allow` says.
        #[serde(deserialize_with = "one_or_many")]
        deny: Vec<String>,
    }
}
