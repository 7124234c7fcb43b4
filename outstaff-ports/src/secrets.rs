//! Secrets: where they come from, and how our own tokens are made and checked.

use std::collections::HashMap;

pub use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::PortResult;

/// Looks secrets up by name.
pub trait Secrets: Send + Sync {
    /// The secret of this name, or `None` when it is not set.
    fn get(&self, name: &str) -> PortResult<Option<SecretString>>;
}

impl Secrets for HashMap<String, SecretString> {
    fn get(&self, name: &str) -> PortResult<Option<SecretString>> {
        Ok(HashMap::get(self, name).cloned())
    }
}

/// A new token: 256 random bits, in hexadecimal.
pub fn random_token() -> SecretString {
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
