//! The Outstaff office: watches a team's systems and decides who should act.
//!
//! Every decision is taken in [`outstaff_core::office`]. This crate only connects that to ports: it observes,
//! lets the core decide, commits, and then acts.

mod artifacts;
mod builder;
mod calls;
mod channel;
mod doctor;
mod door;
mod errands;
mod leaving;
mod ledger;
mod observe;
mod queries;
mod records;
mod staffing;
mod submitting;
mod transcripts;
mod turns;
mod vaults;
mod waiting;
mod webhooks;

pub use builder::{Office, OfficeBuilder};
pub use leaving::let_go;
pub use ledger::{ledger_head, verify_ledger};
pub use transcripts::read_transcript;
pub use vaults::tend_vault;
