//! The end of a round: what the office takes a hand-back to mean, and the one more round for what came late.

use super::halting::carries_on;
use super::reads::{Ready, all, best_effort};
use super::reports::Outcome;
use super::{Doing, Level, Office};
use crate::event::{Actor, Ending, Event, Happening, Source};
use crate::ids::{ItemId, Subject};
use crate::protocol::{HandBack, RefRole, SUMMARY_LIMIT};
use crate::pull_request::PrState;
use crate::scheduler::{Item, RunState, Wakes};
use crate::team::System;
use crate::text::{clip, first_line};
use crate::ticket::Status;
use crate::work::{HandBackStatus, ItemStatus, JournalKind, Trigger, WorkKind};
use crate::world::{ReadNo, TicketRecord};

/// The most characters of a summary that an event carries.
const LONGEST_SUMMARY: usize = 16_000;

impl Office {
    /// Takes a hand-back in. What it means is decided once its ticket has been read again.
    pub(super) fn hand_back(&mut self, back: HandBack) {
        let HandBack { run, status, summary: whole, to_review, journal, .. } = back;
        let (id, summary) = (run.item, clip(&whole, LONGEST_SUMMARY).into_owned());
        self.journal(id, JournalKind::Entry, &journal.unwrap_or_default());
        self.journal(id, JournalKind::HandBack, &summary);
        let Some(item) = self.scheduler.item(id).cloned() else { return };
        // A human's stop holds even if the round ended before it arrived.
        let status = if item.is_halted() { HandBackStatus::Interrupted } else { status };
        if status == HandBackStatus::Interrupted {
            self.end_run(id, RunState::HandedBack(status));
            if item.is_guarded() {
                self.edit_recent_runs(&item, |runs| runs.starts.truncate(runs.starts.len().saturating_sub(1)));
            }
            self.tell(Doing::HandedBack { run, person: item.person, subject: item.subject, status, summary });
            self.run_again_first(id);
            return self.excuse_if_held(id);
        }
        if item.status == ItemStatus::Queued {
            // The run had gone stale, and takes its lane back.
            self.withdraw_offers(&item.person);
        }
        self.end_run(id, RunState::Ending);
        self.edit_item(id, |item| {
            (item.status, item.offer) = (ItemStatus::Active, None);
            item.owes_reply |= status == HandBackStatus::Blocked;
            item.last_words = (whole != summary).then(|| clip(&whole, SUMMARY_LIMIT).into_owned());
            item.run.iter_mut().for_each(|run| {
                run.results.extend(to_review.iter().cloned());
                run.results.sort();
                run.results.dedup();
            });
        });
        let what =
            Happening::AgentHandedBack { round: item.round(false), ending: Ending::new(status, summary, item.before) };
        let id = Source::Office.event_id(format_args!("agent.handed_back:{run}"));
        self.record(
            Source::Office,
            Event { id, at: self.now, actor: Actor::Agent { handle: item.person }, echo: None, what },
        );
    }

    /// Reads the pull requests that a round may have changed, and fills in the item's other tickets.
    pub(super) fn gather_hand_back(&mut self, event: &mut Event, since: ReadNo) -> Ready {
        let Happening::AgentHandedBack { round, ending } = &mut event.what else { return Ok(()) };
        let Some(item) = self.scheduler.item(round.item) else { return Ok(()) };
        let created = item.refs.iter().filter(|it| it.role == RefRole::Created).map(|it| &it.subject);
        let created: Vec<_> = created.cloned().collect();
        let results = item.run.iter().flat_map(|run| &run.results);
        let ticket = round.ticket.as_ref().and_then(|key| self.world.ticket(key));
        let named = created.iter().chain(results).chain([&item.subject]).filter_map(Subject::pr);
        let prs = named.chain(ticket.into_iter().flat_map(|ticket| ticket.open_prs()));
        let prs: Vec<_> = prs.filter(|id| self.team.repo(&id.repo).is_some()).cloned().collect();
        all(prs.iter().map(|id| best_effort(self.fresh_pr(id, since))))?;
        ending.others.clear();
        for subject in &created {
            let key = self.world.ticket_for(subject);
            ending
                .others
                .extend(key.filter(|&key| Some(key) != round.ticket.as_ref() && !ending.others.contains(key)).cloned());
        }
        Ok(())
    }

