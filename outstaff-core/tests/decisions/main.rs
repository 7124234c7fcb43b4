//! The core's decisions, through its public interface.

mod catalog;
mod generated;
mod ledger;
mod office;
mod permissions;
mod pipeline;
mod policies;
mod rounds;
mod sandbox;
mod scenarios;
mod team;
mod vaults;
