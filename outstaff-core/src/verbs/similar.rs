//! Which open tickets a new one may be a duplicate of.

use std::collections::VecDeque;

use crate::ticket::Ticket;

const STOP_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "in", "into", "is", "it", "its", "of", "on", "or",
    "our", "that", "the", "this", "to", "with",
];

const MOST_NAMED: usize = 3;

/// The titles of the newest open tickets.
#[derive(Clone, Debug, Default)]
pub struct Titles(VecDeque<(Vec<String>, Ticket)>);

impl Titles {
    /// How many are kept, so that a comparison costs the same on any board.
    pub const MOST: usize = 500;

    /// The titles of these tickets, which come newest first.
    pub fn of(tickets: Vec<Ticket>) -> Self {
        Self(tickets.into_iter().take(Self::MOST).map(|ticket| (words(&ticket.title), ticket)).collect())
    }

    /// Takes in a ticket that was just filed, and gives the newest few others with a similar title: the same words,
    /// or at least two shared ones that make up three quarters of the longer title.
    pub fn add(&mut self, new: &Ticket) -> Vec<Ticket> {
        let own = words(&new.title);
        let alike = |theirs: &[String]| {
            let shared = theirs.iter().filter(|word| own.binary_search(word).is_ok()).count();
            let longer = own.len().max(theirs.len());
            (shared > 0 && shared == longer) || (shared >= 2 && 4 * shared >= 3 * longer)
        };
        let similar = self.0.iter().filter(|(theirs, other)| other.key != new.key && alike(theirs));
        let similar = similar.take(MOST_NAMED).map(|(_, other)| other.clone()).collect();
        if !new.status.is_closed() && self.0.iter().all(|(_, other)| other.key != new.key) {
            self.0.push_front((own, new.clone()));
            self.0.truncate(Self::MOST);
        }
        similar
    }
}

fn words(title: &str) -> Vec<String> {
    let title = title.to_lowercase();
    let all = title.split(|c: char| !c.is_alphanumeric());
    let mut words: Vec<_> =
        all.filter(|word| !word.is_empty() && !STOP_WORDS.contains(word)).map(String::from).collect();
    words.sort_unstable();
    words.dedup();
    words
}
