//! Health: the sources, the events that were given up on, and the ledger.

use maud::{Markup, html};
use outstaff_core::doctor::{CheckStatus, StoredCheck};
use outstaff_core::event::Source;
use outstaff_core::ledger::LedgerEntry;
use outstaff_core::office::{Command, Health, Pending};
use outstaff_core::text::counted;

use crate::html::forms::Form;
use crate::html::frame::{Page, Section, Shown};
use crate::html::icons::Icon;
use crate::html::markdown::linked;
use crate::html::parts::{Tone, capitalised, empty, heading, mark, pill, sentence, when};
use crate::visit::Visit;

const ENTRIES: usize = 20;

pub(super) async fn page(visit: Visit) -> Shown {
    let (health, entries) = tokio::try_join!(visit.office.health(), visit.records.ledger(ENTRIES))?;
    let facts = html! {
        @if is_well(&health) { (pill(Tone::Good, "All is well")) } @else { (pill(Tone::Bad, "Needs a look")) }
        span { (counted(health.pending_events, "event")) " to judge" }
        span { (counted(health.owed_acts, "act")) " under way" }
    };
    let body = html! {
        (heading("Health", facts, html! {}))
        div.split.even {
            div { @if !health.given_up.is_empty() { (given_up(&visit, &health.given_up)) } (sources(&health)) (failing_calls(&health)) (doctor(&health.doctor)) }
            div {
                div.spread { h2 { "Ledger" } a.button href="health/ledger" { "Verify" } }
                (latest(&visit, &entries))
            }
        }
    };
    Ok(Page::new(Section::Health, "Health", body))
}

pub(crate) fn is_well(health: &Health) -> bool {
    health.ok && health.call_error.is_none() && health.doctor.iter().all(|it| it.check.status != CheckStatus::Fail)
}

fn given_up(visit: &Visit, events: &[Pending]) -> Markup {
    html! {
        div.spread { h2 { "Given up on" } (Form::order(&Command::Retry { event: None }).button("", "Try all again")) }
        ul.rows {
            @for Pending { event, given_up, .. } in events.iter().take(100) {
                li {
                    div.grow {
                        span.title { (linked(&visit.team, &event.to_string())) }
                        p.reason { (sentence(given_up.as_deref().unwrap_or_default())) }
                    }
                    (Form::order(&Command::Retry { event: Some(event.id.clone()) }).button("", "Try again"))
                }
            }
        }
    }
}

fn sources(health: &Health) -> Markup {
    html! {
        h2 { "Sources" }
        ul.rows.tight {
            @for source in &health.sources {
                li {
                    @if source.error.is_some() { (mark(Tone::Bad, "It does not answer")) } @else { (mark(Tone::Good, "It answers")) }
                    div.grow {
                        span.title { @if source.source == Source::Vcs { "Code host" } @else { (capitalised(source.source)) } } " " span.quiet { (source.adapter) }
                        @if let Some(error) = &source.error { p.reason { (sentence(error)) } }
                    }
                    @if source.waiting > 0 { span.quiet { (source.waiting) " waiting" } }
                    span.quiet { "read " (when(source.read_at)) }
                }
            }
        }
    }
}

/// Whoever counts on being called hears nothing meanwhile.
fn failing_calls(health: &Health) -> Markup {
    html! {
        @if let Some(error) = &health.call_error {
            h2 { "Webhooks" }
            ul.rows.tight {
                li {
                    (mark(Tone::Bad, "It fails"))
                    div.grow {
                        span.title { (counted(health.owed_calls, "call")) " will be tried again" }
                        p.reason { (sentence(error)) }
                    }
                }
            }
        }
    }
}

/// What did not pass comes first, and what did is folded away.
fn doctor(checks: &[StoredCheck]) -> Markup {
    let (passed, mut others): (Vec<_>, Vec<_>) = checks.iter().partition(|it| it.check.status == CheckStatus::Pass);
    others.sort_by_key(|it| it.check.status != CheckStatus::Fail);
    html! {
        div.spread { h2 { "Doctor" } (Form::action("check-up").id("doctor").button("", "Check now")) }
        @if checks.is_empty() { p.quiet { "It has not run yet. It runs once a day, and whenever you ask." } }
        ul.rows { @for it in others { (finding(it)) } }
        @if let Some(latest) = passed.iter().map(|it| it.last_seen).max() {
            details.passed {
                summary.quiet { (counted(passed.len(), "check")) " passed, " (when(latest)) }
                ul.rows.tight { @for it in passed { (finding(it)) } }
            }
        }
    }
}

fn finding(StoredCheck { scope, check, .. }: &StoredCheck) -> Markup {
    html! {
        li {
            @match check.status {
                CheckStatus::Pass => (mark(Tone::Good, "Passed")),
                CheckStatus::Warn => (mark(Tone::Waiting, "Warning")),
                CheckStatus::Fail => (mark(Tone::Bad, "Failed")),
            }
            div.grow {
                span.title { (check.name) } " " span.quiet { (scope) }
                p.quiet { (sentence(&check.message)) }
                @if let Some(fix) = &check.fix { p.reason { (sentence(fix)) } }
            }
        }
    }
}

fn latest(visit: &Visit, entries: &[LedgerEntry]) -> Markup {
    html! {
        ul.rows.tight {
            @for entry in entries.iter().rev() {
                li {
                    span.key { (entry.number) }
                    @match entry.deed() {
                        Some((at, deed)) => { span.grow { (linked(&visit.team, &deed.to_string())) } (when(at)) }
                        None => span.grow.quiet { "An entry that this version cannot read." },
                    }
                }
            }
        }
    }
}

/// It reads all of history, so it is done only when asked for.
pub(super) async fn ledger(visit: Visit) -> Shown {
    let body = match visit.records.verify_ledger().await? {
        Ok(head) => empty(
            Icon::Check,
            "The ledger and its transcripts are intact",
            html! {
                p { "Keep its head somewhere else, and " code { "ost ledger verify --head" } " shows a cut-off tail too." }
                pre { (head) }
            },
        ),
        Err(flaw) => empty(
            Icon::Alert,
            "The ledger has been changed",
            html! {
                p { (sentence(&flaw.to_string())) " Compare the state directory with a backup." }
            },
        ),
    };
    Ok(Page::new(Section::Health, "Ledger", body).still_if(true))
}
