//! The command line.

use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use outstaff_core::ids::ItemId;

use crate::commands::catalog::{CatalogAction, RoleAction};
use crate::commands::ledger::LedgerAction;
use crate::commands::open::OpenOptions;
use crate::commands::render::RenderOptions;
use crate::commands::staffing::HireOptions;
use crate::commands::store::StoreAction;
use crate::commands::transcript::TranscriptOptions;
use crate::commands::vault::VaultAction;
use crate::deploy::DeployOptions;
use crate::verbs::{self, VerbCall};
use crate::{Outstaff, help};

/// AI teammates who work where your team already does.
///
/// Start with `ost demo`. Then, in your own repository: `ost init && ost up`.
#[derive(Parser)]
#[command(name = "ost", bin_name = "ost", version = crate::version(), max_term_width = 110)]
struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Options of every command")]
pub(crate) struct Globals {
    /// Answer in JSON: {text, data, links}, or {error: {code, message}}
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// The team file [default: $OUTSTAFF_TEAM_FILE, or .outstaff/team.yaml here or above]
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) team: Option<PathBuf>,
    /// Act as this one of the team's humans [default: the first]
    #[arg(long = "as", global = true, value_name = "IDENTITY")]
    pub(crate) acting_as: Option<String>,
    #[arg(skip)]
    pub(crate) outstaff: Outstaff,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Watch a ticket become a merged pull request, in a throwaway project
    Demo(DemoOptions),
    /// Write a team file for this repository, and add the git remote `outstaff`
    Init,
    /// Ask for the secrets that the team lacks, create its GitHub Apps, and check it all. Run it as often as you like
    Setup(crate::setup::SetupOptions),
    /// Run the office, the built-in workplace and every agent
    Up(UpOptions),
    /// Stop the office. Running rounds keep their work, and go on at the next start
    Down,
    /// Run the office and the built-in workplace alone, for agents in other processes. The environment sets it up
    Office,
    /// Run the agent $OUTSTAFF_PERSON, for the office at $OUTSTAFF_OFFICE_URL
    Agent,
    /// Write the files that run the team in containers
    Deploy(DeployOptions),
    /// Add an agent to the team file, and give it a vault
    Hire(HireOptions),
    /// Take an agent off the team, and hand its open tickets back. Its vault is kept
    Fire {
        /// The agent
        handle: String,
    },
    /// Open the dashboard in a browser, signed in
    Open(OpenOptions),
    /// Show who is on what, and what waits for you
    Status,
    /// Follow what the agents do, step by step
    Watch {
        /// Only this agent
        handle: Option<String>,
    },
    /// Show the agents with their state and their subscriptions' use
    Roster,
    /// Show tokens and cost, for the team or for a ticket, and how the budgets stand
    Usage(crate::commands::usage::UsageOptions),
    /// List the open work items, reorder a queue, or show, stop or tell one
    #[command(subcommand)]
    Work(WorkAction),
    /// Start no new work, for one agent or for all
    Pause {
        /// The agent [default: the whole team]
        #[arg(value_name = "HANDLE")]
        person: Option<String>,
    },
    /// Take a pause back, or have an agent whose key or quota has failed try again
    Resume {
        /// The agent [default: the whole team]
        #[arg(value_name = "HANDLE")]
        person: Option<String>,
    },
    /// Say why an agent did, or did not, react
    Explain(ExplainOptions),
    /// List the events that the office gave up on, or try them again
    Events {
        #[command(subcommand)]
        action: Option<EventsAction>,
    },
    /// Show what a run was asked, and what it said and did
    Transcript(TranscriptOptions),
    /// Show the record of hires, runs and acts, or check that nobody has changed it
    #[command(subcommand)]
    Ledger(LedgerAction),
    /// Copy all that the team keeps to a new folder. The office may be running
    Backup {
        /// The folder to make
        folder: PathBuf,
    },
    /// Bring a backup back, into an empty state directory and store
    Restore {
        /// What `ost backup` made
        folder: PathBuf,
    },
    /// Move the team between SQLite and PostgreSQL
    #[command(subcommand)]
    Store(StoreAction),
    /// Find, read or revert an agent's memory
    #[command(subcommand)]
    Vault(VaultAction),
    /// Try the promises on the running installation, as each agent. It fails if one does not hold
    Verify,
    /// Check the tools, secrets and services that the team needs, and say how to fix what fails
    Doctor {
        /// Have the running office and its agents make the checks, with what they were started with
        #[arg(long)]
        via_office: bool,
    },
    /// List the schedules, and when each next fires
    Schedules,
    /// List the team's policies
    Policies,
    /// Try the team's policies on a described situation
    #[command(subcommand)]
    Policy(PolicyAction),
    /// Show what the team file given with --team would have decided differently. It changes nothing
    Replay {
        /// Only events since then: a date, a time, or a span such as `2h` or `7d`
        #[arg(long, value_name = "WHEN")]
        since: Option<String>,
    },
    /// Ask the permission policy about a command
    #[command(subcommand)]
    Permissions(PermissionsAction),
    /// Check the team file and the team's catalog, and report every problem in them
    Validate,
    /// Print the team file's JSON Schema, for an editor
    Schema,
    /// Print the script that completes `ost` in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Show what an agent is told: its identity, tools and files, or the process for a kind of round
    Render(RenderOptions),
    /// Make the roles, processes and templates the team's own, and keep them up to date
    #[command(subcommand)]
    Catalog(CatalogAction),
    /// Add a role to the team's catalog
    #[command(subcommand)]
    Role(RoleAction),
    /// Serve the verbs to your own assistant, as an MCP server on standard input and output
    Mcp,
    /// Set up the git remote `outstaff`
    #[command(subcommand)]
    Remote(RemoteAction),
    /// Set up the team's Slack apps
    #[command(subcommand)]
    Slack(SlackAction),
    /// Git's remote helper for `outstaff::` URLs
    #[command(hide = true)]
    GitRemote(GitRemoteOptions),
    /// Git's credential helper inside a round
    #[command(hide = true)]
    GitCredential { operation: String },
}

