//! The socket by which a round's commands reach their agent. A connection carries one request and its answer, each
//! JSON up to the end of its stream.

mod client;
mod server;

use std::path::PathBuf;

pub use client::RoundClient;
use serde::{Deserialize, Serialize};
pub(crate) use server::serve;

#[derive(Serialize, Deserialize)]
struct Request {
    secret: String,
    wish: Wish,
}

#[derive(Serialize, Deserialize)]
enum Wish {
    /// Answered with `Result<Answer, Failure>`.
    Verb { name: String, options: serde_json::Value, cwd: Option<PathBuf> },
    /// Answered with `Result<String, Failure>`.
    GitCredential(String),
}
