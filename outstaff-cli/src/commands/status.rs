//! `ost status`, `ost roster` and `ost watch`.

use outstaff_adapters::host::SystemClock;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{Handle, PrId};
use outstaff_core::office::{Doing, NeedsHuman, PersonView, WaitingTicket};
use outstaff_core::scheduler::Hold;
use outstaff_core::spend::{BudgetState, Period};
use outstaff_core::text::{counted, first_line, printable};
use outstaff_core::ticket::Status;
use outstaff_core::time::Timestamp;
use outstaff_ports::{Clock, OfficeQueries};
use serde_json::json;

use super::work::what_it_is;
use crate::args::Globals;
use crate::output::{Outcome, columns, indented, roughly, write_out};
use crate::state::StateDir;
use crate::up::Voice;

pub(crate) async fn status(globals: &Globals) -> Result<Outcome, Failure> {
    let state = StateDir::find(globals)?;
    let running = state.require_running()?;
    let (office, now) = (running.client()?, SystemClock.now());
    let (people, needs, health, usage) =
        tokio::try_join!(office.people(), office.needs_human(), office.health(), office.usage(Period::last(1)))?;
    let rows = people.iter().map(|person| vec![person.handle.to_string(), doing(person, now)]);
    let mut text = format!("{} is up at {}.\n\n{}", running.team, running.url, indented(&columns(rows)));
    text += &match waiting(&needs, now) {
        rows if rows.is_empty() => "\nNothing waits for you.\n".to_owned(),
        rows => format!("\nWaiting for you\n{}", indented(&columns(rows))),
    };
    text.extend(usage.budgets.iter().filter(|it| it.state == BudgetState::Low).map(|low| format!("\n{low}\n")));
    if let Some(error) = &health.call_error {
        text +=
            &format!("\n{} to `notify.webhooks` will be tried again. {error}\n", counted(health.owed_calls, "call"));
    }
    for source in &health.sources {
        text.extend(source.error.iter().map(|error| format!("\nThe {} cannot be read: {error}\n", source.source)));
    }
    if let failed @ 1.. = health.doctor.iter().filter(|stored| stored.has_failed()).count() {
        text += &format!("\n{} failed. `ost doctor --via-office` says what to do.\n", counted(failed, "health check"));
    }
    let data = json!({
        "running": true,
        "url": running.url,
        "pid": state.holder().map(|(holder, _)| holder.pid),
        "state": state.path().to_string_lossy(),
        "people": people,
        "waiting": needs,
        "health": health,
    });
    Ok(Outcome::of(text, data))
}

/// What an agent is doing, in a line or a few.
fn doing(person: &PersonView, now: Timestamp) -> String {
    let running =
        person.current.iter().map(|item| format!("{}, for {}", what_it_is(item), roughly(now.since(item.since))));
    let mut lines: Vec<_> = running.collect();
    lines.extend((!person.connected).then(|| "not connected".to_owned()));
    lines.extend(person.paused.then(|| "paused".to_owned()));
    lines.extend(person.fallback_until.map(|until| format!("on its fallback for {}", roughly(until.since(now)))));
    if let Some(next) = &person.next {
        let hold = next
            .hold
            .filter(|hold| hold.until().is_some() || matches!(hold, Hold::Budget { .. }))
            .map(|hold| format!(" — {hold}"));
        lines.push(format!("{} queued; next {}{}", person.queued, what_it_is(next), hold.unwrap_or_default()));
        lines.extend((next.failures > 0).then(|| format!("`ost work show {}` says why it failed", next.id)));
    }
    if lines.is_empty() { "idle".to_owned() } else { lines.join("\n") }
}