    /// Judges a hand-back, and ends its item accordingly.
    pub(super) fn settle_hand_back(&mut self, mut event: Event) {
        let Happening::AgentHandedBack { round, ending } = &mut event.what else { return };
        // An item that was blocked or called off has no run to settle, and its status is not open to doubt.
        let ended = self.scheduler.item(round.item).filter(|item| item.is_ending()).cloned();
        let ticket = round.ticket.as_ref().and_then(|key| self.world.projected(key));
        if let Some(item) = &ended {
            let said = ending.status;
            ending.waiting_on = ticket.as_deref().map(|ticket| self.work_in_flight(ticket)).unwrap_or_default();
            ending.status = self.take_as(said, item, ticket.as_deref(), !ending.waiting_on.is_empty());
            round.overruled = self.is_overruled(item);
            if ending.status == HandBackStatus::Silent && self.is_taken_over(item) {
                ending.before = None;
            }
            if ending.status == HandBackStatus::Blocked && ending.summary.trim().is_empty() {
                ending.summary = "The round ended with nothing to review, and with no word on why.".to_owned();
            }
            if ending.status != said {
                let note = format!("was handed back as {said}, and is taken as {}", ending.status);
                self.log(Level::Warn, format!("scheduler: work item {} {note}", item.id));
                self.journal(item.id, JournalKind::Office, &format!("This {note}."));
            }
            if let Some(run) = &item.run {
                let (person, subject) = (item.person.clone(), item.subject.clone());
                self.tell(Doing::HandedBack {
                    run: run.id,
                    person,
                    subject,
                    status: ending.status,
                    summary: ending.summary.clone(),
                });
            }
        }
        let (status, summary) = (ending.status, ending.summary.clone());
        let agent = event.actor.agent().filter(|_| round.kind.hands_ticket_back()).cloned();
        self.judge(event);
        if let (Some(ticket), Some(agent), HandBackStatus::Blocked) = (&ticket, agent, status) {
            self.edit_ticket(&ticket.key, |record| record.note_blocked(agent));
        }
        if let Some(item) = ended {
            self.finish(item.id, status, summary);
        }
    }

    /// Whether a teammate has begun work on the item's ticket, and so is why it is active.
    fn is_taken_over(&self, item: &Item) -> bool {
        let mut others = item.ticket.iter().flat_map(|key| self.scheduler.on_ticket(key));
        others.any(|it| it.person != item.person && it.kind.takes_ticket() && it.run.is_some() && !it.is_parked())
    }

    /// What a hand-back comes to, given what the office sees.
    fn take_as(
        &self,
        said: HandBackStatus,
        item: &Item,
        ticket: Option<&TicketRecord>,
        in_flight: bool,
    ) -> HandBackStatus {
        use HandBackStatus::{Blocked, Done, Silent, Waiting};

        let status = ticket.map(|ticket| ticket.status);
        let nothing_left = item.stop.is_some() || status.is_some_and(Status::is_closed);
        let empty_handed = if item.kind.may_end_silent() || in_flight || nothing_left { Silent } else { Blocked };
        match said {
            Done if status == Some(Status::Blocked) && item.kind.takes_ticket() => Blocked,
            Done if !self.has_result(item, ticket) => empty_handed,
            // What these say goes to whoever waits for it, and nothing is left to take up again.
            Blocked if matches!(item.kind, WorkKind::Chat | WorkKind::Question) => Silent,
            Blocked if in_flight || nothing_left => Silent,
            // Nothing would end the wait.
            Waiting if item.awaits().next().is_none() && item.late.is_none() => empty_handed,
            Silent => empty_handed,
            other => other,
        }
    }

