//! What the start and the end of a round do to its ticket.

use super::tickets::assignment_stands;
use super::{Case, Edits, Held, Proposal, Requirement as R};
use crate::event::{Ending, Happening, Round};
use crate::ids::{Login, Subject};
use crate::team::{Person, System, Team};
use crate::text::clip;
use crate::ticket::Status;
use crate::verbs::within_team;
use crate::work::{HandBackStatus, WorkKind};
use crate::world::TicketRecord;

/// The most characters of a hand-back's summary that go on the ticket. The journal has all of it.
const LONGEST_NOTE: usize = 4000;

/// A round that ended, with its agent and its ticket.
#[derive(Clone, Copy)]
struct HandBack<'a> {
    agent: &'a Person,
    round: &'a Round,
    ending: &'a Ending,
    ticket: &'a TicketRecord,
}

pub(super) fn start_marks_active(case: &mut Case<'_>) -> Held {
    let (Some(round), Some(agent)) = (case.event.what.round(), case.acting_agent()) else { return Ok(()) };
    case.require(R::KindTakesTicket, round.kind.takes_ticket())?;
    let ticket = case.ticket()?;
    case.require(R::TicketOpen, !ticket.status.is_closed())?;
    case.require(R::TicketNotInBacklog, ticket.status != Status::Backlog || round.from_chat)?;
    case.require(R::NotOverruled, !round.overruled)?;
    case.act(agent, [Edits::of(ticket).give_to(agent).move_to(Status::Active)]);
    Ok(())
}

pub(super) fn hand_back_done(case: &mut Case<'_>) -> Held {
    if hands_in_only_others(case, HandBackStatus::Done) {
        return case.require(R::EndedDone, true);
    }
    let Some(back) = hand_back(case)? else { return Ok(()) };
    done_and_not_blocked(case, back)?;
    let Some(requester) = case.requester(back.ticket) else { return Ok(()) };
    if !handed_over(case, back, requester) {
        let tickets = for_review(case, back, requester);
        if tickets.is_empty() {
            case.drop(format!("{} stays as it is while a sub-ticket or a draft of it is unfinished", back.ticket.key));
            return Ok(());
        }
        let edits = tickets.into_iter().map(|ticket| {
            let edits = Edits::of(ticket).move_to(Status::Review).assign(Some(requester));
            if ticket.key == back.ticket.key { edits.note(|| summary(case.team, back)) } else { edits }
        });
        case.act(back.agent, edits);
    }
    Ok(())
}

pub(super) fn hand_back_silent_restores(case: &mut Case<'_>) -> Held {
    if hands_in_only_others(case, HandBackStatus::Silent) {
        return case.require(R::EndedSilent, true);
    }
    let Some(HandBack { agent, round, ending, ticket }) = hand_back(case)? else { return Ok(()) };
    case.require(R::EndedSilent, ending.status == HandBackStatus::Silent)?;
    case.require(R::TicketOpen, !ticket.status.is_closed())?;
    case.require(R::KindTakesTicket, round.kind.takes_ticket())?;
    if !ending.waiting_on.is_empty() {
        let waits: Vec<_> = ending.waiting_on.iter().map(Subject::to_string).collect();
        case.run.remark = Some(format!("the ticket only waits on {}", waits.join(", ")).into());
    }
    let mut edits = Edits::of(ticket);
    let start_took = |found: Status| !found.is_closed() && (found != Status::Backlog || round.from_chat);
    if let Some(before) = ending.before.as_ref().filter(|before| start_took(before.status)) {
        if ticket.status == Status::Active && before.status != Status::Unmapped {
            edits = edits.move_to(before.status);
        }
        if case.assigned_agent(ticket) == Some(agent) {
            edits = edits.assign(before.assignee.as_ref());
        }
    }
    case.act(agent, [edits].into_iter().chain(hand_in_others(case, agent, ending)));
    Ok(())
}

pub(super) fn hand_back_blocked(case: &mut Case<'_>) -> Held {
    if hands_in_only_others(case, HandBackStatus::Blocked) {
        return case.require(R::EndedBlocked, true);
    }
    let Some(back) = hand_back(case)? else { return Ok(()) };
    blocked(case, back)?;
    case.require(R::NoOtherPm, case.pm_besides(Some(&back.agent.handle)).is_none())?;
    if let Some(requester) = case.requester(back.ticket) {
        block(case, back, requester);
    }
    Ok(())
}

