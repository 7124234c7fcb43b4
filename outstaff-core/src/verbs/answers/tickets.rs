//! Answers about tickets.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::{answer, or_else};
use crate::doc::DocSummary;
use crate::prompt::describe;
use crate::prompt::quoting::{block, listed, phrase, word};
use crate::text::clip;
use crate::ticket::{Attachment, Ticket, TicketDetail};
use crate::verbs::Answer;

/// The most characters of an attachment that an answer's text shows.
const SHOWN_OF_A_FILE: usize = 50_000;

/// What a ticket has beyond its detail, on the trackers that keep it.
#[derive(Clone, Debug, Default)]
pub struct TicketExtras {
    /// The documents that are shown on it.
    pub docs: Vec<DocSummary>,
    /// Its files.
    pub attachments: Vec<Attachment>,
    /// Its number fields.
    pub fields: BTreeMap<String, f64>,
}

pub(super) fn data(ticket: &Ticket) -> Value {
    json!({
        "key": ticket.key,
        "title": ticket.title,
        "status": ticket.status,
        "assignee": ticket.assignee,
        "author": ticket.author,
        "labels": ticket.labels,
        "priority": ticket.priority,
        "milestone": ticket.milestone,
        "parent": ticket.parent,
        "children": ticket.children,
        "blocked_by": ticket.blocked_by,
        "blocks": ticket.blocks,
        "url": ticket.url,
    })
}

/// The answer to a verb that wrote to a ticket. `what` says what it did: "Filed".
pub fn ticket_changed(what: &str, ticket: &Ticket) -> Answer {
    answer(&[format!("{what} {}", describe::ticket_line(ticket))], data(ticket), &ticket.url)
}

/// The answer to `ticket show`.
pub fn ticket_show(detail: &TicketDetail, extras: &TicketExtras) -> Answer {
    let mut data = data(&detail.ticket);
    data["body"] = json!(detail.body);
    data["comments"] = json!(detail.comments);
    data["earlier_comments"] = json!(detail.earlier_comments);
    data["prs"] = json!(detail.prs);
    data["related"] = json!(detail.related);
    data["docs"] = json!(extras.docs);
    data["attachments"] = json!(extras.attachments);
    data["fields"] = json!(extras.fields);
    let facts = [
        ("Fields", listed(extras.fields.iter().map(|(name, value)| format!("{}={value}", word(name))))),
        ("Documents", listed(extras.docs.iter().map(|doc| format!("{} {}", word(&doc.id), phrase(&doc.title))))),
        ("Attachments", listed(extras.attachments.iter().map(file_line))),
    ];
    let facts = facts.into_iter().filter(|(_, values)| !values.is_empty());
    let mut lines = describe::ticket(detail, &|login| word(login));
    lines.splice(1..1, facts.map(|(label, values)| format!("{label}: {values}")));
    answer(&lines, data, &detail.ticket.url)
}

/// The answer to `ticket create`, with the open tickets whose titles are like its own.
pub fn ticket_filed(ticket: &Ticket, similar: &[Ticket]) -> Answer {
    let mut lines = vec![format!("Filed {}", describe::ticket_line(ticket))];
    if !similar.is_empty() {
        lines.extend(similar.iter().map(|other| format!("Similar and open: {}", describe::ticket_line(other))));
        lines.push(format!("If it is a duplicate, edit that one and run `ost ticket move {} canceled`.", ticket.key));
    }
    let mut data = data(ticket);
    data["similar"] = similar.iter().map(|other| other.key.as_str()).collect();
    answer(&lines, data, &ticket.url)
}

fn file_line(file: &Attachment) -> String {
    format!("{} {} ({} bytes)", word(&file.id), phrase(&file.name), file.size)
}

/// The answer to `ticket attach`.
pub fn attached(ticket: &Ticket, file: &Attachment) -> Answer {
    answer(&[format!("Attached {} to {}", file_line(file), ticket.key)], json!(file), &ticket.url)
}

/// The answer to `ticket attachment`. Its data has the whole content, in Base64.
pub fn attachment(file: &Attachment, content: &[u8]) -> Answer {
    with_content(file_line(file), json!(file), content)
}

/// A line about a file, and the start of the file if it is text.
pub(super) fn with_content(line: String, mut data: Value, content: &[u8]) -> Answer {
    let text = str::from_utf8(content).ok();
    let shown = text.map(|text| clip(text, SHOWN_OF_A_FILE));
    let partly = (text.is_none() || shown.as_deref() != text).then(|| "`--output FILE` saves all of it.".to_owned());
    let lines: Vec<_> = [line].into_iter().chain(shown.as_deref().map(block)).chain(partly).collect();
    data["content"] = BASE64_STANDARD.encode(content).into();
    answer(&lines, data, [])
}

/// The answer to `ticket list`. `more` says that the limit left some out.
pub fn ticket_list(tickets: &[Ticket], more: bool) -> Answer {
    let mut lines: Vec<_> = tickets.iter().map(describe::ticket_line).collect();
    lines.extend(more.then(|| "There are more. Raise `--limit` to see them.".to_owned()));
    answer(&or_else(lines, "No tickets."), tickets.iter().map(data).collect(), [])
}
