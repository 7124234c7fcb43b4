//! From proposals to decisions: the invariants, suppressions, conflicting acts and merged wakes.

use std::cmp::Reverse;
use std::mem::{Discriminant, discriminant};

use super::{Decision, Fate, Invariant, PolicyRun};
use crate::act::Op;
use crate::event::Event;
use crate::ids::{PolicyId, TicketKey};
use crate::policies::{BUILT_IN_POLICY_IDS, Proposal, Wake};
use crate::team::Team;
use crate::ticket::TicketEdit;

/// Gives each proposal its fate, and returns the decisions. `priority` is that of the policy at an index of `runs`.
pub(super) fn aggregate(
    team: &Team,
    event: &Event,
    runs: &mut [PolicyRun],
    priority: impl Fn(usize) -> i32,
) -> Vec<Decision> {
    let mut decisions: Vec<Decision> = Vec::new();
    let mut priorities = Vec::new();
    for at in 0..runs.len() {
        let mut has_acted = false;
        for index in 0..runs[at].proposals.len() {
            let (policy, proposal) = (&runs[at].policy, &runs[at].proposals[index].proposal);
            let fate = match (broken_invariant(team, event, policy, proposal, has_acted), proposal) {
                (Some(invariant), _) => Fate::Rejected(invariant),
                (None, Proposal::Wake(wake)) => fate_of_wake(wake, runs, &decisions),
                (None, _) => Fate::Kept,
            };
            if fate == Fate::Kept && !matches!(proposal, Proposal::Suppress { .. }) {
                has_acted |= matches!(proposal, Proposal::Act { .. });
                decisions.push(Decision::new(proposal.clone(), Some(policy.clone())));
                priorities.push((priority(at), at, index));
            }
            runs[at].proposals[index].fate = fate;
        }
    }
    if decisions.iter().filter(|decision| matches!(decision.what, Proposal::Act { .. })).nth(1).is_some() {
        settle_acts(&mut decisions, &priorities, runs);
    }
    if decisions.is_empty() {
        let reason = if !runs.iter().any(PolicyRun::matched) {
            "no policy matched"
        } else if runs.iter().all(|run| run.proposals.is_empty()) {
            "no policy proposed anything"
        } else {
            "nothing that was proposed is left"
        };
        decisions.push(Decision::new(Proposal::Drop { reason: reason.into() }, None));
    }
    decisions
}

fn broken_invariant(
    team: &Team,
    event: &Event,
    policy: &PolicyId,
    proposal: &Proposal,
    has_acted: bool,
) -> Option<Invariant> {
    // Two policies that answer each other's acts would never stop. The built-in ones only move a ticket onwards.
    let is_own = |id: &str| !BUILT_IN_POLICY_IDS.contains(&id);
    let answers_an_own_act = || {
        let echoed_policy = event.echo.as_ref().and_then(|act| act.as_str().rsplit(':').next());
        echoed_policy.is_some_and(is_own) && is_own(policy.as_str())
    };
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
        Proposal::Act { .. } if has_acted => Some(Invariant::SecondAct),
        Proposal::Act { ops, .. } if !ops.iter().all(is_bookkeeping) => Some(Invariant::NotBookkeeping),
        Proposal::Act { .. } if answers_an_own_act() => Some(Invariant::OwnEcho),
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
        Op::ChatDm { .. } => false,
    }
}

fn fate_of_wake(wake: &Wake, runs: &[PolicyRun], decided: &[Decision]) -> Fate {
    let suppresses = |proposal: &Proposal| {
        matches!(proposal, Proposal::Suppress { person, kind }
            if person.as_ref().is_none_or(|person| *person == wake.person) && kind.is_none_or(|kind| kind == wake.kind))
    };
    if let Some(run) = runs.iter().find(|run| run.proposals.iter().any(|proposed| suppresses(&proposed.proposal))) {
        return Fate::Suppressed(run.policy.clone());
    }
    let twin = decided.iter().find(|decision| {
        matches!(&decision.what, Proposal::Wake(other)
            if other.person == wake.person && other.kind == wake.kind && other.subject == wake.subject)
    });
    twin.and_then(|twin| twin.policy.clone()).map_or(Fate::Kept, Fate::Merged)
}

/// Leaves each status and each assignee to one act: that of the highest priority, then the earliest.
fn settle_acts(decisions: &mut Vec<Decision>, origins: &[(i32, usize, usize)], runs: &mut [PolicyRun]) {
    let mut order: Vec<_> = (0..decisions.len()).collect();
    order.sort_by_key(|&at| Reverse(origins[at].0));
    let mut claimed: Vec<(TicketKey, Discriminant<TicketEdit>, usize)> = Vec::new();
    for at in order {
        let (_, run, index) = origins[at];
        let Proposal::Act { ops, .. } = &mut decisions[at].what else { continue };
        ops.retain_mut(|op| {
            let Op::EditTicket { ticket, edits } = op else { return true };
            let mut winner = None;
            edits.retain(|edit| match edit {
                TicketEdit::Move { .. } | TicketEdit::Assign { .. } => {
                    let rival = claimed.iter().find(|(key, field, _)| key == ticket && *field == discriminant(edit));
                    let rival = rival.map(|&(.., run)| run);
                    winner = winner.or(rival);
                    claimed.push((ticket.clone(), discriminant(edit), run));
                    rival.is_none()
                }
                // A note explains changes that are now not all made.
                TicketEdit::Note(_) => winner.is_none(),
                _ => true,
            });
            if let Some(winner) = winner {
                runs[run].proposals[index].fate = Fate::Outranked(runs[winner].policy.clone());
            }
            !edits.is_empty()
        });
    }
    decisions.retain(|decision| !matches!(&decision.what, Proposal::Act { ops, .. } if ops.is_empty()));
}
