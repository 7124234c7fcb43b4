//! Shortening and showing text that other people wrote.

use std::borrow::Cow;

/// Longer text is no slip for a name, and comparing it would take long.
const LONGEST_SLIP: usize = 80;

/// A file's text without what only tells how it was saved: a byte-order mark, and its kind of line end.
pub fn as_typed(saved: &str) -> String {
    saved.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// At most `limit` characters of the text, the last of them `…` where some were left out.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit || text.chars().nth(limit).is_none() {
        return text.into();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// The first line that is not blank, clipped to `limit` characters.
pub fn first_line(text: &str, limit: usize) -> Cow<'_, str> {
    clip(text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default(), limit)
}

/// `1 ticket`, `2 tickets`.
pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// The text without anything that a terminal would obey: control characters other than line feed and tab, and the
/// marks that reorder what is shown, become `�`. Carriage returns are dropped.
pub fn printable(text: &str) -> Cow<'_, str> {
    let obeyed = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(obeyed) {
        return text.into();
    }
    text.chars().filter(|&c| c != '\r').map(|c| if obeyed(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

/// The candidate that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = (typed.len() <= LONGEST_SLIP).then(|| typed.to_lowercase())?;
    let allowed = (typed.chars().count() / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(typed.len()) <= 4 * allowed)
        .map(|candidate| (strsim::osa_distance(&typed, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}
