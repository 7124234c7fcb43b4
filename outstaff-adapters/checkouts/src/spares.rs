//! Clean checkouts, kept to become the next worktrees.

use std::fs;

use git2::{Oid, Repository};

use crate::Result;
use crate::clone::{BaseClone, spares_dir};
use crate::survey::Survey;
use crate::tree::{Changes, Tree, attributes_differ, target};

/// The commit at which each slot's checkout is known to be clean. There are two, so that an item can start while the
/// one before it is being cleared away.
#[derive(Default)]
pub(crate) struct Spares([Option<Oid>; 2]);

impl BaseClone<'_> {
    fn spare(&self, slot: usize) -> Tree {
        let dir = spares_dir(self.home, self.name).join(slot.to_string());
        Tree { files: dir.join("files"), admin: dir.join("admin") }
    }

    /// Makes sure that there is a spare at this commit.
    pub(crate) fn stock_spare(&mut self, commit: Oid) -> Result<()> {
        let slot = self.fit_spare(commit)?;
        self.memory.spares.0[slot] = Some(commit);
        Ok(())
    }

    /// Makes `tree` a clean checkout, detached at this commit.
    pub(crate) fn place_spare(&mut self, tree: &Tree, commit: Oid) -> Result<()> {
        let slot = self.fit_spare(commit)?;
        self.spare(slot).move_to(tree, &self.base.admin, commit)
    }

    /// Keeps a worktree whose work is saved as a spare at `latest` if that can be done, and else throws it away.
    pub(crate) fn retire(&mut self, tree: &Tree, survey: &Survey, latest: Option<Oid>) -> Result<()> {
        let free = self.memory.spares.0.iter().position(Option::is_none);
        if let (Some(slot), Some(latest), Some(head), true) = (free, latest, survey.head, survey.is_ordinary()) {
            let spare = self.spare(slot);
            let kept = self
                .discard(&spare)
                .and_then(|()| tree.move_to(&spare, &self.base.admin, head))
                .and_then(|()| self.clean(&spare, survey, latest));
            match kept {
                Ok(()) => self.memory.spares.0[slot] = Some(latest),
                Err(error) => tracing::debug!(%error, "a worktree is not kept as a spare"),
            }
        }
        self.discard(tree)
    }

    pub(crate) fn discard(&mut self, tree: &Tree) -> Result<()> {
        self.trash.take(&tree.files)?;
        Ok(self.trash.take(&tree.admin)?)
    }

    /// Takes the slot that is quickest to bring to this commit, and brings it there.
    fn fit_spare(&mut self, commit: Oid) -> Result<usize> {
        let known = self.memory.spares.0;
        let slot = (0..known.len())
            .min_by_key(|&slot| (known[slot] != Some(commit), known[slot].is_none(), !self.spare(slot).exists()))
            .unwrap_or(0);
        let spare = self.spare(slot);
        let refitted = match self.memory.spares.0[slot].take().filter(|_| spare.exists()) {
            Some(at) if at == commit => Ok(()),
            Some(_) => spare.open().and_then(|repo| self.reset(&spare, &repo, commit)),
            None if spare.exists() => self.inspect_and_clean(&spare, commit),
            None => Err("there is none".into()),
        };
        if refitted.is_err() {
            self.discard(&spare)?;
            fs::create_dir_all(&spare.files)?;
            spare.link(&self.base.admin, &spare.files)?;
            spare.detach(commit)?;
            self.reset(&spare, &spare.open()?, commit)?;
        }
        Ok(slot)
    }

    /// Cleans a spare that an earlier process left, in whatever state.
    fn inspect_and_clean(&mut self, spare: &Tree, commit: Oid) -> Result<()> {
        spare.link(&self.base.admin, &spare.files)?;
        let survey = Survey::of(spare, &spare.open()?)?;
        if survey.is_ordinary() { self.clean(spare, &survey, commit) } else { Err("it is no ordinary checkout".into()) }
    }

    fn clean(&mut self, spare: &Tree, survey: &Survey, commit: Oid) -> Result<()> {
        let rules = |path: &Vec<u8>| path.ends_with(b".gitattributes");
        if survey.strays.iter().any(rules) {
            return Err("it had attributes of its own".into());
        }
        for stray in &survey.strays {
            self.trash.take(&spare.file(stray))?;
        }
        if survey.head == Some(commit) && !survey.changed {
            return Ok(());
        }
        let repo = spare.open()?;
        self.reset(spare, &repo, commit)?;
        if !survey.changed {
            return Ok(());
        }
        let after = Survey::of(spare, &repo)?;
        if after.changed || !after.strays.is_empty() { Err("it did not come clean".into()) } else { Ok(()) }
    }

    fn reset(&self, spare: &Tree, repo: &Repository, commit: Oid) -> Result<()> {
        // A checkout leaves unchanged files alone, with the line endings and filters of their time.
        if target(repo, "HEAD")?.map_or(Ok(false), |head| attributes_differ(repo, head, commit))? {
            return Err("its attributes have changed".into());
        }
        spare.check_out(repo, &self.git, commit, Changes::Discard)?;
        spare.detach(commit)
    }
}
