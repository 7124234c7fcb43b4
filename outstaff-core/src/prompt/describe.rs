//! Tickets and pull requests in words, the same in a prompt and in a verb's answer.

use std::fmt::Display;

use super::quoting::{block, listed, phrase, word};
use crate::ids::{Login, TicketKey};
use crate::pull_request::{Check, Mergeability, PrState, PullRequest, ReviewThread};
use crate::ticket::{Comment, Ticket, TicketDetail};

/// How a description names the author of a comment.
pub(crate) type Naming<'a> = &'a dyn Fn(&Login) -> String;

/// `who did:` and their words, quoted.
pub(crate) fn said(who: impl Display, did: &str, words: &str) -> String {
    if words.trim().is_empty() { format!("{who} {did}.") } else { format!("{who} {did}:\n{}", block(words)) }
}

fn comment(comment: &Comment, name: Naming<'_>) -> String {
    said(name(&comment.author), "wrote", &comment.body)
}

/// `Label: a, b`, unless there is nothing to list.
pub(crate) fn fact<T: Display>(label: &str, values: impl IntoIterator<Item = T>) -> Option<String> {
    let values = listed(values.into_iter().map(word));
    (!values.is_empty()).then(|| format!("{label}: {values}"))
}

pub(crate) fn ticket_line(ticket: &Ticket) -> String {
    let assignee = ticket.assignee.as_ref().map_or_else(|| "unassigned".to_owned(), word);
    format!("{} {} ({}, {assignee})", ticket.key, phrase(&ticket.title), ticket.status)
}

pub(crate) fn ticket(detail: &TicketDetail, name: Naming<'_>) -> Vec<String> {
    let ticket = &detail.ticket;
    let facts = [
        Some(ticket_line(ticket)),
        ticket.url.clone(),
        fact("Labels", &ticket.labels),
        fact("Priority", ticket.priority),
        fact("Milestone", ticket.milestone.iter().map(|milestone| &milestone.title)),
        fact("Parent", &ticket.parent),
        fact("Sub-tickets", &ticket.children),
        fact("Blocked by", &ticket.blocked_by),
        fact("Blocks", &ticket.blocks),
        fact("Related", &detail.related),
        fact("Pull requests", &detail.prs),
        Some(said(ticket.author.as_ref().map_or_else(|| "Someone".to_owned(), name), "filed it", &detail.body)),
        fact("Earlier comments left out", Some(detail.earlier_comments).filter(|&count| count > 0)),
    ];
    facts.into_iter().flatten().chain(detail.comments.iter().map(|it| comment(it, name))).collect()
}

pub(crate) fn pr_line(pr: &PullRequest, ticket: Option<&TicketKey>) -> String {
    let state = if pr.draft && pr.state == PrState::Open { "draft" } else { pr.state.as_str() };
    let ticket = ticket.map(|key| format!(", for {key}")).unwrap_or_default();
    let (author, head, base) = (word(&pr.author), word(&pr.head_ref), word(&pr.base_ref));
    format!("{} {} ({state}, by {author}, {head} into {base}{ticket})", pr.id, phrase(&pr.title))
}

pub(crate) fn check(check: &Check) -> String {
    match check.summary.as_str() {
        "" => format!("Check {}: {}", word(&check.name), check.state),
        summary => format!("Check {}: {}, {}", word(&check.name), check.state, phrase(summary)),
    }
}

pub(crate) fn pr(pr: &PullRequest, ticket: Option<&TicketKey>) -> Vec<String> {
    let known = pr.state == PrState::Open && pr.mergeability != Mergeability::Unknown;
    let checks = pr.checks.iter().map(check);
    let facts = [
        Some(pr_line(pr, ticket)),
        pr.url.clone(),
        fact("Mergeability", known.then_some(pr.mergeability)),
        fact("Approved by", &pr.approved_by),
        fact("Changes requested by", &pr.changes_requested_by),
        fact("Unresolved threads", Some(pr.unresolved_threads).filter(|&count| count > 0)),
    ];
    let description = (!pr.body.trim().is_empty()).then(|| format!("Description:\n{}", block(&pr.body)));
    facts.into_iter().flatten().chain(checks).chain(description).collect()
}

pub(crate) fn thread(thread: &ReviewThread, name: Naming<'_>) -> Vec<String> {
    let state = if thread.resolved { "resolved" } else { "unresolved" };
    let heading = format!("Thread {} on {} ({state})", word(&thread.id), word(&thread.place));
    [heading].into_iter().chain(thread.comments.iter().map(|it| comment(it, name))).collect()
}
