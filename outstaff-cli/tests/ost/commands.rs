//! The command line as a whole, and its manual.

use clap::{Arg, Command};
use outstaff_core::verbs::ALL;

use crate::site;

const MANUAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/commands.md");

const INTRODUCTION: &str = "# Commands

<!-- Generated: INSTA_UPDATE=always cargo test --workspace --test ost commands -->

A command with a tool name is a *verb*. Inside a round it acts as the agent, and outside one as a human. A verb also
answers at its HTTP route, with its options as a JSON object (`--blocked-by` is `blocked_by`) and
`Authorization: Bearer <token>`. A model gets the verbs that its role uses most as tools, and all of them in its shell.

- `--body-file` and `--output` exist only on the command line. `ost` itself reads and writes the files that it is
  given, so no verb makes an agent or the office open a path.
- `ticket create` warns of similar titles among the newest 500 open tickets.
- An agent changes only its own pull requests. It files no ticket and opens no pull request in an `unblock` round, or in
  one that a teammate's mention started.
- In what an agent publishes, an `@mention` outside code either names a member of the team or notifies nobody.

To have your shell complete commands, put `source <(ost completions bash)` in `~/.bashrc`, or the like for another.

Every command takes:
";

fn row(arg: &Arg) -> String {
    let name = arg.get_value_names().map_or_else(|| arg.get_id().as_str().to_uppercase(), |names| names.join(" "));
    let choices: Vec<_> = arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
    let value = if choices.is_empty() { name } else { choices.join("|") };
    let written = match arg.get_long() {
        Some(long) if arg.get_action().takes_values() => format!("--{long} {value}"),
        Some(long) => format!("--{long}"),
        None => value,
    };
    let required = if arg.is_required_set() { " (required)" } else { "" };
    let repeated = if matches!(arg.get_action(), clap::ArgAction::Append) { " (repeatable)" } else { "" };
    let help = arg.get_help().map(ToString::to_string).unwrap_or_default();
    let cells = [format!("`{written}`{required}{repeated}"), help].map(|cell| cell.replace('|', "\\|"));
    format!("| {} |\n", cells.join(" | "))
}

fn options(command: &Command) -> String {
    let rows: String = command.get_arguments().filter(|arg| !arg.is_hide_set()).map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Option | Meaning |\n|---|---|\n{rows}") }
}

fn sections(parent: &Command, words: &[&str]) -> String {
    let mut commands: Vec<_> = parent.get_subcommands().filter(|command| !command.is_hide_set()).collect();
    if words.is_empty() {
        commands.sort_by_key(|command| command.get_name());
    }
    let section = |command: &Command| {
        let words = [words, &[command.get_name()]].concat();
        let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
        let route = ALL.iter().find(|verb| verb.words == words).map(|verb| verb.name);
        let route = route.map(|name| format!(" Tool `{name}`, `POST /api/verbs/{name}`.")).unwrap_or_default();
        let (level, about) = ("#".repeat(words.len() + 1), about.trim_end_matches('.'));
        format!(
            "\n{level} ost {}\n\n{about}.{route}\n{}{}",
            words.join(" "),
            options(command),
            sections(command, &words)
        )
    };
    commands.into_iter().map(section).collect()
}

#[test]
fn the_manual_is_up_to_date() {
    let root = outstaff_cli::command();
    root.clone().debug_assert();
    let manual = format!("{INTRODUCTION}{}{}", options(&root), sections(&root, &[]));
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(MANUAL, &manual).unwrap();
    }
    assert!(std::fs::read_to_string(MANUAL).unwrap() == manual, "docs/commands.md is stale: see its third line");
}

#[test]
fn the_help_fits_a_screen_and_names_every_command() {
    let help = site().run(&["--help"]).succeeded();
    assert!(help.lines().count() <= 30, "{help}");
    for command in outstaff_cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
        assert!(help.split([' ', ',', '\n']).any(|word| word == command.get_name()), "{}", command.get_name());
    }
}
