//! The office's state machine, in stories on a test bed.

mod acts;
mod bed;
mod closing;
mod connections;
mod context;
mod hand_backs;
mod idle;
mod intake;
mod journeys;
mod late_input;
mod memory;
mod merges;

mod properties;
mod pull_requests;
mod queue;

mod random_story;
mod retries;
