//! The permission policy: a pure judgement of each tool call.
//!
//! What no rule denies is allowed. The policy catches mistakes and says what to do instead; it cannot see inside a
//! script, which is what the sandbox is for.

mod files;
mod packs;
mod paths;
mod policy;
mod programs;
mod rules;
mod servers;
mod shell;

use std::path::PathBuf;

pub use policy::{PermissionPolicy, Places};

words! {
    /// What a round may change.
    pub enum Profile {
        /// Only its scratch directory.
        Readonly = "readonly",
        /// Documents and images in its worktrees.
        Docs = "docs",
        /// Its worktrees.
        Code = "code",
        /// As `Code`; the profile to which teams open infrastructure commands.
        Infra = "infra",
        /// Only its scratch directory, and only some verbs: a chat session.
        Chat = "chat",
    }
}

impl Profile {
    /// Whether a write grant gives write access. Otherwise it is capped at read.
    pub fn honours_write_grants(self) -> bool {
        matches!(self, Self::Docs | Self::Code | Self::Infra)
    }

    /// Whether a round may run the verb with this tool name, such as `ticket_create`. Only chat sessions are limited.
    pub fn allows_verb(self, tool_name: &str) -> bool {
        let (group, action) = tool_name.split_once('_').unwrap_or((tool_name, ""));
        self != Self::Chat
            || match group {
                "me" | "team" | "recall" | "handback" => action.is_empty(),
                "note" => true,
                "work" => matches!(action, "" | "list" | "queue" | "attach" | "move"),
                "doc" => matches!(action, "search" | "show"),
                "ticket" => matches!(
                    action,
                    "show" | "list" | "comment" | "create" | "attach" | "assign" | "move" | "parent" | "link" | "edit"
                ),
                "pr" => {
                    matches!(action, "list" | "status" | "checks" | "threads" | "conversation" | "diff" | "comment")
                }
                "ci" => action == "log",
                "repo" => action == "checkout",
                _ => false,
            }
    }
}

/// A tool call, in terms that every runtime's tools map to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToolCall {
    /// Runs a shell line.
    Shell {
        /// The line.
        line: String,
        /// The absolute directory that it starts in.
        cwd: PathBuf,
    },
    /// Reads, lists or searches this absolute path.
    Read(PathBuf),
    /// Creates or changes the file at this absolute path.
    Write(PathBuf),
    /// Runs the verb with this tool name.
    Verb(String),
    /// Calls a tool of one of the team's `mcp_servers`.
    Served {
        /// The server's name in the team file.
        server: String,
        /// The server's own name for the tool.
        tool: String,
        /// Whether the server says that it changes nothing.
        only_reads: bool,
    },
    /// Uses a tool of the runtime's that touches nothing by itself, such as loading a skill.
    Other(String),
}

/// The policy's answer to a tool call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The call may run.
    Allow,
    /// It may not.
    Deny {
        /// The rule that refuses it, such as `git.push_default_branch`.
        rule: &'static str,
        /// Why, and what to do instead.
        reason: String,
    },
}
