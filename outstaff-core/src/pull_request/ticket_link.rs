//! Which ticket a pull request is for.

use std::sync::LazyLock;

use regex::Regex;

use super::{NewPullRequest, PullRequest};
use crate::ids::{Branch, TicketKey};

const KEY: &str = "[A-Za-z][A-Za-z0-9]*-[0-9]+";

/// Each candidate costs a read of the tracker.
const MOST_CANDIDATES: usize = 8;

static ANY_KEY: LazyLock<Regex> = LazyLock::new(|| pattern("{key}").expect("the pattern is valid"));
static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u:\b(?:close[sd]?|closing|fix(?:e[sd]|ing)?|resolve[sd]?|resolving):?\s+){key}")
        .expect("the pattern is valid")
});

fn pattern(text: &str) -> Result<Regex, regex::Error> {
    Regex::new(&text.replace("{key}", &format!("(?<key>{KEY})")))
}

words! {
    /// Where a pull request names its ticket.
    pub enum LinkedBy {
        /// In the name of its branch.
        Branch = "branch",
        /// In its title.
        Title = "title",
        /// After a closing keyword in its description.
        Keyword = "keyword",
        /// In its description, by one of the repository's own patterns.
        Pattern = "pattern",
    }
}

/// The first few things in a text that look like a ticket's key.
pub fn ticket_keys_in(text: &str) -> impl Iterator<Item = TicketKey> {
    ANY_KEY.find_iter(text).take(MOST_CANDIDATES).map(|key| key.as_str().to_ascii_uppercase().into())
}

/// The keys that a pull request names as its ticket, best first. It belongs to the first that the tracker knows.
///
/// `patterns` are the repository's `ticket_link` entries: literal text around `{key}`, in any case.
pub fn ticket_candidates(pr: &PullRequest, patterns: &[String]) -> Vec<(TicketKey, LinkedBy)> {
    candidates(&pr.head_ref, &pr.title, &pr.body, patterns)
}

impl NewPullRequest {
    /// What [`ticket_candidates`] will give once it is opened.
    pub fn ticket_candidates(&self, patterns: &[String]) -> Vec<(TicketKey, LinkedBy)> {
        candidates(&self.head, &self.title, &self.body, patterns)
    }
}

fn candidates(head: &Branch, title: &str, body: &str, patterns: &[String]) -> Vec<(TicketKey, LinkedBy)> {
    let own: Vec<Regex> = patterns
        .iter()
        .filter_map(|text| text.split_once("{key}"))
        .filter_map(|(before, after)| {
            pattern(&format!("(?i:{}){{key}}(?i:{})", regex::escape(before), regex::escape(after))).ok()
        })
        .collect();
    let places = [
        (&*ANY_KEY, head.as_str(), LinkedBy::Branch),
        (&*ANY_KEY, title, LinkedBy::Title),
        (&*CLOSING, body, LinkedBy::Keyword),
    ];
    let mut found: Vec<(TicketKey, LinkedBy)> = Vec::new();
    for (regex, text, by) in places.into_iter().chain(own.iter().map(|regex| (regex, body, LinkedBy::Pattern))) {
        for captures in regex.captures_iter(text).take(MOST_CANDIDATES) {
            let key = TicketKey::new(captures["key"].to_ascii_uppercase());
            if found.iter().all(|(known, _)| *known != key) {
                found.push((key, by));
            }
        }
    }
    found.truncate(MOST_CANDIDATES);
    found
}
