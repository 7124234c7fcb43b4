//! An error as a person or a model reads it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// Why a command, verb or request did not succeed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// A stable name for scripts, such as `ticket.not_found`.
    pub code: Cow<'static, str>,
    /// The cause and then the remedy, in whole sentences.
    pub message: String,
}

impl Failure {
    /// A failure with this code and message.
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }
}
