//! The latest commit of the code host's that the files were brought in line with.
//!
//! It says what the files are a change to, so it is kept with them and not in `.git`: it outlasts the repository, it is
//! lost when they are, and no round can write it.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use git2::Oid;
use outstaff_core::ids::CommitId;
use outstaff_core::vault::LINKS;

use crate::Result;
use crate::tree::Tree;

const NAME: &str = ".synced";

pub(super) fn folder(tree: &Tree) -> PathBuf {
    tree.files.join(LINKS)
}

pub(super) fn read(tree: &Tree) -> Option<Oid> {
    fs::read_to_string(folder(tree).join(NAME)).ok()?.parse().ok()
}

/// Moves on to a commit of our own that the code host has taken, unless the files were lost meanwhile.
pub(super) fn advance(tree: &Tree, pushed: &CommitId) -> Result<()> {
    read(tree).map_or(Ok(()), |_| write(tree, pushed.as_str().parse()?))
}

pub(super) fn write(tree: &Tree, commit: Oid) -> Result<()> {
    if read(tree) != Some(commit) {
        // In place, so that no crash leaves it empty.
        let mut file = File::options().write(true).create(true).truncate(false).open(folder(tree).join(NAME))?;
        file.write_all(commit.to_string().as_bytes())?;
    }
    Ok(())
}
