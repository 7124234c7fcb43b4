//! Reading the traces: `ost explain` and `ost replay`. Neither needs a running office.

use std::fmt::Write;
use std::num::NonZeroUsize;

use jiff::tz::TimeZone;
use outstaff_adapters::host::SystemClock;
use outstaff_adapters::store::SqlStore;
use outstaff_adapters::web::ApiClient;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{EventId, ItemId, PrId, RepoName, Subject};
use outstaff_core::office::{ItemView, PersonView, TraceFilter};
use outstaff_core::pipeline::{Decision, Trace};
use outstaff_core::text::counted;
use outstaff_core::ticket::Status;
use outstaff_core::time::Timestamp;
use outstaff_ports::{Clock, OfficeQueries, Store};
use serde_json::{Value, json};

use crate::args::{ExplainOptions, Globals};
use crate::databases::Databases;
use crate::output::{Outcome, columns, indented, time_of_day};
use crate::project::TeamSource;
use crate::state::StateDir;

const RECENT: usize = 20;

/// The office's past: through the office while it runs, and else from its store.
enum Past {
    Office(ApiClient),
    Store(SqlStore),
}

impl Past {
    async fn open(state: &StateDir) -> Result<Self, Failure> {
        match state.require_running() {
            Ok(running) => running.client().map(Self::Office),
            Err(not_running) => Databases::of(state)?.existing_store().await?.map(Self::Store).ok_or(not_running),
        }
    }

    async fn trace(&self, event: EventId) -> Result<Option<Trace>, Failure> {
        match self {
            Self::Office(office) => office.trace(event).await,
            Self::Store(store) => Ok(store.trace(&event).await?),
        }
    }

    /// Why work on an event's subject has not started though nothing was decided against it. No trace shows that.
    async fn what_waits(&self, trace: &Trace) -> Result<String, Failure> {
        let Self::Office(office) = self else { return Ok(String::new()) };
        let (subject, ticket) = (trace.event.what.subject().to_string(), trace.situation.ticket.as_deref());
        let (items, people) = tokio::try_join!(office.items(None), office.people())?;
        let is_on_it = |item: &&ItemView| {
            item.subject == subject || ticket.is_some_and(|it| item.ticket.as_ref() == Some(&it.key))
        };
        let stands = |item: &ItemView| {
            let why = item.hold.map(|hold| hold.to_string()).or_else(|| item.reason.clone());
            format!(
                "{} of {} is {}{}",
                item.id,
                item.person,
                item.status,
                why.map(|why| format!(": {why}")).unwrap_or_default()
            )
        };
        let mut lines: Vec<_> = items.iter().filter(is_on_it).map(stands).collect();
        if let Some(ready) = ticket.filter(|ticket| lines.is_empty() && ticket.status == Status::Ready) {
            let has_it = |person: &&PersonView| ready.assignee == Some(person.handle.as_str().into());
            let agent =
                people.iter().find(has_it).filter(|agent| agent.paused || agent.queued + agent.current.len() > 0);
            lines.extend(agent.map(|agent| {
                let state = if agent.paused { "paused" } else { "busy" };
                format!(
                    "{} is {state}. An agent starts a ready ticket of its own accord only when it is idle.",
                    agent.handle
                )
            }));
        }
        Ok(if lines.is_empty() { String::new() } else { format!("\nNow\n{}", indented(&lines.join("\n"))) })
    }

    /// Goes through the traces that pass a filter, however many, the last judged first.
    async fn each(&self, mut filter: TraceFilter, mut take: impl FnMut(Trace)) -> Result<(), Failure> {
        while filter.limit > 0 {
            let page = TraceFilter { limit: filter.limit.min(TraceFilter::MOST), ..filter.clone() };
            let traces = match self {
                Self::Office(office) => office.traces(page.clone()).await?,
                Self::Store(store) => store.traces(&page).await?,
            };
            filter.limit = if traces.len() < page.limit { 0 } else { filter.limit - page.limit };
            filter.before = traces.last().map(|trace| trace.event.id.clone());
            traces.into_iter().for_each(&mut take);
        }
        Ok(())
    }
}

fn outlines(trace: &Trace) -> Vec<Value> {
    trace.decisions.iter().map(Decision::outline).collect()
}

fn data_of(trace: &Trace) -> Value {
    json!({ "event": trace.event, "decisions": outlines(trace), "trace": trace })
}

