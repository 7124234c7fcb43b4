//! Needs you: what waits for this human, and why.

use std::sync::Arc;

use maud::{Markup, html};
use outstaff_core::adapter::PortKind;
use outstaff_core::office::{ItemView, NeedsHuman, PersonView, StoppedPerson, TraceFilter, WaitingPr, WaitingTicket};
use outstaff_core::spend::BudgetView;
use outstaff_core::team::System;
use outstaff_core::text::{clip, counted};
use outstaff_core::ticket::Status;
use outstaff_core::world::PrRecord;

use super::board::new_ticket;
use crate::html::frame::{Page, Section, Shown};
use crate::html::icons::Icon;
use crate::html::parts::{Tone, empty, heading, pill, sentence, when};
use crate::html::{links, people, work};
use crate::visit::Visit;

const LATELY: usize = 10;

/// What nobody has is everyone's.
fn is_theirs(visit: &Visit, ticket: &WaitingTicket) -> bool {
    let own = visit.login(System::Tracker);
    ticket.assignee.is_none() || own.is_none() || ticket.assignee.as_ref() == own
}

pub(crate) fn waiting_for(visit: &Visit, needs: &NeedsHuman) -> usize {
    let tickets = needs.tickets.iter().filter(|ticket| is_theirs(visit, ticket)).count();
    tickets
        + needs.prs.len()
        + needs.items.len()
        + needs.budgets.len()
        + needs.stopped.len()
        + usize::from(needs.events_given_up > 0)
}

pub(super) async fn page(visit: Visit) -> Shown {
    let office = &visit.office;
    let (needs, agents, traces) =
        tokio::try_join!(office.needs_human(), office.people(), office.traces(TraceFilter::latest(3 * LATELY)))?;
    let of_tickets = needs.tickets.iter().flat_map(|ticket| &ticket.prs);
    let prs = Vec::from_iter(of_tickets.chain(needs.prs.iter().map(|pr| &pr.id)).cloned());
    let prs = visit.records.known_prs(&prs).await?;
    let (own, others): (Vec<_>, Vec<_>) = needs.tickets.iter().partition(|ticket| is_theirs(&visit, ticket));
    let count = waiting_for(&visit, &needs);
    let summary = match count {
        0 => "Reviews, questions and anything that is stuck come here.".to_owned(),
        1 => "One thing waits for you.".to_owned(),
        _ => format!("{count} things wait for you."),
    };
    let body = html! {
        (heading("Needs you", html! { (summary) }, new_ticket(&visit)))
        div.split {
            div {
                @if count == 0 { (all_clear(&visit, &agents)) } @else {
                    ul.rows {
                        @for agent in &needs.stopped { (stopped(agent)) }
                        @for budget in &needs.budgets { (used_up(budget)) }
                        @for ticket in own { (waiting(&visit, ticket, &prs)) }
                        @for pr in &needs.prs { (delivered(&visit, pr, &prs)) }
                        @for item in &needs.items { (stuck(&visit, item)) }
                        @if needs.events_given_up > 0 {
                            li {
                                div.grow { a.title href="health" { "The office gave up on " (counted(needs.events_given_up, "event")) } }
                                a.button href="health" { "See why" }
                            }
                        }
                    }
                }
                @if !others.is_empty() {
                    h2 { "Waiting for others" }
                    ul.rows { @for ticket in others { (waiting(&visit, ticket, &prs)) } }
                }
                @if needs.more_tickets > 0 {
                    p.quiet { a href="board?status=review" { (counted(needs.more_tickets, "more ticket")) } " wait too." }
                }
            }
            aside {
                h2 { "Right now" }
                ul.plain { @for agent in agents.iter().take(12) { (right_now(&visit, agent)) } }
                @if agents.len() > 12 { p.quiet { a href="team" { "All " (agents.len()) " agents" } } }
                @if !traces.is_empty() {
                    h2 { "Lately" }
                    div.events.brief {
                        @for trace in traces.iter().filter(|it| it.event.echo.is_none()).take(LATELY) { (work::event(&visit.team, trace)) }
                    }
                }
            }
        }
    };
    Ok(Page::new(Section::Inbox, "Needs you", body))
}

