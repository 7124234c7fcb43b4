//! The git remote `outstaff`, through which the user's repository reaches the built-in forge.
//!
//! Its URL is `outstaff::<repo>`, for which git runs `git remote-outstaff`. An alias in the repository's own
//! configuration makes that `ost git-remote`, which finds the running office and hands over to git's HTTP transport.
//! So the configuration holds no port and no token, and nothing needs to be on the `PATH`.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use outstaff_core::adapter::PortKind;
use outstaff_core::failure::Failure;
use outstaff_core::ids::RepoName;
use serde_json::json;

use crate::args::{GitRemoteOptions, Globals};
use crate::git::Checkout;
use crate::output::{Outcome, cannot};
use crate::project::{Project, TEAM_FILE, TeamSource, current_dir, variable};
use crate::state::{STATE_VARIABLE, StateDir};

const NAME: &str = "outstaff";
const SCHEME: &str = "outstaff::";

pub(crate) fn add_for_hand_written_team(globals: &Globals) -> Result<Outcome, Failure> {
    let project = TeamSource::find(globals)?.load()?;
    let checkout = Checkout::around(&current_dir()?)
        .or_else(|error| Checkout::around(project.source.project_root()).map_err(|_| error))?;
    let repo = add(&checkout, &project)?;
    let text = format!("The remote `{NAME}` leads to `{repo}` on the built-in forge. It works while `ost up` runs.");
    Ok(Outcome::of(text, json!({ "remote": NAME, "repo": repo })))
}

/// Adds the remote, or brings it up to date, and says which of the team's repositories it leads to.
pub(crate) fn add(checkout: &Checkout, project: &Project) -> Result<RepoName, Failure> {
    let repo = repo_of(checkout, project)?;
    if let Some(url) = checkout.setting("remote.outstaff.url").filter(|url| !url.starts_with(SCHEME)) {
        let message = format!(
            "This repository has a remote `{NAME}` already, which leads to {url}. Rename it with `git remote rename \
             {NAME} NEW`, then run `ost remote add`."
        );
        return Err(Failure::new("remote.taken", message));
    }
    let team = Some(project.source.path.as_path()).filter(|&path| path != checkout.top.join(TEAM_FILE));
    let state = variable(STATE_VARIABLE).map(|path| StateDir::at(&path)).transpose()?;
    for (key, value) in settings(&repo, &crate::up::this_program()?, team, state.as_ref())? {
        checkout.git(&["config", "--local", "--replace-all", key, &value])?;
    }
    Ok(repo)
}

fn repo_of(checkout: &Checkout, project: &Project) -> Result<RepoName, Failure> {
    if !project.team.is_built_in(PortKind::Vcs) {
        let message = "This team's repositories are not on the built-in forge, so they need no remote of ours.";
        return Err(Failure::new("remote.not_needed", message));
    }
    let top = checkout.top.canonicalize().ok();
    let is_here = |url: &str| project.source.project_root().join(url).canonicalize().ok() == top;
    let repo = project.team.repos.iter().find(|repo| repo.is_path() && is_here(&repo.url));
    repo.map(|repo| repo.name.clone()).ok_or_else(|| {
        let message = format!(
            "No `url` under `repos` in the team file leads to {}. Add it there, or run this in a repository that is.",
            checkout.top.display()
        );
        Failure::new("remote.unknown_repo", message)
    })
}

/// The git settings that make the remote. The team file and the state are named only where they are not the usual ones.
pub(crate) fn settings(
    repo: &RepoName,
    ost: &Path,
    team: Option<&Path>,
    state: Option<&StateDir>,
) -> Result<[(&'static str, String); 4], Failure> {
    // If this `ost` has moved, the one on the `PATH` will do.
    let mut helper = format!("!ost={}; test -x \"$ost\" || ost=ost; \"$ost\" git-remote", quoted(ost)?);
    for (option, path) in [("--team", team), ("--state", state.map(StateDir::path))] {
        helper.extend(path.map(quoted).transpose()?.map(|path| format!(" {option} {path}")));
    }
    Ok([
        ("remote.outstaff.url", format!("{SCHEME}{repo}")),
        ("remote.outstaff.fetch", format!("+refs/heads/*:refs/remotes/{NAME}/*")),
        // `git fetch --all` should not fail while the office is stopped.
        ("remote.outstaff.skipFetchAll", "true".to_owned()),
        ("alias.remote-outstaff", helper),
    ])
}

/// A path as one word of a shell line.
pub(crate) fn quoted(path: &Path) -> Result<String, Failure> {
    let quoted = path.to_str().and_then(|text| shlex::try_quote(text).ok()).map(String::from);
    quoted.ok_or_else(|| {
        Failure::new("path.unusable", format!("A shell cannot be given the path {}. Rename it.", path.display()))
    })
}

/// Becomes git's own HTTP helper, pointed at the running office.
pub(crate) fn serve(globals: &Globals, options: &GitRemoteOptions) -> Result<Outcome, Failure> {
    let named = variable(STATE_VARIABLE).into_iter().chain(options.state.clone()).map(|path| StateDir::at(&path));
    let own = std::iter::once_with(|| StateDir::of(&team_of_repository(globals)?));
    let mut candidates = named.chain(own).map(|state| state?.require_running());
    let first = candidates.next().expect("the team file's own is always a candidate");
    let office = first.or_else(|failure| candidates.find_map(Result::ok).ok_or(failure))?;
    let access = office.remotes.get(&RepoName::new(&options.repo)).ok_or_else(|| {
        let message = format!(
            "The running office has no repository `{}` for a human to reach. Check `repos` and `humans` in the team \
             file, then run `ost remote add` again.",
            options.repo
        );
        Failure::new("remote.unknown_repo", message)
    })?;
    let credentials = BASE64_STANDARD.encode(format!("{}:{}", access.username, access.password));
    let error = Command::new("git")
        .args(["-c", "credential.helper=", "-c", &format!("http.{}.extraHeader=", access.url)])
        .arg(format!("--config-env=http.{}.extraHeader=OUTSTAFF_REMOTE_HEADER", access.url))
        .args(["remote-http", &options.remote, &access.url])
        .env("OUTSTAFF_REMOTE_HEADER", format!("Authorization: Basic {credentials}"))
        .envs([("no_proxy", "*"), ("NO_PROXY", "*")])
        .exec();
    Err(cannot("run git", "Install git, and put it on the PATH.")(error))
}

/// The team file of the repository's main working tree, since its linked ones share the remote.
fn team_of_repository(globals: &Globals) -> Result<TeamSource, Failure> {
    let main_tree = || {
        let shared =
            crate::git::run(Command::new("git").args(["rev-parse", "--path-format=absolute", "--git-common-dir"]));
        let file = PathBuf::from(shared.ok()?).parent()?.join(TEAM_FILE);
        TeamSource::at(&globals.outstaff, &file).ok().filter(|source| globals.team.is_none() && source.path.is_file())
    };
    let here = TeamSource::find(globals);
    let is_running = |source: &TeamSource| StateDir::of(source).is_ok_and(|state| state.running().is_some());
    if here.as_ref().is_ok_and(is_running) { here } else { main_tree().map_or(here, Ok) }
}
