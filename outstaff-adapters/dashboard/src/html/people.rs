//! Showing who someone is, and what they said.

use maud::{Markup, html};
use outstaff_core::ids::{Handle, Login};
use outstaff_core::team::{Member, System, Team};
use outstaff_core::ticket::Comment;
use outstaff_core::time::Timestamp;

use super::links;
use super::markdown::remark;
use super::parts::when;

/// How many colours the style sheet has for people.
const HUES: usize = 8;

/// An agent is square, and a human round.
pub(crate) fn avatar(name: &str, is_agent: bool) -> Markup {
    let hue = name.bytes().fold(0, |hue, byte| (hue * 5 + usize::from(byte.to_ascii_lowercase())) % 251) % HUES;
    let initial: String = name.chars().take(1).flat_map(char::to_uppercase).collect();
    html! { span.avatar.agent[is_agent].(format!("hue{hue}")) aria-hidden="true" { (initial) } }
}

pub(crate) fn agent(team: &Team, handle: &Handle) -> Markup {
    let name = team.person(handle).map_or(handle.as_str(), |person| &person.name);
    html! { a.who href=(links::agent(handle)) { (avatar(name, true)) bdi { (name) } } }
}

/// Whoever has an account. A login that the team file does not have is shown as one, so that it cannot pass for a name.
pub(crate) fn who(team: &Team, system: System, login: &Login) -> Markup {
    match team.member(system, login) {
        Some(Member::Agent(person)) => agent(team, &person.handle),
        Some(Member::Human(human)) => html! { span.who { (avatar(&human.name, false)) bdi { (human.name) } } },
        None => html! { span.who { (avatar(login.as_str(), false)) bdi { "@" (login) } } },
    }
}

/// What someone wrote, under a line that says who, what it was and when.
pub(crate) fn said(team: &Team, author: Markup, note: Markup, at: Timestamp, body: &str) -> Markup {
    html! { article.said { header { (author) (note) (when(at)) } @if !body.trim().is_empty() { (remark(team, body)) } } }
}

pub(crate) fn comment(team: &Team, system: System, comment: &Comment) -> Markup {
    said(team, who(team, system, &comment.author), html! {}, comment.at, &comment.body)
}
