//! Other people's text, set so that it cannot pass for ours.
//!
//! No delimiter ends a quotation, so none can be forged: a block has a mark on every line, and a phrase is a JSON
//! string on one line.

use std::fmt::Display;

use crate::text::{clip, printable};

const PHRASE_LIMIT: usize = 300;

fn ends_line(c: char) -> bool {
    matches!(c, '\n' | '\u{2028}' | '\u{2029}')
}

/// The text with `> ` before each line.
pub(crate) fn block(text: &str) -> String {
    let lines: Vec<_> =
        printable(text.trim_end()).split(ends_line).map(|line| format!("> {line}").trim_end().to_owned()).collect();
    lines.join("\n")
}

/// A title or a name, in double quotes on one line.
pub(crate) fn phrase(text: &str) -> String {
    serde_json::Value::from(printable(&clip(text, PHRASE_LIMIT)).replace(ends_line, " ")).to_string()
}

/// A login, branch or path: as it is when it is one plain word, or else as a phrase.
pub(crate) fn word(text: impl Display) -> String {
    let text = text.to_string();
    let plain = |c: char| c.is_alphanumeric() || "-_./:#[]".contains(c);
    if text.len() <= PHRASE_LIMIT && text.chars().all(plain) { text } else { phrase(&text) }
}

/// The items with commas between them.
pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
