//! A trace in words that a newcomer can follow.

use std::fmt::{self, Display, Formatter};

use super::{Decision, Fate, HandedOver, Invariant, PolicyRun, Sequel, Trace};
use crate::event::{Actor, Happening};
use crate::policies::{Facet, Proposal, Test};
use crate::pull_request::CheckState;
use crate::world::TicketRecord;

impl Trace {
    /// What happened and what was decided, on one line.
    pub fn summary(&self) -> String {
        let doings = self.decisions.iter().filter(|decision| !matches!(decision.what, Proposal::Drop { .. }));
        let mut shown: Vec<_> = doings.map(|decision| decision.what.to_string()).collect();
        if shown.is_empty() {
            shown.extend(self.decisions.first().map(|decision| decision.what.to_string()));
        }
        format!("{} → {}", self.event, shown.join("; "))
    }

    fn write_policy(&self, f: &mut Formatter<'_>, run: &PolicyRun) -> fmt::Result {
        if let Some(error) = &run.error {
            return writeln!(f, "  ! {} failed, so it was left out: {error}", run.policy);
        }
        if let Some(unmet) = &run.unmet {
            write!(f, "  ✗ {} needs that {unmet}", run.policy)?;
            let found = if let Test::BuiltIn(requirement) = unmet { self.found(requirement.facet()) } else { None };
            return found.map_or(Ok(()), |found| write!(f, ", but {found}")).and_then(|()| writeln!(f));
        }
        match run.held.as_slice() {
            [] => writeln!(f, "  ✓ {}", run.policy)?,
            held => writeln!(f, "  ✓ {} holds: {}", run.policy, joined(held, "; "))?,
        }
        if let Some(remark) = &run.remark {
            writeln!(f, "      ({remark})")?;
        }
        for proposed in &run.proposals {
            write!(f, "      proposes: {}", proposed.proposal)?;
            match &proposed.fate {
                Fate::Kept => writeln!(f)?,
                Fate::Merged(policy) => writeln!(f, " — merged with the same wake from {policy}")?,
                Fate::Suppressed(policy) => writeln!(f, " — suppressed by {policy}")?,
                Fate::Outranked(policy) => writeln!(f, " — {policy} changes the same field, and wins there")?,
                Fate::Rejected(invariant) => writeln!(f, " — rejected: {}", invariant.in_words())?,
            }
        }
        Ok(())
    }

    /// What the situation shows of a facet, as a clause.
    fn found(&self, facet: Facet) -> Option<String> {
        let world = &self.situation;
        let ticket = world.ticket.as_deref();
        let parent = || world.relative(ticket?.parent.as_ref()?);
        let statuses = |of: &TicketRecord| {
            let each: Vec<_> = world.relatives(&of.children).map(standing).collect();
            (!each.is_empty()).then(|| each.join("; "))
        };
        Some(match facet {
            Facet::Plain => return None,
            Facet::Actor => format!("it was {}", who(&self.event.actor)),
            Facet::Status => format!("it is {}", ticket?.status),
            Facet::Assignee => standing(ticket?),
            Facet::Pr => self.pr_standing()?,
            Facet::Parent => standing(parent()?),
            Facet::Children => statuses(ticket?)?,
            Facet::Siblings => statuses(parent()?)?,
            Facet::Round => match &self.event.what {
                Happening::AgentHandedBack { round, ending } => {
                    format!("its kind is {} and it ended as {}", round.kind, ending.status)
                }
                other => format!("its kind is {}", other.round()?.kind),
            },
        })
    }

    fn pr_standing(&self) -> Option<String> {
        let pr = self.situation.pr.as_ref()?;
        let draft = if pr.draft { " as a draft" } else { "" };
        let mut words = format!("{} by {} into {} is {}{draft}", pr.id, pr.author, pr.base_ref, pr.state);
        words.extend(CheckState::overall(&pr.checks).map(|checks| format!(", checks {checks}")));
        for (label, logins) in [("approved", &pr.approved_by), ("changes requested", &pr.changes_requested_by)] {
            words.extend((!logins.is_empty()).then(|| format!(", {label} by {}", joined(logins, " and "))));
        }
        Some(words)
    }
}