pub(crate) async fn explain(
    globals: &Globals,
    ExplainOptions { what, recent }: ExplainOptions,
) -> Result<Outcome, Failure> {
    let state = StateDir::find(globals)?;
    let past = Past::open(&state).await?;
    let unknown = |what: &str| {
        let hint = match what.parse::<ItemId>() {
            Ok(item) => format!("`ost work show {item}` names the events that woke that item."),
            Err(_) => "`ost explain --recent 20` lists the latest events.".to_owned(),
        };
        Failure::new("event.not_found", format!("The office has judged nothing about `{what}`. {hint}"))
    };
    if let Some(id) = what.as_deref().filter(|what| what.contains(':')) {
        let trace = past.trace(id.into()).await?.ok_or_else(|| unknown(id))?;
        let now = past.what_waits(&trace).await?;
        return Ok(Outcome::of(format!("{trace}{now}"), data_of(&trace)));
    }
    let about = what.as_deref().map(|what| subject_named(what, || primary_repo(globals, &state))).transpose()?;
    let mut traces = Vec::new();
    past.each(TraceFilter { about, ..TraceFilter::latest(recent.map_or(RECENT, NonZeroUsize::get)) }, |trace| {
        traces.push(trace)
    })
    .await?;
    let text = match &what {
        Some(what) if traces.is_empty() => return Err(unknown(what)),
        None if traces.is_empty() => "The office has judged no event yet.".to_owned(),
        Some(_) => in_full(&traces) + &past.what_waits(&traces[0]).await?,
        None => {
            let row = |trace: &Trace| vec![time_of_day(trace.event.at), trace.event.id.to_string(), trace.summary()];
            format!("{}\n\n`ost explain EVENT` gives the reasons.", columns(traces.iter().rev().map(row)))
        }
    };
    Ok(Outcome::of(text, traces.iter().map(data_of).collect::<Vec<_>>()))
}

/// Oldest first. The report of an act that led to nothing gets only a line.
fn in_full(traces: &[Trace]) -> String {
    let told = |trace: &Trace| match trace.event.echo {
        Some(_) if trace.policies.iter().all(|run| run.proposals.is_empty()) => {
            format!("── {}, as the office had asked ({})\n", trace.event, trace.event.id)
        }
        _ => format!("── {trace}"),
    };
    traces.iter().rev().map(told).collect::<Vec<_>>().join("\n")
}

fn subject_named(name: &str, primary: impl FnOnce() -> Result<RepoName, Failure>) -> Result<Subject, Failure> {
    Ok(match (name.parse::<PrId>(), name.trim_start_matches('#').parse()) {
        (Ok(pr), _) => Subject::Pr(pr),
        (_, Ok(number)) => Subject::Pr(PrId { repo: primary()?, number }),
        _ => Subject::Ticket(name.to_ascii_uppercase().into()),
    })
}

fn primary_repo(globals: &Globals, state: &StateDir) -> Result<RepoName, Failure> {
    let repo = match state.running() {
        Some(running) => running.primary_repo,
        None => TeamSource::find(globals)?.load()?.team.primary_repo().map(|repo| repo.name.clone()),
    };
    repo.ok_or_else(|| {
        Failure::new("repo.unknown", "The team has no primary repository. Name the pull request as `repo#4`.")
    })
}

pub(crate) async fn replay(globals: &Globals, since: Option<String>) -> Result<Outcome, Failure> {
    let since = since.as_deref().map(moment).transpose()?;
    // Here `--team` is the file to try. The state is that of the team file that is in use.
    let pipeline = TeamSource::find(globals)?.load()?.pipeline()?;
    let past = Past::open(&StateDir::find(&Globals { team: None, ..globals.clone() })?).await?;
    let (mut judged, mut changed) = (0, Vec::new());
    past.each(TraceFilter { since, ..TraceFilter::latest(usize::MAX) }, |trace| {
        judged += 1;
        changed.extend(pipeline.replay(&trace).map(|again| (trace, again)));
    })
    .await?;
    changed.reverse();

    let mut text = String::new();
    for (was, would_be) in &changed {
        let _ = writeln!(text, "{} ({}, {})", was.event, was.event.id, was.event.at);
        for (sign, of, other) in [('-', was, would_be), ('+', would_be, was)] {
            for decision in of.decisions.iter().filter(|it| other.decisions.iter().all(|same| same.what != it.what)) {
                let _ = writeln!(text, "  {sign} {}{}", decision.what, detail(decision));
            }
        }
    }
    let _ = write!(text, "\nOf {}, {} would have been decided differently.", counted(judged, "event"), changed.len());
    let change = |(was, would_be): &(Trace, Trace)| json!({ "event": was.event, "before": outlines(was), "after": outlines(would_be) });
    Ok(Outcome::of(
        text.trim_start(),
        json!({ "judged": judged, "changes": changed.iter().map(change).collect::<Vec<_>>() }),
    ))
}

fn detail(decision: &Decision) -> String {
    let policy = decision.policy.as_ref().map(|policy| format!(" [{policy}]")).unwrap_or_default();
    match &decision.what {
        outstaff_core::policies::Proposal::Wake(wake) => {
            format!("{policy}: {}", outstaff_core::text::first_line(&wake.instruction, 70))
        }
        _ => policy,
    }
}

/// A time with an offset, a date or time on this machine, or a span back from now.
fn moment(text: &str) -> Result<Timestamp, Failure> {
    Timestamp::read(text, SystemClock.now(), TimeZone::system())
}
