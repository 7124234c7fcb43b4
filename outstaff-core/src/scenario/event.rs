//! The event that a scenario describes.

use std::str::FromStr;

use super::cast::Cast;
use super::keys::EventKeys;
use super::world::{Stage, check};
use crate::UnknownWord;
use crate::event::{Actor, Ending, Event, EventType as E, Happening as H, Round, Staleness};
use crate::ids::{ActId, Handle, ItemId, Login, PrId, Subject, TicketKey};
use crate::pull_request::{CheckState, InlineComment, Place, ReviewState};
use crate::team::System;
use crate::ticket::{Standing, Status};
use crate::time::Timestamp;
use crate::work::{HandBackStatus, WorkKind};
use crate::world::{TicketRecord, World};
use crate::yaml::{Spot, quoted, suggest, switch};

/// The keys that any event may have.
const COMMON_KEYS: [&str; 4] = ["type", "actor", "echo", "in_round"];

fn keys_of(r#type: E) -> &'static [&'static str] {
    match r#type {
        E::TicketCreated | E::TicketEdited => &["ticket"],
        E::TicketAssigned => &["ticket", "to"],
        E::TicketMoved => &["ticket", "from", "to"],
        E::TicketCommented => &["ticket", "body"],
        E::TicketClosed => &["ticket", "status", "closed_by"],
        E::TicketUnblocked => &["ticket", "blocker", "closed_by"],
        E::TicketBlockMaybeResolved => &["ticket", "blocker", "pr"],
        E::PrOpened | E::PrChanged | E::PrMerged | E::PrClosed | E::PrLinked => &["pr", "ticket"],
        E::PrConflicted | E::PrBehindBase | E::PrCiFailed | E::PrCiPassed | E::PrMergeChecksFailed => &["pr", "ticket"],
        E::PrReviewSubmitted => &["pr", "ticket", "state", "body", "comments"],
        E::PrComment => &["pr", "ticket", "body"],
        E::PrBaseMerged => &["pr", "ticket", "merged"],
        E::PrMergeChecksPassed => &["pr", "ticket", "recovered_on"],
        E::DocCommented => &["doc", "body"],
        E::DocLinked => &["doc", "ticket"],
        E::ChatMessage | E::MailReceived => &["to", "addressed", "person", "body"],
        E::ScheduleDue => &["schedule"],
        E::BoardStale => &["tickets"],
        E::AgentIdle => &["person", "ticket"],
        E::AgentStarted => &["person", "ticket", "pr", "kind", "status", "before", "from_chat", "overruled"],
        E::AgentHandedBack => &[
            "person",
            "ticket",
            "pr",
            "kind",
            "status",
            "before",
            "from_chat",
            "overruled",
            "summary",
            "body",
            "others",
            "waiting_on",
        ],
    }
}

/// Reports each key that belongs to another type of event.
pub(super) fn refuse_misfits(r#type: E, at: Spot<'_>) {
    let own = keys_of(r#type);
    for (key, at, _) in at.entries().filter(|(key, ..)| !COMMON_KEYS.contains(key) && !own.contains(key)) {
        at.error("scenario.unused_key", || {
            format!("a `{type}` event has no {}; its own keys are {}", quoted(key), own.join(", "))
        });
    }
}

/// `None` when something is wrong, which has then been reported.
pub(super) fn build(cast: &Cast<'_>, stage: &Stage, keys: &EventKeys, at: Spot<'_>) -> Option<Event> {
    if !at.key("type").is_sound() {
        return None;
    }
    let reading = Reading { cast, world: &stage.world, keys, at };
    let what = reading.happening()?;
    let actor = match &what {
        // The office raises these, whoever closed the ticket or is idle.
        H::TicketClosed { .. } | H::TicketUnblocked { .. } | H::AgentIdle { .. } => Actor::Office,
        H::AgentStarted { .. } | H::AgentHandedBack { .. } => Actor::Agent { handle: reading.working_agent()? },
        H::ChatMessage { .. } => reading.actor(System::Chat),
        H::MailReceived { .. } => reading.actor(System::Vcs),
        _ if what.subject().pr().is_some() => reading.actor(System::Vcs),
        _ => reading.actor(System::Tracker),
    };
    Some(Event { id: "scenario".into(), at: Timestamp::default(), actor, echo: reading.echo(), what })
}

struct Reading<'a> {
    cast: &'a Cast<'a>,
    world: &'a World,
    keys: &'a EventKeys,
    at: Spot<'a>,
}

