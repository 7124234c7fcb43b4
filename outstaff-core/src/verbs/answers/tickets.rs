//! Answers about tickets.

use serde_json::{Value, json};

use super::{answer, or_else};
use crate::prompt::describe;
use crate::ticket::{Ticket, TicketDetail};
use crate::verbs::Answer;

fn data(ticket: &Ticket) -> Value {
    json!({
        "key": ticket.key,
        "title": ticket.title,
        "status": ticket.status,
        "assignee": ticket.assignee,
        "author": ticket.author,
        "labels": ticket.labels,
        "parent": ticket.parent,
        "url": ticket.url,
    })
}

/// The answer to a verb that wrote to a ticket. `what` says what it did: "Filed".
pub fn ticket_changed(what: &str, ticket: &Ticket) -> Answer {
    answer(&[format!("{what} {}", describe::ticket_line(ticket))], data(ticket), &ticket.url)
}

/// The answer to `ticket show`.
pub fn ticket_show(detail: &TicketDetail) -> Answer {
    let mut data = data(&detail.ticket);
    data["body"] = json!(detail.body);
    data["comments"] = json!(detail.comments);
    data["earlier_comments"] = json!(detail.earlier_comments);
    data["prs"] = json!(detail.prs);
    answer(&describe::ticket(detail, &ToString::to_string), data, &detail.ticket.url)
}

/// The answer to `ticket list`. `more` says that the limit left some out.
pub fn ticket_list(tickets: &[Ticket], more: bool) -> Answer {
    let mut lines: Vec<_> = tickets.iter().map(describe::ticket_line).collect();
    lines.extend(more.then(|| "There are more. Raise `--limit` to see them.".to_owned()));
    answer(&or_else(lines, "No tickets."), tickets.iter().map(data).collect(), [])
}