/// The whole story: the event, each policy, the decisions and what came of them.
impl Display for Trace {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let event = &self.event;
        writeln!(f, "{event}")?;
        writeln!(f, "  {} {}, at {}, by {}", event.what.event_type(), event.id, event.at, who(&event.actor))?;
        if let Some(act) = &event.echo {
            writeln!(f, "  It only reports a change that the office asked for (act {act}).")?;
        }
        for state in self.situation.ticket.as_deref().map(standing).into_iter().chain(self.pr_standing()) {
            writeln!(f, "  {state}.")?;
        }
        if !self.policies.is_empty() {
            writeln!(f, "\nPolicies")?;
        }
        self.policies.iter().try_for_each(|run| self.write_policy(f, run))?;
        writeln!(f, "\nDecided")?;
        self.decisions.iter().try_for_each(|decision| writeln!(f, "  {decision}"))?;
        if !self.sequels.is_empty() {
            writeln!(f, "\nAfterwards")?;
        }
        self.sequels.iter().try_for_each(|(at, sequel)| writeln!(f, "  {at}  {sequel}"))
    }
}

impl Display for Decision {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.what)?;
        match (self.item_id, self.folded.as_slice()) {
            (None, _) => Ok(()),
            (Some(item), []) => write!(f, ", queued as {item}"),
            (Some(item), events) => write!(f, ", folded into {item} (which answers {})", joined(events, ", ")),
        }
    }
}

impl Display for Sequel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::ActDelivered { id } => write!(f, "The act {id} was delivered."),
            Self::ActAnswered(result) => {
                let outcome = if result.error.is_some() { "failed" } else { "is done" };
                let lines: Vec<_> = result.lines.iter().chain(&result.error).collect();
                write!(f, "The act {} {outcome}: {}", result.id, joined(&lines, "; "))
            }
            Self::ContextHandedOver { run, linked, nearby } => {
                write!(f, "Context handed over to run {run}:")?;
                linked.iter().try_for_each(|thing| write!(f, "\n      {thing}"))?;
                if nearby.is_empty() { Ok(()) } else { write!(f, "\n      nearby: {}", joined(nearby, ", ")) }
            }
            Self::ItemCanceled { item, reason } => write!(f, "{item} was called off: {reason}"),
        }
    }
}

impl Display for HandedOver {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}", self.subject, self.role)?;
        self.source.iter().try_for_each(|event| write!(f, ", from {event}"))?;
        let said = if self.subject.pr().is_some() { "open threads" } else { "comments" };
        write!(f, "), {said}: {}", self.comments)?;
        if self.reviews > 0 {
            write!(f, ", review comments: {}", self.reviews)?;
        }
        self.url.iter().try_for_each(|url| write!(f, ", {url}"))
    }
}

impl Invariant {
    /// The rule.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::NotAnAgent => "only the team's agents can be woken, or act",
            Self::OwnAction => "an agent's own action never wakes it",
            Self::Echo => "the report of a change that the office asked for wakes nobody",
            Self::Automation => "what another program does wakes nobody",
            Self::NotBookkeeping => "an act may not rewrite a ticket or send a message",
            Self::SecondAct => "a policy has only one act for an event",
            Self::OwnEcho => "a team's own policies do not act on the reports of each other's acts",
        }
    }
}

fn who(actor: &Actor) -> String {
    match actor {
        Actor::Office | Actor::Automation { login: None } => actor.to_string(),
        Actor::Agent { .. } => format!("{actor}, an agent"),
        Actor::Human { trusted: true, .. } => format!("{actor}, a trusted human"),
        Actor::Human { trusted: false, .. } => format!("{actor}, a human who is not trusted"),
        Actor::Automation { .. } => format!("{actor}, a program"),
    }
}

fn standing(ticket: &TicketRecord) -> String {
    let assignee = ticket.assignee.as_ref().map_or("nobody", |login| login.as_str());
    format!("{} is {}, with {assignee}", ticket.key, ticket.status)
}

fn joined(parts: &[impl Display], joint: &str) -> String {
    parts.iter().map(ToString::to_string).collect::<Vec<_>>().join(joint)
}
