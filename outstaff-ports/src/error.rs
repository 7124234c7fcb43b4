//! The one error of every port.

use std::fmt::Display;
use std::time::Duration;

use outstaff_core::failure::Failure;

/// What a port answers.
pub type PortResult<T> = Result<T, PortError>;

/// Why a port did not do what was asked. The variant tells the caller what to do next; the text is for a person,
/// in whole sentences, and holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PortError {
    /// Too many requests: try again later.
    #[error("The service asks us to slow down.")]
    RateLimited {
        /// How long to wait, if the service says.
        retry_after: Option<Duration>,
    },
    /// An outage: try again later. A write may or may not have taken effect.
    #[error("{0}")]
    Unavailable(String),
    /// The thing does not exist.
    #[error("{0}")]
    NotFound(String),
    /// The caller may not do that.
    #[error("{0}")]
    Forbidden(String),
    /// The request is wrong, or does not fit the state of things. Repeating it will not help.
    #[error("{0}")]
    Refused(String),
    /// The adapter or its service cannot do that.
    #[error("{0}")]
    Unsupported(String),
    /// The adapter cannot work until someone installs or configures something.
    #[error("{0}")]
    NotSetUp(String),
}

impl PortError {
    /// An outage, from what was being done and the error that stopped it.
    pub fn unavailable(doing: impl Display, cause: impl Display) -> Self {
        Self::Unavailable(format!("Could not {doing}: {cause}"))
    }

    /// Whether waiting can help.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::RateLimited { .. } | Self::Unavailable(_))
    }
}

impl From<PortError> for Failure {
    fn from(error: PortError) -> Self {
        let code = match error {
            PortError::RateLimited { .. } => "rate_limited",
            PortError::Unavailable(_) => "unavailable",
            PortError::NotFound(_) => "not_found",
            PortError::Forbidden(_) => "forbidden",
            PortError::Refused(_) => "refused",
            PortError::Unsupported(_) => "unsupported",
            PortError::NotSetUp(_) => "not_set_up",
        };
        Self::new(code, error.to_string())
    }
}

/// The last in an error's chain of causes, which is where an HTTP client says what went wrong.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
