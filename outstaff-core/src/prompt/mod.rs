//! What an agent is told.

pub(crate) mod describe;
mod quoting;

pub(crate) use quoting::listed;