pub(super) fn hand_back_blocked_to_pm(case: &mut Case<'_>) -> Held {
    let Some(back) = hand_back(case)? else { return Ok(()) };
    blocked(case, back)?;
    let pm = case.find(R::HasOtherPm, case.pm_besides(Some(&back.agent.handle)))?;
    let login = pm.identities.tracker.clone().unwrap_or_else(|| Login::new(&pm.handle));
    if block(case, back, &login) {
        let instruction = format!(
            "{agent} is blocked on this ticket. Try everything before a human is involved: answer from what you know, \
             find the information, or ask a teammate. If you can unblock it, comment the answer and assign the ticket \
             back to {agent}. If you cannot, comment exactly what is needed and assign it to {human}.",
            agent = back.agent.handle,
            human = case.recipient(back.ticket).map_or("a human", Login::as_str),
        );
        case.wake_on(Subject::Ticket(back.ticket.key.clone()), &pm.handle, WorkKind::Unblock, instruction);
    }
    Ok(())
}

pub(super) fn notify_human_on_handoff(case: &mut Case<'_>) -> Held {
    case.require(R::NotifyHandoffOn, case.team.policies.notify_handoff)?;
    let ticket = case.ticket()?;
    let own = vec![ticket.key.clone()];
    let (by, human, tickets) = if let Some(back) = hand_back(case)? {
        done_and_not_blocked(case, back)?;
        case.require(R::NotFromChat, !back.round.from_chat)?;
        let human = case.recipient(ticket).filter(|&human| is_with_either(case, ticket, back.agent, human));
        let tickets = human.map(|human| for_review(case, back, human)).unwrap_or_default();
        (back.agent, human, tickets.iter().map(|ticket| ticket.key.clone()).collect())
    } else if let Some(pr) = &case.world.pr {
        let author = case.find(R::PrByAgent, case.author())?;
        case.require(R::PrOpen, pr.is_open())?;
        case.require(R::PrNotDraft, !pr.draft)?;
        (author, case.recipient(ticket), own)
    } else {
        let agent = case.find(R::ByAgent, case.acting_agent())?;
        case.require(R::NotAnEcho, case.event.echo.is_none())?;
        assignment_stands(case, ticket)?;
        case.require(R::TicketHandedBack, matches!(ticket.status, Status::Review | Status::Blocked))?;
        (agent, ticket.assignee.as_ref(), own)
    };
    let human = human.filter(|human| case.team.agent(System::Tracker, human).is_none() && !tickets.is_empty());
    let human = case.find(R::LandsOnAHuman, human)?.clone();
    let pr = case.world.pr.as_ref().map(|pr| pr.id.clone());
    case.propose(Proposal::Notify { by: by.handle.clone(), human, tickets, pr });
    Ok(())
}

/// The event as a hand-back of a ticket; `None` when it is another event.
fn hand_back<'a>(case: &mut Case<'a>) -> Held<Option<HandBack<'a>>> {
    let (Happening::AgentHandedBack { round, ending }, Some(agent)) = (&case.event.what, case.acting_agent()) else {
        return Ok(None);
    };
    let ticket = case.world.ticket.as_deref().map_or_else(|| case.ticket(), Ok)?;
    Ok(Some(HandBack { agent, round, ending, ticket }))
}

fn done_and_not_blocked(case: &mut Case<'_>, back: HandBack<'_>) -> Held {
    case.require(R::EndedDone, back.ending.status == HandBackStatus::Done)?;
    case.require(R::NotAMerge, back.round.kind != WorkKind::Merge)?;
    may_move_ticket(case, back)?;
    case.require(R::TicketNotBlocked, back.ticket.status != Status::Blocked)
}

fn blocked(case: &mut Case<'_>, back: HandBack<'_>) -> Held {
    let done_but_blocked = back.ending.status == HandBackStatus::Done
        && back.ticket.status == Status::Blocked
        && back.round.kind != WorkKind::Merge;
    case.require(R::EndedBlocked, back.ending.status == HandBackStatus::Blocked || done_but_blocked)?;
    may_move_ticket(case, back)
}

fn may_move_ticket(case: &mut Case<'_>, back: HandBack<'_>) -> Held {
    case.require(R::KindHandsTicketBack, back.round.kind.hands_ticket_back())?;
    case.require(R::TicketOpen, !back.ticket.status.is_closed())?;
    // Someone set it aside during the round, and their decision is the later one.
    case.require(R::TicketNotInBacklog, back.ticket.status != Status::Backlog)
}

