//! Reading the YAML files that people write, with every problem found at once and each in its place.
//!
//! The text is parsed into a tree that knows its positions, and serde types are read from that tree by a
//! deserializer that notes a fault and carries on. The types are thus the only schema there is.

mod access;
mod fault;
mod list;
mod parse;
mod problem;
mod reader;
mod render;
mod shapes;
mod spot;
mod tree;

use serde::de::DeserializeOwned;

pub(crate) use list::WrittenList;
pub(crate) use problem::{MOST_PROBLEMS, meant, quoted, suggest};
pub use problem::{Problem, Severity};
pub use render::{Style, render};
pub use shapes::{TextOr, one_or_many};
pub(crate) use spot::Spot;

use problem::Report;
use reader::{Name, Reader};
use tree::Node;

/// Reads a file, or lists all that is wrong with it, in the order of its lines.
///
/// - A key that a struct lacks is a problem, with or without `deny_unknown_fields`.
/// - A scalar is what its field needs it to be: `1.10` and `no` stay text in a `String`.
/// - A key with no value is an empty list, map or section.
/// - An enum's variant is a word, or a map with one key.
/// - What `try_from` or a `Deserialize` refuses is reported at the value, in its words.
///
/// `untagged` and `flatten` hide values from all this: use [`TextOr`] and [`one_or_many`].
pub fn read<T: DeserializeOwned>(source: &str) -> Result<T, Vec<Problem>> {
    let (value, problems) = read_and_check(source, |value, _| value);
    value.ok_or(problems)
}

/// Reads a file and lets `check` look for further problems. There is a value only if none is an error.
///
/// `check` is called on a faulty file too, with blanks in place of the faulty values; what it reports of those is
/// not heard.
pub(crate) fn read_and_check<T: DeserializeOwned, U>(
    source: &str,
    check: impl FnOnce(T, Spot<'_>) -> U,
) -> (Option<U>, Vec<Problem>) {
    let report = Report::default();
    let value = parse::parse(source, &report).and_then(|root: Node| {
        let value = Reader { node: &root, name: Name::File, report: &report }.read()?;
        Some(check(value, Spot::root(&root, &report)))
    });
    let problems = report.finish();
    (value.filter(|_| problems.iter().all(|problem| problem.severity != Severity::Error)), problems)
}

/// One line of text as the value of a key in block style, quoted if it has to be.
pub(crate) fn scalar(line: &str) -> String {
    serde_yaml::to_string(line).expect("text can always be written").trim_end().to_owned()
}

/// What a word says where only yes or no can be meant. Anywhere else, `on` and `no` are text.
pub(crate) fn switch(word: &str) -> Option<bool> {
    let among = |words: [&str; 3]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    if among(["true", "yes", "on"]) { Some(true) } else { among(["false", "no", "off"]).then_some(false) }
}