    fn has_result(&self, item: &Item, ticket: Option<&TicketRecord>) -> bool {
        let mut prs = item.subject.pr().into_iter().chain(ticket.into_iter().flat_map(|ticket| ticket.prs.keys()));
        let reviewable = |id| self.world.pr(id).is_some_and(|pr| pr.is_in_review() || pr.state == PrState::Merged);
        item.run.as_ref().is_some_and(|run| !run.results.is_empty())
            || prs.any(reviewable)
            || ticket.is_some_and(|ticket| {
                ticket.status.is_closed()
                    || ticket.status == Status::Review
                    || ticket.prs.values().any(|&state| state == PrState::Merged)
            })
    }

    /// What a ticket waits on, if all its open work is in flight: pull requests in review, and sub-tickets in review
    /// or with an agent. Otherwise nothing.
    fn work_in_flight(&self, ticket: &TicketRecord) -> Vec<Subject> {
        let prs = ticket.open_prs().filter_map(|id| self.world.pr(id));
        let prs = prs.map(|pr| (!pr.draft).then(|| Subject::Pr(pr.id.clone())));
        let subs =
            ticket.children.iter().filter_map(|key| self.world.projected(key)).filter(|sub| !sub.status.is_closed());
        let subs = subs.map(|sub| {
            let with_an_agent =
                sub.assignee.as_ref().is_some_and(|login| self.team.agent(System::Tracker, login).is_some());
            (sub.status == Status::Review || with_an_agent).then(|| Subject::Ticket(sub.key.clone()))
        });
        let open_to_waiting = ticket.status != Status::Blocked && !ticket.status.is_closed();
        prs.chain(subs).collect::<Option<_>>().filter(|_| open_to_waiting).unwrap_or_default()
    }

    fn finish(&mut self, id: ItemId, status: HandBackStatus, summary: String) {
        self.end_run(id, RunState::HandedBack(status));
        let Some(mut item) = self.scheduler.remove(id) else { return };
        (item.failures, item.lapsed, item.interrupted) = (0, false, false);
        item.status = match status {
            HandBackStatus::Waiting if item.stop.is_none() => ItemStatus::Waiting,
            HandBackStatus::Blocked => ItemStatus::Blocked,
            _ => ItemStatus::Done,
        };
        let words = item.last_words.take().unwrap_or_else(|| summary.clone());
        item.reason = (item.status == ItemStatus::Blocked).then_some(summary);
        if let (ItemStatus::Waiting, Some((_, late))) = (item.status, &item.late) {
            let line = format!("queued work item {id} for {} again: {} while it ran", item.person, late.counted());
            self.log(Level::Info, line);
            item.resumed_by_answer = true;
            item.requeue();
        }
        let mut late = item.late.take().filter(|_| item.status != ItemStatus::Queued);
        let is_blocked = item.status == ItemStatus::Blocked;
        // Neither gets a further round: a stopped item's last report covers all, and a blocked one keeps its answers.
        if let Some((_, kept)) =
            late.take_if(|(_, late)| item.stop.is_some() || (is_blocked && late.are_only_answers()))
        {
            item.wakes.absorb(kept);
        }
        self.put_item(item.clone());
        match item.status {
            ItemStatus::Done => self.report(&item, Outcome::Finished(&words)),
            ItemStatus::Blocked => self.report(&item, Outcome::Blocked(&words)),
            _ => {}
        }
        match &item.stop {
            Some(stop) if !stop.interrupt => {
                let instruction = format!(
                    "{} Stop, and open no pull request for it. If the work belongs to another ticket, say which. Then hand back.",
                    stop.notice
                );
                let wakes = Wakes { instructions: vec![instruction], ..Wakes::default() };
                self.follow_up(&item, WorkKind::TicketClosed, Trigger::Automation, wakes);
            }
            Some(_) => {}
            None => self.follow_up_on_late(&item, late),
        }
        self.close_superseded(&item, status);
    }

