//! Proving who we are, and checking who a delivery is from.

use hmac::{Hmac, KeyInit, Mac};
use outstaff_ports::{Secret, TokenDigest};
use reqwest::RequestBuilder;
use sha2::Sha256;

/// A credential, and how a request carries it.
#[derive(Clone, Debug)]
pub enum Auth {
    /// `Authorization: Bearer <secret>`.
    Bearer(Secret),
    /// `Authorization: <scheme> <secret>`.
    Scheme(&'static str, Secret),
    /// As the whole value of this header.
    Header(&'static str, Secret),
    /// As the password of this user.
    Basic(String, Secret),
}

impl Auth {
    pub(crate) fn add_to(&self, request: RequestBuilder) -> RequestBuilder {
        let secret = self.secret();
        match self {
            Self::Bearer(_) => request.bearer_auth(secret),
            Self::Scheme(scheme, _) => request.header("authorization", format!("{scheme} {secret}")),
            Self::Header(name, _) => request.header(*name, secret),
            Self::Basic(user, _) => request.basic_auth(user, Some(secret)),
        }
    }

    pub(crate) fn digest(&self) -> TokenDigest {
        TokenDigest::of(self.secret())
    }

    fn secret(&self) -> &str {
        let (Self::Bearer(secret) | Self::Scheme(_, secret) | Self::Header(_, secret) | Self::Basic(_, secret)) = self;
        secret.expose()
    }
}

/// Whether `signature` is the hexadecimal HMAC-SHA256 of these parts, one after the other. It takes constant time.
pub fn is_signed(secret: &Secret, parts: &[&[u8]], signature: &str) -> bool {
    let mut mac = Hmac::<Sha256>::new_from_slice(secret.expose().as_bytes()).expect("a key may have any length");
    parts.iter().for_each(|part| mac.update(part));
    hex::decode(signature).is_ok_and(|signature| mac.verify_slice(&signature).is_ok())
}
