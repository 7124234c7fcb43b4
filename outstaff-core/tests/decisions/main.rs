//! The core's decisions, through its public interface.

mod permissions;
mod rounds;
mod team;
