//! The Model Context Protocol, as far as tools go: serving Outstaff's, and calling those of the team's `mcp_servers`.

mod client;
mod loopback;
mod remote;
mod server;

pub use client::McpConnector;
pub use loopback::LoopbackServer;
pub use outstaff_driver::in_words;
pub use server::{SERVER, answer, greeting, listing, unreadable};

/// The versions of the protocol that we speak, the latest first. They do not differ in what we use.
const VERSIONS: &[&str] = &["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
