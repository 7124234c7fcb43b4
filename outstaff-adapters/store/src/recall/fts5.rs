//! The index in SQLite. A tag is a word: its letter, its value in hexadecimal, and a digit that keeps the stemmer off it.

use sea_orm::Value;

use super::{Dialect, Tag, parameter};

/// The tag that every row has, for a search with nothing else to look for.
const ANY: &str = "any0";

pub(super) struct Fts5;

impl Dialect for Fts5 {
    fn create(&self) -> &'static str {
        "CREATE VIRTUAL TABLE office_recall USING fts5(
            text, tags, content = '', columnsize = 0, tokenize = 'porter unicode61 remove_diacritics 2')"
    }

    fn entry(&self) -> (String, String) {
        let tags =
            Tag::COLUMNS.map(|(tag, column)| format!("' {}' || hex(coalesce({column}, '')) || '0'", tag.letter()));
        ("m.text".into(), format!("'{ANY}' || {}", tags.join(" || ")))
    }

    fn condition(&self, terms: &[String], choices: &[Vec<(Tag, String)>], values: &mut Vec<Value>) -> String {
        // Between double quotes nothing is syntax.
        let phrase = |term: &String| format!("text: \"{}\"", term.replace('"', " "));
        let word = |(tag, value): &(Tag, String)| format!("{}{}0", tag.letter(), hex::encode(value));
        let any_of = |tags: &Vec<_>| format!("tags: ({})", Vec::from_iter(tags.iter().map(word)).join(" OR "));
        let mut parts: Vec<_> = terms.iter().map(phrase).chain(choices.iter().map(any_of)).collect();
        parts.extend(parts.is_empty().then(|| format!("tags: {ANY}")));
        format!("office_recall MATCH {}", parameter(values, parts.join(" AND ")))
    }

    fn join(&self) -> &'static str {
        "CROSS JOIN"
    }

    fn unindexed(&self) -> &'static str {
        "+"
    }
}
