//! Holding the team to its budgets: the warning, the stop, and who is told.

use super::alerts::Need;
use super::reads::Ready;
use super::{Doing, Level, Office, RecordKey};
use crate::act::{Act, Op};
use crate::failure::Failure;
use crate::ids::{Handle, ItemId, Login, RunId, TicketKey};
use crate::protocol::OfficeMessage;
use crate::scheduler::{Item, RunState};
use crate::spend::{BudgetSpan, BudgetState, BudgetView, Period, UsageReport};
use crate::ticket::TicketEdit;
use crate::time::Timestamp;
use crate::work::{ItemStatus, JournalKind};

impl Office {
    /// Tells humans of each budget that a booking has run low or used up, and stops the rounds that are now over one.
    /// `ending` is a run that needs no stopping.
    pub(super) fn weigh_budgets(
        &mut self,
        person: &Handle,
        ticket: Option<&TicketKey>,
        before: &[BudgetView],
        ending: Option<RunId>,
    ) {
        let team = self.team.clone();
        let mut ran_out = false;
        let after = self.scheduler.spending.against(&team.budgets, person, ticket, self.now);
        for (_, budget) in before.iter().zip(after).filter(|(before, after)| after.state > before.state) {
            ran_out |= budget.state == BudgetState::UsedUp;
            self.announce(person, budget);
        }
        let everyone = team.people.iter().map(|it| &it.handle).filter(|_| ran_out);
        for other in everyone.filter(|&other| other != person).chain([person]) {
            self.stop_over_budget(other, ending);
            // So that the queue is looked at again when the budget starts afresh.
            self.stir(other);
        }
    }

    fn announce(&mut self, spender: &Handle, budget: BudgetView) {
        let text = match budget.state {
            BudgetState::UsedUp => format!("{budget} {}", budget.remedy()),
            _ => format!("{budget} Work stops when it is used up. `{}` in the team file sets it.", budget.key()),
        };
        self.log(Level::Warn, format!("budgets: {text}"));
        let humans = match budget.ticket.as_ref().and_then(|key| self.requester_in_chat(key)) {
            Some(requester) => vec![requester],
            None => self.team.humans().iter().filter_map(|human| human.identities.chat.clone()).collect(),
        };
        if self.team.integrations.chat.is_some() {
            humans.iter().for_each(|human| self.write_to(spender, None, human, &text));
        }
        self.alert(Need::Budget(&budget), text);
        self.tell(Doing::Budget { budget });
    }

    fn requester_in_chat(&mut self, key: &TicketKey) -> Option<Login> {
        let requester = self.world.ticket(key)?.requester.clone().filter(|_| self.team.integrations.chat.is_some())?;
        self.chat_account_of(&requester)
    }

    fn used_up_for(&self, item: &Item) -> Option<BudgetView> {
        self.scheduler.spending.used_up(&self.team.budgets, &item.person, item.ticket.as_ref(), self.now)
    }

    /// Interrupts each of a person's rounds that a budget no longer covers. It goes back to the head of the queue.
    pub(super) fn stop_over_budget(&mut self, person: &Handle, except: Option<RunId>) {
        let stop = |item: &Item| {
            let run = item.run_in(RunState::Running).map(|run| run.id).filter(|&run| Some(run) != except)?;
            Some(OfficeMessage::Stop { run, reason: self.used_up_for(item)?.to_string() })
        };
        for message in self.scheduler.taken(person).filter_map(stop).collect::<Vec<_>>() {
            self.send(person, message);
        }
    }

    /// Whether a budget holds an item that is about to be offered, once what its ticket has used is in memory.
    pub(super) fn is_over_budget(&mut self, item: &Item) -> Ready<bool> {
        let Some(key) = item.ticket.clone().filter(|_| self.team.budgets.cover_tickets(&item.person)) else {
            return Ok(false);
        };
        self.stored(RecordKey::TicketSpend(key))?;
        let is_over = self.used_up_for(item).is_some();
        if is_over {
            self.stir(&item.person);
        }
        Ok(is_over)
    }

    /// Whether a person has work, and all of it is held by its tickets' budgets.
    pub(super) fn has_only_spent_tickets(&self, person: &Handle) -> bool {
        let is_held = |item: &Item| self.used_up_for(item).is_some_and(|budget| budget.span == BudgetSpan::Ticket);
        self.team.budgets.cover_tickets(person)
            && self.scheduler.taken(person).next().is_none()
            && self.scheduler.queued(person).all(is_held)
    }

