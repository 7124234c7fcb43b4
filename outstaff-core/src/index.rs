//! Keeping an index in step with what it indexes.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

pub(crate) fn set<T: Ord>(set: &mut BTreeSet<T>, value: T, present: bool) {
    if present {
        set.insert(value);
    } else {
        set.remove(&value);
    }
}

/// A key goes with its last value, so that an index is never larger than what it indexes.
pub(crate) fn set_under<K: Clone + Eq + Hash, T: Ord>(
    map: &mut HashMap<K, BTreeSet<T>>,
    key: &K,
    value: T,
    present: bool,
) {
    let values = map.entry(key.clone()).or_default();
    set(values, value, present);
    if values.is_empty() {
        map.remove(key);
    }
}
