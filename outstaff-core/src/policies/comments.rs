//! Someone comments on a ticket.

use super::{Case, Held, Proposal, Requirement as R};
use crate::event::mentioned;
use crate::team::{Member, Person};
use crate::ticket::Status;
use crate::work::WorkKind;

const RESPOND: &str = "There is a new comment on this ticket. Do what it asks, or answer it there. If it asks nothing \
    of you, hand back as silent.";

pub(super) fn ticket_comment_to_agent(case: &mut Case<'_>) -> Held {
    let ticket = case.ticket()?;
    by_a_human_to_nobody(case)?;
    let agent = case.find(R::WithAgent, case.assigned_agent(ticket))?;
    case.require(R::TicketOpen, !ticket.status.is_closed())?;
    case.wake(&agent.handle, WorkKind::TicketComment, RESPOND);
    Ok(())
}

pub(super) fn ticket_comment_to_mentioned_agent(case: &mut Case<'_>) -> Held {
    let (ticket, actor) = (case.ticket()?, &case.event.actor);
    let agent = case.find(R::AgentMentioned, first_agent_mentioned(case))?;
    case.require(R::ByHumanOrAgent, actor.is_trusted_human() || actor.agent().is_some())?;
    if actor.agent().is_some() {
        case.require(R::TicketOpen, !ticket.status.is_closed())?;
    }
    case.wake(
        &agent.handle,
        WorkKind::Asked,
        "You were mentioned on this ticket. Answer there with a comment; the ticket stays with whoever has it. If \
         nothing is asked of you, hand back as silent.",
    );
    Ok(())
}

pub(super) fn ticket_comment_to_blocked_agent(case: &mut Case<'_>) -> Held {
    let (ticket, actor) = (case.ticket()?, &case.event.actor);
    let agent = case.find(R::HasBlockedAgent, case.blocked_agent(ticket))?;
    case.require(R::NotByBlockedAgent, !actor.is(&agent.handle))?;
    case.require(R::ByHumanOrAgent, !actor.is_automation())?;
    case.require(R::NotFromARoundOnIt, !case.world.actor_in_round)?;
    case.require(R::NoAgentMentioned, first_agent_mentioned(case).is_none())?;
    case.require(R::NotWithAgent, case.assigned_agent(ticket).is_none())?;
    case.wake(
        &agent.handle,
        WorkKind::TicketComment,
        "There is a new comment on the ticket that you handed back as blocked. If it gives you what you needed, go on \
         with the work. If not, say what is still missing.",
    );
    Ok(())
}

pub(super) fn ticket_comment_to_last_worker(case: &mut Case<'_>) -> Held {
    let ticket = case.ticket()?;
    by_a_human_to_nobody(case)?;
    case.require(R::WithHuman, case.is_with_a_human(ticket))?;
    case.require(R::TicketHandedBack, matches!(ticket.status, Status::Review | Status::Blocked))?;
    case.require(R::NoBlockedAgent, case.blocked_agent(ticket).is_none())?;
    let agent = case.find(R::HasLastWorker, case.last_worker(ticket))?;
    case.wake(&agent.handle, WorkKind::TicketComment, RESPOND);
    Ok(())
}

pub(super) fn ticket_comment_to_waiting_agent(case: &mut Case<'_>) -> Held {
    let (ticket, actor) = (case.ticket()?, &case.event.actor);
    case.require(R::ByHuman, actor.is_trusted_human())?;
    let waiting = actor.trusted_tracker_login().and_then(|human| ticket.waiting_on.get(human));
    for agent in case.find(R::AgentsWaiting, waiting.filter(|agents| !agents.is_empty()))? {
        case.propose(Proposal::Suppress { person: Some(agent.clone()), kind: Some(WorkKind::Asked) });
        case.wake(
            agent,
            WorkKind::TicketComment,
            "The human whom you mentioned on this ticket has answered. Go on from there.",
        );
    }
    Ok(())
}

fn by_a_human_to_nobody(case: &mut Case<'_>) -> Held {
    case.require(R::ByHuman, case.event.actor.is_trusted_human())?;
    case.require(R::NoAgentMentioned, first_agent_mentioned(case).is_none())
}

/// The first agent, other than the writer, that the event's text mentions.
pub(super) fn first_agent_mentioned<'a>(case: &Case<'a>) -> Option<&'a Person> {
    mentioned(case.team, case.event.what.body()?).into_iter().find_map(|member| match member {
        Member::Agent(person) if !case.event.actor.is(&person.handle) => Some(person),
        _ => None,
    })
}