#[derive(Subcommand)]
pub(crate) enum SlackAction {
    /// Print the manifest from which Slack makes an agent's app
    Manifest {
        /// The agent
        #[arg(required_unless_present = "office")]
        handle: Option<String>,
        /// The office's app, for `office.channel`
        #[arg(long, conflicts_with = "handle")]
        office: bool,
    },
}

#[derive(Args)]
pub(crate) struct DemoOptions {
    /// Stop when the story is over, with status 0 only if it worked
    #[arg(long)]
    pub(crate) exit: bool,
    /// What does Sam's work
    #[arg(long, value_enum, default_value_t = DemoRuntime::Script)]
    pub(crate) runtime: DemoRuntime,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum DemoRuntime {
    /// A script, in place of a model. It needs no account
    Script,
    /// A real model, through Claude Code. It spends tokens
    Claude,
}

#[derive(Args)]
pub(crate) struct UpOptions {
    /// The port to listen on, on loopback; 0 picks one [default: 7411, or any if that is taken]
    #[arg(long, value_name = "N")]
    pub(crate) port: Option<u16>,
    /// Leave it running in the background
    #[arg(long, short)]
    pub(crate) detach: bool,
    /// This is the process that --detach leaves running
    #[arg(long, hide = true, conflicts_with = "detach")]
    pub(crate) detached: bool,
}

#[derive(Subcommand)]
pub(crate) enum WorkAction {
    /// Show a work item with its runs and its journal
    Show {
        /// The item, such as w12
        item: ItemId,
    },
    /// Stop a round. It keeps its work, and goes on only when a human says so
    Stop {
        /// The item, such as w12
        item: ItemId,
    },
    /// Send a round a message while it runs. An item that is stopped or blocked goes on with it
    Tell {
        /// The item, such as w12
        item: ItemId,
        /// The message
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
}

#[derive(Subcommand)]
pub(crate) enum PermissionsAction {
    /// Say whether an agent may run a shell line in its worktree, and why. It runs nothing
    Check {
        /// The agent
        #[arg(long, value_name = "HANDLE")]
        person: String,
        /// In a chat session
        #[arg(long)]
        chat: bool,
        /// The shell line, as one argument
        command: String,
    },
}

#[derive(Args)]
pub(crate) struct ExplainOptions {
    /// An event's id, a ticket's key, or a pull request as `repo#4` or `4` [default: the latest events]
    #[arg(value_name = "EVENT|TICKET|PR")]
    pub(crate) what: Option<String>,
    /// How many of the latest events [default: 20]
    #[arg(long, value_name = "N")]
    pub(crate) recent: Option<std::num::NonZeroUsize>,
}

#[derive(Subcommand)]
pub(crate) enum EventsAction {
    /// Try an event that was given up on again
    Retry {
        /// Its id [default: all of them]
        event: Option<String>,
    },
}

#[derive(Subcommand)]
pub(crate) enum PolicyAction {
    /// Judge a scenario's event, with no office. It fails if the scenario expects other decisions
    Test {
        /// The scenario
        file: PathBuf,
    },
}

#[derive(Subcommand)]
pub(crate) enum RemoteAction {
    /// Add it to this repository, for a team file that was written by hand
    Add,
}

#[derive(Args)]
pub(crate) struct GitRemoteOptions {
    #[arg(long)]
    pub(crate) state: Option<PathBuf>,
    pub(crate) remote: String,
    pub(crate) repo: String,
}

pub(crate) enum Invocation {
    Verb(VerbCall),
    Command(Command),
}

/// Every command: the verbs come from their definitions.
pub fn command() -> clap::Command {
    help::grouped(verbs::add_to(Cli::command(), None))
}

/// Reads the process's arguments. A usage error ends it with status 2.
pub(crate) fn parse(outstaff: Outstaff) -> (Globals, Invocation) {
    // A verb is called often, so only its own group is built for it.
    let group = std::env::args_os().nth(1).and_then(|first| verbs::group_named(&first));
    let matches = group.map_or_else(command, |_| verbs::add_to(Cli::command(), group)).get_matches();
    let invocation = match verbs::call_in(&matches) {
        Some(call) => Ok(Invocation::Verb(call)),
        None => Command::from_arg_matches(&matches).map(Invocation::Command),
    };
    invocation
        .and_then(|invocation| Ok((Globals { outstaff, ..Globals::from_arg_matches(&matches)? }, invocation)))
        .unwrap_or_else(|error| error.exit())
}
