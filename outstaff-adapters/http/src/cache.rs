//! The last answers to conditional requests.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::Reply;

/// The cache holds at most twice this.
const GENERATION_BYTES: usize = 32 << 20;

/// Roughly what a URL and a reply's headers take.
const ENTRY_BYTES: usize = 2048;

/// A URL, and the form that it was asked in.
pub(crate) type Key = (String, Option<String>);

/// What was not asked for during a whole generation is dropped, so that URLs which have moved on do not pile up.
#[derive(Default)]
pub(crate) struct Cache(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    young: HashMap<Key, Reply>,
    young_bytes: usize,
    old: HashMap<Key, Reply>,
}

fn weight(reply: &Reply) -> usize {
    ENTRY_BYTES + reply.bytes().len()
}

impl Cache {
    pub(crate) fn get(&self, key: &Key) -> Option<Reply> {
        let cache = self.0.lock();
        cache.young.get(key).or_else(|| cache.old.get(key)).cloned()
    }

    pub(crate) fn put(&self, key: Key, reply: Reply) {
        let mut cache = self.0.lock();
        cache.old.remove(&key);
        cache.young_bytes += weight(&reply);
        cache.young_bytes -= cache.young.insert(key, reply).as_ref().map_or(0, weight);
        if cache.young_bytes > GENERATION_BYTES {
            (cache.old, cache.young_bytes) = (std::mem::take(&mut cache.young), 0);
        }
    }
}