/// Proposes to block the ticket and give it to `recipient`, and says whether it did.
fn block<'a>(case: &mut Case<'a>, back: HandBack<'a>, recipient: &Login) -> bool {
    if handed_over(case, back, recipient) {
        return false;
    }
    let edits = Edits::of(back.ticket).move_to(Status::Blocked).assign(Some(recipient));
    let edits = edits.note(|| summary(case.team, back));
    case.act(back.agent, [edits].into_iter().chain(hand_in_others(case, back.agent, back.ending)));
    true
}

/// Proposes to hand in the other tickets of a round that ended so and has none of its own to change. Says whether
/// there were any.
fn hands_in_only_others(case: &mut Case<'_>, status: HandBackStatus) -> bool {
    let (Happening::AgentHandedBack { round, ending }, Some(agent)) = (&case.event.what, case.acting_agent()) else {
        return false;
    };
    let has_none = case.world.ticket.as_ref().is_none_or(|own| own.status.is_closed())
        || (status == HandBackStatus::Silent && !round.kind.takes_ticket());
    if ending.status != status || !has_none || !round.kind.hands_ticket_back() || round.kind == WorkKind::Merge {
        return false;
    }
    let others = hand_in_others(case, agent, ending);
    if others.is_empty() {
        return false;
    }
    case.run.remark = Some("only the round's other tickets are handed in".into());
    case.act(agent, others);
    true
}

/// Left with the agent, a round's other tickets would wait for a review that nobody is asked for. They go to whoever
/// asked for its own ticket, or else for each of them.
fn hand_in_others<'a>(case: &Case<'a>, agent: &Person, ending: &'a Ending) -> Vec<Edits<'a>> {
    let world = case.world;
    let hand_in = |other: &'a TicketRecord| {
        let requester = case.recipient(world.ticket.as_deref().unwrap_or(other))?;
        waits_for_review(case, other, agent, requester)
            .then(|| Edits::of(other).move_to(Status::Review).assign(Some(requester)))
    };
    world.relatives(&ending.others).filter_map(hand_in).collect()
}

/// A hand-back never undoes a hand-over: proposes a drop, and says so, when a third party has the ticket.
fn handed_over(case: &mut Case<'_>, back: HandBack<'_>, recipient: &Login) -> bool {
    let holder = back.ticket.assignee.as_ref().filter(|_| !is_with_either(case, back.ticket, back.agent, recipient));
    if let Some(holder) = holder {
        case.drop(format!("{} is with {holder} now", back.ticket.key));
    }
    holder.is_some()
}

fn is_with_either(case: &Case<'_>, ticket: &TicketRecord, agent: &Person, recipient: &Login) -> bool {
    ticket.assignee.as_ref().is_none_or(|holder| holder == recipient) || case.assigned_agent(ticket) == Some(agent)
}

/// The tickets that a finished round hands in: its own, unless that still has work under way, and its others that
/// wait for a review.
fn for_review<'a>(case: &Case<'a>, back: HandBack<'a>, requester: &Login) -> Vec<&'a TicketRecord> {
    let world = case.world;
    let others = world.relatives(&back.ending.others);
    let others: Vec<_> = others.filter(|other| waits_for_review(case, other, back.agent, requester)).collect();
    let settled = |sub: &TicketRecord| {
        sub.status.is_closed() || sub.status == Status::Review || others.iter().any(|other| other.key == sub.key)
    };
    let is_parent = !back.ticket.children.is_empty();
    let under_way = !world.relatives(&back.ticket.children).all(settled)
        || (is_parent && world.open_prs(back.ticket).any(|pr| pr.draft));
    (!under_way).then_some(back.ticket).into_iter().chain(others).collect()
}

/// Whether a ticket that a round filed or opened a pull request for, beside its own, waits for a review.
fn waits_for_review(case: &Case<'_>, other: &TicketRecord, agent: &Person, requester: &Login) -> bool {
    let is_reviewable = match other.status {
        Status::Review => true,
        Status::Backlog | Status::Ready | Status::Active => case.world.open_prs(other).any(|pr| !pr.draft),
        _ => false,
    };
    let is_own = case.world.ticket.as_ref().is_some_and(|own| own.key == other.key);
    is_reviewable && !is_own && is_with_either(case, other, agent, requester)
}

/// The note is made fit to publish here and not by the agent, since an act's echo is known by its text.
fn summary(team: &Team, back: HandBack<'_>) -> String {
    within_team(team, System::Tracker, &clip(back.ending.summary.trim(), LONGEST_NOTE))
}
