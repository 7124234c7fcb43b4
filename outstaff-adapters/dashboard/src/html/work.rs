//! How tickets, pull requests, work items and events look wherever they are listed.

use maud::{Markup, html};
use outstaff_core::act::Op;
use outstaff_core::office::{ItemView, PersonView};
use outstaff_core::pipeline::Trace;
use outstaff_core::policies::Proposal;
use outstaff_core::pull_request::{CheckState, Mergeability, PrState, PullRequest};
use outstaff_core::scheduler::RunState;
use outstaff_core::team::Team;
use outstaff_core::text::{counted, first_line};
use outstaff_core::ticket::Status;
use outstaff_core::work::{HandBackStatus, ItemStatus};

use super::links;
use super::markdown::linked;
use super::parts::{Tone, capitalised, pill, when, words};

pub(crate) fn status_tone(status: Status) -> Tone {
    match status {
        Status::Active => Tone::Busy,
        Status::Review => Tone::Waiting,
        Status::Blocked => Tone::Bad,
        Status::Done => Tone::Good,
        Status::Backlog | Status::Ready | Status::Canceled | Status::Unmapped => Tone::Plain,
    }
}

pub(crate) fn status(status: Status) -> Markup {
    pill(status_tone(status), capitalised(status))
}

pub(crate) fn check_tone(state: CheckState) -> Tone {
    match state {
        CheckState::Pending => Tone::Busy,
        CheckState::Passed => Tone::Good,
        CheckState::Failed => Tone::Bad,
    }
}

pub(crate) fn pr_state(state: PrState, is_draft: bool) -> Markup {
    match state {
        PrState::Open if is_draft => pill(Tone::Plain, "Draft"),
        PrState::Open => pill(Tone::Busy, "Open"),
        PrState::Merged => pill(Tone::Good, "Merged"),
        PrState::Closed => pill(Tone::Plain, "Closed"),
    }
}

/// What stands between a pull request and its merge.
pub(crate) fn pr_standing(pr: &PullRequest) -> Markup {
    html! {
        @if !pr.is_in_review() { (pr_state(pr.state, pr.draft)) }
        @if pr.state == PrState::Open {
            @if let Some(checks) = CheckState::overall(&pr.checks) { (pill(check_tone(checks), format!("Checks {checks}"))) }
            @if pr.mergeability == Mergeability::Conflicted { (pill(Tone::Bad, "Conflicts")) }
            @if !pr.changes_requested_by.is_empty() { (pill(Tone::Waiting, "Changes requested")) }
            @else if !pr.approved_by.is_empty() { (pill(Tone::Good, "Approved")) }
            @if pr.unresolved_threads > 0 { (pill(Tone::Plain, counted(pr.unresolved_threads as usize, "open thread"))) }
        }
    }
}

pub(crate) fn item_status(status: ItemStatus) -> Markup {
    match status {
        ItemStatus::Active => pill(Tone::Busy, "Running"),
        ItemStatus::Waiting => pill(Tone::Waiting, "Waits for an answer"),
        ItemStatus::Blocked => pill(Tone::Bad, "Blocked"),
        ItemStatus::Done => pill(Tone::Good, "Done"),
        ItemStatus::Queued | ItemStatus::Canceled => pill(Tone::Plain, capitalised(status)),
    }
}

pub(crate) fn run_state(state: RunState) -> Markup {
    let tone = match state {
        RunState::Running | RunState::Ending => Tone::Busy,
        RunState::HandedBack(HandBackStatus::Done) => Tone::Good,
        RunState::HandedBack(HandBackStatus::Blocked) | RunState::Failed | RunState::Stale => Tone::Bad,
        _ => Tone::Plain,
    };
    pill(tone, capitalised(state))
}

pub(crate) fn presence(person: &PersonView) -> Markup {
    match person {
        PersonView { connected: false, .. } => pill(Tone::Bad, "Not connected"),
        PersonView { paused: true, .. } => pill(Tone::Waiting, "Paused"),
        PersonView { current, .. } if !current.is_empty() => pill(Tone::Busy, "Working"),
        PersonView { queued: 1.., .. } => pill(Tone::Plain, "Waiting"),
        _ => pill(Tone::Plain, "Idle"),
    }
}

pub(crate) fn item_title(item: &ItemView) -> String {
    let title = first_line(&item.title, 120);
    if title.is_empty() { capitalised(words(item.kind)) } else { title.into_owned() }
}

/// A work item as a link to its rounds.
pub(crate) fn item(item: &ItemView) -> Markup {
    html! {
        a.title href=(links::round(item.id)) {
            @if let Some(key) = &item.ticket { span.key { (key) } " " }
            bdi { (item_title(item)) }
        }
    }
}

/// What the office decided to do about an event, on one line; nothing if it left it at that.
pub(crate) fn consequences(trace: &Trace) -> Markup {
    let own = trace.situation.ticket.as_ref().map(|ticket| format!("{}: ", ticket.key)).unwrap_or_default();
    let briefly = |op: &Op| op.to_string().trim_start_matches(&own).to_owned();
    let doings = trace.decisions.iter().flat_map(|decision| match &decision.what {
        Proposal::Drop { .. } => Vec::new(),
        Proposal::Act { ops, .. } => ops.iter().map(briefly).collect(),
        Proposal::Wake(wake) => vec![format!("wake {} ({})", wake.person, words(wake.kind))],
        Proposal::Notify { human, .. } => vec![format!("tell {human}")],
        other => vec![other.to_string()],
    });
    let doings = Vec::from_iter(doings).join(", ");
    html! { @if !doings.is_empty() { span.consequence { (doings) } } }
}

/// An event on a line, with the way to its trace.
pub(crate) fn event(team: &Team, trace: &Trace) -> Markup {
    html! {
        div.event {
            span.grow { (linked(team, &trace.event.to_string())) (consequences(trace)) }
            a.why href=(links::why(&trace.event.id)) title="Why?" { (when(trace.event.at)) }
        }
    }
}
