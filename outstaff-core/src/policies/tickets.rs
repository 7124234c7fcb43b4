//! A ticket is assigned, moved or closed, or waits for its idle agent.

use super::condition::label_on;
use super::{Case, Edits, Held, Proposal, Requirement as R, subtickets};
use crate::event::{Actor, Happening};
use crate::ids::Subject;
use crate::ticket::Status;
use crate::work::WorkKind;
use crate::world::TicketRecord;

pub(super) const DO_THE_TICKET: &str = "This ticket is yours. Do what it asks, and hand it back for review.";

pub(super) fn assigned_to_assignee(case: &mut Case<'_>) -> Held {
    let (ticket, event) = (case.ticket()?, case.event);
    let agent = case.find(R::WithAgent, case.assigned_agent(ticket))?;
    assignment_stands(case, ticket)?;
    case.require(R::NotByAssignee, !event.actor.is(&agent.handle))?;
    case.require(R::ByHumanOrAgent, !event.actor.is_automation())?;
    case.require(R::TicketOpen, !ticket.status.is_closed())?;
    case.require(R::TicketNotInBacklog, ticket.status != Status::Backlog)?;
    let open_blocker = case.world.relatives(&ticket.blocked_by).any(|blocker| !blocker.status.is_closed());
    case.require(R::NoOpenBlocker, !(ticket.status == Status::Blocked && open_blocker))?;
    case.wake(&agent.handle, WorkKind::Assigned, DO_THE_TICKET);
    Ok(())
}

/// An assignment that another has followed is left to the later one's event.
pub(super) fn assignment_stands(case: &mut Case<'_>, ticket: &TicketRecord) -> Held {
    let Happening::TicketAssigned { to, .. } = &case.event.what else { return Ok(()) };
    case.require(R::StillWithThem, *to == ticket.assignee)
}

pub(super) fn moved_active_to_assignee(case: &mut Case<'_>) -> Held {
    let ticket = made_active_by_a_human(case)?;
    let agent = case.find(R::WithAgent, case.assigned_agent(ticket))?;
    case.wake(&agent.handle, WorkKind::Assigned, DO_THE_TICKET);
    Ok(())
}

pub(super) fn moved_active_to_last_worker(case: &mut Case<'_>) -> Held {
    let ticket = made_active_by_a_human(case)?;
    case.require(R::WithHuman, case.is_with_a_human(ticket))?;
    if ticket.provenance.is_reassigned(ticket) {
        case.require(R::StillWithThem, false)?;
    }
    case.require(R::NoNeedsHumanLabel, label_on(ticket, &case.team.workflow.needs_human_label).is_none())?;
    let agent = case.find(R::HasLastWorker, case.last_worker(ticket))?;
    case.act(agent, [Edits::of(ticket).give_to(agent)]);
    case.wake(
        &agent.handle,
        WorkKind::Assigned,
        "This ticket was sent back to you. Its latest comments should say what is still missing.",
    );
    Ok(())
}

fn made_active_by_a_human<'a>(case: &mut Case<'a>) -> Held<&'a TicketRecord> {
    let ticket = case.ticket()?;
    let moved_there = matches!(case.event.what, Happening::TicketMoved { to: Status::Active, .. });
    // An earlier act that lands after the move would leave it in review with an agent, where nobody looks.
    let is_undone_by_act = ticket.status == Status::Review
        && ticket.provenance.is_moved_by_act(ticket)
        && case.assigned_agent(ticket).is_some();
    case.require(R::MovedToActive, moved_there && (ticket.status == Status::Active || is_undone_by_act))?;
    case.require(R::ByHuman, case.event.actor.is_trusted_human())?;
    Ok(ticket)
}

pub(super) fn closed_stops_work(case: &mut Case<'_>) -> Held {
    let ticket = closed_ticket(case)?;
    let closer = case.event.what.closed_by();
    // A ticket that nobody known closed as done may have been closed by its own agent's merge.
    let on_purpose = matches!(closer, Some(Actor::Human { .. } | Actor::Agent { .. }));
    case.require(R::ClosedOnPurpose, ticket.status == Status::Canceled || on_purpose)?;
    case.propose(Proposal::Stop { ticket: ticket.key.clone(), except: closer.and_then(Actor::agent).cloned() });
    Ok(())
}

/// The ticket of a `ticket.closed` event, unless it was reopened since.
pub(super) fn closed_ticket<'a>(case: &mut Case<'a>) -> Held<&'a TicketRecord> {
    let ticket = case.ticket()?;
    if !ticket.status.is_closed() {
        case.require(R::TicketStillClosed, false)?;
    }
    Ok(ticket)
}

pub(super) fn idle_pulls_next(case: &mut Case<'_>) -> Held {
    let Happening::AgentIdle { person, .. } = &case.event.what else { return Ok(()) };
    let ticket = case.ticket()?;
    case.require(R::PullReadyOn, case.team.policies.pull_ready)?;
    case.require(R::TicketReady, ticket.status == Status::Ready)?;
    let agent = case.find(R::WithThatAgent, case.assigned_agent(ticket).filter(|agent| agent.handle == *person))?;
    case.require(R::Pullable, ticket.pullable)?;
    // A round on someone else's parent would take it from them.
    let own_parent = subtickets::parent_of(case, ticket)
        .filter(|parent| !parent.status.is_closed())
        .filter(|parent| parent.assignee.is_none() || case.agent_of(parent) == Some(agent));
    match own_parent {
        // The agent planned the order of the pieces when it split the parent.
        Some(parent) => {
            let ready = case.world.relatives(&parent.children).filter(|sub| sub.status == Status::Ready);
            let instruction = format!(
                "These sub-tickets are ready: {}. Go on with the next one in the order that you planned.",
                subtickets::keys(ready)
            );
            case.wake_on(Subject::Ticket(parent.key.clone()), person, WorkKind::Assigned, instruction);
        }
        None => case.wake(person, WorkKind::Assigned, DO_THE_TICKET),
    }
    Ok(())
}
