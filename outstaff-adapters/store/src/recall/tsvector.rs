//! The index in PostgreSQL. A tag is its letter and then its value.

use sea_orm::Value;

use super::{Dialect, Tag, parameter};

/// No more of a text is indexed, which keeps its `tsvector` within the server's limit.
const MOST_CHARS: usize = 50_000;

pub(super) struct Tsvector;

/// A text with no accents, and with spaces for its punctuation. The server's parser would take a path, an address or
/// the `-12` of `ACME-12` as one word.
fn plain(text: &str) -> String {
    let unaccented = format!(r"regexp_replace(normalize(left({text}, {MOST_CHARS}), NFD), '[\u0300-\u036f]', '', 'g')");
    format!(r"regexp_replace({unaccented}, '[\u0001-\u002f:-@\u005b-\u0060\u007b-\u00bf\u2000-\u206f]+', ' ', 'g')")
}

impl Dialect for Tsvector {
    // The stock `english` leaves common words out, and `not` is worth finding.
    fn create(&self) -> &'static str {
        "CREATE TEXT SEARCH DICTIONARY office_stems (TEMPLATE = snowball, LANGUAGE = english);
        CREATE TEXT SEARCH CONFIGURATION office_words (COPY = simple);
        ALTER TEXT SEARCH CONFIGURATION office_words ALTER MAPPING FOR asciiword, word WITH office_stems;
        CREATE TABLE office_recall (rowid bigint PRIMARY KEY, text tsvector NOT NULL, tags text[] NOT NULL);
        CREATE INDEX office_recall_by_text_tags ON office_recall USING gin (text, tags)"
    }

    fn entry(&self) -> (String, String) {
        let tags = Tag::COLUMNS.map(|(tag, column)| format!("concat('{}', {column})", tag.letter()));
        (format!("to_tsvector('office_words', {})", plain("m.text")), format!("ARRAY[{}]", tags.join(", ")))
    }

    fn condition(&self, terms: &[String], choices: &[Vec<(Tag, String)>], values: &mut Vec<Value>) -> String {
        let mut parts = vec!["true".to_owned()];
        for term in terms {
            let words = plain(&parameter(values, term.clone()));
            parts.push(format!("office_recall.text @@ phraseto_tsquery('office_words', {words})"));
        }
        for tags in choices {
            let tags = tags.iter().map(|(tag, value)| parameter(values, format!("{}{value}", tag.letter())));
            parts.push(format!("office_recall.tags && ARRAY[{}]", Vec::from_iter(tags).join(", ")));
        }
        parts.join(" AND ")
    }

    fn join(&self) -> &'static str {
        "JOIN"
    }

    fn unindexed(&self) -> &'static str {
        ""
    }
}
