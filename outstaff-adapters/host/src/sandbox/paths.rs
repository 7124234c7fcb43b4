//! Saying "this directory, but not that one inside it" to a kernel that takes only a list of what is open.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The path without symbolic links, as far as it exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolved = path.ancestors().find_map(|known| {
        let rest = path.strip_prefix(known).ok()?;
        Some(known.canonicalize().ok()?.components().chain(rest.components()).collect())
    });
    resolved.unwrap_or(path)
}

pub(super) fn within(path: &Path, dirs: &[PathBuf]) -> bool {
    dirs.iter().any(|dir| path.starts_with(dir))
}

/// Paths that cover `open`, apart from what is `closed` below any of them. A directory that holds something closed
/// gives way to its other entries.
pub(super) fn all_but(mut open: Vec<PathBuf>, closed: &[PathBuf]) -> Vec<OsString> {
    let mut whole = Vec::new();
    while let Some(path) = open.pop() {
        if closed.iter().any(|closed| closed.starts_with(&path) && *closed != path) {
            let entries = path.read_dir().into_iter().flatten().flatten();
            let unlinked = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
            open.extend(unlinked.map(|entry| entry.path()).filter(|entry| !closed.contains(entry)));
        } else {
            whole.push(path);
        }
    }
    whole.sort();
    whole.dedup_by(|later, earlier| later.starts_with(earlier));
    whole.into_iter().map(Into::into).collect()
}
