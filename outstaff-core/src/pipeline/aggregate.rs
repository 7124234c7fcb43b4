//! From proposals to decisions: the invariants, suppressions, conflicting acts and merged wakes.

use std::borrow::Cow;

use super::conflicts::{Origin, settle};
use super::{Decision, Fate, Invariant, PolicyRun};
use crate::act::Op;
use crate::event::Event;
use crate::policies::{BUILT_IN_POLICY_IDS, Proposal, Wake};
use crate::team::Team;
use crate::ticket::TicketEdit;

/// Gives each proposal its fate, and returns the decisions. `priority` is that of the policy at an index of `runs`.
pub(super) fn aggregate(
    team: &Team,
    event: &Event,
    echoes_an_own_act: bool,
    runs: &mut [PolicyRun],
    priority: impl Fn(usize) -> i32,
) -> Vec<Decision> {
    let mut decisions: Vec<Decision> = Vec::new();
    let mut origins = Vec::new();
    for run in 0..runs.len() {
        // Two policies that answer each other's acts would never stop. The built-in ones only move a ticket onwards.
        let answers_an_own_act = echoes_an_own_act && !BUILT_IN_POLICY_IDS.contains(&runs[run].policy.as_str());
        let mut bar_to_acting = answers_an_own_act.then_some(Invariant::OwnEcho);
        for index in 0..runs[run].proposals.len() {
            let proposal = &runs[run].proposals[index].proposal;
            let fate = match (broken_invariant(team, event, proposal, bar_to_acting), proposal) {
                (Some(invariant), _) => Fate::Rejected(invariant),
                (None, Proposal::Wake(wake)) => fate_of_wake(wake, runs, &mut decisions),
                (None, _) => Fate::Kept,
            };
            if fate == Fate::Kept && !matches!(proposal, Proposal::Suppress { .. }) {
                if matches!(proposal, Proposal::Act { .. }) {
                    bar_to_acting = Some(Invariant::SecondAct);
                }
                if matches!(proposal, Proposal::Act { .. } | Proposal::Notify { .. }) {
                    origins.push(Origin { decision: decisions.len(), run, index, priority: priority(run) });
                }
                decisions.push(Decision::new(proposal.clone(), Some(runs[run].policy.clone())));
            }
            runs[run].proposals[index].fate = fate;
        }
    }
    if origins.len() > 1 {
        settle(&mut decisions, origins, runs);
    }
    if decisions.is_empty() {
        decisions.push(Decision::new(Proposal::Drop { reason: why_nothing(runs) }, None));
    }
    decisions
}

fn why_nothing(runs: &[PolicyRun]) -> Cow<'static, str> {
    let mut proposed = runs.iter().flat_map(|run| &run.proposals);
    let turned_down = proposed.find_map(|proposed| match (&proposed.fate, &proposed.proposal) {
        (Fate::Rejected(invariant), _) => Some(invariant.in_words().into()),
        (Fate::Suppressed(by), Proposal::Wake(wake)) => {
            Some(format!("{by} keeps {} from being woken", wake.person).into())
        }
        _ => None,
    });
    let matched = || runs.iter().any(PolicyRun::matched);
    turned_down.unwrap_or_else(|| if matched() { "no policy proposed anything" } else { "no policy matched" }.into())
}

fn broken_invariant(
    team: &Team,
    event: &Event,
    proposal: &Proposal,
    bar_to_acting: Option<Invariant>,
) -> Option<Invariant> {
    match proposal {
        Proposal::Wake(Wake { person, .. })
        | Proposal::Act { by: person, .. }
        | Proposal::Notify { by: person, .. }
            if team.person(person).is_none() =>
        {
            Some(Invariant::NotAnAgent)
        }
        Proposal::Wake(wake) if event.actor.is(&wake.person) => Some(Invariant::OwnAction),
        Proposal::Wake(_) if event.echo.is_some() => Some(Invariant::Echo),
        Proposal::Wake(_) if event.actor.is_automation() => Some(Invariant::Automation),
        Proposal::Act { ops, .. } if !ops.iter().all(is_bookkeeping) => Some(Invariant::NotBookkeeping),
        Proposal::Act { .. } => bar_to_acting,
        _ => None,
    }
}

/// Whether an op leaves what people wrote alone, and speaks to nobody in particular.
fn is_bookkeeping(op: &Op) -> bool {
    match op {
        Op::EditTicket { edits, .. } => {
            !edits.iter().any(|edit| matches!(edit, TicketEdit::Retitle(_) | TicketEdit::Describe(_)))
        }
        Op::LinkDoc { .. } => true,
        Op::ChatDm { .. } | Op::ChatPost { .. } => false,
    }
}

fn fate_of_wake(wake: &Wake, runs: &[PolicyRun], decided: &mut [Decision]) -> Fate {
    let suppresses = |proposal: &Proposal| {
        matches!(proposal, Proposal::Suppress { person, kind }
            if person.as_ref().is_none_or(|person| *person == wake.person) && kind.is_none_or(|kind| kind == wake.kind))
    };
    if let Some(run) = runs.iter().find(|run| run.proposals.iter().any(|proposed| suppresses(&proposed.proposal))) {
        return Fate::Suppressed(run.policy.clone());
    }
    for decision in decided {
        if let (Proposal::Wake(twin), Some(policy)) = (&mut decision.what, &decision.policy)
            && (&twin.person, twin.kind, &twin.subject) == (&wake.person, wake.kind, &wake.subject)
        {
            if !twin.instruction.contains(&*wake.instruction) {
                twin.instruction = format!("{}\n{}", twin.instruction, wake.instruction).into();
            }
            return Fate::Merged(policy.clone());
        }
    }
    Fate::Kept
}
