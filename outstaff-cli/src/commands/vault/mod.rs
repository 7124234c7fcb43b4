//! `ost vault`. It works on the built-in forge's folder, or on a copy of an outside vault, so it needs no running office.

mod outside;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use clap::Subcommand;
use outstaff_adapters::host::SystemClock;
use outstaff_adapters::local::StoredVault;
use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::team::{MemoryStore, Team};
use outstaff_core::text::clip;
use outstaff_core::time::Timestamp;
use outstaff_core::vault::{self, BRANCH};
use outstaff_core::verbs::lookup;
use outstaff_ports::Clock;
use serde_json::json;

use self::outside::OutsideVault;
use crate::args::Globals;
use crate::output::{Outcome, columns};
use crate::project::TeamSource;
use crate::state::StateDir;

/// A running office makes the vaults just after it says that it is ready.
const MADE_WITHIN: Duration = Duration::from_secs(20);

#[derive(Subcommand)]
pub(crate) enum VaultAction {
    /// Print the path or address of an agent's vault, to clone and push to
    Path {
        /// The agent
        handle: String,
    },
    /// List its commits, newest first
    Log {
        /// The agent
        handle: String,
        /// Only those that change this file or folder, such as MEMORY.md
        path: Option<String>,
        /// How many
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: u16,
    },
    /// Show what a commit changed
    Diff {
        /// The agent
        handle: String,
        /// A commit, or a range such as A..B
        #[arg(default_value = BRANCH)]
        commit: String,
    },
    /// Undo a commit, and keep what was added since. The agent's next round sees it
    Revert {
        /// The agent
        handle: String,
        /// The commit
        commit: String,
    },
}

pub(crate) fn run(globals: &Globals, action: VaultAction) -> Result<Outcome, Failure> {
    let (project, state) = (TeamSource::find(globals)?.load()?, StateDir::find(globals)?);
    let (team, acting_as) = (&project.team, globals.acting_as.as_deref());
    let (VaultAction::Path { handle }
    | VaultAction::Log { handle, .. }
    | VaultAction::Diff { handle, .. }
    | VaultAction::Revert { handle, .. }) = &action;
    let handle = Handle::from(handle.as_str());
    let outside = OutsideVault::of(&project, &state, &handle, acting_as)?;
    let find = || outside.as_ref().map_or_else(|| find(team, &state, &handle), OutsideVault::fetch);
    match action {
        VaultAction::Path { .. } => {
            let path = match &outside {
                Some(outside) => outside.url().to_owned(),
                None => find()?.path().display().to_string(),
            };
            Ok(Outcome::of(&path, json!({ "path": path })))
        }
        VaultAction::Log { path, limit, .. } => log(&find()?, path, limit),
        VaultAction::Diff { commit, .. } => {
            let mut show = git(find()?.path());
            show.args(["show", "--no-color", "--no-ext-diff", "--no-textconv", "--end-of-options", &commit, "--"]);
            let diff = crate::git::run(&mut show).map_err(|_| {
                let message = format!("There is no commit `{}`. `ost vault log` lists them.", clip(&commit, 80));
                Failure::new("not_found", message)
            })?;
            Ok(Outcome::of(&diff, json!({ "diff": diff })))
        }
        VaultAction::Revert { commit, .. } => {
            let human = &team.humans()[lookup::human(team, acting_as)?];
            let by = human.identities.vcs.clone().unwrap_or_else(|| human.name.as_str().into());
            let revert = |vault: &StoredVault| Ok(vault.revert(&commit, team, &by, SystemClock.now())?);
            let reverted = outside.as_ref().map_or_else(|| revert(&find()?), |outside| outside.change(revert))?;
            let text = match &reverted {
                Some(commit) => format!("Reverted, in {:.10}. The agent's next round sees it.", commit.as_str()),
                None => "That commit is undone already.".to_owned(),
            };
            Ok(Outcome::of(text, json!({ "commit": reverted })))
        }
    }
}

/// The vault of someone who was fired is found too.
fn find(team: &Team, state: &StateDir, handle: &Handle) -> Result<StoredVault, Failure> {
    let (name, began) = (vault::name(team, handle), Instant::now());
    loop {
        let why = match StoredVault::find(&state.workplace(), &name) {
            Some(vault) => return Ok(vault),
            None if team.memory_store() != MemoryStore::Vault => "Set `memory.store: vault` in the team file.",
            None if team.person(handle).is_none() => "`ost team` lists the agents.",
            None if state.holder().is_none() || began.elapsed() > MADE_WITHIN => "`ost up` makes it.",
            None => {
                std::thread::sleep(Duration::from_millis(20));
                continue;
            }
        };
        return Err(Failure::new(
            "vault.not_found",
            format!("There is no vault `{}` here. {why}", clip(name.as_str(), 80)),
        ));
    }
}

fn git(repository: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("--git-dir").arg(repository).args(["--literal-pathspecs", "-c", "log.showSignature=false"]);
    git.args(["-c", "i18n.logOutputEncoding=UTF-8"]);
    git
}

fn log(vault: &StoredVault, path: Option<String>, limit: u16) -> Result<Outcome, Failure> {
    let leads_out = |path: &str| path.is_empty() || path.starts_with('/') || path.split('/').any(|part| part == "..");
    if let Some(path) = path.as_deref().filter(|path| leads_out(path)) {
        let message = format!("`{}` is not in the vault. Give a path from its top, such as MEMORY.md.", clip(path, 80));
        return Err(Failure::new("option.invalid", message));
    }
    let mut log = git(vault.path());
    log.args(["log", "--format=%H%x00%at%x00%an%x00%s", &format!("--max-count={limit}"), BRANCH, "--"]).args(path);
    let (mut rows, mut data) = (Vec::new(), Vec::new());
    for line in crate::git::run(&mut log)?.lines() {
        let [commit, seconds, author, subject] = line.splitn(4, '\0').collect::<Vec<_>>()[..] else { continue };
        let at = Timestamp(seconds.parse::<i64>().unwrap_or_default().saturating_mul(1000));
        rows.push(vec![format!("{commit:.10}"), at.to_string(), clip(author, 40).into(), clip(subject, 100).into()]);
        data.push(json!({ "commit": commit, "at": at, "author": author, "subject": subject }));
    }
    Ok(Outcome::of(if rows.is_empty() { "No commit changes that.".to_owned() } else { columns(rows) }, data))
}
