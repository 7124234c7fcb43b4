//! A base clone, which follows its repository's default branch.

use std::fs;
use std::path::{Path, PathBuf};

use git2::{BranchType, ObjectFormat, Oid, Repository, RepositoryInitOptions, StatusOptions};
use outstaff_core::ids::{Branch, CommitId, RepoName};
use outstaff_core::round::Home;
use outstaff_ports::{Origin, Tip};

use crate::git::Git;
use crate::leftovers::{Trash, clear_locks, names_in};
use crate::spares::Spares;
use crate::tree::{Changes, Tree, contains, target};
use crate::{Result, settings};

/// Names the default branch as it was last fetched.
pub(crate) const LATEST: &str = "refs/remotes/origin/HEAD";

pub(crate) const NO_COMMITS: &str = "it has no commits yet. Push a first one to its default branch.";

/// What this process knows about a clone.
#[derive(Default)]
pub(crate) struct Memory {
    recovered: bool,
    /// The tip of the default branch when merged branches were last deleted.
    tidied_at: Option<Oid>,
    /// The tip that the clone's own files were last moved to.
    followed: Option<Oid>,
    pub(crate) spares: Spares,
}

/// A clone, while one job has it to itself.
pub(crate) struct BaseClone<'a> {
    pub(crate) home: &'a Home,
    pub(crate) name: &'a RepoName,
    pub(crate) base: Tree,
    pub(crate) git: Git,
    pub(crate) memory: &'a mut Memory,
    pub(crate) trash: Trash,
}

/// Where we keep what belongs to a clone and is no round's business.
pub(crate) fn private_dir(home: &Home, repo: &RepoName) -> PathBuf {
    home.private().join("clones").join(repo.as_str())
}

pub(crate) fn spares_dir(home: &Home, repo: &RepoName) -> PathBuf {
    private_dir(home, repo).join("spares")
}

pub(crate) fn tracking(branch: &Branch) -> String {
    format!("refs/remotes/origin/{branch}")
}

/// Makes an empty repository that can hold this commit.
pub(crate) fn init(dir: &Path, head: Option<&CommitId>) -> Result<()> {
    let sha256 = head.is_some_and(|head| head.as_str().len() == 64);
    let format = if sha256 { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 };
    Repository::init_opts(dir, RepositoryInitOptions::new().external_template(false).object_format(format))?;
    Ok(())
}

impl<'a> BaseClone<'a> {
    pub(crate) fn new(home: &'a Home, name: &'a RepoName, git: Git, memory: &'a mut Memory) -> Self {
        let trash = Trash::new(private_dir(home, name).join("trash"));
        Self { home, name, base: Tree::base(home, name), git, memory, trash }
    }

    /// Clears away what a killed process left, before this one's first job.
    pub(crate) fn recover(&mut self) -> Result<()> {
        if !self.memory.recovered {
            fs::create_dir_all(private_dir(self.home, self.name))?;
            if self.base.exists() {
                self.git.outwait_earlier()?;
                clear_locks(&self.base.admin);
                self.trash.in_use = true;
            }
            self.memory.recovered = true;
        }
        Ok(())
    }

    /// Makes the clone if need be, and brings it up to date, with the branch `also`. Gives it with the tip of the
    /// default branch, unless the repository is empty.
    pub(crate) fn follow(&mut self, origin: &Origin, also: Option<&Tip>) -> Result<(Repository, Option<Oid>)> {
        self.git.sign_in(origin);
        if !self.base.exists() {
            self.create(origin.repository.head.as_ref())?;
        }
        let repo = self.base.open()?;
        settings::apply(&repo, origin)?;
        let Some(head) = &origin.repository.head else { return Ok((repo, None)) };

        let default = tracking(&origin.repository.default_branch);
        let has = |reference: &str, commit: &CommitId| {
            repo.refname_to_id(reference).is_ok_and(|found| found.to_string() == commit.as_str())
        };
        if !has(&default, head) || also.is_some_and(|tip| !has(&tracking(&tip.branch), &tip.commit)) {
            self.fetch(&[])?;
        }
        self.salvage_once()?;
        let latest = repo.refname_to_id(&default)?;
        if !repo.find_reference(LATEST).is_ok_and(|found| found.symbolic_target_bytes() == Some(default.as_bytes())) {
            repo.reference_symbolic(LATEST, &default, true, "the default branch")?;
        }
        if self.memory.followed != Some(latest) {
            match self.move_files(&repo, latest) {
                Ok(()) => self.memory.followed = Some(latest),
                Err(error) => tracing::warn!(repo = %self.name, %error, "a base clone stays where it is"),
            }
        }
        Ok((repo, Some(latest)))
    }

    /// Fetches these refs, or else every branch.
    pub(crate) fn fetch(&self, refs: &[&str]) -> Result<()> {
        let fetch =
            ["fetch", "--quiet", "--prune", "--update-shallow", "--no-auto-gc", "--no-recurse-submodules", "origin"];
        self.git.run(&self.base, &[&fetch, refs].concat())
    }

    /// Makes an empty clone elsewhere and moves it into place, so that there is never half of one.
    fn create(&mut self, head: Option<&CommitId>) -> Result<()> {
        let draft = private_dir(self.home, self.name).join("new");
        self.trash.take(&draft)?;
        init(&draft, head)?;
        fs::create_dir_all(self.home.repos())?;
        if names_in(&self.base.files).next().is_some() {
            self.set_clone_aside(None)?;
        }
        fs::rename(draft, &self.base.files)?;
        *self.memory = Memory { recovered: true, ..Memory::default() };
        Ok(())
    }

    /// Moves the clone's own files to `latest`, unless someone changed them by hand.
    fn move_files(&self, repo: &Repository, latest: Oid) -> Result<()> {
        // While this file exists, changes are ours: those of a checkout that was cut short.
        let moving = private_dir(self.home, self.name).join("moving");
        let head = target(repo, "HEAD")?;
        let changes = match head {
            _ if moving.exists() => Changes::Discard,
            None => Changes::Discard,
            Some(head) if head == latest => return Ok(()),
            Some(_) if repo.statuses(Some(&mut StatusOptions::new()))?.is_empty() => Changes::Keep,
            Some(_) => return Err("it has uncommitted changes".into()),
        };
        fs::write(&moving, "")?;
        let moved = self.base.check_out(repo, &self.git, latest, changes).and_then(|()| self.base.detach(latest));
        if moved.is_ok() || changes == Changes::Keep {
            fs::remove_file(moving)?;
        }
        moved
    }

    /// Deletes the local branches whose commits are all on the default branch, apart from any that is checked out.
    pub(crate) fn delete_merged_branches(&mut self, latest: Oid) -> Result<()> {
        if self.memory.tidied_at.replace(latest) == Some(latest) {
            return Ok(());
        }
        let repo = self.base.open()?;
        let branches: Vec<_> = repo.branches(Some(BranchType::Local))?.flatten().map(|(branch, _)| branch).collect();
        let merged = branches
            .iter()
            .filter(|branch| branch.get().target().is_some_and(|tip| contains(&repo, latest, tip).unwrap_or(false)));
        let names: Vec<_> = merged.filter_map(|branch| branch.name().ok()).collect();
        if names.is_empty() {
            return Ok(());
        }
        // In process, each would leave a heading in the clone's configuration for ever.
        self.git.run(&self.base, &[&["branch", "--quiet", "-D", "--"], &names[..]].concat())
    }
}
