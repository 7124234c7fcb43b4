//! Bringing unpushed work back from a damaged clone. Git may be unable to open that, so its refs are read as files.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use git2::{Buf, Oid, Repository};
use outstaff_core::ids::ItemId;

use crate::clone::BaseClone;
use crate::leftovers::names_in;
use crate::tree::{Tree, target};
use crate::{Result, saving};

impl BaseClone<'_> {
    /// Brings back the refs of the git directory `old`, and puts each worktree where it stood. Gives the refs that
    /// could not be read. It can be repeated.
    pub(crate) fn salvage(&self, old: &Path) -> Result<Vec<String>> {
        let (new, both) = (self.base.open()?, self.base.open()?);
        if let Some(objects) = old.join("objects").to_str().filter(|objects| Path::new(objects).is_dir()) {
            // Without them, each ref that needs them is reported.
            let _ = both.odb()?.add_disk_alternate(objects);
        }
        let mut unread = Vec::new();
        for (name, id) in own_refs(old).into_iter().filter(|(name, _)| new.find_reference(name).is_err()) {
            let id = bring_back(&new, &both, &id)?;
            if id.is_none_or(|id| new.reference(&name, id, false, "brought back from a damaged clone").is_err()) {
                tracing::warn!(repo = %self.name, reference = ?name, "could not bring a ref back from a damaged clone");
                unread.push(name);
            }
        }
        for item in names_in(&old.join("worktrees")).filter_map(|name| name.parse::<ItemId>().ok()) {
            let tree = Tree::of_item(self.home, self.name, item);
            let head = read(&old.join(format!("worktrees/{item}/HEAD")));
            let branch = head.strip_prefix("ref: ");
            let commit = match branch {
                _ if tree.exists() => None,
                Some(branch) => target(&new, branch).unwrap_or(None),
                None => bring_back(&new, &both, &head)?,
            };
            let Some(commit) = commit else { continue };
            if tree.files.is_dir() {
                tree.link(&self.base.admin, &tree.files)?;
                branch.map_or_else(|| tree.detach(commit), |branch| tree.attach(branch))?;
            } else {
                saving::keep_unreachable(&new, item, vec![commit], None)?;
            }
        }
        Ok(unread)
    }
}

/// Copies an object into `new`, with all that it needs. `None` if `both` cannot read all of that.
fn bring_back(new: &Repository, both: &Repository, id: &str) -> Result<Option<Oid>> {
    let Ok((id, pack)) = pack_of(both, id) else { return Ok(None) };
    if let Some(pack) = pack {
        let objects = new.odb()?;
        let mut writer = objects.packwriter()?;
        writer.write_all(&pack)?;
        writer.commit()?;
    }
    Ok(Some(id))
}

/// An object, with a pack of what it needs beyond the origin's branches, if it needs anything.
fn pack_of(repo: &Repository, id: &str) -> Result<(Oid, Option<Buf>)> {
    let object = repo.revparse_single(id)?;
    let (commit, mut walk, mut builder) = (object.peel_to_commit()?.id(), repo.revwalk()?, repo.packbuilder()?);
    walk.push(commit)?;
    walk.hide_glob("refs/remotes/*")?;
    builder.insert_walk(&mut walk)?;
    if object.id() != commit {
        builder.insert_object(object.id(), None)?;
    }
    let mut pack = Buf::new();
    builder.write_buf(&mut pack)?;
    Ok((object.id(), (builder.object_count() > 0).then_some(pack)))
}

/// The refs that no fetch brings back, each with what it holds.
fn own_refs(git_dir: &Path) -> BTreeMap<String, String> {
    let packed = read(&git_dir.join("packed-refs"));
    let packed = packed.lines().filter_map(|line| line.split_once(' '));
    let mut refs: BTreeMap<_, _> = packed.map(|(id, name)| (name.to_owned(), id.to_owned())).collect();
    let mut names = vec!["refs".to_owned()];
    while let Some(name) = names.pop() {
        let path = git_dir.join(&name);
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => names.extend(names_in(&path).map(|inner| format!("{name}/{inner}"))),
            _ => _ = refs.insert(name, read(&path)),
        }
    }
    refs.retain(|name, _| name.starts_with("refs/") && !name.starts_with("refs/remotes/") && !name.ends_with(".lock"));
    refs
}

/// Empty for what is no plain file, since reading a pipe would never end.
fn read(path: &Path) -> String {
    let bytes = if path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() };
    String::from_utf8_lossy(&bytes).trim_end().to_owned()
}