fn waiting(needs: &NeedsHuman, now: Timestamp) -> Vec<Vec<String>> {
    let to_read = |pr: &PrId| format!("ost pr diff {} --repo {}", pr.number, pr.repo);
    let ticket = |ticket: &WaitingTicket| {
        let next = match (ticket.prs.first(), &ticket.reason) {
            (_, Some(reason)) if ticket.status == Status::Blocked => first_line(reason, 100).into_owned(),
            (Some(pr), _) => to_read(pr),
            (None, _) => format!("ost ticket show {}", ticket.key),
        };
        let state = format!("{}, {}", ticket.status, roughly(now.since(ticket.since)));
        vec![ticket.key.to_string(), state, format!("{}\n{next}", first_line(&ticket.title, 80))]
    };
    let prs = needs.prs.iter().map(|pr| {
        let state = format!("review, {}", roughly(now.since(pr.since)));
        vec![pr.id.to_string(), state, format!("{}\n{}", first_line(&pr.title, 80), to_read(&pr.id))]
    });
    let items = needs.items.iter().map(|item| {
        let why = first_line(item.reason.as_deref().unwrap_or_default(), 100);
        vec![item.id.to_string(), "blocked".to_owned(), format!("{}: {}\n{why}", item.person, what_it_is(item))]
    });
    let also = |count: usize, thing: &str, hint: &str| {
        (count > 0).then(|| vec![String::new(), counted(count, thing), hint.to_owned()])
    };
    let more = also(needs.more_tickets, "more ticket", "ost ticket list --status review");
    let given_up = also(needs.events_given_up, "failed event", "ost events");
    let budgets = needs.budgets.iter().map(|budget| {
        let held = format!("holds {}", counted(budget.held, "item"));
        vec!["budget".to_owned(), held, format!("{budget}\n{}", budget.remedy())]
    });
    let stopped = needs.stopped.iter().map(|it| {
        let remedy = format!("{}\nThen run `ost resume {}`.", it.reason, it.person);
        vec![it.person.to_string(), "stopped".to_owned(), remedy]
    });
    stopped
        .chain(budgets)
        .chain(needs.tickets.iter().map(ticket))
        .chain(more)
        .chain(prs)
        .chain(items)
        .chain(given_up)
        .collect()
}

pub(crate) async fn roster(globals: &Globals) -> Result<Outcome, Failure> {
    let (people, now) = (StateDir::find(globals)?.office()?.people().await?, SystemClock.now());
    let row = |person: &PersonView| {
        let usage = person.usage.as_ref().map(|window| {
            let resets = window.resets_at.map(|at| format!(", resets in {}", roughly(at.since(now))));
            format!("{} {:.0}% used{}", window.name, window.utilization * 100.0, resets.unwrap_or_default())
        });
        let runs_on = format!("{} on {}", person.model, person.runtime);
        vec![person.handle.to_string(), person.title.clone(), runs_on, doing(person, now), usage.unwrap_or_default()]
    };
    Ok(Outcome::of(columns(people.iter().map(row)), json!({ "people": people })))
}

pub(crate) async fn watch(globals: &Globals, handle: Option<String>) -> Result<Outcome, Failure> {
    let (office, only) = (StateDir::find(globals)?.office()?, handle.map(Handle::from));
    let mut watcher = office.watch().await?;
    let voice = Voice::for_output(globals.json);
    let now = SystemClock.now();
    let items = office.items(only.clone()).await?;
    let running = items.iter().filter(|item| item.status == outstaff_core::work::ItemStatus::Active);
    let mut opening: Vec<_> = running
        .map(|item| format!("{} is on {}, for {}.", item.person, what_it_is(item), roughly(now.since(item.since))))
        .collect();
    opening.push(format!(
        "Following {}. Ctrl-C ends this, and not the work.",
        only.as_ref().map_or("the team", Handle::as_str)
    ));
    write_out(&(voice.say("watching", &printable(&opening.join("\n"))) + "\n"));
    while let Some(activity) = watcher.next().await {
        let theirs = only.as_ref().is_none_or(|only| activity.what.person() == Some(only));
        let shown = activity.what.is_headline() || matches!(activity.what, Doing::Step { .. });
        if theirs && shown && !write_out(&(voice.tell(&activity) + "\n")) {
            return Ok(Outcome::Nothing);
        }
    }
    write_out(&(voice.say("stopped", "The office has stopped.") + "\n"));
    Ok(Outcome::Nothing)
}
