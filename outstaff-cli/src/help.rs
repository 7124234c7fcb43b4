//! `ost --help`, on one screen.

use clap::Command;

use crate::output::{columns, indented};

/// What a person may want, and the commands for it. Any other command is listed last.
const WISHES: &[(&str, &[&str])] = &[
    ("Get started", &["demo", "init", "setup", "validate", "doctor", "remote"]),
    ("Run the team", &["up", "down", "pause", "resume", "hire", "fire"]),
    ("Run it on servers", &["office", "agent", "deploy"]),
    ("Give and review work", &["ticket", "pr", "ci", "doc", "milestone", "chat", "mail", "mcp"]),
    ("See what goes on", &["open", "status", "watch", "work", "roster", "usage", "schedules", "team", "me"]),
    ("Ask why", &["explain", "events", "policies", "policy", "replay", "permissions"]),
    ("Check the record", &["transcript", "ledger", "vault", "artifact", "verify"]),
    ("Keep the state", &["backup", "restore", "store"]),
    ("Shape the roles", &["render", "catalog", "role"]),
    ("Fit your tools", &["completions", "schema", "slack"]),
    ("For agents, in a round", &["handback", "note", "worktree", "repo", "ask", "answer", "recall"]),
];

/// The root command, with its commands listed by what they are for.
pub(crate) fn grouped(root: Command) -> Command {
    let mut rest: Vec<_> = root.get_subcommands().filter(|it| !it.is_hide_set()).map(Command::get_name).collect();
    let mut rows = Vec::new();
    for &(wish, names) in WISHES {
        rows.push((wish, names.iter().copied().filter(|name| rest.contains(name)).collect()));
        rest.retain(|name| !names.contains(name));
    }
    rows.push(("More", rest));
    let rows = rows.into_iter().filter(|(_, names)| !names.is_empty());
    let list = indented(&columns(rows.map(|(wish, names)| vec![wish.to_owned(), names.join(", ")])));
    let about = root.get_long_about().cloned().unwrap_or_default();
    root.about(about).long_about(None).help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}\n`ost COMMAND --help` says more. Every command takes:\n{{options}}"
    ))
}
