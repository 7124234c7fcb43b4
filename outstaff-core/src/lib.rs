//! Outstaff's domain model and every decision, with no I/O.
//!
//! Nothing here is async, reads a clock, draws a random number or touches a file: time and ids are arguments. The
//! office and the agent feed these functions what they observe, and carry out what comes back.
//!
//! | To | Start from |
//! |---|---|
//! | write a policy, and test it | [`policies::Policy`], [`policies::Case`], [`scenario::run`] |
//! | follow and query an embedded team | [`office::Activity`], [`pipeline::Trace`], [`failure::Failure`] |
//! | write an adapter | [`adapter`], [`event`], [`ids`], and its port's [`ticket`], [`pull_request`], [`doc`] or [`chat`] |
//! | read a team file | [`team`] |
//!
//! Most of the rest is public for the crates of the office and the agent.

#[macro_use]
mod naming;

pub mod act;

pub mod adapter;

pub mod catalog;

pub mod chat;

pub mod doc;

pub mod doctor;

pub mod event;

pub mod failure;

pub mod ids;

mod index;

pub mod ledger;

pub mod limits;

pub mod mail;

pub mod notes;

pub mod office;

pub mod permissions;

pub mod pipeline;

pub mod policies;

pub mod promises;

pub mod prompt;

pub mod protocol;

pub mod pull_request;

pub mod recall;

mod recurrence;

pub mod repository;

pub mod round;

pub mod sandbox;

pub mod scenario;

pub mod scheduler;

pub mod spend;

pub mod team;

pub mod text;

pub mod ticket;

pub mod time;

pub mod transcript;

pub mod vault;

pub mod verbs;

mod wake;

pub mod work;

pub mod world;

pub mod yaml;

pub use naming::UnknownWord;
