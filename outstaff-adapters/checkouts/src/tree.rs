//! A directory of checked-out files, with the git directory that describes it.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::build::CheckoutBuilder;
use git2::{ErrorCode, Oid, Repository, TreeWalkMode, TreeWalkResult};
use outstaff_core::ids::{ItemId, RepoName};
use outstaff_core::round::Home;
use outstaff_ports::Tip;

use crate::Result;
use crate::git::Git;
use crate::leftovers::names_in;

pub(crate) struct Tree {
    pub(crate) files: PathBuf,
    /// Its `HEAD` and index are here.
    pub(crate) admin: PathBuf,
}

/// What a checkout does with changes that are in its way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Changes {
    /// It fails, and leaves them.
    Keep,
    Discard,
}

impl Tree {
    pub(crate) fn base(home: &Home, repo: &RepoName) -> Self {
        Self { files: home.repo(repo), admin: home.repo(repo).join(".git") }
    }

    pub(crate) fn of_item(home: &Home, repo: &RepoName, item: ItemId) -> Self {
        Self { files: home.worktree(repo, item), admin: Self::base(home, repo).admin.join(format!("worktrees/{item}")) }
    }

    /// The items that have either half of a worktree in a repository, perhaps twice.
    pub(crate) fn items(home: &Home, repo: &RepoName) -> impl Iterator<Item = ItemId> + use<> {
        let admins = names_in(&Self::base(home, repo).admin.join("worktrees"));
        names_in(&home.worktrees(repo)).chain(admins).filter_map(|name| name.parse().ok())
    }

    pub(crate) fn exists(&self) -> bool {
        self.files.is_dir() && self.admin.join("HEAD").is_file()
    }

    /// Opens it where we know it to be, wherever its own files say that it is.
    pub(crate) fn open(&self) -> Result<Repository> {
        let mut repo = Repository::open(&self.admin)?;
        repo.set_workdir(&self.files, false)?;
        Ok(repo)
    }

    /// Writes the files that make it a worktree of the clone with the git directory `common`. `files` is where its
    /// files are for now.
    pub(crate) fn link(&self, common: &Path, files: &Path) -> Result<()> {
        let line = |prefix: &str, path: &Path| [prefix.as_bytes(), path.as_os_str().as_bytes(), b"\n"].concat();
        fs::create_dir_all(&self.admin)?;
        for (path, text) in [
            (self.admin.join("commondir"), line("", common)),
            (self.admin.join("gitdir"), line("", &self.files.join(".git"))),
            (files.join(".git"), line("gitdir: ", &self.admin)),
        ] {
            write_anew(&path, &text)?;
        }
        Ok(())
    }

    /// Moves its files and index to `to`, detached at `head`. The files go last and at once, so `to` exists whole or
    /// not at all. What is left of its git directory is removed.
    pub(crate) fn move_to(&self, to: &Self, common: &Path, head: Oid) -> Result<()> {
        to.link(common, &self.files)?;
        to.detach(head)?;
        fs::hard_link(self.admin.join("index"), to.admin.join("index"))
            .or_else(|_| fs::copy(self.admin.join("index"), to.admin.join("index")).map(drop))?;
        fs::create_dir_all(to.files.parent().unwrap_or(&to.files))?;
        fs::rename(&self.files, &to.files)?;
        Ok(fs::remove_dir_all(&self.admin)?)
    }

    /// Points `HEAD` at a commit, and leaves the files alone.
    pub(crate) fn detach(&self, commit: Oid) -> Result<()> {
        self.set_head(&commit.to_string())
    }

    /// Points `HEAD` at a branch's ref, and leaves the files alone.
    pub(crate) fn attach(&self, reference: &str) -> Result<()> {
        self.set_head(&format!("ref: {reference}"))
    }

    fn set_head(&self, target: &str) -> Result<()> {
        let draft = self.admin.join("HEAD.new");
        fs::write(&draft, format!("{target}\n"))?;
        Ok(fs::rename(draft, self.admin.join("HEAD"))?)
    }