fn all_clear(visit: &Visit, agents: &[PersonView]) -> Markup {
    let advice = html! {
        @if agents.iter().any(|agent| !agent.current.is_empty() || agent.queued > 0) {
            p { "The team is at work. What it finishes shows here." }
        } @else if visit.team.has(PortKind::Tracker) {
            p { "The team is idle, which costs nothing. Give an agent a ticket to get it going." }
            (new_ticket(visit))
        } @else {
            p { "The team is idle, which costs nothing. Write to an agent to get it going." }
        }
    };
    empty(Icon::Check, "Nothing waits for you", advice)
}

fn waiting(visit: &Visit, ticket: &WaitingTicket, known: &[Arc<PrRecord>]) -> Markup {
    let prs = Vec::from_iter(known.iter().filter(|pr| ticket.prs.contains(&pr.id)));
    let next = match (ticket.status, ticket.prs.first()) {
        (Status::Blocked, _) => (links::ticket(&ticket.key), "Answer"),
        (_, Some(pr)) => (links::pull(pr), "Review"),
        (_, None) => (links::ticket(&ticket.key), "Read"),
    };
    html! {
        li id={ "waiting-" (ticket.key) } {
            div.grow {
                a.title href=(links::ticket(&ticket.key)) { span.key { (ticket.key) } " " bdi { (ticket.title) } }
                div.facts {
                    (work::status(ticket.status))
                    @for pr in prs { (people::who(&visit.team, System::Vcs, &pr.author)) (links::to_pull(&pr.id)) (work::pr_standing(pr)) }
                    @if let Some(holder) = ticket.assignee.as_ref().filter(|_| !is_theirs(visit, ticket)) {
                        span { "with " (people::who(&visit.team, System::Tracker, holder)) }
                    }
                    (when(ticket.since))
                }
                @if let Some(reason) = ticket.reason.as_ref().filter(|_| ticket.status == Status::Blocked) {
                    p.reason { (sentence(&clip(reason, 400))) }
                }
            }
            a.button href=(next.0) { (next.1) }
        }
    }
}

fn delivered(visit: &Visit, pr: &WaitingPr, known: &[Arc<PrRecord>]) -> Markup {
    html! {
        li {
            div.grow {
                a.title href=(links::pull(&pr.id)) { span.key { (pr.id) } " " bdi { (pr.title) } }
                div.facts {
                    (people::who(&visit.team, System::Vcs, &pr.author))
                    @for it in known.iter().filter(|it| it.id == pr.id) { (work::pr_standing(it)) }
                    (when(pr.since))
                }
            }
            a.button href=(links::pull(&pr.id)) { "Review" }
        }
    }
}

fn stuck(visit: &Visit, item: &ItemView) -> Markup {
    html! {
        li {
            div.grow {
                (work::item(item))
                div.facts { (pill(Tone::Bad, "Blocked")) (people::agent(&visit.team, &item.person)) (when(item.since)) }
                @if let Some(reason) = &item.reason { p.reason { (sentence(&clip(reason, 400))) } }
            }
            a.button href=(links::round(item.id)) { "See why" }
        }
    }
}

fn stopped(StoppedPerson { person, reason }: &StoppedPerson) -> Markup {
    html! {
        li {
            div.grow {
                a.title href="team" { (person) "'s runtime needs mending" }
                div.facts { (pill(Tone::Bad, "Stopped")) }
                p.reason { (sentence(&format!("{reason} Then run `ost resume {person}`."))) }
            }
        }
    }
}

fn used_up(budget: &BudgetView) -> Markup {
    html! {
        li {
            div.grow {
                a.title href="spend" { (budget) }
                div.facts { (pill(Tone::Bad, "Budget")) span { "holds " (counted(budget.held, "work item")) } }
                p.reason { (sentence(&budget.remedy())) }
            }
            a.button href="spend" { "See spend" }
        }
    }
}

fn right_now(visit: &Visit, agent: &PersonView) -> Markup {
    html! {
        li {
            div.spread { (people::agent(&visit.team, &agent.handle)) (work::presence(agent)) }
            @for item in &agent.current { div.beneath { (work::item(item)) } }
        }
    }
}
