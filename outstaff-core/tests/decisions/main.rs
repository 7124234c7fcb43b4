//! The core's decisions, through its public interface.

mod rounds;
mod team;
