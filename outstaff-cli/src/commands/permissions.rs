//! `ost permissions check`.

use std::path::Path;

use outstaff_core::failure::Failure;
use outstaff_core::ids::{Branch, ItemId};
use outstaff_core::permissions::{PermissionPolicy, Places, Profile, ToolCall, Verdict};
use outstaff_core::round::Home;
use outstaff_core::team::Repo;
use outstaff_core::verbs::lookup;
use serde_json::json;

use crate::args::{Globals, PermissionsAction};
use crate::git::Checkout;
use crate::output::Outcome;
use crate::project::TeamSource;
use crate::state::StateDir;

pub(crate) fn check(globals: &Globals, action: PermissionsAction) -> Result<Outcome, Failure> {
    let PermissionsAction::Check { person, chat, command } = action;
    let (project, state) = (TeamSource::find(globals)?.load()?, StateDir::find(globals)?);
    let (team, root) = (&*project.team, project.source.project_root());
    let person = lookup::agent(team, &person)?;
    let home = Home::new(state.home(&person.handle));
    let branch = |repo: &Repo| {
        let branch = repo.default_branch.clone().or_else(|| default_branch(repo, &state, &home, root))?;
        Some((repo.name.clone(), branch))
    };
    let places = Places {
        home: home.root().to_owned(),
        temp_dir: std::env::temp_dir().join("ost-round"),
        secrets_dir: std::path::absolute(state.secrets()).ok(),
        default_branches: team.repos.iter().filter_map(branch).collect(),
    };
    let profile = if chat { Profile::Chat } else { team.profile(person) };
    let cwd = team.primary_repo().map_or_else(|| home.scratch(ItemId(1)), |repo| home.worktree(&repo.name, ItemId(1)));
    let policy =
        PermissionPolicy::new(team, person, profile, places).with_adapters(team, project.registry().descriptors());
    Ok(match policy.judge(&ToolCall::Shell { line: command, cwd }) {
        Verdict::Allow => {
            let reason = "No rule denies it.";
            Outcome::of(format!("allow: {reason}"), json!({ "decision": "allow", "rule": null, "reason": reason }))
        }
        Verdict::Deny { rule, reason } => Outcome::of(
            format!("deny ({rule}): {reason}"),
            json!({ "decision": "deny", "rule": rule, "reason": reason }),
        ),
    })
}

/// The default branch as the built-in forge or the agent's clone has it, or else as the first start would find it.
fn default_branch(repo: &Repo, state: &StateDir, home: &Home, root: &Path) -> Option<Branch> {
    let target = |at: &Checkout, name: &str, prefix: &str| {
        at.git(&["symbolic-ref", name]).ok()?.strip_prefix(prefix).map(str::to_owned)
    };
    let head = |at: &Checkout| target(at, "HEAD", "refs/heads/");
    let origins = |at: &Checkout| target(at, "refs/remotes/origin/HEAD", "refs/remotes/origin/");
    let existing = |top: std::path::PathBuf| top.is_dir().then_some(Checkout { top });

    let forges = existing(state.workplace().join(format!("repos/{}.git", repo.name))).and_then(|forge| head(&forge));
    let clones = || origins(&existing(home.repo(&repo.name))?);
    let projects = || {
        let project = existing(if repo.is_path() { root.join(&repo.url) } else { root.to_owned() })?;
        let usual = [Some("main".to_owned()), Some("master".to_owned()), project.setting("init.defaultBranch")];
        let exists = |name: &String| project.git(&["show-ref", "--verify", &format!("refs/heads/{name}")]).is_ok();
        origins(&project).or_else(|| usual.into_iter().flatten().find(exists)).or_else(|| head(&project))
    };
    forges.or_else(clones).or_else(projects).map(Branch::from)
}
