//! A parent follows its sub-tickets.

use super::tickets::closed_ticket;
use super::{Case, Edits, Held, Requirement as R};
use crate::event::Happening;
use crate::ids::Subject;
use crate::pull_request::PrState;
use crate::team::Person;
use crate::ticket::Status;
use crate::work::WorkKind;
use crate::world::TicketRecord;

pub(super) fn subticket_closed_to_agent(case: &mut Case<'_>) -> Held {
    let ticket = closed_ticket(case)?;
    let parent = case.find(R::HasParent, parent_of(case, ticket))?;
    case.require(R::ParentOpen, !parent.status.is_closed())?;
    let open = case.world.relatives(&parent.children).filter(|sub| !sub.status.is_closed());
    let agent = case.agent_of(ticket).or_else(|| case.agent_of(parent));
    let has_more = agent.filter(|&agent| open.clone().any(|sub| case.assigned_agent(sub) == Some(agent)));
    let agent = case.find(R::AgentHasMoreSubtickets, has_more)?;
    let instruction = format!(
        "The sub-ticket {} is {}. Still open: {}. Go on with the next one that is yours and can be started. If none \
         can, hand back as silent.",
        ticket.key,
        ticket.status,
        keys(open)
    );
    case.wake_on(Subject::Ticket(parent.key.clone()), &agent.handle, WorkKind::Assigned, instruction);
    Ok(())
}

pub(super) fn subtickets_closed_move_parent(case: &mut Case<'_>) -> Held {
    let parent = parent_of_last_to_close(case)?;
    case.require(R::ParentActive, parent.status == Status::Active)?;
    let agent = case.find(R::ParentHasAgent, case.agent_of(parent))?;
    let landed = parent.open_prs().next().is_none() && parent.prs.values().any(|&state| state == PrState::Merged);
    finish(case, parent, agent, landed, String::new);
    Ok(())
}

pub(super) fn subtickets_closed_close_parent(case: &mut Case<'_>) -> Held {
    let (ticket, parent) = (case.ticket()?, parent_of_last_to_close(case)?);
    case.require(R::ParentHandedBack, matches!(parent.status, Status::Review | Status::Blocked))?;
    let agent = case.last_worker(parent).or_else(|| case.assigned_agent(parent)).or_else(|| case.agent_of(ticket));
    let agent = case.find(R::ParentHasAgent, agent)?;
    let subtickets = case.world.relatives(&parent.children);
    let note = || format!("Every sub-ticket is closed: {}.", keys(subtickets));
    finish(case, parent, agent, parent.open_prs().next().is_none(), note);
    Ok(())
}

pub(super) fn subtickets_in_review_move_parent(case: &mut Case<'_>) -> Held {
    let ticket = case.ticket()?;
    if let Happening::TicketMoved { to, .. } = case.event.what {
        case.require(R::MovedToReview, to == Status::Review)?;
    }
    let parent = case.find(R::HasParent, parent_of(case, ticket))?;
    case.require(R::ParentReadyOrActive, matches!(parent.status, Status::Ready | Status::Active))?;
    let mut open = case.world.relatives(&parent.children).filter(|sub| !sub.status.is_closed()).peekable();
    case.require(R::SubticketsInReview, open.peek().is_some() && open.all(|sub| sub.status == Status::Review))?;
    case.require(R::ParentHasNoDraft, !case.world.open_prs(parent).any(|pr| pr.draft))?;
    let agent = case.find(R::ParentHasAgent, case.agent_of(parent))?;
    finish(case, parent, agent, false, String::new);
    Ok(())
}

fn parent_of_last_to_close<'a>(case: &mut Case<'a>) -> Held<&'a TicketRecord> {
    let ticket = closed_ticket(case)?;
    let parent = case.find(R::HasParent, parent_of(case, ticket))?;
    case.require(R::LastOpenSubticket, case.world.relatives(&parent.children).all(|sub| sub.status.is_closed()))?;
    Ok(parent)
}

/// Closes the parent and leaves it with its agent, or else hands it to its requester for review.
fn finish<'a>(
    case: &mut Case<'a>,
    parent: &'a TicketRecord,
    agent: &Person,
    done: bool,
    note: impl FnOnce() -> String,
) {
    if done {
        case.act(agent, [Edits::of(parent).move_to(Status::Done).give_to(agent).note(note)]);
    } else if let Some(requester) = case.requester(parent) {
        case.act(agent, [Edits::of(parent).move_to(Status::Review).assign(Some(requester)).note(note)]);
    }
}

pub(super) fn parent_of<'a>(case: &Case<'a>, ticket: &TicketRecord) -> Option<&'a TicketRecord> {
    case.world.relative(ticket.parent.as_ref()?)
}

pub(super) fn keys<'a>(tickets: impl Iterator<Item = &'a TicketRecord>) -> String {
    tickets.map(|ticket| ticket.key.as_str()).collect::<Vec<_>>().join(", ")
}
