//! The work state that a scenario describes.

use std::collections::{BTreeMap, HashMap};

use super::cast::Cast;
use super::keys::{PrKeys, TicketKeys, WorldKeys};
use crate::event::Event;
use crate::ids::{DocId, Handle, Login, PrId, Subject, TicketKey};
use crate::pull_request::{Check, CheckState, Mergeability, PrState, PullRequest};
use crate::team::System;
use crate::ticket::{Milestone, Status, Ticket};
use crate::time::Timestamp;
use crate::world::{DocRecord, PrRecord, Situation, TicketRecord, World};
use crate::yaml::{Spot, quoted, suggest};

/// The work state, and what else an office would know.
pub(super) struct Stage {
    pub world: World,
    docs: HashMap<DocId, DocRecord>,
    loads: BTreeMap<Handle, usize>,
}

impl Stage {
    pub(super) fn situation(&self, event: &Event, actor_in_round: bool) -> Situation {
        let doc = if let Subject::Doc(id) = event.what.subject() { self.docs.get(&id).cloned() } else { None };
        Situation { loads: self.loads.clone(), actor_in_round, ..self.world.situation(&event.what, doc) }
    }
}

/// What is wrong with an entry that the file only implies is reported at `elsewhere`.
pub(super) fn build(cast: &Cast<'_>, keys: &WorldKeys, at: Spot<'_>, elsewhere: Spot<'_>) -> Stage {
    let mut tickets: BTreeMap<TicketKey, TicketRecord> = placed(&keys.tickets, at.key("tickets"), elsewhere)
        .map(|(key, keys, [_, at])| (key.clone(), ticket(cast, key, keys, at)))
        .collect();
    for (key, keys) in &keys.tickets {
        if let Some(parent) = keys.parent.as_ref().and_then(|parent| tickets.get_mut(parent)) {
            parent.ticket.children.push(key.clone());
        }
        for blocker in &keys.blocked_by {
            tickets.get_mut(blocker).into_iter().for_each(|blocker| blocker.ticket.blocks.push(key.clone()));
        }
    }

    let mut world = World::default();
    for (id, keys, [id_at, at]) in placed(&keys.prs, at.key("prs"), elsewhere) {
        if cast.team.repo(&id.repo).is_none() {
            id_at.error("repos.unknown", || {
                let advice = suggest(id.repo.as_str(), cast.team.repos.iter().map(|repo| repo.name.as_str()));
                format!("the team has no repository {}; {advice}", quoted(&id.repo))
            });
        }
        let record = pr(cast, id, keys, at);
        if let Some(ticket) = keys.ticket.as_ref().and_then(|key| tickets.get_mut(key)) {
            ticket.prs.insert(id.clone(), record.state);
        }
        world.put_pr(record.into());
    }
    tickets.into_values().for_each(|record| world.put_ticket(record.into()));

    let docs = placed(&keys.docs, at.key("docs"), elsewhere).map(|(id, keys, [_, at])| {
        let author = cast.agent(&keys.author, at.key("author"));
        (id.clone(), DocRecord { id: id.clone(), author, ticket: keys.ticket.clone() })
    });
    let loads =
        placed(&keys.loads, at.key("loads"), elsewhere).map(|(name, &load, [at, _])| (cast.agent(name, at), load));
    Stage { world, docs: docs.collect(), loads: loads.filter(|&(_, load)| load > 0).collect() }
}

