//! A work item's rounds: the transcript as it grows, and the journal.

use axum::extract::{Path, Query};
use maud::{Markup, html};
use outstaff_core::ids::ItemId;
use outstaff_core::office::{Command, ItemHistory, ItemView};
use outstaff_core::scheduler::Run;
use outstaff_core::text::{clip, counted, first_line, printable};
use outstaff_core::transcript::Line;
use outstaff_core::work::{ItemStatus, JournalKind, TranscriptEntry};
use serde::Deserialize;

use super::not_found;
use crate::html::forms::Form;
use crate::html::frame::{Page, Section, Shown};
use crate::html::icons::Icon;
use crate::html::markdown::remark;
use crate::html::money::cost;
use crate::html::parts::{Tone, clock, empty, heading, length, mark, sentence, verbatim, when, words};
use crate::html::{links, people, work};
use crate::visit::Visit;

/// How many of the latest steps are shown unless all are asked for.
const LATEST_STEPS: usize = 200;

#[derive(Deserialize)]
pub(super) struct Choice {
    run: Option<u32>,
    #[serde(default)]
    whole: bool,
}

pub(super) async fn page(visit: Visit, Path(id): Path<String>, Query(choice): Query<Choice>) -> Shown {
    let id: ItemId = id.parse().map_err(|_| not_found("A work item's id looks like `w12`."))?;
    let history = visit.office.item(id).await?;
    let (item, run) = (&history.item, history.runs.iter().rfind(|run| choice.run.is_none_or(|it| it == run.id.number)));
    if let Some(number) = choice.run.filter(|_| run.is_none()) {
        return Err(not_found(format!("{id} has no run {number}.")).into());
    }
    let facts = html! {
        span.key { (item.id) }
        (work::item_status(item.status))
        (people::agent(&visit.team, &item.person))
        span { (words(item.kind)) }
        @if let Some(key) = &item.ticket { (links::to_ticket(key)) }
    };
    let body = html! {
        (heading(work::item_title(item), facts, stopping(&visit, item)))
        div.split {
            div {
                @if let Some(reason) = &item.reason { p.reason { (sentence(&clip(reason, 2000))) } }
                @match run {
                    Some(run) => (transcript(&visit, run, &visit.records.transcript(run).await?, choice.whole)),
                    None => (empty(Icon::Wait, "It has not run", html! {
                        p { @if item.status.is_closed() { "It was called off first." } @else { "Its steps show here as they are taken." } }
                    })),
                }
                (telling(&visit, item))
            }
            aside { (runs(&history, run)) (background(&visit, &history)) }
        }
    };
    Ok(Page::new(Section::Team, format!("{id} {}", work::item_title(item)), body).following(id))
}

fn stopping(visit: &Visit, item: &ItemView) -> Markup {
    let order = Command::Stop { item: item.id, by: visit.human().map(|human| human.name.clone()) };
    html! {
        @if !item.status.is_closed() && item.status != ItemStatus::Blocked {
            (Form::order(&order).id("stop").button("danger", "Stop"))
        }
    }
}

fn telling(visit: &Visit, item: &ItemView) -> Markup {
    let order = Command::Tell { item: item.id, text: String::new(), by: visit.human().map(|human| human.name.clone()) };
    let prompt = match item.status {
        ItemStatus::Done | ItemStatus::Canceled => return html! {},
        ItemStatus::Active => "Send the round a message while it runs",
        ItemStatus::Queued => "Add a message to its next round",
        ItemStatus::Waiting | ItemStatus::Blocked => "Send a message, and it goes on where it was",
    };
    Form::order(&order).id("tell").composer("text", prompt, "Send")
}

