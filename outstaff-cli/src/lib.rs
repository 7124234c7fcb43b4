//! `ost`, and the same team inside a program of your own.
//!
//! [`Outstaff`] holds the adapters and policies that a program carries. [`Outstaff::main`] makes an `ost` of them, and
//! [`Outstaff::team`] starts an office and its agents on your tokio runtime. The examples `embed` and `custom-ost` show
//! both.

// The futures that assemble an office nest deeper than the compiler lays out by default.
#![recursion_limit = "256"]

mod apart;
mod args;
mod commands;
mod databases;
mod demo;
mod deploy;
mod descriptors;
mod embedding;
mod examiner;
mod git;
mod help;
mod machine;
mod outlet;
mod output;
mod project;
mod remote;
mod setup;
mod state;
mod team_repo;
mod up;
mod verbs;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use outstaff_adapters::{host, stock_registry};
use outstaff_core::failure::Failure;
use outstaff_core::ids::PolicyId;
use outstaff_core::pipeline::Pipeline;
use outstaff_core::policies::Policy;
use outstaff_ports::{Adapter, Registry};

pub use crate::args::command;
use crate::args::{Command, Globals, Invocation};
pub use crate::embedding::{EmbeddedTeam, OstProgram, TeamBuilder};
use crate::output::Outcome;
use crate::project::TeamSource;

/// The hidden first argument with which `ost` is the keeper of a round's processes.
const KEEP: &str = "__keep";

/// The adapters and the policies that a program carries, and that its team files can name.
#[derive(Clone)]
#[must_use]
pub struct Outstaff {
    registry: Registry,
    policies: Vec<Arc<dyn Policy>>,
}

impl Default for Outstaff {
    fn default() -> Self {
        Self::new()
    }
}

impl Outstaff {
    /// The stock adapters and the built-in policies.
    pub fn new() -> Self {
        Self { registry: stock_registry(std::env::var_os("PATH")), policies: Vec::new() }
    }

    /// Adds an adapter, in place of any other of its name but `local`.
    pub fn adapter(self, adapter: impl Adapter + 'static) -> Self {
        Self { registry: self.registry.with(adapter), ..self }
    }

    /// Adds a policy, which is evaluated after the built-in ones and the team's own.
    pub fn policy(mut self, policy: impl Policy + 'static) -> Self {
        self.policies.push(Arc::new(policy));
        self
    }

    /// The policies as they judge for the team of this file or project, with nothing started.
    /// [`scenario::run`](outstaff_core::scenario::run) tries them in a test.
    pub fn pipeline(&self, team_file: impl AsRef<Path>) -> Result<Pipeline, Failure> {
        TeamSource::named(self, team_file.as_ref())?.load()?.pipeline()
    }

    /// Is `ost`, with this process's arguments and environment. Call it outside any tokio runtime.
    pub fn main(self) -> ExitCode {
        if is_keeper() {
            return host::keep();
        }
        let (globals, invocation) = args::parse(self);
        let outcome = match invocation {
            Invocation::Verb(call) => verbs::run(&globals, call),
            Invocation::Command(command) => run(&globals, command),
        };
        output::finish(outcome, globals.json)
    }

    fn policy_ids(&self) -> Vec<PolicyId> {
        self.policies.iter().map(|policy| policy.id()).collect()
    }
}

fn is_keeper() -> bool {
    std::env::args_os().nth(1).is_some_and(|first| first == KEEP)
}

fn run(globals: &Globals, command: Command) -> Result<Outcome, Failure> {
    use commands::{explain, init, policies, status, validate, work};

    match command {
        Command::Demo(options) => on_all_cores(demo::run(globals, options)),
        Command::Init => init::run(globals),
        Command::Setup(options) => on_this_thread(setup::run(globals, options)),
        Command::Up(options) if options.detach => up::detach(globals, &options),
        Command::Up(options) => on_all_cores(up::run(globals, options)),
        Command::Down => up::down(globals),
        Command::Office => on_all_cores(apart::office::run(globals)),
        Command::Agent => on_all_cores(apart::agent::run(globals)),
        Command::Deploy(options) => deploy::run(globals, options),
        Command::Hire(options) => on_this_thread(commands::staffing::hire(globals, options)),
        Command::Fire { handle } => on_this_thread(commands::staffing::fire(globals, handle.into())),
        Command::Open(options) => commands::open::run(globals, options),
        Command::Status => on_this_thread(status::status(globals)),
        Command::Roster => verbs::roster_in_round().unwrap_or_else(|| on_this_thread(status::roster(globals))),
        Command::Usage(options) => on_this_thread(commands::usage::run(globals, options)),
        Command::Watch { handle } => on_this_thread(status::watch(globals, handle)),
        Command::Work(action) => on_this_thread(work::run(globals, action)),
        Command::Permissions(action) => commands::permissions::check(globals, action),
        Command::Pause { person } => on_this_thread(work::pause(globals, person)),
        Command::Resume { person } => on_this_thread(work::resume(globals, person)),
        Command::Events { action } => on_this_thread(work::events(globals, action)),
        Command::Explain(options) => on_this_thread(explain::explain(globals, options)),
        Command::Replay { since } => on_this_thread(explain::replay(globals, since)),
        Command::Transcript(options) => on_this_thread(commands::transcript::run(globals, options)),
        Command::Ledger(action) => on_this_thread(commands::ledger::run(globals, action)),
        Command::Backup { folder } => on_all_cores(commands::backup::backup(globals, &folder)),
        Command::Restore { folder } => on_all_cores(commands::backup::restore(globals, &folder)),
        Command::Store(action) => on_this_thread(commands::store::run(globals, action)),
        Command::Vault(action) => commands::vault::run(globals, action),
        Command::Doctor { via_office } => on_this_thread(commands::doctor::run(globals, via_office)),
        Command::Schedules => on_this_thread(commands::schedules::run(globals)),
        Command::Verify => on_this_thread(commands::verify::run(globals)),
        Command::Mcp => commands::mcp::serve(globals),
        Command::Policies => policies::list(globals),
        Command::Policy(action) => policies::test(globals, action),
        Command::Validate => validate::run(globals),
        Command::Schema => commands::schema::run(globals),
        Command::Completions { shell } => commands::completions::run(shell),
        Command::Render(options) => commands::render::run(globals, options),
        Command::Catalog(action) => commands::catalog::catalog(globals, action),
        Command::Role(action) => commands::catalog::role(globals, action),
        Command::Remote(_) => remote::add_for_hand_written_team(globals),
        Command::Slack(action) => commands::slack::manifest(globals, action),
        Command::GitRemote(options) => remote::serve(globals, &options),
        Command::GitCredential { operation } => verbs::git_credential(&operation),
    }
}

/// The release that this says it is. An image may name its own.
fn version() -> String {
    std::env::var("OUTSTAFF_VERSION").ok().filter(|it| !it.is_empty()).unwrap_or(env!("CARGO_PKG_VERSION").into())
}

fn on_this_thread<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    block_on(&mut tokio::runtime::Builder::new_current_thread(), work)
}

fn on_all_cores<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    crate::descriptors::allow_many();
    // The office's work is light, and each thread costs memory.
    let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 4));
    block_on(tokio::runtime::Builder::new_multi_thread().worker_threads(threads), work)
}

fn block_on<T>(
    runtime: &mut tokio::runtime::Builder,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let runtime = runtime.enable_all().build().map_err(output::cannot("start", "Check this user's limits."))?;
    let outcome = runtime.block_on(work);
    runtime.shutdown_background();
    outcome
}
