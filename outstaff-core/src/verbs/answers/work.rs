//! Answers about the queues.

use serde_json::json;

use super::{answer, or_else};
use crate::ids::ItemId;
use crate::office::ItemView;
use crate::prompt::quoting::phrase;
use crate::scheduler::Placement;
use crate::text::first_line;
use crate::verbs::Answer;

/// The answer to `work`.
pub fn work(items: &[ItemView]) -> Answer {
    let line = |item @ ItemView { id, person, status, subject, kind, .. }: &ItemView| {
        let reason = || item.reason.as_ref().map(|reason| phrase(&first_line(reason, 80)));
        let why = item.hold.map(|hold| hold.to_string()).or_else(reason).map(|why| format!(": {why}"));
        let title = phrase(&first_line(&item.title, 60));
        format!("{id} {subject} {title} ({kind}, {person}, {status}{})", why.unwrap_or_default())
    };
    answer(&or_else(items.iter().map(line).collect(), "There is no open work."), json!(items), [])
}

/// The answer to `work move`.
pub fn work_moved(item: ItemId, to: Placement) -> Answer {
    answer(&[to.told_of(item)], json!({ "item": item, "to": to }), [])
}
