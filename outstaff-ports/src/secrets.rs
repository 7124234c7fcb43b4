//! Secrets: where they come from, and how our own tokens are made and checked.

use std::collections::HashMap;
use std::fmt;

use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::PortResult;

/// A token, key or password. It cannot be printed or serialized by accident, and is wiped when it is dropped.
#[derive(Clone)]
pub struct Secret(SecretString);

impl Secret {
    /// Its text, for where it is due.
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret([REDACTED])")
    }
}

/// Looks secrets up by name.
pub trait Secrets: Send + Sync {
    /// The secret of this name, or `None` when it is not set.
    fn get(&self, name: &str) -> PortResult<Option<Secret>>;
}

impl Secrets for HashMap<String, Secret> {
    fn get(&self, name: &str) -> PortResult<Option<Secret>> {
        Ok(HashMap::get(self, name).cloned())
    }
}

/// A new token: 256 random bits, in hexadecimal.
pub fn random_token() -> Secret {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the operating system has a source of randomness");
    hex::encode(bytes).into()
}

/// What is kept of a token to recognise it. Tokens are long and random, so a plain hash is enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TokenDigest([u8; 32]);

impl TokenDigest {
    /// The digest of a token.
    pub fn of(token: &str) -> Self {
        Self(Sha256::digest(token).into())
    }

    /// Whether this is the token, in constant time.
    pub fn matches(&self, token: &str) -> bool {
        self.0.ct_eq(&Self::of(token).0).into()
    }
}
