//! One event's way through the pipeline: what is remembered before, what is done with the decisions, what follows.

use super::{Doing, Level, Office, RecordKey};
use crate::act::Act;
use crate::adapter::{Capability, PortKind};
use crate::event::{Actor, Event, Happening, Source};
use crate::ids::{Subject, TicketKey};
use crate::pipeline::{Decision, Fate, Proposed, Trace};
use crate::policies::Proposal;
use crate::pull_request::PrState;
use crate::team::System;
use crate::ticket::Status;
use crate::work::{HandBackStatus, ItemStatus, WorkKind};
use crate::world::Situation;

impl Office {
    /// Deals with a recorded event whose reads are in.
    pub(super) fn handle(&mut self, source: Source, event: Event) {
        let subject = event.what.subject();
        if let Some(id) = subject.pr().filter(|id| self.world.pr(id).is_some_and(|pr| pr.state == PrState::Merged))
            && source == Source::Vcs
        {
            self.memory.unshelve(RecordKey::Threads(id.clone()));
        }
        if event.what.is_only_a_cue() {
            return self.pass_over(source, event, "it was read again, and no policy sees such a change");
        }
        if !matches!(source, Source::Office | Source::WorkState) {
            let (kind, actor) = (event.what.event_type(), &event.actor);
            let trust = if actor.is_untrusted() || actor.is_automation() { "untrusted" } else { "trusted" };
            self.log(Level::Info, format!("intake: recorded {source} {kind} on {subject} by {actor} ({trust})"));
        }
        match &event.what {
            Happening::AgentHandedBack { .. } => return self.settle_hand_back(event),
            Happening::ChatMessage { .. } => self.log_message(&event),
            Happening::PrMerged { pr } => self.follow_merge(pr),
            Happening::PrOpened { pr } => {
                let Some(record) = self.world.pr(pr).cloned() else { return self.judge(event) };
                // Its first read raised nothing, as that might have been a rescan of an old one.
                record.conditions().into_iter().for_each(|condition| self.raise(condition, &record.head_commit));
                if record.announced {
                    return self.pass_over(source, event, "it was already opened for review");
                }
                self.edit_pr(pr, |record| record.announced = !record.draft);
                self.alert_to_delivery(&record);
            }
            Happening::PrReviewSubmitted { pr, .. } => {
                if let Actor::Human { login, trusted: true, .. } = &event.actor {
                    self.edit_pr(pr, |record| record.trusted_reviewers.insert(login.clone()));
                }
            }
            _ => {}
        }
        self.judge(event);
    }

