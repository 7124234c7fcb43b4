//! One repository on the forge.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use outstaff_core::ids::{Branch, CommitId, RepoName};
use outstaff_core::team::Repo;
use parking_lot::Mutex;
use tokio::process::Command;
use tokio::sync::watch;

use super::git::{Graph, Program};
use super::pulls::TrialMerge;
use super::{import, kinship, refs};
use crate::fault::{Outcome, not_set_up};
use crate::records::Records;
use crate::workplace::Settings;

pub(super) struct Hosted {
    pub(super) config: Repo,
    pub(super) is_vault: bool,
    pub(super) path: PathBuf,
    pub(super) default_branch: Branch,
    pub(super) program: Program,
    pub(super) turn: Arc<tokio::sync::Mutex<refs::TurnState>>,
    /// Told whenever a commit may have stopped mattering.
    pub(super) changed: watch::Sender<()>,
    /// By the number of an open pull request.
    pub(super) trials: Mutex<HashMap<u64, TrialMerge>>,
    /// Kept open for reading refs, which fills no cache. Other work opens its own, and frees what it read.
    /// A vault has none: there are many, and each is seldom read.
    refs: Option<Mutex<Graph>>,
}

impl Hosted {
    pub(super) async fn open(
        settings: &Settings,
        records: &Records,
        program: &Program,
        config: &Repo,
    ) -> Outcome<Self> {
        let name = &config.name;
        if name.as_str().starts_with('.') || name.as_str().contains(['/', '\\']) {
            return Err(not_set_up(format!("`{name}` cannot name a folder. Rename that repository in the team file.")));
        }
        let copies = settings.dir.join("repos");
        let path = copies.join(format!("{name}.git"));
        if tokio::fs::try_exists(&path).await? {
            kinship::check_copy(settings, config, &path)?;
        } else {
            kinship::check_not_renamed(settings, config, &copies)?;
            kinship::check_not_lost(records, config, &path).await?;
            import::import(program, config, &settings.project_root, &path).await?;
        }
        let (opened, config) = (path.clone(), config.clone());
        let program = program.clone();
        let open = tokio::task::spawn_blocking(move || {
            let graph = Graph::open(&opened)?;
            graph.sweep_incoming();
            Ok(Self {
                default_branch: default_branch(&graph, &config)?,
                config,
                is_vault: false,
                path,
                program,
                turn: Arc::default(),
                changed: watch::Sender::new(()),
                trials: Mutex::default(),
                refs: Some(Mutex::new(graph)),
            })
        });
        open.await?
    }

    pub(super) fn of_vault(name: &RepoName, path: PathBuf, program: Program) -> Outcome<Self> {
        Ok(Self {
            config: serde_json::from_value(serde_json::json!({ "name": name, "url": "." }))?,
            is_vault: true,
            path,
            default_branch: outstaff_core::vault::BRANCH.into(),
            program,
            turn: Arc::default(),
            changed: watch::Sender::new(()),
            trials: Mutex::default(),
            refs: None,
        })
    }

    pub(super) fn name(&self) -> &RepoName {
        &self.config.name
    }

    /// The real git, in this repository.
    pub(super) fn git(&self) -> Command {
        let mut git = self.program.sealed();
        git.current_dir(&self.path).arg("--git-dir=.");
        git
    }

    pub(super) async fn with_graph<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Graph) -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        let path = self.path.clone();
        tokio::task::spawn_blocking(move || work(&Graph::open(&path)?)).await?
    }

    pub(super) async fn tip(self: &Arc<Self>, branch: &Branch) -> Outcome<Option<CommitId>> {
        let (repo, branch) = (self.clone(), branch.clone());
        let read = move || match &repo.refs {
            Some(refs) => refs.lock().tip(&branch),
            None => Graph::open(&repo.path)?.tip(&branch),
        };
        tokio::task::spawn_blocking(read).await?
    }
}

/// The repository's `HEAD` names its default branch, and follows the team file when that names another.
fn default_branch(graph: &Graph, config: &Repo) -> Outcome<Branch> {
    let current = graph.head_branch()?;
    let Some(chosen) = config.default_branch.as_ref().filter(|&chosen| *chosen != current) else { return Ok(current) };
    if graph.tip(chosen)?.is_none() {
        return Err(not_set_up(format!(
            "The `default_branch` of `{}` is `{chosen}`, which the built-in forge does not have. Set it back to \
             `{current}`, run `git push outstaff {chosen}`, and then change it.",
            config.name
        )));
    }
    graph.set_head_branch(chosen)?;
    Ok(chosen.clone())
}
