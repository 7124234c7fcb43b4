//! Events that the program around the office hands in.

use super::Office;
use crate::event::{EventType as Type, FeedEntry, Source};
use crate::failure::Failure;
use crate::ids::EventId;
use crate::time::Timestamp;

impl Office {
    /// Takes an event as if its service's feed had reported it, and gives the id that its trace will have. It is safe
    /// once the next batch is committed.
    pub fn submit(&mut self, entry: FeedEntry, now: Timestamp) -> Result<EventId, Failure> {
        self.set_time(now);
        let (kind, subject) = (entry.what.event_type(), entry.what.subject());
        let refused = |why: String| Failure::new("event.refused", format!("{kind} cannot be submitted: {why}"));
        let source = reporter_of(kind)
            .ok_or_else(|| refused("the office raises it by itself. Submit what a service would report.".into()))?;
        if !self.feeds.contains_key(&source) {
            return Err(refused(format!("the office follows no {source}. See `integrations` in the team file.")));
        }
        if let Some(pr) = subject.pr().filter(|pr| self.team.repo(&pr.repo).is_none()) {
            return Err(refused(format!("`{}` is not among the team's `repos`.", pr.repo)));
        }
        // An id that a feed came to use too would hide that feed's event.
        let id = format!("submitted:{}", entry.id);
        let event = source.event_id(&id);
        self.receive(source, vec![FeedEntry { id, ..entry }]);
        Ok(event)
    }
}

fn reporter_of(kind: Type) -> Option<Source> {
    match kind {
        Type::TicketCreated | Type::TicketAssigned | Type::TicketMoved | Type::TicketCommented | Type::TicketEdited => {
            Some(Source::Tracker)
        }
        Type::PrOpened
        | Type::PrChanged
        | Type::PrMerged
        | Type::PrClosed
        | Type::PrReviewSubmitted
        | Type::PrComment => Some(Source::Vcs),
        Type::DocCommented => Some(Source::Knowledge),
        _ => None,
    }
}
