//! Offering each person their next item, and finding one for an agent that has none.

use super::reads::{Ready, Wait};
use super::timers::Timer;
use super::{Level, Office};
use crate::adapter::Capability;
use crate::event::{Actor, Event, Happening, Source};
use crate::ids::{Handle, ItemId, RunId};
use crate::pipeline::Sequel;
use crate::protocol::{Offer, OfficeMessage};
use crate::scheduler::{Footing, Item, Next, RunState};
use crate::work::{ItemStatus, Trigger, WorkKind};
use crate::world::ReadNo;

impl Office {
    /// Has a person's queue looked at again.
    pub(super) fn stir(&mut self, person: &Handle) {
        if self.connected.contains_key(person) && !self.restless.contains_key(person) {
            self.restless.insert(person.clone(), None);
        }
    }

    /// Makes every offer that can be made. Says whether anything changed.
    pub(super) fn dispatch(&mut self) -> bool {
        let mut progress = false;
        for (person, preparing) in std::mem::take(&mut self.restless) {
            if !self.connected.contains_key(&person) {
                continue;
            }
            match self.scheduler.next(&self.team, &person, self.now) {
                Next::Item(id) => {
                    let since =
                        preparing.filter(|&(item, _)| item == id).map_or(self.reads.next_no(), |(_, since)| since);
                    match self.offer(id, since) {
                        Ok(()) => progress = true,
                        Err(_) => {
                            self.restless.insert(person, Some((id, since)));
                        }
                    }
                }
                Next::Nothing(until) => {
                    self.timers.set(Timer::Dispatch(person.clone()), until);
                    self.excuse_held_chats(&person);
                    match self.pull_ready(&person) {
                        Ok(pulled) => progress |= pulled,
                        Err(_) => self.stir(&person),
                    }
                }
            }
        }
        progress
    }

    /// Offers an item once its context is read, unless it turns out that it should not run.
    fn offer(&mut self, id: ItemId, since: ReadNo) -> Ready {
        let named = self.refer_to_named_tickets(id);
        let Some(item) = self.scheduler.item(id).cloned() else { return Ok(()) };
        if self.is_over_budget(&item)? {
            return Ok(());
        }
        // A run that was given back goes out again under its own number, once.
        let declined =
            item.run_in(RunState::Declined).map(|run| run.id).filter(|run| run.number == item.runs && !item.reoffered);
        if let Some(reason) = self.scheduler.loop_guard(&self.team, &item, self.now).filter(|_| declined.is_none()) {
            self.block(id, reason);
            return Ok(());
        }
        let (context, linked) = self.gather_context(&item, since)?;
        named?;
        self.await_ticket(&item)?;
        if self.call_off_if_moot(id) {
            return Ok(());
        }
        if self.may_be_overruled(&item) {
            return Err(Wait::Answer);
        }
        let run = declined.unwrap_or(RunId { item: id, number: item.runs + 1 });
        self.edit_item(id, |item| {
            (item.offer, item.runs, item.reoffered) = (Some(run), run.number, declined.is_some())
        });
        self.expect_heartbeat(id);
        self.warn_of_unknown_usage(&item);
        if let Some(event) = item.wakes.events.first() {
            let nearby = context.wake.merge.iter().flat_map(|merge| merge.open.iter().chain(&merge.recent_merges));
            let nearby = nearby.map(|pr| pr.id.clone()).collect();
            self.add_to_trace(event.clone(), Sequel::ContextHandedOver { run, linked, nearby });
        }
        let of_thread = self.thread(&item.person, &item.subject).filter(|_| item.kind == WorkKind::Chat);
        let session = of_thread.and_then(|thread| thread.session.clone()).or(item.session);
        let Item { person, kind, trigger, title, subject, ticket, interrupted, .. } = item;
        let on_fallback = matches!(self.scheduler.footing(&self.team, &person, self.now), Footing::Fallback { .. });
        let offer = Offer {
            run,
            kind,
            trigger,
            title,
            subject,
            ticket,
            session_id: session,
            interrupted,
            on_fallback,
            context,
        };
        self.send(&person, OfficeMessage::Offer(Box::new(offer)));
        Ok(())
    }

    /// Waits while a teammate's process is about to change the item's ticket, or while its closing or a hand-back of
    /// it is being judged.
    fn await_ticket(&self, item: &Item) -> Ready {
        let Some(ticket) = item.ticket.as_ref().and_then(|key| self.world.ticket(key)) else { return Ok(()) };
        let changing = ticket.awaited_agents().any(|agent| *agent != item.person && self.connected.contains_key(agent));
        let closing = ticket.status.is_closed() && self.intake.closing().any(|key| *key == ticket.key);
        if changing || closing || self.intake.is_handing_back(&ticket.key) { Err(Wait::Answer) } else { Ok(()) }
    }

    fn warn_of_unknown_usage(&mut self, item: &Item) {
        let person = &item.person;
        if item.trigger != Trigger::Human
            && self.scheduler.people.get(person).is_none_or(|record| record.is_stale(self.now))
            && self.team.person(person).is_some_and(|it| self.team.runtime_can(it, Capability::RuntimeUsage))
            && self.unmetered.insert(person.clone())
        {
            self.log(Level::Warn, format!("scheduler: {person}'s usage is unknown, so the usage policy is skipped"));
        }
    }

    /// Raises `agent.idle` if an agent has nothing to do and a ready ticket. Says whether it did.
    fn pull_ready(&mut self, person: &Handle) -> Ready<bool> {
        let login = self.team.person(person).and_then(|person| person.identities.tracker.as_ref());
        let is_idle = self.scheduler.is_idle(person) || self.has_only_spent_tickets(person);
        let free = self.team.policies.pull_ready && is_idle && !self.scheduler.is_paused(person);
        // The ticket that a chat session is filing gets an item of its own, which knows the thread.
        let free = free && !self.scheduler.chats(person).any(|session| session.is_filing);
        let Some(login) = login.filter(|_| free) else { return Ok(false) };
        // A blocked item is not in the way: whoever has made its ticket ready since has the later word.
        let in_the_way = |item: &Item| item.person == *person && item.status != ItemStatus::Blocked;
        let untouched = |key: &&_| !self.scheduler.on_ticket(key).any(in_the_way);
        let Some(ticket) = self.world.pullable(login).find(untouched).cloned() else { return Ok(false) };
        let over_budget = self.scheduler.budget_hold(&self.team, person, None, self.now);
        if let Some(hold) = over_budget.or(self.scheduler.usage_hold(&self.team, person, Trigger::Automation, self.now))
        {
            self.timers.set(Timer::Dispatch(person.clone()), hold.until());
            return Ok(false);
        }
        // The event that made it pullable was judged on a later read, which may show a stranger's assignment.
        let unexplained = self.world.ticket(&ticket).filter(|it| !it.provenance.explains_assignee(it)).cloned();
        if unexplained.is_some_and(|record| self.has_more_to_tell(&record)) {
            return Err(Wait::Answer);
        }
        let id = Source::Office.event_id(format_args!("agent.idle:{person}:{}", self.books.numbered));
        let what = Happening::AgentIdle { person: person.clone(), ticket: ticket.clone() };
        let mut event = Event { id, at: self.now, actor: Actor::Office, echo: None, what };
        self.gather(Source::Office, &mut event, ReadNo::default())?;
        self.number();
        self.judge(event);
        // Whatever came of it, that ticket is passed over from now on. There may be another.
        self.edit_ticket(&ticket, |record| record.pullable = false);
        self.stir(person);
        Ok(true)
    }
}
