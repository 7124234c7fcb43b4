//! Team: who is on what, and their queues.

use maud::{Markup, html};
use outstaff_core::office::{Command, ItemView, PersonView, ScheduleView};
use outstaff_core::scheduler::{Hold, Placement};
use outstaff_core::text::{counted, first_line};
use outstaff_core::work::ItemStatus;

use crate::html::forms::Form;
use crate::html::frame::{Page, Section, Shown};
use crate::html::icons::Icon;
use crate::html::parts::{empty, gauge, heading, sentence, when, words};
use crate::html::{links, people, work};
use crate::visit::Visit;

/// How much of a queue the team's page shows.
const HEAD_OF_A_QUEUE: usize = 6;

pub(super) async fn page(visit: Visit) -> Shown {
    let (agents, items, schedules) =
        tokio::try_join!(visit.office.people(), visit.office.items(None), visit.office.schedules())?;
    let working = agents.iter().filter(|agent| !agent.current.is_empty()).count();
    let queued: usize = agents.iter().map(|agent| agent.queued).sum();
    let summary = html! { (counted(agents.len(), "agent")) ", " (working) " at work, " (queued) " queued" };
    let pausing = match agents.iter().all(|agent| agent.paused) {
        true => Form::order(&Command::Resume { person: None }).button("primary", "Resume the team"),
        false => Form::order(&Command::Pause { person: None }).button("", "Pause the team"),
    };
    let body = html! {
        (heading("Team", summary, pausing))
        @if agents.is_empty() {
            (empty(Icon::Team, "Nobody is hired yet", html! { p { code { "ost hire sam --role developer" } " adds an agent." } }))
        }
        div.cards {
            @for agent in &agents {
                @let own = Vec::from_iter(items.iter().filter(|item| item.person == agent.handle));
                section.card id={ "agent-" (agent.handle) } {
                    header.spread {
                        div { h2 { (people::agent(&visit.team, &agent.handle)) } div.facts { (introduction(agent)) } }
                        div.actions { (work::presence(agent)) (pause(agent)) }
                    }
                    (desk(agent, &own, HEAD_OF_A_QUEUE))
                }
            }
        }
        @if !schedules.is_empty() { h2 { "Schedules" } }
        ul.rows { @for it in &schedules { (schedule(&visit, it)) } }
    };
    Ok(Page::new(Section::Team, "Team", body))
}

fn schedule(visit: &Visit, ScheduleView { schedule, next, open, .. }: &ScheduleView) -> Markup {
    html! {
        li {
            div.grow {
                span.title { (first_line(&schedule.instruction, 160)) }
                div.facts {
                    span.key { (schedule.id) }
                    @if let Some(person) = &schedule.person { (people::agent(&visit.team, person)) }
                    @if let Some(role) = &schedule.role { span { "the least busy " (role) } }
                    span { code { (schedule.cron) } " in " (schedule.timezone) }
                }
            }
            @if let Some(item) = open { a href=(links::round(item.id)) { (work::item_status(item.status)) } }
            @if let Some(next) = next { span.quiet { "next " (when(*next)) } }
        }
    }
}

pub(super) fn introduction(agent: &PersonView) -> Markup {
    html! {
        span { (agent.title) }
        @if agent.runtime.as_str() == "script" { span { "a script, not a model" } }
        @else { span { (agent.model) " on " (agent.runtime) } }
    }
}

pub(super) fn pause(agent: &PersonView) -> Markup {
    let person = Some(agent.handle.clone());
    match agent.paused {
        true => Form::order(&Command::Resume { person }).button("", "Resume"),
        false => Form::order(&Command::Pause { person }).button("", "Pause"),
    }
}

/// An agent's usage window and its open items, with at most `most` of those that are queued.
pub(super) fn desk(agent: &PersonView, items: &[&ItemView], most: usize) -> Markup {
    let with = |wanted: fn(ItemStatus) -> bool| items.iter().copied().filter(move |item| wanted(item.status));
    let queue = Vec::from_iter(with(|status| status == ItemStatus::Queued));
    html! {
        @if let Some(window) = &agent.usage {
            div.usage {
                (gauge(window.utilization, "Subscription used"))
                span.quiet {
                    (format!("{:.0}%", window.utilization * 100.0)) " of the " (words(&window.name)) " window"
                    @if let Some(at) = window.resets_at { ", resets " (when(at)) }
                }
            }
        }
        ul.queue {
            @for item in with(|status| status == ItemStatus::Active) { (entry(item, when(item.since))) }
            @for (at, item) in queue.iter().enumerate().take(most) { (entry(item, reordering(&queue, at))) }
            @if queue.len() > most {
                li { a.quiet href=(links::agent(&agent.handle)) { "and " (queue.len() - most) " more" } }
            }
            @for item in with(|status| matches!(status, ItemStatus::Waiting | ItemStatus::Blocked)).take(most) {
                (entry(item, work::item_status(item.status)))
            }
            @if items.is_empty() { li.quiet { "Nothing to do. Assign " (agent.name) " a ticket, or write in chat." } }
        }
    }
}

fn entry(item: &ItemView, beside: Markup) -> Markup {
    let hold = item.hold.filter(|hold| !matches!(hold, Hold::LaneFull | Hold::Paused));
    html! {
        li id={ "item-" (item.id) } .running[item.status == ItemStatus::Active] {
            div.grow {
                (work::item(item))
                div.facts { span { (words(item.kind)) } (hold.map(held).unwrap_or_default()) }
            }
            (beside)
        }
    }
}

fn held(hold: Hold) -> Markup {
    html! {
        span {
            @match hold {
                Hold::Backoff { until } => { "failed; next try " (when(until)) }
                Hold::Coalescing { until } => { "starts " (when(until)) }
                _ => (sentence(&hold.to_string())),
            }
        }
    }
}

fn reordering(queue: &[&ItemView], at: usize) -> Markup {
    let moves = [
        (Icon::Top, "Run next", (at > 0).then_some(Placement::Next)),
        (Icon::Up, "Run sooner", at.checked_sub(1).map(|before| Placement::Before(queue[before].id))),
        (Icon::Down, "Run later", queue.get(at + 1).map(|after| Placement::After(after.id))),
    ];
    html! {
        div.moves {
            @for (icon, label, to) in moves {
                @let order = Command::Move { item: queue[at].id, to: to.unwrap_or(Placement::Last) };
                (Form::order(&order).with("inline", html! {
                    button.bare title=(label) aria-label=(label) disabled[to.is_none()] { (icon) }
                }))
            }
        }
    }
}
