//! Passing a round's steps on to the office.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use outstaff_core::protocol::AgentMessage;
use outstaff_core::text::{clip, first_line};
use outstaff_core::time::Timestamp;
use outstaff_core::work::TranscriptEntry;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::Host;

/// A batch of the longest entries fits a frame even if JSON needs six bytes for every character.
const ENTRY_LIMIT: usize = 8000;
const BATCH: usize = 16;
const NAME_LIMIT: usize = 200;

const PROGRESS_EVERY: Duration = Duration::from_secs(30);
const PROGRESS_LIMIT: usize = 300;

/// The steps that are not sent yet.
#[derive(Default)]
pub(super) struct Transcript {
    unsent: Mutex<Vec<TranscriptEntry>>,
    added: Notify,
    sent: AtomicU64,
}

impl Transcript {
    pub(super) fn add(&self, host: &Host, mut entry: TranscriptEntry) {
        let (name, text) = match &mut entry {
            TranscriptEntry::Asked { text }
            | TranscriptEntry::Said { text }
            | TranscriptEntry::Returned { output: text, .. } => (None, text),
            TranscriptEntry::Called { tool: name, input: text }
            | TranscriptEntry::Told { by: name, text }
            | TranscriptEntry::Denied { rule: name, reason: text } => (Some(name), text),
        };
        *text = clip(&host.mask(text), ENTRY_LIMIT).into_owned();
        if let Some(name) = name {
            *name = clip(name, NAME_LIMIT).into_owned();
        }
        self.unsent.lock().push(entry);
        self.added.notify_one();
    }

    /// Adds a prompt whole, in pieces that fit.
    pub(super) fn add_prompt(&self, host: &Host, prompt: &str) {
        let masked = host.mask(prompt);
        let mut rest = masked.as_str();
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.floor_char_boundary(ENTRY_LIMIT));
            self.unsent.lock().push(TranscriptEntry::Asked { text: piece.to_owned() });
            rest = after;
        }
        self.added.notify_one();
    }

    /// Runs `work`, sending the steps that have gathered whenever it waits, and the rest when it ends.
    pub(super) async fn forwarding<T>(&self, host: &Host, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        // A short round's summary says it all, so the first line of progress waits its interval too.
        let mut last_progress = host.desk.kit.clock.now();
        loop {
            let ended = tokio::select! { biased; ended = &mut work => Some(ended), () = self.added.notified() => None };
            self.send(host, &mut last_progress);
            if let Some(ended) = ended {
                return ended;
            }
        }
    }

    fn send(&self, host: &Host, last_progress: &mut Timestamp) {
        let entries = std::mem::take(&mut *self.unsent.lock());
        let (kit, run) = (&host.desk.kit, host.offer.run);
        let said = entries.iter().rev().find_map(|entry| match entry {
            TranscriptEntry::Said { text } => Some(first_line(text, PROGRESS_LIMIT)).filter(|line| !line.is_empty()),
            _ => None,
        });
        if let Some(line) = said.filter(|_| kit.clock.now().since(*last_progress) >= PROGRESS_EVERY) {
            *last_progress = kit.clock.now();
            kit.office.mention(AgentMessage::Progress { run, text: line.into_owned() });
        }
        for batch in entries.chunks(BATCH) {
            let first = self.sent.fetch_add(batch.len() as u64, Ordering::Relaxed) + 1;
            kit.office.tell(AgentMessage::Transcript { run, first, entries: batch.to_vec() });
        }
    }
}