    /// Judges an event, carries out the decisions and records the trace.
    pub(super) fn judge(&mut self, mut event: Event) {
        let doc = self.doc(&event.what.subject()).cloned();
        let ticket = self.world.ticket_of(&event.what, doc.as_ref());
        if let Some(key) = &ticket {
            let now = self.now;
            self.edit_ticket(key, |record| {
                event.echo = record.take_echo(&event, now);
                record.before_judging(&event);
            });
        }
        let situation = self.add_workload(&event, self.world.situation(&event.what, doc));
        let mut trace = self.pipeline.judge(event, situation);
        let Event { id, what, echo, .. } = &trace.event;
        let (r#type, subject, words) = (what.event_type(), what.subject(), trace.event.to_string());
        self.tell(Doing::Judged { id: id.clone(), r#type, subject, words, echo: echo.is_some() });
        for run in &trace.policies {
            if let Some(error) = &run.error {
                self.log(Level::Error, format!("pipeline: the policy {} failed on {id}: {error}", run.policy));
            }
        }
        if let Some(key) = &ticket {
            self.mark_pullable(key, &trace);
        }
        self.record_mail(&trace.event);
        self.carry_out(&mut trace);
        if let Some(key) = &ticket {
            self.follow_up_on_ticket(key, &trace.event);
        }
        self.intake.judged(&trace.event.id);
        self.memory.draft.traces.push(trace);
    }

    /// Adds what only the scheduler and intake know.
    fn add_workload(&self, event: &Event, mut situation: Situation) -> Situation {
        for role in self.pipeline.roles_to_weigh(event.what.event_type()) {
            let loads = self.team.with_role(&role).map(|person| (&person.handle, self.scheduler.load(&person.handle)));
            situation.loads.extend(loads.filter(|&(_, load)| load > 0).map(|(handle, load)| (handle.clone(), load)));
        }
        if let (Some(agent), Some(ticket)) = (event.actor.agent(), &situation.ticket) {
            let mut items = self.scheduler.on_ticket(&ticket.key);
            situation.actor_in_round = items.any(|item| item.person == *agent && item.status == ItemStatus::Active);
        }
        // Of a milestone's last tickets that close together, only the last to be judged finishes it.
        if let (Some(open @ 0), Some(ticket)) = (&mut situation.open_in_milestone, &situation.ticket) {
            let mut closing = self.intake.closing().filter_map(|key| self.world.ticket(key));
            *open = closing.any(|other| other.key != ticket.key && other.milestone == ticket.milestone).into();
        }
        situation
    }

    /// Acts come first, so that a wake expects the ticket as they leave it.
    fn carry_out(&mut self, trace: &mut Trace) {
        let Trace { event, decisions, .. } = trace;
        for decision in decisions.iter() {
            match (&decision.what, &decision.policy) {
                (Proposal::Act { by, ops }, Some(policy)) => {
                    self.owe(
                        by,
                        Some(&event.id),
                        Act { id: format!("{}:{policy}", event.id).into(), ops: ops.clone() },
                    );
                }
                (Proposal::Notify { by, human, tickets, pr }, _) => self.notify(by, human, tickets, pr.as_ref(), event),
                (Proposal::Stop { ticket, except }, _) => {
                    let status = self.world.ticket(ticket).map_or(Status::Canceled, |record| record.status);
                    let how = if status == Status::Canceled { "canceled" } else { "closed as done" };
                    let by = event.what.closed_by().map(|closer| format!(" by {closer}")).unwrap_or_default();
                    let notice = format!("{ticket} was {how}{by} at {}.", event.at);
                    self.stop_work(ticket, except.as_ref(), &notice, status == Status::Canceled);
                }
                _ => {}
            }
        }
        for decision in decisions {
            if let Proposal::Wake(wake) = &decision.what {
                (decision.item_id, decision.folded) = self.wake(wake, event);
            }
        }
    }

    /// Lets the assignee start a ready ticket by itself once someone trusted has acted on it, and nothing stood in the
    /// way of that. A wake to do the ticket takes this back.
    fn mark_pullable(&mut self, key: &TicketKey, trace: &Trace) {
        use Happening as H;

        let Some(ticket) = &trace.situation.ticket else { return };
        let Some(assignee) = &ticket.assignee else { return };
        let Some(agent) = self.team.agent(System::Tracker, assignee).map(|person| person.handle.clone()) else {
            return;
        };
        let event = &trace.event;
        let hands_over =
            matches!(event.what, H::TicketCreated { .. } | H::TicketAssigned { .. } | H::TicketMoved { .. });
        let held_back = |proposed: &Proposed| match &proposed.proposal {
            Proposal::Suppress { person, kind } => {
                person.as_ref().is_none_or(|person| *person == agent)
                    && kind.is_none_or(|kind| kind == WorkKind::Assigned)
            }
            Proposal::Wake(wake) => wake.person == agent && matches!(proposed.fate, Fate::Suppressed(_)),
            _ => false,
        };
        let wakes_agent = |decision: &Decision| matches!(&decision.what, Proposal::Wake(wake) if wake.person == agent);
        let pullable = match &event.what {
            // The round was stopped, so whoever has made the ticket ready since has the later word.
            H::AgentHandedBack { round, .. } if self.scheduler.item(round.item).is_some_and(|it| it.stop.is_some()) => {
                return;
            }
            // A round that only answers something leaves the ticket itself still to be done.
            H::AgentStarted { round } if round.kind != WorkKind::Assigned => return,
            H::AgentHandedBack { round, ending }
                if round.kind != WorkKind::Assigned
                    && matches!(ending.status, HandBackStatus::Silent | HandBackStatus::Waiting) =>
            {
                return;
            }
            H::AgentStarted { .. } | H::AgentHandedBack { .. } if event.actor.is(&agent) => false,
            _ if event.echo.is_some() => return,
            _ if hands_over && event.actor.is_untrusted() => false,
            // A stranger's issue can set off a workflow that labels it.
            _ if event.actor.is_automation()
                && self.team.can(PortKind::Tracker, Capability::TrackerOpenToStrangers) =>
            {
                return;
            }
            _ if trace.policies.iter().flat_map(|run| &run.proposals).any(held_back) => false,
            _ if hands_over => true,
            H::TicketUnblocked { .. } if ticket.provenance.is_given_by_stranger() => return,
            H::TicketUnblocked { closed_by, .. } if !closed_by.as_ref().is_some_and(Actor::is_untrusted) => true,
            H::TicketCommented { .. } if trace.decisions.iter().any(wakes_agent) => return,
            H::TicketCommented { .. } if event.actor.is_trusted_human() => true,
            H::TicketCommented { .. } if event.actor.agent().is_some_and(|other| *other != agent) => true,
            _ => return,
        };
        self.edit_ticket(key, |record| record.pullable = pullable);
    }

    fn follow_up_on_ticket(&mut self, key: &TicketKey, event: &Event) {
        match &event.what {
            Happening::TicketCommented { body, .. } => {
                let team = self.team.clone();
                self.edit_ticket(key, |record| record.after_comment(&team, &event.actor, body));
            }
            Happening::TicketAssigned { to: Some(to), .. } if event.actor.is_untrusted() => {
                self.call_off_assignment(key, to)
            }
            // An agent's own move does not overrule the work that it has begun.
            Happening::TicketMoved { from, to, .. } if event.echo.is_none() => {
                let own = self.scheduler.on_ticket(key).filter(|it| it.run.is_some() && event.actor.is(&it.person));
                for id in own.map(|item| item.id).collect::<Vec<_>>() {
                    self.edit_item(id, |item| item.follow_move(*from, *to));
                }
            }
            Happening::TicketMoved { from, to: Status::Active, .. } => {
                if let Some(agent) = event.actor.agent() {
                    self.undo_late_start(key, agent, *from);
                }
            }
            Happening::TicketClosed { closed_by, .. } => self.after_closing(key, closed_by.as_ref()),
            Happening::PrMergeChecksPassed { pr, recovered_on: Some(_) } => {
                self.maybe_resolved(key, Subject::Pr(pr.clone()))
            }
            _ => {}
        }
    }

    /// Lets go of the blocked items on a closed ticket, and looks at each ticket that it blocked.
    fn after_closing(&mut self, key: &TicketKey, closed_by: Option<&Actor>) {
        let Some(closed) = self.world.ticket(key).filter(|ticket| ticket.status.is_closed()).cloned() else { return };
        let blocked = self.scheduler.on_ticket(key).filter(|item| item.status == ItemStatus::Blocked);
        for id in blocked.map(|item| item.id).collect::<Vec<_>>() {
            self.cancel(id, format!("{key} is {}.", closed.status));
        }
        for other in &closed.blocks {
            let Some(blocked) = self.world.projected(other).filter(|it| it.status == Status::Blocked) else { continue };
            let is_open = |blocker| self.world.ticket(blocker).is_some_and(|it| !it.status.is_closed());
            if !blocked.blocked_by.iter().any(is_open) {
                let (ticket, blocker, closed_by) = (other.clone(), Some(key.clone()), closed_by.cloned());
                self.raise(
                    Happening::TicketUnblocked { ticket, blocker, closed_by },
                    format_args!("{key}:{}", closed.status_since.0),
                );
            } else if !closed_by.is_some_and(Actor::is_untrusted) {
                self.maybe_resolved(other, Subject::Ticket(key.clone()));
            }
        }
    }

    fn maybe_resolved(&mut self, key: &TicketKey, cause: Subject) {
        let (now, name) = (self.now, cause.to_string());
        if self.world.projected(key).is_some_and(|it| it.status == Status::Blocked && it.may_remind(&name, now)) {
            self.edit_ticket(key, |record| record.remind(&name, now));
            let what = Happening::TicketBlockMaybeResolved { ticket: key.clone(), cause: Some(cause) };
            self.raise(what, format_args!("{name}:{}", now.0));
        }
    }
}
