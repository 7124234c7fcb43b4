//! What verbs answer. The text is compact, since a model pays for every word, and safe to print on a terminal.

mod artifacts;
mod docs;
mod holdings;
mod mail;
mod milestones;
mod people;
mod pull_requests;
mod talk;
mod tickets;
mod work;

use serde_json::Value;

pub use artifacts::{artifact_list, artifact_published, artifact_show};
pub use docs::{doc_changed, doc_commented, doc_list, doc_show, doc_threads};
pub use holdings::{note_changed, note_list, throwaway, with_ways_of, worktree};
pub use mail::{mail_changed, mail_list, mail_read};
pub use milestones::{milestone_changed, milestone_list, milestone_show};
pub use people::{me, team, team_at_work};
pub use pull_requests::{check_log, checks, conversation, diff, pr_changed, pr_list, pr_status, threads};
pub use talk::{answered, asked, chat_history, message_sent, recalled, request_filed, with_filing};
pub use tickets::{TicketExtras, attached, attachment, ticket_changed, ticket_filed, ticket_list, ticket_show};
pub use work::{work, work_moved};

use super::{Answer, StatedStatus};
use crate::text::printable;

fn answer<'a>(lines: &[String], data: Value, links: impl IntoIterator<Item = &'a String>) -> Answer {
    Answer { text: printable(&lines.join("\n")).into_owned(), data, links: links.into_iter().cloned().collect() }
}

/// The lines, or a sentence that says that there are none.
fn or_else(mut lines: Vec<String>, none: &str) -> Vec<String> {
    if lines.is_empty() {
        lines.push(none.to_owned());
    }
    lines
}

/// The answer to `handback`.
pub fn handback(status: StatedStatus) -> Answer {
    let line = format!("Noted as {status}. Now end your turn with a short final message.");
    answer(&[line], serde_json::json!({ "status": status }), [])
}
