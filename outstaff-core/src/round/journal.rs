//! The entry that a round leaves for the rounds after it.

use std::fmt;

use crate::text::clip;
use crate::verbs::Handback;

const LABELS: [&str; 4] = ["Done", "Decisions", "Open", "Links"];
const FIELD_LIMIT: usize = 2000;
const MOST_LINKS: usize = 20;

/// What a round did, what it decided, what is open, and what is involved. `Display` gives the entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Journal([String; 4]);

impl Journal {
    /// The entry that `ost handback` was given, if it was given one.
    pub fn stated(handback: &Handback, summary: &str) -> Option<Self> {
        let Handback { done, decisions, open, links, .. } = handback;
        let text = |field: &Option<String>| field.clone().unwrap_or_default();
        (done.is_some() || decisions.is_some() || open.is_some() || !links.is_empty())
            .then(|| Self([done.as_deref().unwrap_or(summary).into(), text(decisions), text(open), links.join(", ")]))
    }

    /// The entry in a runtime's answer to the journal turn, if that has all four labels.
    pub fn parse(answer: &str) -> Option<Self> {
        let mut fields: [Option<String>; 4] = Default::default();
        let mut current = None;
        for line in answer.lines() {
            let labelled = line.split_once(':').and_then(|(label, rest)| {
                let label = label.trim_matches(['*', '-', '#', ' ']);
                Some((LABELS.iter().position(|known| known.eq_ignore_ascii_case(label))?, rest.trim_start_matches('*')))
            });
            current = labelled.map(|(at, _)| at).or(current);
            if let Some(at) = current {
                fields[at].get_or_insert_default().extend([labelled.map_or(line, |(_, rest)| rest), "\n"]);
            }
        }
        let [done, decisions, open, links] = fields;
        Some(Self([done?, decisions?, open?, links?]))
    }

    /// The entry that a last message makes.
    pub fn from_message(message: &str) -> Self {
        Self([message.to_owned(), String::new(), String::new(), links_in(message).join(", ")])
    }
}

impl fmt::Display for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = LABELS.iter().zip(&self.0).map(|(label, text)| match text.trim() {
            "" => format!("{label}: none"),
            text => format!("{label}: {}", clip(text, FIELD_LIMIT)),
        });
        f.write_str(&lines.collect::<Vec<_>>().join("\n"))
    }
}

/// The web addresses in a message, each once.
pub fn links_in(message: &str) -> Vec<String> {
    let words = message.split(|c: char| c.is_whitespace() || "<>()[]\"`|".contains(c));
    let mut links: Vec<String> = Vec::new();
    for link in words.map(|word| word.trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '\''])) {
        let is_address = link.starts_with("https://") || link.starts_with("http://");
        if is_address && link.len() <= FIELD_LIMIT && links.len() < MOST_LINKS && links.iter().all(|it| it != link) {
            links.push(link.to_owned());
        }
    }
    links
}
