//! The verbs: what an agent or a human can do. Each is defined once, and its command, its model tool, its HTTP route
//! and its manual entry all come from that definition.

mod definition;

pub use definition::{Answer, Audience, OptionKind, VerbOption, VerbSpec};

/// Every verb, in the order of the manual.
pub const ALL: &[VerbSpec] = &[];
