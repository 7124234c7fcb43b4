//! A checkout to build and test in. It is a repository of its own that borrows the clone's objects, so nothing that is
//! done in it reaches the clone.

use std::fmt::Write;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use git2::{Oid, Repository};
use outstaff_core::ids::ItemId;
use outstaff_core::pull_request::PullRequest;
use outstaff_core::repository::Access;
use outstaff_ports::{Origin, Tip};

use crate::clone::{BaseClone, NO_COMMITS, init, spares_dir};
use crate::tree::{Changes, Tree};
use crate::{Result, settings};

impl BaseClone<'_> {
    /// Says whether the checkout is new.
    pub(crate) fn throwaway(&mut self, origin: &Origin, item: ItemId, pr: Option<&PullRequest>) -> Result<bool> {
        let head = pr.map(|pr| Tip { branch: pr.head_ref.clone(), commit: pr.head_commit.clone() });
        let (repo, latest) = self.follow(origin, head.as_ref())?;
        let commit = match pr {
            Some(pr) => self.head_of(&repo, pr)?,
            None => latest.ok_or(NO_COMMITS)?,
        };
        let (scratch, dir) = (self.home.scratch(item), self.home.throwaway(self.name, item, pr.map(|pr| pr.id.number)));
        fs::create_dir_all(&scratch)?;
        if scratch.is_symlink() {
            return Err(format!("{} is a link. Remove it.", scratch.display()).into());
        }
        let (head, wanted) = (dir.join(".git/HEAD"), format!("{commit}\n"));
        let plausible = head.metadata().is_ok_and(|found| found.is_file() && found.len() == wanted.len() as u64);
        if plausible && fs::read_to_string(head)? == wanted {
            return Ok(false);
        }

        let files = spares_dir(self.home, self.name).join("throwaway");
        let draft = Tree { admin: files.join(".git"), files };
        self.trash.take(&draft.files)?;
        init(&draft.files, origin.repository.head.as_ref())?;
        self.lend(&repo, &draft)?;
        let copy = draft.open()?;
        settings::apply(&copy, &Origin { access: Access::Read, ..origin.clone() })?;
        draft.detach(commit)?;
        draft.check_out(&copy, &self.git, commit, Changes::Discard)?;
        self.trash.take(&dir)?;
        fs::rename(&draft.files, dir)?;
        Ok(true)
    }

    /// A pull request's head. One from a fork, or whose branch is gone, has only the code host's own ref.
    fn head_of(&self, repo: &Repository, pr: &PullRequest) -> Result<Oid> {
        let find = || repo.revparse_single(pr.head_commit.as_str())?.peel_to_commit().map(|commit| commit.id());
        if find().is_err() {
            self.fetch(&[&format!("refs/pull/{}/head", pr.id.number)])?;
        }
        Ok(find().map_err(|_| format!("{} has moved on from {}. Try again.", pr.id, pr.head_commit))?)
    }

    /// Gives a new repository the clone's history, with the origin's branches and tags.
    fn lend(&self, repo: &Repository, to: &Tree) -> Result<()> {
        let objects = self.base.admin.join("objects");
        fs::write(to.admin.join("objects/info/alternates"), [objects.as_os_str().as_bytes(), b"\n"].concat())?;
        if repo.is_shallow() {
            fs::copy(self.base.admin.join("shallow"), to.admin.join("shallow"))?;
        }
        let mut refs = String::new();
        for reference in repo.references_glob("refs/remotes/origin/*")?.chain(repo.references_glob("refs/tags/*")?) {
            let reference = reference?;
            if let (Ok(name), Ok(Some(target))) = (reference.name(), reference.resolve().map(|it| it.target())) {
                writeln!(refs, "{target} {name}")?;
            }
        }
        Ok(fs::write(to.admin.join("packed-refs"), refs)?)
    }
}
