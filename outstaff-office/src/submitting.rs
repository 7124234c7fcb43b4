//! Where the host program hands events in.

use outstaff_core::event::FeedEntry;
use outstaff_core::failure::Failure;
use outstaff_core::ids::EventId;

use crate::Office;

impl Office {
    /// Has an event judged as if the tracker, the code host or the knowledge base had reported it. Once this returns,
    /// the event outlasts a crash, and its trace will have the id that is given. A repeat of `entry.id` is dropped.
    ///
    /// The caller vouches for `entry.by`, whom the office trusts as far as the team file does. It is for what no feed
    /// reports: what a feed also reports would be judged twice.
    pub async fn submit(&self, entry: FeedEntry) -> Result<EventId, Failure> {
        self.visit(move |mind, now| mind.submit(entry, now)).await?
    }
}
