//! The host's clock, secrets and processes.

mod clock;
mod environment;
mod launcher;
mod sandbox;
mod secrets;
mod transcripts;
