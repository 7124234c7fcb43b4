//! The model's credential.

use hyper::header::{AUTHORIZATION, HeaderName, HeaderValue};
use outstaff_ports::{ExposeSecret, PortError, PortResult, Secrets};

/// The CLI behaves differently for each, so its stand-in is of the same kind as the real one.
#[derive(Clone, Copy)]
pub(crate) enum CredentialKind {
    ApiKey,
    Subscription,
}

impl CredentialKind {
    pub(crate) const fn variable(self) -> &'static str {
        match self {
            Self::ApiKey => "ANTHROPIC_API_KEY",
            Self::Subscription => "CLAUDE_CODE_OAUTH_TOKEN",
        }
    }

    /// How to get a new one.
    pub(crate) fn source(self) -> &'static str {
        match self {
            Self::ApiKey => "make a key at https://platform.claude.com",
            Self::Subscription => "run `claude setup-token`",
        }
    }

    /// The header that carries it, and what comes before it there.
    pub(super) fn header(self) -> (HeaderName, &'static str) {
        match self {
            Self::ApiKey => (HeaderName::from_static("x-api-key"), ""),
            Self::Subscription => (AUTHORIZATION, "Bearer "),
        }
    }
}

pub(crate) struct Credential {
    pub(super) kind: CredentialKind,
    /// The whole value of its header, marked as sensitive.
    pub(super) value: HeaderValue,
}

impl Credential {
    /// The API key if there is one, as in Claude Code itself, or else the subscription's token.
    pub(crate) fn find(secrets: &dyn Secrets) -> PortResult<Self> {
        let kinds @ [key, token] = [CredentialKind::ApiKey, CredentialKind::Subscription];
        for kind in kinds {
            let Some(secret) = secrets.get(kind.variable())? else { continue };
            let secret = secret.expose_secret().trim();
            let value = HeaderValue::try_from(format!("{}{secret}", kind.header().1));
            let mut value = value.ok().filter(|_| !secret.is_empty()).ok_or_else(|| {
                PortError::NotSetUp(format!("{} is blank or has a line break in it. Set it again.", kind.variable()))
            })?;
            value.set_sensitive(true);
            return Ok(Self { kind, value });
        }
        Err(PortError::NotSetUp(format!(
            "Claude Code has no credential. With a Claude subscription, {} and set {} to what it prints. Or {} and set \
             {} to it.",
            token.source(),
            token.variable(),
            key.source(),
            key.variable()
        )))
    }
}
