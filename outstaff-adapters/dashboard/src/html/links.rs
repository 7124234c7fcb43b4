//! The pages' addresses, from the base that each page declares.

use std::fmt::Display;

use maud::{Markup, html};
use outstaff_core::ids::{DocId, EventId, Handle, ItemId, PrId, Subject, TicketKey};
use outstaff_core::mail::MailId;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::icons::Icon;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// Text as one segment of a path, or one value of a query.
pub(crate) fn escaped(text: impl Display) -> String {
    utf8_percent_encode(&text.to_string(), RESERVED).to_string()
}

pub(crate) fn find(text: &str) -> String {
    format!("find?q={}", escaped(text))
}

pub(crate) fn ticket(key: &TicketKey) -> String {
    format!("tickets/{}", escaped(key))
}

pub(crate) fn pull(id: &PrId) -> String {
    format!("pulls/{}/{}", escaped(&id.repo), id.number)
}

pub(crate) fn round(item: ItemId) -> String {
    format!("rounds/{item}")
}

pub(crate) fn why(event: &EventId) -> String {
    format!("why/{}", escaped(event))
}

pub(crate) fn agent(handle: &Handle) -> String {
    format!("team/{}", escaped(handle))
}

pub(crate) fn chat(handle: &Handle) -> String {
    format!("chat/{}", escaped(handle))
}

pub(crate) fn doc(id: &DocId) -> String {
    format!("docs/{}", escaped(id))
}

pub(crate) fn mail(id: &MailId) -> String {
    format!("mail/{}", escaped(id))
}

pub(crate) fn subject(subject: &Subject) -> Option<String> {
    match subject {
        Subject::Ticket(key) => Some(ticket(key)),
        Subject::Pr(id) => Some(pull(id)),
        Subject::Doc(id) => Some(doc(id)),
        Subject::Board => Some("board".to_owned()),
        Subject::Schedule(_) => Some("team".to_owned()),
        Subject::Conversation(_) => MailId::of(subject).as_ref().map(mail),
    }
}

pub(crate) fn to_ticket(key: &TicketKey) -> Markup {
    html! { a.key href=(ticket(key)) { (key) } }
}

pub(crate) fn to_pull(id: &PrId) -> Markup {
    html! { a.key href=(pull(id)) { (id) } }
}

/// A button that leads to another service; nothing for an address that is not the web's.
pub(crate) fn outwards(url: Option<&str>, words: impl Display) -> Markup {
    let url = url.filter(|url| url.starts_with("https://") || url.starts_with("http://"));
    html! { @if let Some(url) = url { a.button href=(url) target="_blank" rel="noreferrer" { (words) (Icon::Outwards) } } }
}