    pub(super) fn follow_up_on_late(&mut self, done: &Item, late: Option<(Trigger, Wakes)>) {
        // A request was promised its round, and an answer was asked for. A question that is answered needs neither.
        let is_owed =
            |late: &Wakes| !late.origins.is_empty() || late.answerer().is_some() || late.messages().next().is_some();
        let is_wanted = |late: &Wakes| self.team.policies.feedback.follow_up_round || is_owed(late);
        if let Some((trigger, wakes)) = late.filter(|(_, late)| is_wanted(late) && done.question.is_none()) {
            self.follow_up(done, done.kind, trigger, wakes);
        }
    }

    /// Queues one more round. The notice of a closing goes ahead of the person's other work.
    fn follow_up(&mut self, done: &Item, kind: WorkKind, trigger: Trigger, mut wakes: Wakes) {
        let mut item = self.new_item(&done.person, kind, trigger, &done.subject);
        let (id, count) = (item.id, wakes.counted());
        let line =
            format!("queued follow-up work item {id} for {}: {count} after {} was offered", done.person, done.id);
        self.log(Level::Info, line);
        wakes.instructions.iter().for_each(|instruction| self.journal(id, JournalKind::Instruction, instruction));
        for reference in &done.refs {
            // What the finished item made, it has also handed back.
            let role = if reference.role == RefRole::Created { RefRole::Inferred } else { reference.role };
            item.refer(reference.subject.clone(), role, reference.source.as_ref(), reference.at);
        }
        if item.ticket.is_none() && item.subject.pr().is_none() {
            item.title.clone_from(&done.title);
        }
        if wakes.messages().next().is_some() {
            item.session.clone_from(&done.session);
            // Its answer goes where that of the round that the message missed went.
            wakes.absorb(Wakes { origins: done.wakes.origins.clone(), ..Wakes::default() });
        }
        if let Some(answerer) = wakes.answerer() {
            item.session.clone_from(&done.session);
            if wakes.are_only_answers() {
                item.title = first_line(&format!("Answer from {answerer}: {}", item.title), 300).into_owned();
            }
        }
        wakes.at = wakes.at.max(done.wakes.at);
        (item.parent, item.wakes, item.expected) = (Some(done.id), wakes, done.expected.clone());
        if kind == WorkKind::TicketClosed {
            item.place = self.scheduler.first_place(&item);
        }
        self.enqueue(item);
    }

    /// Closes a person's earlier blocked items on the same work, once a later one has finished it or is blocked in
    /// their place.
    pub(super) fn close_superseded(&mut self, later: &Item, status: HandBackStatus) {
        let still_blocked = self.standing(later.ticket.as_ref()).is_some_and(|now| now.status == Status::Blocked);
        // An unfinished round that found the ticket blocked may yet leave it so.
        let found_blocked = |it: &Item| it.before.as_ref().is_some_and(|before| before.status == Status::Blocked);
        let others = later.ticket.iter().flat_map(|key| self.scheduler.on_ticket(key));
        let may_block_again = others
            .filter(|it| it.id != later.id && it.person == later.person && it.status != ItemStatus::Blocked)
            .any(found_blocked);
        let supersedes = match status {
            HandBackStatus::Blocked => true,
            HandBackStatus::Done | HandBackStatus::Silent => !still_blocked && !may_block_again,
            HandBackStatus::Waiting | HandBackStatus::Interrupted => false,
        };
        let work = later.ticket.clone().map_or_else(|| later.subject.clone(), Subject::Ticket);
        let earlier = self.scheduler.about(&work).filter(|it| it.person == later.person && it.id < later.id);
        let earlier = earlier.filter(|it| supersedes && it.status == ItemStatus::Blocked);
        // The requests of one thread have the same subject, and are not the same work. Nor is talking about them.
        let earlier = earlier.filter(|it| it.kind != WorkKind::Request);
        let earlier = earlier.filter(|it| (it.kind == WorkKind::Chat) == (later.kind == WorkKind::Chat));
        let earlier = earlier.filter(|it| !it.is_halted() || carries_on(later.kind));
        for id in earlier.map(|item| item.id).collect::<Vec<_>>() {
            self.log(Level::Info, format!("closed blocked work item {id}, {} finished {work}", later.id));
            self.cancel(id, format!("{} took over the work on {work}.", later.id));
        }
    }
}
