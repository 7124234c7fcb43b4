//! The agent, between a scripted office and a runtime that each test plays, on the built-in workplace.

mod connection;
mod endings;
mod harness;
mod human_verbs;
mod notes;
mod probes;
mod relay;
mod repositories;
mod round_verbs;
mod rounds;
mod usage;
mod vault;
