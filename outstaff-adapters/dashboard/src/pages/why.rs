//! Why: the events, and how each was judged.

use axum::extract::{Path, Query};
use maud::{Markup, html};
use outstaff_core::ids::EventId;
use outstaff_core::office::TraceFilter;
use outstaff_core::pipeline::{Decision, PolicyRun, Trace};
use outstaff_core::policies::Proposal;
use outstaff_core::text::clip;
use outstaff_core::verbs::lookup;
use serde::Deserialize;

use super::not_found;
use crate::html::frame::{Page, Section, Shown};
use crate::html::icons::Icon;
use crate::html::markdown::{linked, remark};
use crate::html::parts::{Tone, capitalised, clock, empty, heading, mark, pill, sentence, when};
use crate::html::{links, work};
use crate::visit::Visit;

const ON_A_PAGE: usize = 60;

#[derive(Deserialize)]
pub(super) struct Choice {
    #[serde(default)]
    about: String,
    before: Option<EventId>,
}

pub(super) async fn list(visit: Visit, Query(Choice { about, before }): Query<Choice>) -> Shown {
    let subject = (!about.trim().is_empty()).then(|| lookup::subject(&visit.team, &about)).transpose()?;
    let traces = visit.office.traces(TraceFilter { about: subject, before, ..TraceFilter::latest(ON_A_PAGE) }).await?;
    let narrowing = html! {
        form #narrowing action="why" role="search" {
            input type="search" name="about" value=(about) placeholder="Ticket or pull request" aria-label="Only events about";
        }
    };
    let body = html! {
        (heading("Why", html! { "Every event, and what the office made of it. No model takes part." }, narrowing))
        @if traces.is_empty() {
            (empty(Icon::Why, "No events here", html! { p { "File a ticket, and see which policy wakes whom." } (super::board::new_ticket(&visit)) }))
        }
        ul.rows.tight {
            @for trace in &traces {
                li.faint[trace.event.echo.is_some()] {
                    a.grow.title href=(links::why(&trace.event.id)) { (trace.event) (work::consequences(trace)) }
                    span.key.wide { (trace.event.what.event_type()) }
                    (when(trace.event.at))
                }
            }
        }
        @if let Some(last) = traces.last().filter(|_| traces.len() == ON_A_PAGE) {
            p { a.button href={ "why?about=" (links::escaped(&about)) "&before=" (links::escaped(&last.event.id)) } { "Older" } }
        }
    };
    Ok(Page::new(Section::Why, "Why", body))
}

pub(super) async fn page(visit: Visit, Path(id): Path<EventId>) -> Shown {
    let missing = || not_found(format!("No event `{}` has been judged.", clip(id.as_str(), 80)));
    let (team, trace) = (&visit.team, visit.office.trace(id.clone()).await?.ok_or_else(missing)?);
    let (event, title) = (&trace.event, trace.event.to_string());
    let (applied, others): (Vec<_>, Vec<_>) = trace.policies.iter().partition(|run| run.matched());
    let facts = html! {
        span.key { (event.what.event_type()) }
        (when(event.at))
        @if event.actor.is_untrusted() { (pill(Tone::Waiting, "Not a trusted human")) }
        @if event.echo.is_some() { span { "It only reports a change that the office asked for." } }
    };
    let body = html! {
        (heading(linked(team, &title), facts, html! {}))
        div.split {
            div {
                h2 { "Decided" }
                ul.rows { @for decision in &trace.decisions { (decided(&visit, decision)) } }
                @if !applied.is_empty() { h2 { "Because" } }
                ul.rows { @for run in applied { (applying(run)) } }
                @if !others.is_empty() { h2 { "Did not apply" } }
                ul.rows.tight { @for run in others { (not_applying(&trace, run)) } }
            }
            aside {
                @let circumstances = trace.circumstances();
                @if !circumstances.is_empty() { h2 { "At the time" } }
                @for clause in circumstances { p { (linked(team, &clause)) "." } }
                @if let Some(text) = event.what.body().filter(|text| !text.trim().is_empty()) {
                    h2 { "What was written" }
                    blockquote { (remark(team, &clip(text, 2000))) }
                }
                @if !trace.sequels.is_empty() { h2 { "Afterwards" } }
                ul.plain { @for (at, sequel) in &trace.sequels { li { (clock(*at)) p.lines { (linked(team, &sequel.to_string())) } } } }
                h2 { "Event" }
                code { (event.id) }
            }
        }
    };
    Ok(Page::new(Section::Why, title, body))
}

fn decided(visit: &Visit, decision: &Decision) -> Markup {
    html! {
        li {
            div.grow {
                span.title { (linked(&visit.team, &capitalised(&decision.what))) }
                @if let Proposal::Wake(wake) = &decision.what { p.reason { (sentence(&wake.instruction)) } }
            }
            @if let Some(item) = decision.item_id { a.button href=(links::round(item)) { "See " (item) } }
        }
    }
}

fn applying(run: &PolicyRun) -> Markup {
    html! {
        li {
            div.grow {
                b.policy { (run.policy) }
                @if let Some(remark) = &run.remark { " " span.quiet { (sentence(remark)) } }
                @for test in &run.held { div.check { (mark(Tone::Good, "Held")) span { (sentence(&test.to_string())) } } }
                @for proposed in &run.proposals {
                    div.facts {
                        span.consequence { (proposed.proposal) }
                        @if let Some(fate) = proposed.fate.in_words() { (pill(Tone::Waiting, fate)) }
                    }
                }
            }
        }
    }
}

fn not_applying(trace: &Trace, run: &PolicyRun) -> Markup {
    let objection = trace.objection(run).unwrap_or_default();
    html! { li { span.grow { b.policy { (run.policy) } " " span.quiet { (sentence(&objection)) } } } }
}
