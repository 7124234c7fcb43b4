//! Writing once to a service that has no idempotency keys: the text carries a marker that Markdown hides, and is looked
//! for before it is written again.

use outstaff_core::ids::OnceKey;
use outstaff_ports::{PortError, PortResult};
use sha2::{Digest, Sha256};

const OPENING: &str = "<!-- outstaff:once ";
const CLOSING: &str = " -->";

fn marker(key: &OnceKey) -> String {
    format!("{OPENING}{}{CLOSING}", hex::encode(&Sha256::digest(key.as_str())[..12]))
}

/// The key for the text at this index among those that one call writes.
pub fn key_of_part(key: &OnceKey, index: usize) -> OnceKey {
    format!("{key}/{index}").into()
}

/// The text with the key's marker at its end.
pub fn marked(text: &str, key: Option<&OnceKey>) -> String {
    key.map_or_else(|| text.to_owned(), |key| format!("{text}\n\n{}", marker(key)))
}

/// Whether a text has the key's marker. Anyone can copy one, so it counts only in the account's own texts.
pub fn bears(text: &str, key: &OnceKey) -> bool {
    text.contains(&marker(key))
}

/// The text as it was before it was [`marked`].
pub fn unmarked(text: &str) -> String {
    let marked = text.trim_end().strip_suffix(CLOSING).and_then(|rest| rest.rsplit_once(OPENING));
    match marked.filter(|(_, digest)| digest.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        Some((before, _)) => before.strip_suffix("\n\n").unwrap_or(before.trim_end()).to_owned(),
        None => text.to_owned(),
    }
}

/// What `find` finds under the key, or else the outcome of `write`. When that outcome is unknown, it looks again.
pub async fn write<T, Finding>(
    key: Option<&OnceKey>,
    find: impl Fn(OnceKey) -> Finding,
    write: impl Future<Output = PortResult<T>>,
) -> PortResult<T>
where
    Finding: Future<Output = PortResult<Option<T>>>,
{
    let Some(key) = key else { return write.await };
    if let Some(earlier) = find(key.clone()).await? {
        return Ok(earlier);
    }
    let outage = match write.await {
        Err(outage @ PortError::Unavailable(_)) => outage,
        known => return known,
    };
    find(key.clone()).await.ok().flatten().ok_or(outage)
}
