//! The verbs: what an agent or a human can do. Each is defined once, and its command, its model tool, its HTTP route
//! and its manual entry all come from that definition.

#[macro_use]
mod options;

pub mod answers;
mod definition;
pub mod lookup;
mod mentions;
mod reviews;
mod similar;
mod tickets;
mod tools;
mod values;
mod vocabulary;

pub use answers::team as team_answer;
pub use definition::{Answer, Audience, OptionKind, VerbOption, VerbSpec};
pub use mentions::within_team;
pub use options::{TEXT_LIMIT, find};
pub use similar::Titles;
pub use tickets::filing_steps;
pub use values::{FILE_LIMIT, FileContent, LineComment, NumberField};
pub use vocabulary::*;
