//! Keys that keep a round that is run again from repeating its writes.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use crate::ids::{Handle, OnceKey};
use crate::protocol::Offer;
use crate::work::WorkKind;

/// Names the writes of one run. A run that repeats another (the same item, with nothing new to respond to) gives its
/// n-th identical write the same key.
#[derive(Clone, Debug)]
pub struct OnceKeys {
    round: Sha256,
    made: HashMap<[u8; 16], u32>,
}

impl OnceKeys {
    /// The keys for a run of this offer.
    pub fn new(person: &Handle, offer: &Offer) -> Self {
        // A chat session that is run again answers its earlier messages once more, whatever has joined them.
        let latest = offer.context.feedback.last().filter(|_| offer.kind != WorkKind::Chat);
        let round = serde_json::json!([person, offer.run.item, offer.subject, latest]);
        Self { round: Sha256::new_with_prefix(round.to_string()), made: HashMap::new() }
    }

    /// The key for a write with this content. It stays the same until the write is [`made`](Self::made), since one
    /// that failed may still have taken effect.
    pub fn key(&self, content: &[&str]) -> OnceKey {
        let digest = self.digest(content);
        format!("round/{}/{}", hex::encode(digest), self.made.get(&digest).unwrap_or(&0)).into()
    }

    /// Takes note that a write succeeded, so that the next one like it is a new one.
    pub fn made(&mut self, content: &[&str]) {
        *self.made.entry(self.digest(content)).or_default() += 1;
    }

    fn digest(&self, content: &[&str]) -> [u8; 16] {
        let digest = self.round.clone().chain_update(serde_json::json!(content).to_string()).finalize();
        std::array::from_fn(|at| digest[at])
    }
}
