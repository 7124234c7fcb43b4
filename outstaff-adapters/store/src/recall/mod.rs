//! Recall: moments are appended with each commit, and indexed in batches.
//!
//! The full-text index has a row for each moment and each agent who may recall it. A row's id is the agent's number
//! and then the moment's, so one agent's history is a range of ids in the order of recording, and a search stops at
//! its limit. Who and where are words in a column of their own, which makes a filter one more word to look for.

mod index;
mod search;

pub(crate) use index::{add, create_index};
pub(crate) use search::search;

/// How many bits of a row's id are the moment's.
const MOMENT_BITS: u32 = 40;

/// What a word in the column `tags` stands for. It is this letter, a value in hexadecimal, and a digit that keeps the
/// stemmer off it.
#[derive(Clone, Copy)]
enum Tag {
    Who = b'w' as isize,
    Subject = b's' as isize,
    Item = b'i' as isize,
}

/// The tag that every row has, for a search with nothing else to look for.
const ANY: &str = "any0";

impl Tag {
    fn letter(self) -> char {
        char::from(self as u8)
    }

    fn of(self, value: &str) -> String {
        format!("{}{}0", self.letter(), hex::encode(value))
    }

    /// The same in SQL, for a column.
    fn of_column(self, column: &str) -> String {
        format!("'{}' || hex(coalesce({column}, '')) || '0'", self.letter())
    }
}
