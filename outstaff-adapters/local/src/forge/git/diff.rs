//! What a branch changes since it left its base.

use git2::{Diff, DiffFormat, DiffOptions};
use outstaff_core::ids::CommitId;

use super::Graph;
use crate::fault::Outcome;
use crate::limits::{DIFF_BYTES, MIB};

impl Graph {
    /// With no base, everything is new.
    pub(in crate::forge) fn patch(&self, base: Option<&CommitId>, head: &CommitId) -> Outcome<String> {
        let mut diff = self.diff(base, head)?;
        diff.find_similar(None)?;
        let mut patch = Vec::new();
        let printed = diff.print(DiffFormat::Patch, |_, _, line| {
            if matches!(line.origin(), '+' | '-' | ' ') {
                patch.push(line.origin() as u8);
            }
            patch.extend_from_slice(line.content());
            patch.len() <= DIFF_BYTES
        });
        if patch.len() > DIFF_BYTES {
            patch.truncate(DIFF_BYTES);
            patch.extend(format!("\n[Cut at {} MiB. Fetch the branch to see the rest.]\n", DIFF_BYTES / MIB).bytes());
        } else {
            printed?;
        }
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }

    /// A file that was renamed is there under both of its names.
    pub(in crate::forge) fn changed_files(&self, base: &CommitId, head: &CommitId) -> Outcome<Vec<String>> {
        let diff = self.diff(Some(base), head)?;
        let paths = diff.deltas().filter_map(|delta| delta.new_file().path_bytes());
        let mut paths: Vec<_> = paths.map(|path| String::from_utf8_lossy(path).into_owned()).collect();
        paths.dedup();
        Ok(paths)
    }

    /// Whether a commit has a file or folder at this path.
    pub(in crate::forge) fn has_path(&self, commit: &CommitId, path: &str) -> Outcome<bool> {
        Ok(self.commit(commit)?.tree()?.get_path(path.as_ref()).is_ok())
    }

    fn diff(&self, base: Option<&CommitId>, head: &CommitId) -> Outcome<Diff<'_>> {
        let before = match base.map(|base| self.fork_point(base, head)).transpose()?.flatten() {
            Some(fork) => Some(self.commit(&fork)?.tree()?),
            None => None,
        };
        let mut options = DiffOptions::new();
        options.max_size(DIFF_BYTES as i64);
        Ok(self.0.diff_tree_to_tree(before.as_ref(), Some(&self.commit(head)?.tree()?), Some(&mut options))?)
    }
}
