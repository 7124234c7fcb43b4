//! Booking what runs use, as they report it.

use super::reads::{Ready, all};
use super::{Doing, Level, Office, Record, RecordKey};
use crate::ids::{Handle, RunId, Subject, TicketKey};
use crate::protocol::{AgentMessage, RefRole};
use crate::scheduler::{Item, Run, RunState};
use crate::spend::{Booking, DaySpend, RunShare, Tally, at_list_price, by_model};
use crate::work::ModelUsage;

/// The number of the report that a run's end carries.
const LAST_REPORT: u32 = u32::MAX;

/// The most models that one report may name.
const MOST_MODELS: usize = 64;

/// All that a run has used since its agent took it.
#[derive(Clone, Copy)]
struct Report<'a> {
    run: RunId,
    number: u32,
    usage: &'a [ModelUsage],
}

impl Office {
    /// The usage in a message, if there is any to record. A budget needs it, whatever `usage.track_cost` says.
    fn report_in<'a>(&self, person: &Handle, message: &'a AgentMessage) -> Option<Report<'a>> {
        let (run, number, usage) = match message {
            AgentMessage::Spent { run, number, usage } => (*run, *number, usage),
            AgentMessage::Handback(back) => (back.run, LAST_REPORT, &back.usage),
            AgentMessage::Fail { run, usage, .. } | AgentMessage::SetBack { run, usage, .. } => {
                (*run, LAST_REPORT, usage)
            }
            _ => return None,
        };
        let is_wanted = self.team.usage.track_cost || self.team.budgets.cover(person);
        (is_wanted && !usage.is_empty()).then(|| Report { run, number, usage: &usage[..usage.len().min(MOST_MODELS)] })
    }

    /// Ready once the totals that a message adds to are in memory.
    pub(super) fn look_up_totals(&mut self, person: &Handle, message: &AgentMessage) -> Ready {
        let Some(report) = self.report_in(person, message) else { return Ok(()) };
        let day = self.stored(RecordKey::DaySpend(self.team.budgets.today(self.now)));
        self.stored(RecordKey::Item(report.run.item))?;
        if self.reported_run(person, report.run).is_none() {
            self.stored(RecordKey::Run(report.run))?;
        }
        let ticket = self.reported_run(person, report.run).and_then(|(item, run)| self.ticket_for(item, run, report));
        all(ticket.map(|key| self.stored(RecordKey::TicketSpend(key))).into_iter().chain([day]))
    }

    /// A person's run, even one that the office has given up on: what it used is spent all the same.
    fn reported_run(&self, person: &Handle, id: RunId) -> Option<(&Item, &Run)> {
        let item = self.scheduler.item(id.item).filter(|item| item.person == *person)?;
        match (&item.run, self.memory.shelved(&RecordKey::Run(id))) {
            (Some(run), _) if run.id == id => Some((item, run)),
            (_, Some(Record::Run(run))) => Some((item, run)),
            _ => None,
        }
    }

    /// The one ticket that a run counts for, so that totals add up: its item's, or else the first that it filed or
    /// added to, or else, once it can file no more, the first that the item refers to.
    fn ticket_for(&self, item: &Item, run: &Run, report: Report<'_>) -> Option<TicketKey> {
        let ticket_of =
            |subject: &Subject| subject.ticket().or_else(|| self.world.pr(subject.pr()?)?.ticket.as_ref()).cloned();
        let created = item.refs.iter().filter(|it| it.role == RefRole::Created);
        let mut named = created.chain(item.refs.iter().filter(|_| report.number == LAST_REPORT));
        run.meter.ticket.clone().or_else(|| item.ticket.clone()).or_else(|| named.find_map(|it| ticket_of(&it.subject)))
    }

    /// Books what a message says of its run's usage, and holds the team to its budgets.
    pub(super) fn book_usage(&mut self, person: &Handle, message: &AgentMessage) {
        let Some(report) = self.report_in(person, message) else { return };
        let Some((item, run)) = self.reported_run(person, report.run) else { return };
        if report.number <= run.meter.report {
            return;
        }
        let (kind, ticket, was) = (item.kind, self.ticket_for(item, run, report), run.clone());
        let mut run = run.clone();
        run.usage = by_model(was.meter.earlier.iter().chain(report.usage).cloned().map(at_list_price));
        (run.meter.report, run.meter.ticket) = (report.number, ticket.clone());
        let (used, booking) = (run.usage.iter().sum::<Tally>(), Booking { was: &was.usage, is: &run.usage });
        let before = self.scheduler.spending.against(&self.team.budgets, person, ticket.as_ref(), self.now);

        let today = self.team.budgets.today(self.now);
        let mut day = match self.memory.shelved(&RecordKey::DaySpend(today)) {
            Some(Record::DaySpend(day)) => day.clone(),
            _ => DaySpend::new(today),
        };
        day.book(person, booking);
        for owner in [None, Some(person)] {
            self.scheduler.spending.book(owner, today, booking);
            self.memory.touch(RecordKey::Purse(owner.cloned()));
        }
        if let Some(key) = &ticket {
            // A run that has only now come to a ticket brings all that it has used.
            let booking = if was.meter.ticket.is_some() { booking } else { Booking { was: &[], ..booking } };
            let share = RunShare { run: run.id, person: person.clone(), kind, started_at: run.started_at, used };
            self.total_soon(key, person);
            let spend = self.scheduler.spending.ticket(key);
            spend.book(share, booking);
            day.attribute(person, booking, spend);
        }
        self.memory.shelve(Record::DaySpend(day));

        self.warn_of_unpriced(person, &was, &run);
        self.tell(Doing::Spent { run: run.id, person: person.clone(), used });
        self.put_run(run);
        self.weigh_budgets(person, ticket.as_ref(), &before, (report.number == LAST_REPORT).then_some(report.run));
    }

    fn put_run(&mut self, run: Run) {
        if !matches!(run.state, RunState::Running | RunState::Ending) {
            self.memory.shelve(Record::Run(run.clone()));
        }
        self.edit_item(run.id.item, |item| {
            if let Some(latest) = item.run.as_mut().filter(|latest| latest.id == run.id) {
                *latest = run;
            }
        });
    }

    fn warn_of_unpriced(&mut self, person: &Handle, was: &Run, is: &Run) {
        let unpriced = |run: &Run| run.usage.iter().find(|it| it.cost_micro_usd.is_none()).map(|it| it.model.clone());
        if let Some(model) = unpriced(is).filter(|_| unpriced(was).is_none() && self.team.budgets.cover(person)) {
            self.log(
                Level::Warn,
                format!("budgets: {model:?} has no known price, so no budget counts {person}'s use of it"),
            );
        }
    }
}