fn runs(history: &ItemHistory, shown: Option<&Run>) -> Markup {
    html! {
        @if !history.runs.is_empty() { h2 { "Runs" } }
        ul.plain {
            @for run in history.runs.iter().rev() {
                li {
                    div.spread {
                        a.key href={ (links::round(run.id.item)) "?run=" (run.id.number) }
                            aria-current=[(Some(run) == shown).then_some("true")] { (run.id) }
                        (work::run_state(run.state))
                    }
                    div.facts {
                        (when(run.started_at))
                        @if let Some(end) = run.ended_at { span { (length(end.since(run.started_at))) } }
                        (cost(&run.usage.iter().sum()))
                        span { @if run.runtime.as_str() == "script" { "a script" } @else { (run.model) } }
                    }
                }
            }
        }
    }
}

fn background(visit: &Visit, history: &ItemHistory) -> Markup {
    let things = history.refs.iter().filter_map(|it| Some((&it.subject, links::subject(&it.subject)?)));
    let (things, journal) = (Vec::from_iter(things), &history.journal);
    let journal = Vec::from_iter(journal.iter().filter(|entry| entry.kind != JournalKind::Progress));
    html! {
        @if !history.events.is_empty() {
            h2 { "Woken by" }
            div.facts { @for event in &history.events { a.key href=(links::why(event)) { (clip(event.as_str(), 32)) } } }
        }
        @if !things.is_empty() {
            h2 { "About" }
            div.facts { @for (subject, page) in things { a.key href=(page) { (subject) } } }
        }
        @if !journal.is_empty() {
            h2 { "Journal" }
            ul.plain.journal {
                @for entry in journal {
                    li { div.facts { span { (words(entry.kind)) } (when(entry.at)) } (remark(&visit.team, &clip(&entry.text, 1500))) }
                }
            }
        }
    }
}

fn transcript(visit: &Visit, run: &Run, parts: &[Vec<Line>], is_whole: bool) -> Markup {
    let lines = parts.iter().enumerate().flat_map(|(part, lines)| lines.iter().enumerate().map(move |it| (part, it)));
    let total = lines.clone().count();
    let left_out = if is_whole { 0 } else { total.saturating_sub(LATEST_STEPS) };
    html! {
        @if left_out > 0 {
            p.quiet { a href={ (links::round(run.id.item)) "?whole=true&run=" (run.id.number) } { "Show " (counted(left_out, "earlier step")) } }
        }
        ol.transcript {
            @for (part, (at, line)) in lines.skip(left_out) {
                @if part > 0 && at == 0 { li.quiet { "It was cut short here, and went on." } }
                li id={ "step-" (run.id) "-" (part) "-" (at) } { (step(visit, line)) }
            }
            @if run.ended_at.is_none() { li #working { span.pulse {} span.quiet { "Working" } } }
            @else if total == 0 { li.quiet { "No step of it was recorded." } }
        }
    }
}

fn step(visit: &Visit, Line { at, step, .. }: &Line) -> Markup {
    html! {
        @match step {
            TranscriptEntry::Asked { text } => {
                (clock(*at))
                details { summary.quiet { "The prompt, " (counted(text.lines().count(), "line")) } (verbatim(text)) }
            }
            TranscriptEntry::Said { text } => { (clock(*at)) (remark(&visit.team, text)) }
            TranscriptEntry::Told { by, text } => { (clock(*at)) div.told { b { (by) } (remark(&visit.team, text)) } }
            TranscriptEntry::Called { tool, input } => { (clock(*at)) div.call { b { (tool) } code { (printable(input)) } } }
            TranscriptEntry::Returned { ok, output } => {
                @let outcome = if *ok { mark(Tone::Good, "It worked") } else { mark(Tone::Bad, "It failed") };
                @let last = output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
                @if output.trim().len() == last.trim().len() && last.len() <= 160 {
                    div.result { (outcome) code { (printable(last)) } }
                } @else {
                    details open[!ok] { summary.result { (outcome) code { (printable(&first_line(last, 160))) } } (verbatim(output)) }
                }
            }
            TranscriptEntry::Denied { rule, reason } => div.denial { b { "Denied by " (rule) } " " (sentence(reason)) },
        }
    }
}
