//! Board: the tickets by status, and filing one.

use axum::extract::Query;
use futures_util::future::try_join_all;
use maud::{Markup, html};
use outstaff_core::adapter::PortKind;
use outstaff_core::failure::Failure;
use outstaff_core::ids::Login;
use outstaff_core::office::PersonView;
use outstaff_core::team::System;
use outstaff_core::ticket::Status;
use serde::Deserialize;
use serde_json::json;

use super::ticket::Card;
use crate::html::forms::{Form, assignees, field};
use crate::html::frame::{Page, Section, Shown};
use crate::html::icons::Icon;
use crate::html::parts::{Tone, capitalised, empty, heading, pill};
use crate::html::{links, people, work};
use crate::visit::Visit;

const COLUMNS: [Status; 6] =
    [Status::Backlog, Status::Ready, Status::Active, Status::Review, Status::Blocked, Status::Done];

const IN_A_COLUMN: usize = 25;
const IN_A_LIST: usize = 300;

/// How many of an outside tracker's tickets are sorted into columns.
const KNOWN: usize = 2000;

#[derive(Deserialize)]
pub(super) struct Choice {
    status: Option<Status>,
    who: Option<Login>,
}

pub(super) fn new_ticket(visit: &Visit) -> Markup {
    html! {
        @if visit.team.is_built_in(PortKind::Tracker) {
            a.button.primary href="board/new" data-key="+" title="New ticket (n)" { (Icon::Plus) "New ticket" }
        }
    }
}

/// For each status its latest tickets: one more than `limit`, if there are more.
async fn latest(
    visit: &Visit,
    statuses: &[Status],
    who: Option<&Login>,
    limit: usize,
) -> Result<Vec<Vec<Card>>, Failure> {
    if visit.outside(PortKind::Tracker).is_none() {
        let of = |status| visit.ask("ticket_list", json!({ "status": status, "assignee": who, "limit": limit + 1 }));
        return try_join_all(statuses.iter().map(of)).await;
    }
    let known = visit.records.open_tickets(KNOWN).await?;
    let of = |status: &Status| {
        let chosen = known.iter().filter(|it| it.status == *status && (who.is_none() || it.assignee.as_ref() == who));
        chosen.take(limit + 1).map(|record| Card::from(&record.ticket)).collect()
    };
    Ok(statuses.iter().map(of).collect())
}

pub(super) async fn page(visit: Visit, Query(Choice { status, who }): Query<Choice>) -> Shown {
    let (outside, who) = (visit.outside(PortKind::Tracker), who.as_ref());
    let (statuses, limit) = match &status {
        Some(status) => (std::slice::from_ref(status), IN_A_LIST),
        // The office forgets a closed ticket.
        None => (&COLUMNS[..COLUMNS.len() - usize::from(outside.is_some())], IN_A_COLUMN),
    };
    let (columns, agents) = tokio::try_join!(latest(&visit, statuses, who, limit), visit.office.people())?;
    let title = status.map_or_else(|| "Board".to_owned(), capitalised);
    let facts = html! {
        @if status.is_some() { a href="board" { "Back to the board" } }
        @if let Some(service) = outside { span { "What the office knows of the open tickets in " (service) ". Change them there." } }
    };
    let body = html! {
        (heading(&title, facts, html! { (filters(&visit, status, who)) (new_ticket(&visit)) }))
        @if columns.iter().all(Vec::is_empty) {
            (empty(Icon::Board, "No tickets here", html! {
                p { "An agent starts on a ticket as soon as it is ready and assigned to them." }
                (new_ticket(&visit))
            }))
        } @else if status.is_some() {
            ul.rows.tight { @for ticket in columns[0].iter().take(limit) { (row(&visit, ticket)) } }
            @if columns[0].len() > limit { p.quiet { "These are the latest " (limit) ". " code { "ost ticket list" } " has all." } }
        } @else {
            div.board {
                @for (status, tickets) in statuses.iter().zip(&columns) {
                    @let all = address(Some(*status), who);
                    section.column id={ "column-" (status) } data-status=(status) .vacant[tickets.is_empty()] {
                        h2 {
                            span.dot.(work::status_tone(*status)) {}
                            a href=(all) { (capitalised(status)) }
                            span.quiet { (tickets.len().min(limit)) @if tickets.len() > limit { "+" } }
                        }
                        @for ticket in tickets.iter().take(limit) { (card(&visit, ticket, &agents)) }
                        @if tickets.len() > limit { a.quiet href=(all) { "Show more" } }
                    }
                }
            }
        }
    };
    Ok(Page::new(Section::Board, title, body))
}

