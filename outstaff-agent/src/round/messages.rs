//! Humans' messages on their way to a round's runtime.

use std::collections::HashMap;

use outstaff_core::ids::RunId;
use outstaff_core::prompt;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::work::{Feedback, FeedbackKind, TranscriptEntry};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::Host;

/// The messages of the runs that the agent has in hand.
#[derive(Default)]
pub(crate) struct Messages {
    trays: Mutex<HashMap<RunId, Tray>>,
    added: Notify,
}

#[derive(Default)]
struct Tray {
    /// Those that were taken stay, so that a repeat is known.
    all: Vec<Feedback>,
    taken: usize,
}

impl Messages {
    pub(crate) fn add(&self, run: RunId, message: Feedback) {
        let mut trays = self.trays.lock();
        let tray = trays.entry(run).or_default();
        if !tray.all.contains(&message) {
            tray.all.push(message);
            self.added.notify_waiters();
        }
    }

    pub(crate) fn forget(&self, run: RunId) {
        self.trays.lock().remove(&run);
    }

    fn take(&self, run: RunId) -> Option<Feedback> {
        let mut trays = self.trays.lock();
        let tray = trays.get_mut(&run)?;
        tray.all.get(tray.taken).cloned().inspect(|_| tray.taken += 1)
    }
}

impl Host {
    /// Waits for a message, and puts on record that the runtime has it. Safe to cancel.
    pub(super) async fn hear(&self) -> String {
        let (messages, run) = (&self.desk.messages, self.offer.run);
        let message = loop {
            let added = messages.added.notified();
            match messages.take(run) {
                Some(message) => break message,
                None => added.await,
            }
        };
        self.transcribe(&message);
        if let Some(message) = message.comment.clone() {
            self.desk.kit.office.tell(AgentMessage::Heard { run, message });
        }
        prompt::message(&message)
    }

    /// Shows in the transcript the messages that are part of the round's prompt.
    pub(super) fn transcribe_offered_messages(&self) {
        let offered = self.offer.context.feedback.iter().filter(|said| said.kind == FeedbackKind::Message);
        offered.for_each(|message| self.transcribe(message));
    }

    fn transcribe(&self, message: &Feedback) {
        let by = message.author.iter().map(ToString::to_string).collect();
        self.transcript.add(self, TranscriptEntry::Told { by, text: message.body.clone() });
    }
}
