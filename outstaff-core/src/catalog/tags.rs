//! The tags of a text, found without parsing it. MiniJinja recurses once for each operator in a tag and each `elif`,
//! with no bound of its own, so a text is measured before it gets there.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Match, Regex};

use crate::limits::{CATALOG_ELIFS, CATALOG_TAG_BYTES};

/// A comment or raw text, which are passed over, or a tag up to the first brace outside its strings.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"\{#.*?(?:#\}|\z)";
    let raw = r"\{%[-+]?(?-u:\s)*raw(?-u:\s)*[-+]?%\}.*?(?:\{%[-+]?(?-u:\s)*endraw|\z)";
    let tag = r#"(?<tag>\{[{%](?:"(?:[^"\\]|\\.?)*"?|'(?:[^'\\]|\\.?)*'?|[^{}"'])*(?:\{|\}\}?)?)"#;
    Regex::new(&format!("(?s){comment}|{raw}|{tag}")).expect("the pattern is valid")
});

fn tags(text: &str) -> impl Iterator<Item = Match<'_>> {
    TAG.captures_iter(text).filter_map(|found| found.name("tag"))
}

/// The first tag that is past a limit, and what to do about it.
pub(super) fn excess(text: &str) -> Option<(Range<usize>, String)> {
    let mut elifs = 0;
    tags(text).find_map(|tag| {
        elifs += usize::from(tag.as_str()[2..].trim_start_matches(['-', '+']).trim_start().starts_with("elif"));
        // Behind a brace of its own, a tag could go on for any length.
        let message = if tag.len() > CATALOG_TAG_BYTES || tag.as_str().ends_with('{') {
            format!(
                "a tag must close within {CATALOG_TAG_BYTES} bytes, with no brace inside; put braces that are only \
                 text between `{{% raw %}}` and `{{% endraw %}}`"
            )
        } else if elifs > CATALOG_ELIFS {
            format!("a file may have {CATALOG_ELIFS} `elif`; move some to a part, and include that")
        } else {
            return None;
        };
        Some((tag.start()..tag.start() + 2, message))
    })
}

/// Each word that stands in a tag, and where.
pub(super) fn words(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    tags(text).flat_map(|tag| {
        let is_gap = |c: char| !c.is_alphanumeric() && c != '_';
        tag.as_str().split_inclusive(is_gap).scan(tag.start(), move |at, piece| {
            let (word, start) = (piece.trim_end_matches(is_gap), std::mem::replace(at, *at + piece.len()));
            Some((word, start..start + word.len()))
        })
    })
}
