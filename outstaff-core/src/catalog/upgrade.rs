//! Brings a team's files up to a newer stock catalog, keeping their edits.

use std::ops::Range;

use diffy::{DiffOptions, IncompleteHunkStyle, MergeOptions};

use super::Files;

words! {
    /// What an upgrade does with a file.
    pub enum Change {
        /// It is new in the stock catalog.
        Added = "added",
        /// The team never changed it, so it takes the new text.
        Updated = "updated",
        /// The team never changed it, and the stock catalog no longer has it.
        Removed = "removed",
        /// It has both the team's edits and the stock catalog's.
        Merged = "merged",
        /// Both changed the same lines, which are marked.
        Conflict = "conflict",
        /// The team's text stays: it was not ejected, or the stock catalog no longer has the file.
        Kept = "kept",
    }
}

/// The outcome of an upgrade.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Upgrade {
    /// The team's files afterwards.
    pub files: Files,
    /// The stock text that each now derives from, for the next upgrade.
    pub base: Files,
    /// What happened to each file that is worth a word.
    pub changes: Vec<(String, Change)>,
}

/// Merges what changed from `base`, the stock files as they were ejected, to `stock` into the team's files. A file
/// that the team deleted stays deleted.
pub fn upgrade(base: &Files, own: &Files, stock: &Files) -> Upgrade {
    let mut upgrade = Upgrade { files: own.clone(), base: stock.clone(), changes: Vec::new() };
    let paths: std::collections::BTreeSet<_> = base.keys().chain(stock.keys()).collect();
    for path in paths {
        let (text, change) = match (base.get(path), own.get(path), stock.get(path)) {
            // Markers must not be merged as if they were edits, so the file waits at its base until they are gone.
            (was, Some(ours), _) if conflict_in(ours).is_some() => {
                upgrade.base.extend(was.map(|was| (path.clone(), was.clone())));
                (Some(ours.clone()), Change::Conflict)
            }
            (was, ours, theirs) if was == theirs || ours == theirs => continue,
            (Some(_), None, _) => continue,
            (None, None, theirs) => (theirs.cloned(), Change::Added),
            (was, ours, None) if was == ours => (None, Change::Removed),
            (was, ours, theirs) if was == ours => (theirs.cloned(), Change::Updated),
            (Some(was), Some(ours), Some(theirs)) => {
                match MergeOptions::new().set_incomplete_hunk_style(IncompleteHunkStyle::Git).merge(was, ours, theirs) {
                    Ok(merged) => (Some(merged), Change::Merged),
                    Err(marked) => (Some(marked), Change::Conflict),
                }
            }
            (_, ours, _) => (ours.cloned(), Change::Kept),
        };
        upgrade.files.remove(path);
        upgrade.files.extend(text.map(|text| (path.clone(), text)));
        upgrade.changes.push((path.clone(), change));
    }
    upgrade
}

/// The first line that opens or closes a conflict.
pub(super) fn conflict_in(text: &str) -> Option<Range<usize>> {
    let markers = ["<<<<<<< ours", "||||||| original", ">>>>>>> theirs"].into_iter();
    let places = markers.flat_map(|marker| text.match_indices(marker)).map(|(at, marker)| at..at + marker.len());
    places.filter(|place| place.start == 0 || text[..place.start].ends_with('\n')).min_by_key(|place| place.start)
}

/// For each file of `to` that is not the same in `from`, a unified diff.
pub fn diff(from: &Files, to: &Files) -> Files {
    let changed = to.iter().filter(|&(path, text)| from.get(path) != Some(text));
    let patch = |(path, text): (&String, &String)| {
        let mut options = DiffOptions::new();
        options.set_original_filename(format!("a/{path}")).set_modified_filename(format!("b/{path}"));
        (path.clone(), options.create_patch(from.get(path).map_or("", String::as_str), text).to_string())
    };
    changed.map(patch).collect()
}
