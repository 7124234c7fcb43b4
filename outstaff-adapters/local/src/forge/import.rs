//! Copying a project's default branch onto the forge, once. The project is only read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use outstaff_core::ids::Branch;
use outstaff_core::team::Repo;
use outstaff_ports::random_token;

use super::git::{Program, branch_of, branch_ref, output};
use crate::fault::{Fault, Outcome, not_set_up};

const ORIGIN: &str = "refs/remotes/origin/";

/// The user's settings that could stop a plain copy, run their programs, or leave work going on after it.
const FETCH_SETTINGS: &[&str] = &[
    "protocol.file.allow=always",
    "core.hooksPath=/dev/null",
    "core.fsync=objects,pack-metadata,reference",
    "fetch.fsckObjects=false",
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
];

/// Makes the bare repository at `target`, whole or not at all.
pub(super) async fn import(git: &Program, repo: &Repo, project_root: &Path, target: &Path) -> Outcome<()> {
    let source = Source::find(git, repo, project_root).await?;
    let (branch, start) = source.default_branch().await?;
    // The name is new each time, since the git of a killed import may still be writing to an older one.
    let scratch = target.with_added_extension("importing");
    tokio::fs::remove_dir_all(&scratch).await.ok();
    let draft = scratch.join(&random_token().expose()[..12]);
    let mut copied = source.copy(&draft, &branch, &start, None).await;
    if copied.is_err() && source.is_partial().await {
        tracing::warn!(repo = %repo.name, "The project is a partial clone, so only its latest commit is imported");
        tokio::fs::remove_dir_all(&draft).await?;
        copied = source.copy(&draft, &branch, &start, Some("--depth=1")).await.map_err(|_| {
            source.problem(format_args!(
                "it is a partial clone that lacks files of `{branch}`. Check that branch out in full, or name a \
                 complete clone"
            ))
        });
    }
    if copied.is_ok() {
        tokio::fs::rename(&draft, target).await?;
    }
    tokio::fs::remove_dir_all(&scratch).await.ok();
    copied
}

/// The folder that a repository's `url` names.
pub(super) fn source_of(repo: &Repo, project_root: &Path) -> Outcome<PathBuf> {
    let in_home = repo.url.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    Ok(std::path::absolute(in_home.unwrap_or_else(|| project_root.join(&repo.url)))?)
}

struct Source<'a> {
    git: &'a Program,
    repo: &'a Repo,
    path: PathBuf,
}

impl<'a> Source<'a> {
    async fn find(git: &'a Program, repo: &'a Repo, project_root: &Path) -> Outcome<Self> {
        if !repo.is_path() {
            return Err(not_set_up(format!(
                "The built-in forge takes repositories from this machine, and the `url` of `{}` is on a host. Clone \
                 it and give the clone's path, or choose that host's adapter in `integrations.vcs`.",
                repo.name
            )));
        }
        let source = Self { git, repo, path: source_of(repo, project_root)? };
        match source.ask(&["rev-parse", "--show-cdup"]).await {
            Ok(up) if up.is_empty() => Ok(source),
            Ok(up) => Err(source.problem(format_args!(
                "it is a folder inside a repository. Set `url` to that repository's top, `{}`",
                Path::new(&repo.url).join(up).display()
            ))),
            Err(why) => Err(source.problem(format_args!(
                "git cannot read a repository there ({why}). Correct `url` in the team file, or run `git init` there"
            ))),
        }
    }

    /// The default branch's name, and the ref that has its commits.
    async fn default_branch(&self) -> Outcome<(Branch, String)> {
        let refs = self.ask(&["for-each-ref", "--format=%(refname)", "refs/heads", ORIGIN]).await;
        let refs = refs.map_err(|why| self.problem(why))?;
        let refs: BTreeSet<&str> = refs.lines().collect();
        let among = |branch: &Branch, name: String| refs.contains(&*name).then(|| (branch.clone(), name));
        let local = |branch: &Branch| among(branch, branch_ref(branch));
        let tracked = |branch: &Branch| among(branch, format!("{ORIGIN}{branch}"));

        let origins = self.ask(&["symbolic-ref", "refs/remotes/origin/HEAD"]).await.unwrap_or_default();
        let origins = origins.strip_prefix(ORIGIN).map(Branch::from);
        let usual = self.ask(&["config", "init.defaultBranch"]).await.ok().map(Branch::from);
        let current = self.ask(&["symbolic-ref", "HEAD"]).await.ok().as_deref().and_then(branch_of);
        let has_head = self.ask(&["rev-parse", "--verify", "HEAD^{commit}"]).await.is_ok();
        if refs.is_empty() && !has_head {
            return Err(self.problem("it has no commits yet. Make a first commit, and start again"));
        }
        // A checkout that a build made may have a commit and no branch at all.
        let bare_head = |branch: &Branch| refs.is_empty().then(|| (branch.clone(), "HEAD".to_owned()));

        if let Some(chosen) = &self.repo.default_branch {
            return local(chosen).or_else(|| tracked(chosen)).or_else(|| bare_head(chosen)).ok_or_else(|| {
                self.problem(format_args!("it has no branch `{chosen}`. Correct `default_branch` in the team file"))
            });
        }
        let main = Branch::from("main");
        let branches: Vec<Branch> = refs.iter().filter_map(|name| branch_of(name)).collect();
        let only = branches.first().filter(|_| branches.len() == 1).cloned();
        let guesses = [origins.clone(), Some(main.clone()), Some("master".into()), usual, current, only];
        let guessed = guesses.iter().flatten().find_map(local);
        guessed.or_else(|| tracked(origins.as_ref()?)).or_else(|| bare_head(&main)).ok_or_else(|| {
            self.problem("nothing says which branch is its default. Name it in the team file as `default_branch`")
        })
    }

    async fn copy(&self, draft: &Path, branch: &Branch, start: &str, depth: Option<&str>) -> Outcome<()> {
        tokio::fs::create_dir_all(draft).await?;
        let copy = async {
            let format = self.ask(&["rev-parse", "--show-object-format"]).await?;
            let mut init = self.git.sealed();
            init.current_dir(draft).args(["init", "--bare", "--template="]);
            output(init.arg(format!("--object-format={format}")).arg(format!("--initial-branch={branch}"))).await?;

            let mut fetch = self.git.users();
            fetch.current_dir(draft).arg("--git-dir=.").args(FETCH_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
            fetch.args(["fetch", "--quiet", "--update-shallow", "--no-recurse-submodules", "--no-write-fetch-head"]);
            output(fetch.args(depth).arg(&self.path).arg(format!("+{start}:{}", branch_ref(branch)))).await
        };
        copy.await.map(drop).map_err(|why| self.problem(format_args!("git could not copy `{branch}` ({why})")))
    }

    async fn is_partial(&self) -> bool {
        self.ask(&["config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"]).await.is_ok()
    }

    async fn ask(&self, question: &[&str]) -> Result<String, String> {
        output(self.git.users().arg("-C").arg(&self.path).args(question)).await
    }

    fn problem(&self, what: impl std::fmt::Display) -> Fault {
        not_set_up(format!("Could not import `{}` from {}: {what}.", self.repo.name, self.path.display()))
    }
}