fn address(status: Option<Status>, who: Option<&Login>) -> String {
    let parts =
        [status.map(|status| format!("status={status}")), who.map(|who| format!("who={}", links::escaped(who)))];
    format!("board?{}", Vec::from_iter(parts.into_iter().flatten()).join("&"))
}

fn filters(visit: &Visit, status: Option<Status>, chosen: Option<&Login>) -> Markup {
    let agents = visit.team.people.iter().take(5).map(|it| (it.name.as_str(), it.identities.tracker.as_ref()));
    let choices = [("Mine", visit.login(System::Tracker))].into_iter().chain(agents).filter(|(_, who)| who.is_some());
    html! {
        nav.segments aria-label="Whose tickets" {
            @for (name, who) in [("All", None)].into_iter().chain(choices) {
                a href=(address(status, who)) aria-current=[(who == chosen).then_some("true")] { (name) }
            }
        }
    }
}

fn tags(ticket: &Card) -> Markup {
    html! {
        @if let Some(priority) = ticket.priority { (pill(if priority == 1 { Tone::Bad } else { Tone::Plain }, format!("P{priority}"))) }
        @for label in ticket.labels.iter().take(3) { (pill(Tone::Plain, label)) }
    }
}

fn card(visit: &Visit, ticket: &Card, agents: &[PersonView]) -> Markup {
    let is_worked_on = agents.iter().flat_map(|agent| &agent.current).any(|it| it.ticket.as_ref() == Some(&ticket.key));
    let can_move = visit.outside(PortKind::Tracker).is_none();
    html! {
        div.ticket id={ "ticket-" (ticket.key) } data-ticket=(ticket.key) draggable=(can_move) {
            div.spread { span.key { (ticket.key) } @if is_worked_on { (pill(Tone::Busy, "Running")) } }
            a.title href=(links::ticket(&ticket.key)) draggable="false" { bdi { (ticket.title) } }
            div.facts { @if let Some(login) = &ticket.assignee { (people::who(&visit.team, System::Tracker, login)) } (tags(ticket)) }
        }
    }
}

fn row(visit: &Visit, ticket: &Card) -> Markup {
    html! {
        li {
            a.title.grow href=(links::ticket(&ticket.key)) { span.key { (ticket.key) } " " bdi { (ticket.title) } }
            (tags(ticket))
            @if let Some(login) = &ticket.assignee { (people::who(&visit.team, System::Tracker, login)) }
        }
    }
}

pub(super) async fn filing(visit: Visit) -> Shown {
    let first = visit.team.people.first().and_then(|person| person.identities.tracker.as_ref());
    let fields = html! {
        (field("Title", html! { input name="title" required autofocus autocomplete="off" placeholder="What should be done"; }))
        (field("Description", html! { textarea name="body" rows="9" placeholder="What done looks like, and anything that helps. Markdown works." {} }))
        div.fields {
            (field("Assignee", html! { select name="assignee" { (assignees(&visit.team, first)) } }))
            (field("Status", html! {
                select name="status" { option value="ready" { "Ready: start now" } option value="backlog" { "Backlog: not yet" } }
            }))
        }
        div.actions { button.primary { "File the ticket" } a.button href="board" { "Cancel" } }
    };
    let form = Form::verb("ticket_create", json!({})).id("filing").then("tickets/{key}").with("sheet", fields);
    Ok(Page::new(Section::Board, "New ticket", html! { (heading("New ticket", html! {}, html! {})) (form) }))
}
