//! The part of a moment that a search found it by.

use super::{Moment, RecallQuery};
use crate::text::clip;

const CHARS: usize = 300;

/// How many words come before the first that was sought.
const LEAD: usize = 8;

impl Moment {
    /// The same moment with its text on one line, cut down to the place where the query's words first show.
    #[must_use]
    pub fn excerpted(self, query: &RecallQuery) -> Self {
        // The store knows the real stems. To find the place, a word without its ending will do.
        let stem = |term: &String| {
            let term = term.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
            term.chars().take(term.chars().count().saturating_sub(3).max(3)).collect::<String>()
        };
        let stems: Vec<_> = query.terms.iter().map(stem).collect();
        let words: Vec<_> = self.text.split_whitespace().collect();
        let is_sought = |word: &&str| {
            let word = word.to_lowercase();
            stems.iter().any(|stem| word.contains(stem))
        };
        let is_short = self.text.chars().nth(CHARS).is_none();
        let from = words.iter().position(is_sought).filter(|_| !is_short).unwrap_or(0).saturating_sub(LEAD);
        let text = format!("{}{}", if from > 0 { "…" } else { "" }, words[from..].join(" "));
        Self { text: clip(&text, CHARS).into_owned(), ..self }
    }
}
