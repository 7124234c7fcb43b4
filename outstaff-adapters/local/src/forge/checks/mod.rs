//! Checks: a repository's own commands, run on every commit that matters.

mod output;
mod schedule;
mod workbench;

use std::collections::HashMap;

use outstaff_core::ids::{CommitId, RepoName};
use outstaff_core::pull_request::{Check, CheckState};
use outstaff_core::team::Repo;
use outstaff_database::unescaped;
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Select};

pub(super) use schedule::Slots;

use crate::fault::{Outcome, not_found};
use crate::records::tables::{log, run};
use crate::records::{BATCH, Write};

/// The checks of one commit, which are run in order in one checkout.
pub(super) struct Run {
    id: i64,
    commit: CommitId,
}

/// Records that a commit's checks are pending.
pub(super) async fn queue(write: &Write, repo: &Repo, commit: CommitId) -> Outcome<Run> {
    let row = run::ActiveModel {
        id: NotSet,
        repo: Set(repo.name.to_string()),
        commit_id: Set(commit.to_string()),
        pending: Set(true),
        record: Set(serde_json::to_string(&pending(repo))?),
    };
    Ok(Run { id: run::Entity::insert(row).exec(&write.db).await?.last_insert_id, commit })
}

pub(super) async fn on_commits<'a>(
    db: &impl ConnectionTrait,
    repo: &RepoName,
    commits: impl Iterator<Item = &'a CommitId>,
) -> Outcome<HashMap<CommitId, Vec<Check>>> {
    let commits: Vec<&str> = commits.map(CommitId::as_str).collect();
    let mut found = HashMap::new();
    for batch in commits.chunks(BATCH) {
        for row in runs(repo, batch).all(db).await? {
            found.insert(row.commit_id.into(), serde_json::from_str(&row.record)?);
        }
    }
    Ok(found)
}

/// Empty until the check has ended.
pub(super) async fn log(db: &impl ConnectionTrait, repo: &RepoName, commit: &CommitId, name: &str) -> Outcome<String> {
    if let Some(run) = runs(repo, &[commit.as_str()]).one(db).await?
        && serde_json::from_str::<Vec<Check>>(&run.record)?.iter().any(|check| check.name == name)
    {
        let row = log::Entity::find_by_id((run.id, name.to_owned())).one(db).await?;
        return Ok(row.map(|row| unescaped(row.log)).unwrap_or_default());
    }
    Err(not_found(format!("Commit {commit} has no check `{name}`. `ost pr checks` shows their names.")))
}

fn runs(repo: &RepoName, commits: &[&str]) -> Select<run::Entity> {
    let in_repo = run::Entity::find().filter(run::Column::Repo.eq(repo.as_str()));
    in_repo.filter(run::Column::CommitId.is_in(commits.iter().copied()))
}

fn pending(repo: &Repo) -> Vec<Check> {
    let check =
        |name: &String| Check { name: name.clone(), state: CheckState::Pending, summary: String::new(), url: None };
    repo.checks.iter().map(|configured| check(&configured.name)).collect()
}
