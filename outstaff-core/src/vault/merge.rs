//! Merging two people's changes to a file of memories, with nobody there to settle a conflict.
//!
//! Git's own union merge will not do: it brings back a line that one side removed when the other added one next to it,
//! which is just what a revert and a new note look like.

use std::collections::HashSet;

use diffy::{DiffOptions, Line};

/// Past either, comparing line by line could take minutes.
const LARGEST_MERGED: usize = 1 << 20;
const MOST_LINES: usize = 10_000;

/// What one side did before a line of the base, and to it.
#[derive(Clone, Default)]
struct Edit<'a> {
    added: Vec<&'a str>,
    removes: bool,
}

/// A file with both sides' changes to `base`; `None` is a file that does not exist. A line that either removed is gone,
/// and the lines that either added are there, theirs first. Where that cannot be done, as for an image, ours is taken.
pub fn merge(base: Option<&[u8]>, theirs: Option<&[u8]>, ours: Option<&[u8]>) -> Option<Vec<u8>> {
    if theirs == base || theirs == ours {
        return ours.map(Vec::from);
    }
    if ours == base || (base.is_none() && ours == Some(b"") && theirs.is_some()) {
        return theirs.map(Vec::from);
    }
    let (Some(base_text), Some(their_text), Some(our_text)) = (as_lines(base), as_lines(theirs), as_lines(ours)) else {
        return ours.or(theirs).map(Vec::from);
    };
    let (mut merged, mut lines) = (String::new(), base_text.split_inclusive('\n'));
    for (their, our) in edits(&base_text, &their_text).into_iter().zip(edits(&base_text, &our_text)) {
        merged.extend(together(&their.added, &our.added));
        merged.extend(lines.next().filter(|_| !their.removes && !our.removes));
    }
    (!merged.is_empty() || (theirs.is_some() && ours.is_some())).then(|| merged.into())
}

/// The lines that both sides added at one place. The same change can arrive by both ways, and then counts once.
fn together<'a>(theirs: &[&'a str], ours: &[&'a str]) -> Vec<&'a str> {
    let shared = theirs.iter().zip(ours).take_while(|(one, other)| one == other).count();
    let (their_rest, our_rest) = (&theirs[shared..], &ours[shared..]);
    if our_rest.is_empty() || their_rest.windows(our_rest.len()).any(|lines| lines == our_rest) {
        return theirs.to_vec();
    }
    // A note stands by itself, while two paragraphs may well have a line in common.
    let is_list = our_rest.iter().all(|line| line.starts_with("- "));
    let known = HashSet::<_>::from_iter(their_rest.iter().filter(|_| is_list));
    theirs.iter().chain(our_rest.iter().filter(|line| !known.contains(line))).copied().collect()
}

/// Which of these versions a file most likely is, or was edited from: the one that has the most of its lines and then
/// the fewest others. Of equals it is the first.
pub fn nearest(file: Option<&[u8]>, versions: &[Option<&[u8]>]) -> Option<usize> {
    fn lines(content: Option<&[u8]>) -> HashSet<&[u8]> {
        content.unwrap_or_default().split_inclusive(|&byte| byte == b'\n').collect()
    }
    let found = lines(file);
    (0..versions.len()).min_by_key(|&at| {
        let version = lines(versions[at]);
        (versions[at] != file, found.difference(&version).count(), version.difference(&found).count())
    })
}

/// The text, with its last line ended.
fn as_lines(content: Option<&[u8]>) -> Option<String> {
    let text = str::from_utf8(content.unwrap_or_default()).ok();
    let is_small = |text: &&str| text.len() <= LARGEST_MERGED && text.lines().nth(MOST_LINES).is_none();
    let text = text.filter(is_small).filter(|text| !text.contains('\0'))?;
    Some(if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") })
}

/// An edit for each line of the base, and one for its end.
fn edits<'a>(base: &str, changed: &'a str) -> Vec<Edit<'a>> {
    let count = base.split_inclusive('\n').count();
    let (mut edits, mut at) = (vec![Edit::default(); count + 1], 0);
    let mut lines = changed.split_inclusive('\n');
    // With all of the base as context there is one hunk, which starts at its first line.
    let patch = DiffOptions::new().set_context_len(count).create_patch(base, changed);
    for line in patch.hunks().iter().flat_map(|hunk| hunk.lines()) {
        match *line {
            Line::Insert(_) => edits[at].added.extend(lines.next()),
            Line::Delete(_) => (edits[at].removes, at) = (true, at + 1),
            Line::Context(_) => (_, at) = (lines.next(), at + 1),
        }
    }
    edits
}
