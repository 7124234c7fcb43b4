//! Seeing and steering the queues: `ost work show|stop|tell`, `ost pause`, `ost resume` and `ost events`.

use std::fmt::Write;

use outstaff_core::failure::Failure;
use outstaff_core::office::{Command, ItemHistory, ItemView};
use outstaff_core::text::first_line;
use outstaff_ports::OfficeQueries;
use serde_json::{Value, json};

use crate::args::{EventsAction, Globals, WorkAction};
use crate::output::{Outcome, columns, indented, roughly};
use crate::state::StateDir;

/// `ACME-1 Fix the rounding (assigned)`.
pub(super) fn what_it_is(item: &ItemView) -> String {
    format!("{} {} ({})", item.subject, first_line(&item.title, 60), item.kind)
}

async fn steer(globals: &Globals, command: Command) -> Result<Outcome, Failure> {
    Ok(Outcome::of(StateDir::find(globals)?.office()?.steer(command).await?, Value::Null))
}

pub(crate) async fn run(globals: &Globals, action: WorkAction) -> Result<Outcome, Failure> {
    let by = globals.acting_as.clone();
    match action {
        WorkAction::Stop { item } => steer(globals, Command::Stop { item, by }).await,
        WorkAction::Tell { item, text } => steer(globals, Command::Tell { item, text, by }).await,
        WorkAction::Show { item } => {
            let history = StateDir::find(globals)?.office()?.item(item).await?;
            Ok(Outcome::of(story_of(&history), history))
        }
    }
}

fn story_of(ItemHistory { item, events, runs, journal, .. }: &ItemHistory) -> String {
    let woken_by: Vec<_> = events.iter().map(|event| event.as_str()).collect();
    let mut text = format!("{} of {} is {}: {}\n", item.id, item.person, item.status, what_it_is(item));
    text.extend((!woken_by.is_empty()).then(|| format!("Woken by {}. `ost explain` says why.\n", woken_by.join(", "))));
    for run in runs {
        let took = run.ended_at.map(|end| format!(" after {}", roughly(end.since(run.started_at)))).unwrap_or_default();
        let used = (!run.usage.is_empty()).then(|| format!(", {}", super::usage::in_words(&run.usage.iter().sum())));
        let used = used.unwrap_or_default();
        let _ = writeln!(text, "Run {}, {} on {}: {}{took}{used}", run.id, run.model, run.runtime, run.state);
    }
    for entry in journal {
        let _ = write!(text, "\n{}, {}\n{}", entry.at, entry.kind, indented(&entry.text));
    }
    text
}

pub(crate) async fn pause(globals: &Globals, person: Option<String>) -> Result<Outcome, Failure> {
    steer(globals, Command::Pause { person: person.map(Into::into) }).await
}

pub(crate) async fn resume(globals: &Globals, person: Option<String>) -> Result<Outcome, Failure> {
    steer(globals, Command::Resume { person: person.map(Into::into) }).await
}

pub(crate) async fn events(globals: &Globals, action: Option<EventsAction>) -> Result<Outcome, Failure> {
    if let Some(EventsAction::Retry { event }) = action {
        return steer(globals, Command::Retry { event: event.map(Into::into) }).await;
    }
    let given_up = StateDir::find(globals)?.office()?.health().await?.given_up;
    let rows = given_up.iter().map(|it| {
        vec![it.event.id.to_string(), format!("{}\n{}", it.event, it.given_up.as_deref().unwrap_or_default())]
    });
    let text = match given_up.len() {
        0 => "The office has given up on no event. `ost explain` lists the latest that it judged.".to_owned(),
        _ => format!("{}\n\n`ost events retry [EVENT]` tries them again.", columns(rows)),
    };
    let data: Vec<_> =
        given_up.iter().map(|it| json!({ "event": it.event, "attempts": it.attempts, "error": it.given_up })).collect();
    Ok(Outcome::of(text, data))
}