    /// Answers the chat messages that a budget or a setback keeps a person from answering. Their senders are waiting.
    pub(super) fn excuse_held_chats(&mut self, person: &Handle) {
        for id in self.scheduler.chats(person).map(|item| item.id).collect::<Vec<_>>() {
            self.excuse_if_held(id);
        }
    }

    /// Tells whoever asked for a queued item that a budget or a setback holds it, once for each time that it is held.
    pub(super) fn excuse_if_held(&mut self, id: ItemId) {
        let item = self.scheduler.item(id).filter(|item| item.status == ItemStatus::Queued && !item.budget_told);
        let why = |item: &Item| match self.used_up_for(item) {
            Some(budget) => Some((budget.to_string(), budget.remedy())),
            None => self.why_set_back(&item.person),
        };
        let Some((item, (why, remedy))) = item.and_then(|item| why(item).map(|it| (item.clone(), it))) else { return };
        self.edit_item(id, |item| item.budget_told = true);
        self.journal(id, JournalKind::Office, &format!("Held: {why}"));
        let what = item.ticket.as_ref().map_or("this", TicketKey::as_str);
        let opening = match item.run {
            Some(_) => format!("I have stopped work on {what}, and what I did so far is kept."),
            None => format!("I cannot start on {what} yet."),
        };
        let text = format!("{opening} {why} {remedy}");
        if item.origins().next().is_some() {
            return self.reply(&item, &text);
        }
        let Some(ticket) = item.ticket.filter(|key| self.world.ticket(key).is_some()) else { return };
        let requester = self.requester_in_chat(&ticket);
        let (id, edits) = (self.act_id("budget"), vec![TicketEdit::Comment(text.clone())]);
        self.owe(&item.person, None, Act { id, ops: vec![Op::EditTicket { ticket, edits }] });
        requester.iter().for_each(|human| self.write_to(&item.person, None, human, &text));
    }

    /// Every budget: those for tickets once for each ticket in hand, or else once with none.
    fn budgets(&self, now: Timestamp) -> Vec<Vec<BudgetView>> {
        let (budgets, spending) = (&self.team.budgets, &self.scheduler.spending);
        let of = |owner| {
            let tickets = [None].into_iter().chain(spending.tickets.values().map(Some));
            let for_tickets = tickets.map_while(|ticket| budgets.on_ticket(owner, ticket)).collect();
            spending.in_time(budgets, owner, now).into_iter().map(|budget| vec![budget]).chain([for_tickets])
        };
        budgets.owners().flat_map(of).collect()
    }

    fn with_held(&self, budget: BudgetView) -> BudgetView {
        let is_covered = |person: &Handle| budget.person.as_ref().is_none_or(|owner| owner == person);
        let held = match &budget.ticket {
            _ if budget.state != BudgetState::UsedUp => 0,
            Some(key) => self
                .scheduler
                .on_ticket(key)
                .filter(|it| it.status == ItemStatus::Queued && is_covered(&it.person))
                .count(),
            None => {
                let people = self.team.people.iter().map(|it| &it.handle).filter(|&it| is_covered(it));
                people.map(|it| self.scheduler.load(it) - self.scheduler.taken(it).count()).sum()
            }
        };
        BudgetView { held, ..budget }
    }

    /// The budgets that are used up. One for a ticket counts only while work on that ticket waits.
    pub(super) fn budgets_used_up(&self, now: Timestamp) -> Vec<BudgetView> {
        let used_up = self.budgets(now).into_iter().flatten().filter(|budget| budget.state == BudgetState::UsedUp);
        used_up.map(|it| self.with_held(it)).filter(|it| it.span != BudgetSpan::Ticket || it.held > 0).collect()
    }

    /// A report whose days have yet to be [looked up](UsageReport::lookup) and [filled](UsageReport::filled) in.
    pub fn usage(&self, period: Period, now: Timestamp) -> Result<UsageReport, Failure> {
        let nearest = self.budgets(now).into_iter().filter_map(|views| views.into_iter().max_by_key(|it| it.spent));
        let budgets = nearest.map(|budget| self.with_held(budget)).collect();
        UsageReport::begin(period, &self.scheduler.spending, &self.team.budgets, budgets, now)
    }
}
