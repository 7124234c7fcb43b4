//! Making sure that a repository on the forge is the copy of the project that the team file names.

use std::path::{Path, PathBuf};

use git2::Repository;
use outstaff_core::team::Repo;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::import::source_of;
use crate::fault::{Outcome, not_set_up};
use crate::records::Records;
use crate::records::tables::pull;
use crate::workplace::Settings;

/// Refuses a copy that has nothing in common with its project. Agents would work on the wrong code.
pub(super) fn check_copy(settings: &Settings, repo: &Repo, copy: &Path) -> Outcome<()> {
    let project = source_of(repo, &settings.project_root)?;
    if share_history(copy, &project) == Some(false) {
        return Err(not_set_up(format!(
            "The state in {} is another project's: its `{}` has no commit in common with {}. Give this project a \
             state directory of its own, or move that one away to start afresh.",
            settings.dir.parent().unwrap_or(&settings.dir).display(),
            repo.name,
            project.display()
        )));
    }
    Ok(())
}

/// Refuses to import a project again under a new name, which would leave its pull requests and merges behind.
pub(super) fn check_not_renamed(settings: &Settings, repo: &Repo, copies: &Path) -> Outcome<()> {
    let project = source_of(repo, &settings.project_root)?;
    let name_of = |copy: &PathBuf| Some(copy.file_name()?.to_str()?.strip_suffix(".git")?.to_owned());
    let copies = std::fs::read_dir(copies).into_iter().flatten().flatten().map(|entry| entry.path());
    for (name, copy) in copies.filter_map(|copy| Some((name_of(&copy)?, copy))) {
        if settings.team.repo(&name.as_str().into()).is_none() && share_history(&copy, &project) == Some(true) {
            return Err(not_set_up(format!(
                "The built-in forge already has `{}` as `{name}`, with its pull requests and merged work. Call it \
                 `{name}` again in the team file; or pull what you need, and move {} away to start afresh.",
                repo.name,
                copy.display()
            )));
        }
    }
    Ok(())
}

/// `None` when it cannot be told: the forge does not need the project to be there, or to have its whole history.
fn share_history(copy: &Path, project: &Path) -> Option<bool> {
    let (copy, project) = (Repository::open_bare(copy).ok()?, Repository::open(project).ok()?);
    // The usual case, whatever the length of the history.
    if copy.odb().ok()?.exists(project.head().ok()?.target()?) {
        return Some(true);
    }
    let (theirs, tip) = (project.odb().ok()?, copy.head().ok()?.peel_to_commit().ok()?);
    let shared =
        std::iter::successors(Some(tip), |commit| commit.parent(0).ok()).any(|commit| theirs.exists(commit.id()));
    (shared || !project.is_shallow()).then_some(shared)
}

/// Refuses to import anew under pull requests whose commits were in a copy that has gone, as when the tables are on a
/// server and the folder is not the one that they were used with.
pub(super) async fn check_not_lost(records: &Records, repo: &Repo, copy: &Path) -> Outcome<()> {
    let pulls = pull::Entity::find().filter(pull::Column::Repo.eq(repo.name.as_str()));
    if pulls.one(&records.db).await?.is_none() {
        return Ok(());
    }
    Err(not_set_up(format!(
        "`{}` has pull requests on the built-in forge, but {} is missing, and with it their commits. Use the state \
         directory that has it, which a standby must share, or restore a backup. To go on without them, give the \
         repository another name in the team file.",
        repo.name,
        copy.display()
    )))
}
