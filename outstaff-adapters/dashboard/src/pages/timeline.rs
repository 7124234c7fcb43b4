//! A ticket's comments, rounds and decisions, in the order in which they came.

use maud::{Markup, html};
use outstaff_core::event::Happening;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{CommentId, Subject};
use outstaff_core::office::TraceFilter;
use outstaff_core::pipeline::Trace;
use outstaff_core::spend::{RunShare, TicketUsage};
use outstaff_core::team::System;
use outstaff_core::text::clip;
use outstaff_core::ticket::Comment;
use outstaff_core::time::Timestamp;

use crate::html::markdown::remark;
use crate::html::money::cost;
use crate::html::parts::{when, words};
use crate::html::{links, people, work};
use crate::visit::Visit;

const EVENTS: usize = 150;

/// The most characters that are quoted of what was said elsewhere.
const QUOTED: usize = 2000;

/// With no `comments`, those that the office heard of stand in for them.
pub(super) async fn of(visit: &Visit, usage: &TicketUsage, comments: Option<&[Comment]>) -> Result<Markup, Failure> {
    let key = &usage.key;
    let filter = TraceFilter { about: Some(Subject::Ticket(key.clone())), ..TraceFilter::latest(EVENTS) };
    let traces = visit.office.traces(filter).await?;
    let of_comment = |trace: &Trace| match &trace.event.what {
        Happening::TicketCommented { ticket, comment, .. } if ticket == key => Some(comment.clone()),
        _ => None::<CommentId>,
    };
    let is_told = |trace: &&Trace| match of_comment(trace) {
        Some(_) => comments.is_none(),
        None => trace.event.echo.is_none(),
    };
    // An agent's last words are most often its comment too.
    let is_new = |text: &&str| !comments.into_iter().flatten().any(|comment| comment.body.contains(text.trim()));
    let quoted = |trace: &Trace| {
        let text = trace.event.what.body().filter(|text| !text.trim().is_empty()).filter(is_new);
        html! { @if let Some(text) = text { blockquote { (remark(&visit.team, &clip(text, QUOTED))) } } }
    };
    let told = traces.iter().rev().filter(is_told);
    let mut entries: Vec<(Timestamp, Markup)> =
        told.map(|trace| (trace.event.at, html! { (event(visit, trace, &usage.runs)) (quoted(trace)) })).collect();
    entries.extend(comments.into_iter().flatten().map(|comment| {
        let trace = traces.iter().find(|trace| of_comment(trace).as_ref() == Some(&comment.id));
        let note = html! {
            @if let Some(trace) = trace.filter(|trace| trace.event.echo.is_none()) {
                a.why href=(links::why(&trace.event.id)) { (work::consequences(trace)) }
            }
        };
        let author = people::who(&visit.team, System::Tracker, &comment.author);
        (comment.at, people::said(&visit.team, author, note, comment.at, &comment.body))
    }));
    entries.sort_by_key(|(at, _)| *at);
    Ok(html! {
        div.timeline {
            @if traces.len() == EVENTS { p.quiet { a href={ "why?about=" (links::escaped(key)) } { "Earlier events" } } }
            @for (_, entry) in entries { (entry) }
        }
    })
}

fn event(visit: &Visit, trace: &Trace, runs: &[RunShare]) -> Markup {
    let event = &trace.event;
    html! {
        @match (&event.what, event.actor.agent()) {
            (Happening::AgentStarted { round }, Some(agent)) => div.event.round {
                span.grow {
                    (people::agent(&visit.team, agent)) " began "
                    a href=(links::round(round.item)) { "a round" } span.quiet { " · " (words(round.kind)) }
                    @let own = runs.iter().filter(|it| it.run.item == round.item);
                    @if let Some(run) = own.min_by_key(|it| it.started_at.0.abs_diff(event.at.0)) {
                        span.quiet { " · " (cost(&run.used)) }
                    }
                    (work::consequences(trace))
                }
                a.why href=(links::why(&event.id)) title="Why?" { (when(event.at)) }
            },
            _ => (work::event(&visit.team, trace)),
        }
    }
}
