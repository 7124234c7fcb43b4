//! A repository's refs and the ancestry of its commits. Every call blocks.

use std::path::Path;

use git2::{Config, ErrorCode, ObjectType, Oid, Reference, Repository, RepositoryOpenFlags};
use outstaff_core::ids::{Branch, CommitId};

use crate::fault::{Outcome, not_found, refused};

/// Where a push's commits are received, before the forge has judged it.
pub(in crate::forge) const INCOMING: &str = "refs/incoming";

const HEADS: &str = "refs/heads/";

/// Takes the place of every configuration file. Objects and refs reach the disk before the database tells of them.
const CONFIG: &str = "[core]\nbare = true\nfsyncObjectFiles = true\nattributesFile = /dev/null\n";

pub(in crate::forge) fn branch_ref(branch: &Branch) -> String {
    format!("{HEADS}{branch}")
}

pub(in crate::forge) fn branch_of(name: &str) -> Option<Branch> {
    name.strip_prefix(HEADS).map(Branch::from)
}

pub(in crate::forge) struct Graph(pub(super) Repository);

impl Graph {
    pub(in crate::forge) fn open(path: &Path) -> Outcome<Self> {
        // `open_bare` would not read where a shallow history ends.
        let only_here = RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::NO_DOTGIT | RepositoryOpenFlags::BARE;
        let repository = Repository::open_ext(path, only_here, None::<&Path>)?;
        repository.set_config(&Config::create_from_str(CONFIG)?)?;
        Ok(Self(repository))
    }

    pub(in crate::forge) fn head_branch(&self) -> Outcome<Branch> {
        let head = self.0.find_reference("HEAD")?;
        head.symbolic_target()?.and_then(branch_of).ok_or_else(|| {
            refused(format!("The HEAD of {} names no branch. Set it with `git symbolic-ref`.", self.0.path().display()))
        })
    }

    pub(in crate::forge) fn set_head_branch(&self, branch: &Branch) -> Outcome<()> {
        self.unlock("HEAD");
        Ok(self.0.set_head(&branch_ref(branch))?)
    }

    pub(in crate::forge) fn tip(&self, branch: &Branch) -> Outcome<Option<CommitId>> {
        self.target(&branch_ref(branch))
    }

    /// What a ref points at; `None` if there is no such ref, or could not be.
    pub(in crate::forge) fn target(&self, name: &str) -> Outcome<Option<CommitId>> {
        if !Self::is_ref_name(name) {
            return Ok(None);
        }
        Ok(if_found(self.0.refname_to_id(name))?.map(commit_id))
    }

    pub(in crate::forge) fn is_ref_name(name: &str) -> bool {
        name.len() <= crate::limits::REF_NAME_BYTES && !name.contains('\0') && Reference::is_valid_name(name)
    }

    /// A ref that rules out a new one of this name, since refs are files and folders: `a` and `a/b` cannot both be.
    pub(in crate::forge) fn ref_in_the_way(&self, name: &str) -> Outcome<Option<String>> {
        for (end, _) in name.match_indices('/').skip(2) {
            if self.target(&name[..end])?.is_some() {
                return Ok(Some(name[..end].to_owned()));
            }
        }
        let mut below = self.0.references_glob(&format!("{name}/*"))?;
        Ok(below.names().next().transpose()?.map(str::to_owned))
    }

    /// Points a ref at an object, or deletes it. Only in the repository's turn.
    pub(in crate::forge) fn set_ref(&self, name: &str, to: Option<&CommitId>) -> Outcome<()> {
        self.unlock(name);
        match to {
            Some(to) => drop(self.0.reference(name, oid(to)?, true, "")?),
            None => {
                self.unlock("packed-refs");
                if_found(self.0.find_reference(name))?.map(|mut found| found.delete()).transpose()?;
            }
        }
        Ok(())
    }

    /// Only one writer moves refs, so a lock that it meets was left by a process that was killed.
    pub(in crate::forge) fn unlock(&self, file: &str) {
        std::fs::remove_file(self.0.path().join(format!("{file}.lock"))).ok();
    }

    /// Forgets the pushes that a killed process was receiving.
    pub(in crate::forge) fn sweep_incoming(&self) {
        std::fs::remove_dir_all(self.0.path().join(INCOMING)).ok();
    }

    pub(in crate::forge) fn is_commit(&self, id: &CommitId) -> Outcome<bool> {
        let Ok(id) = oid(id) else { return Ok(false) };
        let header = if_found(self.0.odb()?.read_header(id))?;
        Ok(header.is_some_and(|(_, kind)| kind == ObjectType::Commit))
    }

    /// Whether `commit` is `descendant` or one of its ancestors. A commit that is not here is in no history here.
    pub(in crate::forge) fn contains(&self, descendant: &CommitId, commit: &CommitId) -> Outcome<bool> {
        if !self.is_commit(descendant)? || !self.is_commit(commit)? {
            return Ok(false);
        }
        let (descendant, commit) = (oid(descendant)?, oid(commit)?);
        Ok(descendant == commit || self.0.graph_descendant_of(descendant, commit)?)
    }

    /// Where two histories part; `None` if they have nothing in common.
    pub(in crate::forge) fn fork_point(&self, one: &CommitId, other: &CommitId) -> Outcome<Option<CommitId>> {
        Ok(if_found(self.0.merge_base(oid(one)?, oid(other)?))?.map(commit_id))
    }

    pub(super) fn commit(&self, id: &CommitId) -> Outcome<git2::Commit<'_>> {
        Ok(self.0.find_commit(oid(id)?)?)
    }
}

pub(super) fn oid(id: &CommitId) -> Outcome<Oid> {
    let parsed = hex::decode(id.as_str()).ok().and_then(|bytes| Oid::from_bytes(&bytes).ok());
    parsed.ok_or_else(|| not_found(format!("`{id}` is not a commit's full id. `git rev-parse` gives that.")))
}

pub(super) fn commit_id(id: Oid) -> CommitId {
    id.to_string().into()
}

fn if_found<T>(result: Result<T, git2::Error>) -> Outcome<Option<T>> {
    match result {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        other => Ok(Some(other?)),
    }
}
