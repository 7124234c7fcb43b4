//! What agents are told about their work: roles, the process for each kind of round, and templates.
//!
//! The stock catalog is embedded. A team's own files take the place of the stock ones of the same name.

mod check;
mod commands;
mod fill;
mod role;
mod stock;
mod tags;
mod upgrade;
mod working_files;

use std::collections::BTreeMap;

pub use check::FileProblems;
pub use commands::unknown_commands;
pub(crate) use fill::{RoundFacts, Setting};
pub use role::{Role, Roles, new_role, role_file};
pub use stock::stock_files;
pub use upgrade::{Change, Upgrade, diff, upgrade};
pub use working_files::Layout;

/// Text files by their path, which has `/` between its parts.
pub type Files = BTreeMap<String, String>;

/// The stock catalog with a team's own files laid over it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Catalog {
    /// Only those that differ from the stock ones, so that an ejected catalog costs as much as its edits.
    own: Files,
}

impl Catalog {
    /// The catalog of a team with these files. [`Catalog::check`] says what is wrong with them.
    pub fn with(mut own: Files) -> Self {
        own.retain(|path, text| stock::file(path) != Some(text));
        Self { own }
    }

    /// The text of a file: the team's, or else the stock one.
    pub fn file(&self, path: &str) -> Option<&str> {
        self.own.get(path).map(String::as_str).or_else(|| stock::file(path))
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        let stock = stock::FILES.iter().map(|&(path, _)| path).filter(|&path| !self.own.contains_key(path));
        self.own.keys().map(String::as_str).chain(stock)
    }
}