    /// The ref that `HEAD` names, unless it is detached.
    pub(crate) fn attached_to(&self) -> Option<String> {
        Some(fs::read_to_string(self.admin.join("HEAD")).ok()?.trim_end().strip_prefix("ref: ")?.to_owned())
    }

    pub(crate) fn tip(&self) -> Result<Option<Tip>> {
        let reference = self.attached_to();
        let Some(branch) = reference.as_deref().and_then(|name| name.strip_prefix("refs/heads/")) else {
            return Ok(None);
        };
        Ok(target(&self.open()?, "HEAD")?
            .map(|commit| Tip { branch: branch.into(), commit: commit.to_string().into() }))
    }

    /// Makes its files and index those of a commit. `HEAD` is the caller's to move.
    pub(crate) fn check_out(&self, repo: &Repository, git: &Git, commit: Oid, changes: Changes) -> Result<()> {
        let tree = repo.find_commit(commit)?.tree()?;
        if has_filters(repo, &tree)? {
            let commit = commit.to_string();
            return match changes {
                Changes::Keep => git.run(self, &["read-tree", "-m", "-u", "HEAD", &commit]),
                Changes::Discard => git.run(self, &["read-tree", "--reset", "-u", &commit]),
            };
        }
        let mut options = CheckoutBuilder::new();
        if changes == Changes::Discard {
            options.force();
        }
        repo.checkout_tree(tree.as_object(), Some(&mut options))?;
        // A checkout that has nothing to write makes no index, and one that has leaves entries that it did not visit.
        if changes == Changes::Discard {
            let mut index = repo.index()?;
            index.read_tree(&tree)?;
            index.write()?;
        }
        Ok(())
    }

    /// The file at a path that git reports.
    pub(crate) fn file(&self, path: &[u8]) -> PathBuf {
        self.files.join(OsStr::from_bytes(path.strip_suffix(b"/").unwrap_or(path)))
    }
}

/// Replaces a file without following a link in its place, and without the flush that overwriting costs on ext4.
fn write_anew(path: &Path, text: &[u8]) -> std::io::Result<()> {
    if fs::read(path).is_ok_and(|found| found == text) {
        return Ok(());
    }
    let _ = fs::remove_file(path);
    fs::write(path, text)
}

/// The commit that a ref leads to, if there is one.
pub(crate) fn target(repo: &Repository, reference: &str) -> Result<Option<Oid>> {
    match repo.refname_to_id(reference) {
        Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::UnbornBranch) => Ok(None),
        found => Ok(Some(found?)),
    }
}

/// Whether `commit` is `descendant` or one of its ancestors.
pub(crate) fn contains(repo: &Repository, descendant: Oid, commit: Oid) -> Result<bool> {
    Ok(descendant == commit || repo.graph_descendant_of(descendant, commit)?)
}

/// Whether a tree asks for conversions that only the real git makes, such as those of Git LFS.
fn has_filters(repo: &Repository, tree: &git2::Tree<'_>) -> Result<bool> {
    let mut found = false;
    tree.walk(TreeWalkMode::PreOrder, |_, entry| {
        if entry.name_bytes() == b".gitattributes"
            && let Ok(blob) = repo.find_blob(entry.id())
        {
            let attributes = String::from_utf8_lossy(blob.content());
            found |= attributes.contains("filter=") || attributes.contains("working-tree-encoding=");
        }
        TreeWalkResult::Ok
    })?;
    Ok(found)
}

/// Whether any `.gitattributes` differs between two commits.
pub(crate) fn attributes_differ(repo: &Repository, from: Oid, to: Oid) -> Result<bool> {
    if from == to {
        return Ok(false);
    }
    let (from, to) = (repo.find_commit(from)?.tree()?, repo.find_commit(to)?.tree()?);
    let diff = repo.diff_tree_to_tree(Some(&from), Some(&to), None)?;
    Ok(diff.deltas().any(|delta| delta.new_file().path().is_some_and(|path| path.ends_with(".gitattributes"))))
}
