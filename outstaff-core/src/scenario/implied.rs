//! What a scenario need not spell out, because the rest of it says so. Nothing that is written is changed.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::keys::{DocKeys, EventKeys, File, PrKeys, TicketKeys, WorldKeys};
use crate::event::EventType as E;
use crate::pull_request::{CheckState, PrState, ReviewState};
use crate::ticket::Status;
use crate::yaml::{Spot, quoted, suggest};

pub(super) fn fill_in(File { world, event, .. }: &mut File, root: Spot<'_>) {
    choose_subject(world, event);
    let (world_at, at) = (root.key("world"), root.key("event"));
    let can_tell = |list| world_at.is_whole() && world_at.key(list).is_whole();

    if let Some(id) = event.pr.as_ref().filter(|_| event.r#type != E::TicketBlockMaybeResolved) {
        match world.prs.get_mut(id) {
            Some(pr) => complete_pr(pr, event, at),
            None if can_tell("prs") => refuse_unknown(id, &world.prs, "prs", at.key("pr")),
            None => {}
        }
    }
    if let (E::DocLinked, Some(id)) = (event.r#type, &event.doc) {
        if let Some(author) = event.actor.clone() {
            world.docs.entry(id.clone()).or_insert(DocKeys { author, ticket: event.ticket.clone() });
        }
        event.ticket = event.ticket.take().or_else(|| world.docs.get(id)?.ticket.clone());
    }
    add_named_tickets(world, event);
    if let Some(key) = &event.ticket {
        match world.tickets.get_mut(key) {
            Some(ticket) => complete_ticket(ticket, event),
            None if can_tell("tickets") => refuse_unknown(key, &world.tickets, "tickets", at.key("ticket")),
            None => {}
        }
    }
}

/// An event that does not name its subject is about the only one that it could be about.
fn choose_subject(world: &WorldKeys, event: &mut EventKeys) {
    fn only<K: Clone, V>(map: &BTreeMap<K, V>) -> Option<K> {
        map.keys().next().filter(|_| map.len() == 1).cloned()
    }

    let family = event.r#type.as_str().split('.').next();
    if family == Some("pr") {
        event.pr = event.pr.take().or_else(|| only(&world.prs));
    } else if family == Some("doc") {
        event.doc =
            event.doc.take().or_else(|| only(&world.docs)).or_else(|| world.docs.is_empty().then(|| "1".into()));
    }
    if family == Some("ticket") || (family == Some("agent") && event.pr.is_none()) {
        event.ticket = event.ticket.take().or_else(|| only(&world.tickets));
    }
}

fn complete_pr(pr: &mut PrKeys, event: &EventKeys, at: Spot<'_>) {
    match (&pr.ticket, &event.ticket) {
        (None, _) => pr.ticket.clone_from(&event.ticket),
        (Some(own), Some(named)) if own != named => at.key("ticket").error("scenario.contradiction", || {
            format!("the pull request is for {}, not for {}; leave this `ticket` out", quoted(own), quoted(named))
        }),
        _ => {}
    }
    let reviewer = || Some(event.actor.iter().cloned().collect());
    match (event.r#type, event.state) {
        (E::PrOpened, _) if pr.author.is_none() => pr.author.clone_from(&event.actor),
        (E::PrMerged | E::PrMergeChecksPassed | E::PrMergeChecksFailed, _) => {
            pr.state.get_or_insert(PrState::Merged);
        }
        (E::PrClosed, _) => pr.state = pr.state.or(Some(PrState::Closed)),
        (E::PrCiPassed, _) => pr.checks = pr.checks.or(Some(CheckState::Passed)),
        (E::PrCiFailed, _) => pr.checks = pr.checks.or(Some(CheckState::Failed)),
        (_, Some(ReviewState::Approved)) => pr.approved_by = pr.approved_by.take().or_else(reviewer),
        (_, Some(ReviewState::ChangesRequested)) => {
            pr.changes_requested_by = pr.changes_requested_by.take().or_else(reviewer);
        }
        _ => {}
    }
}

/// A ticket that is only named is active and nobody's, but the blocker whose closing is the event is done.
fn add_named_tickets(world: &mut WorldKeys, event: &EventKeys) {
    if let Some(blocker) = &event.blocker {
        world.tickets.entry(blocker.clone()).or_default().status.get_or_insert(Status::Done);
    }
    let of_tickets = world.tickets.values().flat_map(|ticket| ticket.parent.iter().chain(&ticket.blocked_by));
    let named: Vec<_> = of_tickets
        .chain(world.prs.values().flat_map(|pr| &pr.ticket))
        .chain(world.docs.values().flat_map(|doc| &doc.ticket))
        .chain(event.others.iter().chain(event.tickets.iter().flatten()))
        .cloned()
        .collect();
    for key in named {
        world.tickets.entry(key).or_insert_with(|| TicketKeys { status: Some(Status::Active), ..Default::default() });
    }
}

fn complete_ticket(ticket: &mut TicketKeys, event: &EventKeys) {
    let to = event.to.as_ref().and_then(Option::as_deref);
    let status = match event.r#type {
        E::TicketMoved => to.and_then(|word| word.parse().ok()),
        E::TicketClosed => event.status.as_ref().and_then(|word| word.parse().ok()).or(Some(Status::Done)),
        E::TicketUnblocked | E::TicketBlockMaybeResolved => Some(Status::Blocked),
        E::AgentHandedBack if ticket.blocked_agent.is_none() => Some(Status::Active),
        _ => None,
    };
    ticket.status = ticket.status.or(status);
    if event.r#type == E::TicketAssigned {
        ticket.assignee.get_or_insert(to.map(Into::into));
    }
    if let Some(blocker) = event.blocker.as_ref().filter(|blocker| !ticket.blocked_by.contains(blocker)) {
        ticket.blocked_by.push(blocker.clone());
    }
}

fn refuse_unknown<K: Display, V>(name: &K, known: &BTreeMap<K, V>, list: &str, at: Spot<'_>) {
    at.error("scenario.not_in_world", || {
        let (name, known) = (name.to_string(), known.keys().map(K::to_string).collect::<Vec<_>>());
        let advice = if known.is_empty() {
            "describe it there".into()
        } else {
            suggest(&name, known.iter().map(String::as_str))
        };
        format!("`world.{list}` has no {}; {advice}", quoted(name))
    });
}
