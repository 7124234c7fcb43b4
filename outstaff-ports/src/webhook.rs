//! Deliveries from outside services.

use std::collections::HashMap;

use async_trait::async_trait;
use outstaff_core::event::Source;
use outstaff_core::failure::Failure;
use serde::de::DeserializeOwned;

/// A call that claims to be from a service, as it came.
#[derive(Clone, Debug, Default)]
pub struct Delivery {
    /// Its headers, by their names in lower case.
    pub headers: HashMap<String, String>,
    /// Its bytes, which the signature is over.
    pub body: Vec<u8>,
}

impl Delivery {
    /// The value of the header with this name, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(&name.to_ascii_lowercase()).map(String::as_str)
    }

    /// Its body. Check the signature first.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Rejection> {
        serde_json::from_slice(&self.body).map_err(|_| Rejection::Malformed)
    }
}

/// Why a delivery is not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// The source takes none: its adapter has no webhooks, or the office polls.
    Unsupported,
    /// Its signature is missing or wrong.
    BadSignature,
    /// It is signed, but is not what the service sends.
    Malformed,
}

impl From<Rejection> for Failure {
    fn from(rejection: Rejection) -> Self {
        let (code, message) = match rejection {
            Rejection::Unsupported => (
                "webhook.not_found",
                "No deliveries are taken here. They need `office.events: webhook` and an outside service.",
            ),
            Rejection::BadSignature => {
                ("webhook.unauthorized", "The signature is missing or wrong. Give the hook and the office one secret.")
            }
            Rejection::Malformed => {
                ("webhook.malformed", "The body is not one of the service's events. Have the hook send JSON.")
            }
        };
        Self::new(code, message)
    }
}

/// A running office, as webhooks reach it.
#[async_trait]
pub trait Webhooks: Send + Sync {
    /// Returns once the delivery is verified, and no crash can lose what it tells of.
    async fn deliver(&self, source: Source, delivery: Delivery) -> Result<(), Failure>;
}
