//! Getting rid of what is no longer wanted, and of what a killed process left.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use outstaff_ports::{random_token, remove_tree};

/// The names in a directory; none if it cannot be read.
pub(crate) fn names_in(dir: &Path) -> impl Iterator<Item = String> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
}

/// Removes git's lock files from a git directory in which no git runs.
pub(crate) fn clear_locks(git_dir: &Path) {
    let mut dirs = vec![(git_dir.to_owned(), false), (git_dir.join("refs"), true)];
    while let Some((dir, deep)) = dirs.pop() {
        for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().ends_with(b".lock") {
                let _ = fs::remove_file(entry.path());
            } else if deep && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                dirs.push((entry.path(), true));
            }
        }
    }
}

/// Where things are moved to be deleted later, since a build's output can take seconds to delete.
pub(crate) struct Trash {
    dir: PathBuf,
    pub(crate) in_use: bool,
}

impl Trash {
    pub(crate) fn new(dir: PathBuf) -> Self {
        Self { dir, in_use: false }
    }

    /// Takes away what is at `path`, if anything.
    pub(crate) fn take(&mut self, path: &Path) -> io::Result<()> {
        let Ok(found) = path.symlink_metadata() else { return Ok(()) };
        // A directory that is read-only cannot be moved to another.
        if found.is_dir() && found.permissions().mode() & 0o200 == 0 {
            fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
        }
        self.in_use = true;
        fs::create_dir_all(&self.dir)?;
        fs::rename(path, self.dir.join(&random_token().expose()[..16]))
    }

    pub(crate) fn empty_later(&self) {
        if !self.in_use {
            return;
        }
        let dir = self.dir.clone();
        let empty = move || {
            for path in names_in(&dir).map(|name| dir.join(name)) {
                let _ = remove_tree(&path);
            }
        };
        // From a task, so that no thread of the pool starts as a copy of this confined one.
        tokio::spawn(async { tokio::task::spawn_blocking(empty).await });
    }
}
