//! A trace in words that a newcomer can follow.

use std::fmt::{self, Display, Formatter, Write};

use super::findings::{joined, pr_standing, standing, who};
use super::{Decision, Fate, HandedOver, Invariant, PolicyRun, Sequel, Trace};
use crate::ids::Subject;
use crate::policies::{Proposal, Requirement, Test};
use crate::text::{first_line, printable};
use crate::ticket::TicketEdit;
use crate::time::Timestamp;

/// Where the list of conditions that held goes on in a new line.
const WIDTH: usize = 100;

impl Trace {
    /// What happened and what was decided, on one line.
    pub fn summary(&self) -> String {
        let doings = self.decisions.iter().filter(|decision| !matches!(decision.what, Proposal::Drop { .. }));
        let mut shown: Vec<_> = doings.map(|decision| decision.what.to_string()).collect();
        if shown.is_empty() {
            shown.extend(self.decisions.first().map(|decision| decision.what.to_string()));
        }
        printable(&format!("{} → {}", self.event, shown.join("; "))).into_owned()
    }

    /// How its ticket and its pull request stood, a clause for each.
    pub fn circumstances(&self) -> Vec<String> {
        let (ticket, pr) = (self.situation.ticket.as_deref(), self.situation.pr.as_deref());
        ticket.map(standing).into_iter().chain(pr.map(pr_standing)).collect()
    }

    /// Why one of its policies did not apply, in words that follow the policy's name; `None` if it did.
    pub fn objection(&self, run: &PolicyRun) -> Option<String> {
        Some(match (&run.error, &run.unmet) {
            (Some(error), _) => format!("failed, so it was left out: {error}"),
            (_, Some(Test::BuiltIn(Requirement::SwitchedOn))) => "is switched off in `pipeline.policies`".to_owned(),
            (_, Some(unmet)) => {
                let found = if let Test::BuiltIn(it) = unmet { self.found(it.facet()) } else { None };
                let but = found.map(|found| format!(", but {found}")).unwrap_or_default();
                format!("applies only when {unmet}{but}")
            }
            (None, None) => return None,
        })
    }

    fn write_story(&self, out: &mut String) -> fmt::Result {
        let event = &self.event;
        // A scenario's event has no time.
        let at = if event.at == Timestamp::default() { String::new() } else { format!(" at {}", event.at) };
        writeln!(out, "{event}")?;
        writeln!(out, "  Event {} ({}){at}, by {}.", event.id, event.what.event_type(), who(&event.actor))?;
        if let Some(act) = &event.echo {
            writeln!(out, "  It is the echo of an act ({act}): it only reports a change that the office asked for.")?;
        }
        self.circumstances().iter().try_for_each(|it| writeln!(out, "  {it}."))?;
        if !self.policies.is_empty() {
            writeln!(out, "\nPolicies")?;
        }
        self.policies.iter().try_for_each(|run| self.write_policy(out, run))?;
        writeln!(out, "\nDecided")?;
        self.decisions.iter().try_for_each(|decision| write_decision(out, decision))?;
        if !self.sequels.is_empty() {
            writeln!(out, "\nAfterwards")?;
        }
        self.sequels.iter().try_for_each(|(at, sequel)| writeln!(out, "  {at}  {sequel}"))
    }

    fn write_policy(&self, out: &mut String, run: &PolicyRun) -> fmt::Result {
        let Some(objection) = self.objection(run) else { return write_match(out, run) };
        writeln!(out, "  {} {} {objection}", if run.error.is_some() { '!' } else { '✗' }, run.policy)
    }
}

fn write_match(out: &mut String, run: &PolicyRun) -> fmt::Result {
    let mut line = format!("  ✓ {} applies", run.policy);
    for (at, test) in run.held.iter().map(Test::to_string).enumerate() {
        line.push(if at == 0 { ':' } else { ';' });
        if line.chars().count() + test.chars().count() >= WIDTH {
            writeln!(out, "{}", std::mem::replace(&mut line, "   ".to_owned()))?;
        }
        write!(line, " {test}")?;
    }
    writeln!(out, "{line}")?;
    if let Some(remark) = &run.remark {
        writeln!(out, "    ({remark})")?;
    }
    run.proposals.iter().try_for_each(|proposed| {
        writeln!(out, "      → {}", proposed.proposal)?;
        proposed.fate.in_words().iter().try_for_each(|fate| writeln!(out, "        {fate}"))
    })
}

/// A decision, with the words that go with it.
fn write_decision(out: &mut String, decision: &Decision) -> fmt::Result {
    writeln!(out, "  {decision}")?;
    match &decision.what {
        Proposal::Wake(wake) => writeln!(out, "      instruction: {}", wake.instruction.replace('\n', "\n      ")),
        Proposal::Act { ops, .. } => {
            let mut edits = ops.iter().filter_map(|op| op.ticket_edits()).flat_map(|(_, edits)| edits);
            edits.try_for_each(|edit| match edit {
                TicketEdit::Comment(text) | TicketEdit::Note(text) => {
                    writeln!(out, "      comment: {}", first_line(text, WIDTH))
                }
                _ => Ok(()),
            })
        }
        _ => Ok(()),
    }
}

/// The whole story, safe to print: the event, each policy, the decisions and what came of them.
impl Display for Trace {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut story = String::new();
        self.write_story(&mut story)?;
        f.write_str(&printable(&story))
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
        match self.subject {
            Subject::Doc(_) => f.write_str(")")?,
            Subject::Pr(_) => write!(f, "), open threads: {}", self.comments)?,
            Subject::Conversation(_) => write!(f, "), messages: {}", self.comments)?,
            _ => write!(f, "), comments: {}", self.comments)?,
        }
        if self.reviews > 0 {
            write!(f, ", review comments: {}", self.reviews)?;
        }
        self.url.iter().try_for_each(|url| write!(f, ", {url}"))
    }
}

impl Fate {
    /// What kept the proposal from standing as it was; `None` if nothing did.
    pub fn in_words(&self) -> Option<String> {
        Some(match self {
            Self::Kept => return None,
            Self::Merged(policy) => format!("merged with the same wake from {policy}"),
            Self::Suppressed(policy) => format!("suppressed by {policy}"),
            Self::Outranked(policy) => format!("overruled where {policy} sets something else"),
            Self::Rejected(invariant) => format!("rejected: {}", invariant.in_words()),
        })
    }
}

impl Invariant {
    /// The rule.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::NotAnAgent => "only the team's agents can be woken, or act",
            Self::OwnAction => "an agent's own action never wakes it",
            Self::Echo => "the echo of an act wakes nobody",
            Self::Automation => "what another program does wakes nobody",
            Self::NotBookkeeping => "an act may not rewrite a ticket or send a message",
            Self::SecondAct => "a policy has only one act for an event",
            Self::OwnEcho => "a team's own policies do not act on the echoes of their own or each other's acts",
        }
    }
}
