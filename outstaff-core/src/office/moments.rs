//! What a commit adds to the agents' histories.

use super::{Changes, Office};
use crate::ids::{ItemId, Subject};
use crate::recall::{Concern, Moment};
use crate::round::Journal;
use crate::work::{JournalEntry, JournalKind, WorkKind};

impl Office {
    /// Adds the moments of the events and the journal entries in a commit, and what these items have come to refer to.
    pub(super) fn add_moments(&mut self, changes: &mut Changes, items: impl Iterator<Item = ItemId>) {
        let mut moments: Vec<_> = changes.traces.iter().filter_map(Moment::of_event).collect();
        for id in items {
            let Some(item) = self.scheduler.item(id).filter(|item| item.recalled < item.refs.len()) else { continue };
            let is_new = item.recalled == 0;
            let subjects = item.refs[item.recalled..].iter().map(|reference| reference.subject.clone());
            let subjects =
                subjects.chain(item.ticket.clone().filter(|_| item.subject.ticket().is_none()).map(Subject::Ticket));
            changes.concerns.extend(subjects.map(|subject| Concern { person: item.person.clone(), item: id, subject }));
            // The title of these is the start of a message, which is a moment already.
            if is_new && !matches!(item.kind, WorkKind::Chat | WorkKind::Question) {
                moments.push(Moment::of_item(item, self.page_of(&item.subject)));
            }
            self.scheduler.mark_recalled(id);
        }
        for (at, (id, entry)) in changes.journal.iter().enumerate() {
            let next = changes.journal.get(at + 1).map(|(_, next)| next);
            if let Some(item) = self.scheduler.item(*id).filter(|_| !next.is_some_and(|next| only_repeats(entry, next)))
            {
                moments.extend(Moment::of_entry(item, entry, self.page_of(&item.subject)));
            }
        }
        moments.sort_by_key(|moment| moment.at);
        changes.moments = moments;
    }

    fn page_of(&self, subject: &Subject) -> Option<String> {
        match subject {
            Subject::Ticket(key) => self.world.ticket(key)?.url.clone(),
            Subject::Pr(id) => self.world.pr(id)?.url.clone(),
            _ => None,
        }
    }
}

/// Whether an entry was made from the summary that follows it.
fn only_repeats(entry: &JournalEntry, summary: &JournalEntry) -> bool {
    (entry.kind, summary.kind) == (JournalKind::Entry, JournalKind::HandBack)
        && entry.text == Journal::from_message(&summary.text).to_string()
}
