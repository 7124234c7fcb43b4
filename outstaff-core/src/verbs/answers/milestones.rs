//! Answers about milestones.

use serde_json::json;

use super::{answer, or_else, tickets};
use crate::prompt::describe;
use crate::prompt::quoting::{block, phrase, word};
use crate::ticket::{MilestoneDetail, Ticket};
use crate::verbs::Answer;

fn line(detail: &MilestoneDetail) -> String {
    let MilestoneDetail { milestone, closed_tickets, open_tickets, .. } = detail;
    let (state, all) = (if detail.closed { "closed" } else { "open" }, closed_tickets + open_tickets);
    format!("{} {} ({state}, {closed_tickets} of {all} tickets closed)", word(&milestone.id), phrase(&milestone.title))
}

/// The answer to a verb that wrote to a milestone. `what` says what it did: "Closed".
pub fn milestone_changed(what: &str, milestone: &MilestoneDetail) -> Answer {
    answer(&[format!("{what} milestone {}", line(milestone))], json!(milestone), [])
}

/// The answer to `milestone list`.
pub fn milestone_list(milestones: &[MilestoneDetail]) -> Answer {
    answer(&or_else(milestones.iter().map(line).collect(), "No milestones."), json!(milestones), [])
}

/// The answer to `milestone show`.
pub fn milestone_show(milestone: &MilestoneDetail, tickets: &[Ticket]) -> Answer {
    let mut lines = vec![line(milestone)];
    lines.extend((!milestone.body.trim().is_empty()).then(|| block(&milestone.body)));
    lines.extend(tickets.iter().map(describe::ticket_line));
    let mut data = json!(milestone);
    data["tickets"] = tickets.iter().map(tickets::data).collect();
    answer(&lines, data, [])
}
