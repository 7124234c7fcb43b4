//! The traits between Outstaff's loops and the outside world.
//!
//! The six large ports are [`Vcs`], [`Tracker`], [`Knowledge`], [`Chat`], [`Runtime`] and [`Store`]. A team file
//! chooses adapters for the first five by name, from a [`Registry`]. With the feature `testing`, each has a mock and
//! a suite in `contract` that every adapter must pass.
//!
//! # Other crates' types
//!
//! The ports speak in our own types, but for these. Their crates are re-exported, so an adapter needs no matching version.
//!
//! - [`serde_json::Value`] is a tool's schema and options, which are any JSON by definition, and [`serde`] reads a
//!   delivery into an adapter's own types.
//! - [`tokio`]'s `AsyncRead` and `AsyncWrite` are a [`Process`]'s streams. Traits of ours would only cut them off from
//!   every reader and codec.
//! - [`macro@async_trait`] goes on each implementation of a port.

mod bell;
mod chat;
mod checkouts;
mod clock;
#[cfg(feature = "testing")]
pub mod contract;
mod disk;
mod doctor;
mod error;
mod files;
mod knowledge;
mod launcher;
mod link;
mod mail;
mod notifier;
mod queries;
mod records;
mod registry;
mod runtime;
mod secrets;
mod setup;
mod stop;
mod store;
mod tool_servers;
mod tracker;
mod transcripts;
mod vaults;
mod vcs;
mod verbs;
mod waiting;
mod webhook;

pub use async_trait::async_trait;
pub use bell::*;
pub use chat::*;
pub use checkouts::*;
pub use clock::*;
pub use disk::*;
pub use doctor::*;
pub use error::*;
pub use files::*;
pub use knowledge::*;
pub use launcher::*;
pub use link::*;
pub use mail::*;
pub use notifier::*;
pub use queries::*;
pub use records::*;
pub use registry::*;
pub use runtime::*;
pub use secrets::*;
pub use setup::*;
pub use stop::*;
pub use store::*;
pub use tool_servers::*;
pub use tracker::*;
pub use transcripts::*;
pub use vaults::*;
pub use vcs::*;
pub use verbs::*;
pub use waiting::*;
pub use webhook::*;
pub use {serde, serde_json, tokio};
