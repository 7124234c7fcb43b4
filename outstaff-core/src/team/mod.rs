//! The team file, and the team that it describes.

mod file;
mod roster;

pub use file::*;
pub use roster::{Member, System, Team};
