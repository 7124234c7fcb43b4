//! Keeping the board moving: blockers that close, milestones that end and tickets that were forgotten.

use std::fmt::Write;

use super::tickets::{DO_THE_TICKET, closed_ticket};
use super::{Case, Edits, Held, Requirement as R, subtickets};
use crate::event::Happening;
use crate::ticket::Status;
use crate::work::WorkKind;

pub(super) fn milestone_done_to_pm(case: &mut Case<'_>) -> Held {
    let ticket = closed_ticket(case)?;
    let milestone = case.find(R::InMilestone, ticket.milestone.as_ref())?;
    case.require(R::MilestoneFinished, case.world.open_in_milestone == Some(0))?;
    let pm = case.find(R::HasPm, case.pm_besides(None))?;
    let instruction = format!(
        "Every ticket that the office knows of the milestone {} (id {}) is closed. Check that in the tracker, close \
         the milestone, propose the next one, and ask a human to confirm it. Change nothing on this ticket.",
        super::variables::quoted(&milestone.title),
        milestone.id
    );
    case.wake(&pm.handle, WorkKind::Milestone, instruction);
    Ok(())
}

pub(super) fn unblocked_to_blocked_agent(case: &mut Case<'_>) -> Held {
    let ticket = case.ticket()?;
    let agent = case.find(R::HasBlockedAgent, case.blocked_agent(ticket))?;
    case.wake(
        &agent.handle,
        WorkKind::Unblocked,
        "The last ticket that blocked this one is closed. If you now have what you needed, go on with the work. If \
         not, hand back as blocked and say what is still missing.",
    );
    Ok(())
}

pub(super) fn unblocked_to_ready(case: &mut Case<'_>) -> Held {
    let Happening::TicketUnblocked { blocker, closed_by, .. } = &case.event.what else { return Ok(()) };
    let ticket = case.ticket()?;
    case.require(R::TicketBlocked, ticket.status == Status::Blocked)?;
    case.require(R::NoBlockedAgent, case.blocked_agent(ticket).is_none())?;
    let assignee = case.assigned_agent(ticket);
    let closer = closed_by.as_ref().and_then(|closer| case.team.person(closer.agent()?));
    let mover = case.find(R::HasAgentToMoveIt, assignee.or(closer))?;
    case.act(mover, [Edits::of(ticket).move_to(Status::Ready)]);
    // Whoever closed the blocker did not ask for this ticket.
    if ticket.provenance.is_given_by_stranger() {
        return Ok(());
    }

    // Whoever holds the parent of both hears of the closing there, and orders the sub-tickets itself.
    let blocker = blocker.as_ref().and_then(|key| case.world.relative(key));
    let shared_parent =
        subtickets::parent_of(case, ticket).filter(|_| blocker.is_some_and(|b| b.parent == ticket.parent));
    if let Some(agent) = assignee.filter(|&agent| shared_parent.and_then(|p| case.assigned_agent(p)) != Some(agent)) {
        case.wake(&agent.handle, WorkKind::Assigned, DO_THE_TICKET);
    }
    Ok(())
}

pub(super) fn blocked_maybe_resolved_to_pm(case: &mut Case<'_>) -> Held {
    let Happening::TicketBlockMaybeResolved { cause, .. } = &case.event.what else { return Ok(()) };
    let ticket = case.ticket()?;
    case.require(R::RecheckBlockedOn, case.team.policies.recheck_blocked)?;
    case.require(R::TicketBlocked, ticket.status == Status::Blocked)?;
    let pm = case.find(R::HasPm, case.pm_besides(None))?;
    let instruction = format!(
        "Something that blocked this ticket may be resolved{}. If the work can go on, say so in a comment and assign \
         the ticket to whoever should do it. If not, hand back as silent.",
        cause.as_ref().map(|cause| format!(": see {cause}")).unwrap_or_default()
    );
    case.wake(&pm.handle, WorkKind::Unblock, instruction);
    Ok(())
}

pub(super) fn stale_board_to_pm(case: &mut Case<'_>) -> Held {
    let Happening::BoardStale { tickets } = &case.event.what else { return Ok(()) };
    case.require(R::ListsTickets, !tickets.is_empty())?;
    let pm = case.find(R::HasPm, case.pm_besides(None))?;
    let mut instruction = "These tickets look forgotten. Check each, and put it where it belongs.".to_owned();
    for (ticket, why) in tickets {
        let _ = write!(instruction, "\n- {ticket} {}.", why.in_words());
    }
    case.wake(&pm.handle, WorkKind::Reconcile, instruction);
    Ok(())
}
