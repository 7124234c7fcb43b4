//! The office's state machine, in stories on a test bed.

mod acts;
mod alerts;
mod bed;
mod budgets;
mod chat;
mod closing;
mod connections;
mod context;
mod filing;
mod hand_backs;
mod idle;
mod intake;
mod journeys;
mod late_input;
mod memory;
mod merges;
mod moments;
mod notices;
mod properties;
mod pull_requests;
mod questions;
mod queue;
mod random_story;
mod retries;
mod steering;
mod usage;
