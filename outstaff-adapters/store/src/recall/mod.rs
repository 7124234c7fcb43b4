//! Recall: moments are appended with each commit, and indexed in batches.
//!
//! The full-text index has a row for each moment and each agent who may recall it. A row's id is the agent's number
//! and then the moment's, so one agent's history is a range of ids in the order of recording, and a search stops at
//! its limit. Who and where are tags in a column of their own, which makes a filter one more thing to look for.

mod fts5;
mod index;
mod search;
mod tsvector;

use sea_orm::{ConnectionTrait, DbBackend, Value};

pub(crate) use index::{add, catch_up, create_index};
pub(crate) use search::search;

/// How many bits of a row's id are the moment's.
const MOMENT_BITS: u32 = 40;

/// What a value in the column `tags` stands for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tag {
    Who = b'w' as isize,
    Subject = b's' as isize,
    Item = b'i' as isize,
}

impl Tag {
    /// Each tag, with the column of the moment `m` that has its value.
    const COLUMNS: [(Self, &str); 3] = [(Self::Who, "m.who"), (Self::Subject, "m.subject"), (Self::Item, "m.item")];

    fn letter(self) -> char {
        char::from(self as u8)
    }
}

/// What differs between the databases' full-text indexes. Either is the table `office_recall (rowid, text, tags)`.
trait Dialect: Sync {
    fn create(&self) -> &'static str;

    /// The `text` and the `tags` of the moment `m`.
    fn entry(&self) -> (String, String);

    /// That a row has every term, and one tag of each choice. It adds its parameters to `values`.
    fn condition(&self, terms: &[String], choices: &[Vec<(Tag, String)>], values: &mut Vec<Value>) -> String;

    /// An inner join that had best go from left to right.
    fn join(&self) -> &'static str;

    /// What goes before a column whose index is not the one to use.
    fn unindexed(&self) -> &'static str;
}

fn dialect(database: &impl ConnectionTrait) -> &'static dyn Dialect {
    if database.get_database_backend() == DbBackend::Postgres { &tsvector::Tsvector } else { &fts5::Fts5 }
}

/// Adds a parameter, and gives its placeholder.
fn parameter(values: &mut Vec<Value>, value: String) -> String {
    values.push(value.into());
    format!("${}", values.len())
}