impl Reading<'_> {
    fn happening(&self) -> Option<H> {
        let keys = self.keys;
        let ticket = || self.needed("ticket", keys.ticket.clone());
        let pr = || self.needed("pr", keys.pr.clone());
        let doc = || self.needed("doc", keys.doc.clone());
        let (comment, body) = ("1".into(), keys.body.clone());
        let failed = || vec![check(CheckState::Failed)];
        let closed_by = keys.closed_by.as_ref().or(keys.actor.as_ref());
        let closed_by = closed_by.map(|name| self.cast.actor(name, System::Tracker));
        Some(match keys.r#type {
            E::TicketCreated => H::TicketCreated { ticket: ticket()? },
            E::TicketEdited => H::TicketEdited { ticket: ticket()? },
            E::TicketAssigned => H::TicketAssigned { ticket: ticket()?, to: self.assigned_to() },
            E::TicketMoved => self.moved(ticket()?),
            E::TicketCommented => H::TicketCommented { ticket: ticket()?, comment, body },
            E::TicketClosed => H::TicketClosed { ticket: ticket()?, status: self.closed_as(), closed_by },
            E::TicketUnblocked => H::TicketUnblocked { ticket: ticket()?, blocker: keys.blocker.clone(), closed_by },
            E::TicketBlockMaybeResolved => {
                let cause = keys.blocker.clone().map(Subject::Ticket).or(keys.pr.clone().map(Subject::Pr));
                H::TicketBlockMaybeResolved { ticket: ticket()?, cause }
            }
            E::PrOpened => H::PrOpened { pr: pr()? },
            E::PrChanged => H::PrChanged { pr: pr()? },
            E::PrMerged => H::PrMerged { pr: pr()? },
            E::PrClosed => H::PrClosed { pr: pr()? },
            E::PrReviewSubmitted => self.review(pr()?),
            E::PrComment => H::PrComment { pr: pr()?, comment, body },
            E::PrLinked => H::PrLinked { pr: pr()? },
            E::PrConflicted => H::PrConflicted { pr: pr()? },
            E::PrBehindBase => H::PrBehindBase { pr: pr()? },
            E::PrBaseMerged => H::PrBaseMerged { pr: pr()?, merged: keys.merged.clone() },
            E::PrCiFailed => H::PrCiFailed { pr: pr()?, checks: failed() },
            E::PrCiPassed => H::PrCiPassed { pr: pr()? },
            E::PrMergeChecksPassed => H::PrMergeChecksPassed { pr: pr()?, recovered_on: keys.recovered_on.clone() },
            E::PrMergeChecksFailed => H::PrMergeChecksFailed { pr: pr()?, checks: failed() },
            E::DocCommented => H::DocCommented { doc: doc()?, comment, body, anchor_text: None },
            E::DocLinked => H::DocLinked { doc: doc()?, ticket: ticket()? },
            E::ChatMessage => {
                H::ChatMessage { conversation: "1".into(), addressed: self.addressee()?, body, origin: None }
            }
            E::MailReceived => H::MailReceived { conversation: "1".into(), to: self.addressee()?, body },
            E::ScheduleDue => {
                let only = || if let [only] = &self.cast.team.schedules[..] { Some(only.id.clone()) } else { None };
                H::ScheduleDue { schedule: self.needed("schedule", keys.schedule.clone().or_else(only))? }
            }
            E::BoardStale => H::BoardStale { tickets: self.stale_tickets() },
            E::AgentStarted => H::AgentStarted { round: self.round() },
            E::AgentHandedBack => H::AgentHandedBack { round: self.round(), ending: self.ending() },
            E::AgentIdle => {
                let person = self.working_agent()?;
                let login = self.cast.team.person(&person).and_then(|agent| agent.identities.tracker.as_ref());
                let next = || self.world.pullable(login?).next().cloned();
                H::AgentIdle { ticket: self.needed("ticket", keys.ticket.clone().or_else(next))?, person }
            }
        })
    }

    fn needed<T>(&self, key: &str, value: Option<T>) -> Option<T> {
        if value.is_none() {
            let r#type = self.keys.r#type;
            self.at.key(key).error("schema.missing_key", || format!("this `{type}` event needs the key `{key}`"));
        }
        value
    }

    fn word<T: FromStr<Err = UnknownWord>>(&self, key: &str, word: Option<&str>) -> Option<T> {
        let refuse = |UnknownWord { found, expected }| {
            self.at.key(key).error("schema.invalid_value", || {
                format!("`{key}` cannot be {}; {}", quoted(&found), suggest(&found, expected.iter().copied()))
            });
        };
        word?.parse().map_err(refuse).ok()
    }

    fn to(&self) -> Option<&str> {
        self.keys.to.as_ref()?.as_deref()
    }

    /// The event's ticket, or its pull request's.
    fn ticket(&self) -> Option<&TicketRecord> {
        let of_pr = || self.world.pr(self.keys.pr.as_ref()?)?.ticket.as_ref();
        self.world.ticket(self.keys.ticket.as_ref().or_else(of_pr)?).map(|record| &**record)
    }

    fn actor(&self, system: System) -> Actor {
        self.keys.actor.as_ref().map_or(Actor::Office, |name| self.cast.actor(name, system))
    }

    fn echo(&self) -> Option<ActId> {
        let word = self.keys.echo.as_deref()?;
        if let Some(echoes) = switch(word) {
            return echoes.then(|| "earlier".into());
        }
        let policies = self.cast.pipeline.policies();
        let ids = || policies.iter().map(|policy| policy.id.as_str());
        if ids().all(|id| id != word) {
            self.at.key("echo").error("schema.invalid_value", || {
                format!("`echo` is `true`, or the policy whose act it echoes; {}", suggest(word, ids()))
            });
        }
        Some(format!("earlier:{word}").into())
    }

    fn assigned_to(&self) -> Option<Login> {
        if self.keys.to.is_none() {
            return self.ticket()?.assignee.clone();
        }
        Some(self.cast.login(&self.to()?.into(), System::Tracker, self.at.key("to")))
    }

    fn moved(&self, ticket: TicketKey) -> H {
        let to = self.word("to", self.to()).or(self.ticket().map(|ticket| ticket.status));
        let to = to.unwrap_or(Status::Ready);
        let from = self.keys.from.unwrap_or(if to == Status::Ready { Status::Backlog } else { Status::Ready });
        H::moved(ticket, from, to)
    }

    fn closed_as(&self) -> Status {
        let said: Option<Status> = self.word("status", self.keys.status.as_deref());
        if said.is_some_and(|status| !status.is_closed()) {
            self.at.key("status").error("schema.invalid_value", || "a ticket closes as `done` or `canceled`".into());
        }
        said.or(self.ticket().map(|ticket| ticket.status)).filter(|status| status.is_closed()).unwrap_or(Status::Done)
    }

    fn review(&self, pr: PrId) -> H {
        let inline = |(number, body): (u32, &String)| InlineComment {
            id: number.to_string().into(),
            thread: number.to_string().into(),
            place: Place { path: "file".into(), line: Some(number) },
            body: body.clone(),
        };
        H::PrReviewSubmitted {
            pr,
            review: "1".into(),
            state: self.keys.state.unwrap_or(ReviewState::Commented),
            body: self.keys.body.clone(),
            comments: (1..).zip(&self.keys.comments).map(inline).collect(),
        }
    }

    /// Those that the event lists, or else those that a sweep of the board would.
    fn stale_tickets(&self) -> Vec<(TicketKey, Staleness)> {
        let Some(listed) = &self.keys.tickets else {
            return self.world.stale_tickets(self.cast.team, |_| false, Timestamp(i64::MAX));
        };
        let why = |ticket: &TicketRecord| match ticket.status {
            Status::Blocked => Staleness::NoBlockerLeft,
            _ if !ticket.children.is_empty() => Staleness::SubticketsClosed,
            Status::Review => Staleness::NothingToReview,
            _ => Staleness::NobodyOnIt,
        };
        listed.iter().filter_map(|key| Some((key.clone(), why(self.world.ticket(key)?)))).collect()
    }

    fn addressee(&self) -> Option<Handle> {
        let to = self.to().map(|name| self.cast.agent(&name.into(), self.at.key("to")));
        self.needed("to", to.or_else(|| self.person()).or_else(|| self.only_agent()))
    }

    /// The agent that an `agent.*` event is about.
    fn working_agent(&self) -> Option<Handle> {
        let team = self.cast.team;
        let actor = || self.keys.actor.as_ref().map(|name| self.cast.agent(name, self.at.key("actor")));
        let author = || team.agent(System::Vcs, &self.world.pr(self.keys.pr.as_ref()?)?.author);
        let assignee = || team.agent(System::Tracker, self.ticket()?.assignee.as_ref()?);
        let involved = || author().or_else(assignee).map(|agent| agent.handle.clone());
        let found = self.person().or_else(actor).or_else(involved).or_else(|| self.ticket()?.last_worker.clone());
        self.needed("person", found.or_else(|| self.only_agent()))
    }

    fn person(&self) -> Option<Handle> {
        let at = if self.at.key("addressed").is_written() { self.at.key("addressed") } else { self.at.key("person") };
        self.keys.person.as_ref().map(|name| self.cast.agent(name, at))
    }

    fn only_agent(&self) -> Option<Handle> {
        if let [only] = &self.cast.team.people[..] { Some(only.handle.clone()) } else { None }
    }

    fn round(&self) -> Round {
        let keys = self.keys;
        let kind = keys.kind.unwrap_or(WorkKind::Assigned);
        let mut subject = keys.pr.clone().map(Subject::Pr).or(keys.ticket.clone().map(Subject::Ticket));
        if kind.takes_ticket() {
            subject = self.needed("ticket", subject);
        }
        Round {
            item: ItemId(1),
            kind,
            subject: subject.unwrap_or_else(|| Subject::Conversation("1".into())),
            ticket: self.ticket().map(|ticket| ticket.key.clone()),
            from_chat: keys.from_chat,
            overruled: keys.overruled,
        }
    }

    fn ending(&self) -> Ending {
        let keys = self.keys;
        let login = |name| self.cast.login(name, System::Tracker, self.at.key("before").key("assignee"));
        let before = keys.before.as_ref().zip(self.ticket()).map(|(before, now)| Standing {
            status: before.status.unwrap_or(now.status),
            assignee: before.assignee.as_ref().map_or_else(|| now.assignee.clone(), |name| name.as_ref().map(login)),
        });
        let subject = |name: &String| name.parse().map_or_else(|_| Subject::Ticket(name.as_str().into()), Subject::Pr);
        let status = self.word("status", keys.status.as_deref()).unwrap_or(HandBackStatus::Done);
        Ending {
            others: keys.others.clone(),
            waiting_on: keys.waiting_on.iter().map(subject).collect(),
            ..Ending::new(status, keys.body.clone(), before)
        }
    }
}