/// A map's entries, each with the spots of its key and of its value.
fn placed<'m, 's, K: Ord + for<'k> serde::Deserialize<'k>, V>(
    map: &'m BTreeMap<K, V>,
    at: Spot<'s>,
    elsewhere: Spot<'s>,
) -> impl Iterator<Item = (&'m K, &'m V, [Spot<'s>; 2])> {
    let key = |name: &str| serde_json::from_value::<K>(name.into()).ok();
    let spots: BTreeMap<_, _> = at.entries().filter_map(|(name, k, v)| Some((key(name)?, [k, v]))).collect();
    map.iter().map(move |(key, value)| (key, value, spots.get(key).copied().unwrap_or([elsewhere; 2])))
}

fn ticket(cast: &Cast<'_>, key: &TicketKey, keys: &TicketKeys, at: Spot<'_>) -> TicketRecord {
    let login = |name: Option<&Login>, field| name.map(|name| cast.login(name, System::Tracker, at.key(field)));
    let agent = |name: Option<&Login>, field| name.map(|name| cast.agent(name, at.key(field)));
    if keys.parent.as_ref() == Some(key) {
        at.key("parent").error("scenario.contradiction", || "a ticket cannot be its own parent; name another".into());
    }
    let status = keys.status.unwrap_or(if keys.blocked_agent.is_some() { Status::Blocked } else { Status::Ready });
    let mut record = TicketRecord::new(Ticket {
        assignee: login(keys.assignee.as_ref().and_then(Option::as_ref), "assignee"),
        labels: keys.labels.clone(),
        priority: keys.priority,
        milestone: keys.milestone.clone().map(|id| Milestone { title: id.to_string(), id }),
        parent: keys.parent.clone(),
        blocked_by: keys.blocked_by.clone(),
        ..Ticket::new(key.clone(), &keys.title, status)
    });
    record.requester = login(keys.requester.as_ref(), "requester");
    record.last_worker = agent(keys.last_worker.as_ref(), "last_worker");
    record.blocked_agent = agent(keys.blocked_agent.as_ref(), "blocked_agent");
    record.pullable = keys.pullable.unwrap_or(true);
    for (human, agents, [human_at, agents_at]) in placed(&keys.waiting_on, at.key("waiting_on"), at) {
        let agents = agents_at.each(&agents.0).map(|(name, at)| cast.agent(name, at));
        record.waiting_on.entry(cast.login(human, System::Tracker, human_at)).or_default().extend(agents);
    }
    record
}

fn pr(cast: &Cast<'_>, id: &PrId, keys: &PrKeys, at: Spot<'_>) -> PrRecord {
    let logins = |names: &Option<Vec<Login>>, field| {
        let names = at.key(field).each(names.as_deref().unwrap_or_default());
        names.map(|(name, at)| cast.login(name, System::Vcs, at)).collect()
    };
    let configured = cast.team.repo(&id.repo).and_then(|repo| repo.default_branch.clone());
    let default_branch = configured.unwrap_or_else(|| "main".into());
    let author = keys.author.as_ref().map(|name| cast.login(name, System::Vcs, at.key("author")));
    let mut record = PrRecord::new(PullRequest {
        id: id.clone(),
        title: keys.title.clone(),
        body: String::new(),
        url: None,
        author: author.unwrap_or_else(|| "someone".into()),
        state: keys.state.unwrap_or(PrState::Open),
        draft: keys.draft,
        head_ref: keys.head.clone().unwrap_or_else(|| format!("pr-{}", id.number).into()),
        head_commit: "HEAD".into(),
        base_is_default: keys.base.as_ref().is_none_or(|base| *base == default_branch),
        base_ref: keys.base.clone().unwrap_or(default_branch),
        mergeability: Mergeability::Clean,
        checks: keys.checks.map(check).into_iter().collect(),
        approved_by: logins(&keys.approved_by, "approved_by"),
        changes_requested_by: logins(&keys.changes_requested_by, "changes_requested_by"),
        unresolved_threads: 0,
        merge_commit: None,
        updated_at: Timestamp::default(),
    });
    record.ticket.clone_from(&keys.ticket);
    let reviewers = record.approved_by.iter().chain(&record.changes_requested_by);
    let trusted = reviewers.filter(|login| cast.actor(login, System::Vcs).is_trusted_human());
    record.trusted_reviewers = trusted.cloned().collect();
    record
}

/// The one check that stands for all of a commit's.
pub(super) fn check(state: CheckState) -> Check {
    Check { name: "checks".into(), state, summary: state.to_string(), url: None }
}
