//! The running totals. Each report of a run changes a fixed few of them, and no question adds up runs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{RunShare, Tally, TicketShare};
use crate::ids::{Handle, ModelName, TicketKey};
use crate::team::Usd;
use crate::time::Timestamp;
use crate::work::{ModelUsage, WorkKind};

/// How many tickets a day and a report name. The dearest so many of a period are among those of its days, since a
/// ticket's total only grows.
pub(super) const DEAREST: usize = 10;

/// How many of a ticket's runs are kept one by one.
const LATEST_RUNS: usize = 50;

/// How far a run's usage has been booked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    /// The number of the latest report.
    pub(crate) report: u32,
    /// What it had used when its agent restarted, and began to count from nothing again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) earlier: Vec<ModelUsage>,
    /// The ticket that it counts for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ticket: Option<TicketKey>,
}

impl Meter {
    pub(crate) fn is_unused(&self) -> bool {
        *self == Self::default()
    }
}

/// A run's usage as it was booked, and as it is now reported. A report may also correct the one before it.
#[derive(Clone, Copy)]
pub(crate) struct Booking<'a> {
    pub(crate) was: &'a [ModelUsage],
    pub(crate) is: &'a [ModelUsage],
}

impl Booking<'_> {
    fn enter(self, total: &mut Tally) {
        *total = *total + self.is.iter().sum() - self.was.iter().sum();
    }

    fn enter_by_model(self, models: &mut BTreeMap<ModelName, Tally>) {
        self.is.iter().for_each(|used| *models.entry(used.model.clone()).or_default() += used.into());
        for used in self.was {
            models.entry(used.model.clone()).and_modify(|sum| *sum = *sum - used.into());
        }
        models.retain(|_, sum| !sum.is_empty());
    }
}

/// What the team, or one person, has used lately.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Purse {
    /// Whose it is; `None` for the team's.
    pub person: Option<Handle>,
    /// The last day on which anything was used.
    date: Date,
    day: Tally,
    month: Tally,
    /// All that a person has ever used.
    pub(super) ever: BTreeMap<ModelName, Tally>,
}

impl Purse {
    /// What it has used on this day, and in this day's month.
    fn as_of(&self, today: Date) -> (Tally, Tally) {
        let day = if self.date == today { self.day } else { Tally::default() };
        (day, if self.date.first_of_month() == today.first_of_month() { self.month } else { Tally::default() })
    }
}

/// What was used on one day.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DaySpend {
    /// The day.
    pub date: Date,
    pub(super) people: BTreeMap<Handle, PersonDay>,
    /// The dearest tickets that were worked on, with their own totals as of then.
    pub(super) tickets: Vec<TicketShare>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct PersonDay {
    pub(super) models: BTreeMap<ModelName, Tally>,
    /// How much of that counts for a ticket.
    pub(super) attributed: Tally,
}

impl DaySpend {
    pub(crate) fn new(date: Date) -> Self {
        Self { date, people: BTreeMap::new(), tickets: Vec::new() }
    }

    pub(crate) fn book(&mut self, person: &Handle, booking: Booking<'_>) {
        booking.enter_by_model(&mut self.people.entry(person.clone()).or_default().models);
    }

    /// Notes a booking that this ticket has taken.
    pub(crate) fn attribute(&mut self, person: &Handle, booking: Booking<'_>, ticket: &TicketSpend) {
        booking.enter(&mut self.people.entry(person.clone()).or_default().attributed);
        self.tickets.retain(|listed| listed.key != ticket.key);
        self.tickets.push(TicketShare { key: ticket.key.clone(), title: ticket.title.clone(), used: ticket.own(None) });
        keep_dearest(&mut self.tickets);
    }
}

pub(super) fn keep_dearest(tickets: &mut Vec<TicketShare>) {
    tickets.sort_by_key(|ticket| Reverse(ticket.used.weight()));
    tickets.truncate(DEAREST);
}

/// What one ticket's own runs have used. It outlasts the office's record of the ticket.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TicketSpend {
    /// The ticket.
    pub key: TicketKey,
    pub(crate) title: Option<String>,
    pub(super) people: BTreeMap<Handle, BTreeMap<WorkKind, BTreeMap<ModelName, Tally>>>,
    pub(super) runs: Vec<RunShare>,
    /// Its sub-tickets, as they were when it was last totalled.
    pub(crate) children: Vec<TicketKey>,
    /// The total, with its sub-tickets', that it then had.
    pub(crate) totalled: Tally,
    /// When it is to be totalled again, and whose round is why.
    pub(crate) due: Option<(Timestamp, Handle)>,
}

impl TicketSpend {
    fn new(key: TicketKey) -> Self {
        let (people, runs, children) = Default::default();
        Self { key, title: None, people, runs, children, totalled: Tally::default(), due: None }
    }

    /// Books a report of this run.
    pub(crate) fn book(&mut self, run: RunShare, booking: Booking<'_>) {
        booking.enter_by_model(self.people.entry(run.person.clone()).or_default().entry(run.kind).or_default());
        match self.runs.iter_mut().find(|listed| listed.run == run.run) {
            Some(listed) => *listed = run,
            None => self.runs.push(run),
        }
        self.runs.drain(..self.runs.len().saturating_sub(LATEST_RUNS));
    }

    /// Who used what, in which kind of round and on which model.
    pub(super) fn lines(&self) -> impl Iterator<Item = (&Handle, WorkKind, &ModelName, Tally)> {
        self.people.iter().flat_map(|(person, kinds)| {
            let lines = kinds.iter().flat_map(|(kind, models)| models.iter().map(move |line| (kind, line)));
            lines.map(move |(&kind, (model, &used))| (person, kind, model, used))
        })
    }

    /// What one person's runs, or everyone's, have used.
    pub(crate) fn own(&self, only: Option<&Handle>) -> Tally {
        self.lines().filter(|(person, ..)| only.is_none_or(|only| only == *person)).map(|(.., used)| used).sum()
    }
}

/// The totals that are in memory: every purse, and the tickets in hand.
#[derive(Debug, Default)]
pub(crate) struct Spending {
    pub(crate) purses: BTreeMap<Option<Handle>, Purse>,
    pub(crate) tickets: BTreeMap<TicketKey, TicketSpend>,
}

impl Spending {
    pub(crate) fn book(&mut self, person: Option<&Handle>, today: Date, booking: Booking<'_>) {
        let purse = self.purses.entry(person.cloned()).or_insert_with(|| {
            let (day, month, ever) = Default::default();
            Purse { person: person.cloned(), date: today, day, month, ever }
        });
        ((purse.day, purse.month), purse.date) = (purse.as_of(today), today);
        booking.enter(&mut purse.day);
        booking.enter(&mut purse.month);
        if person.is_some() {
            booking.enter_by_model(&mut purse.ever);
        }
    }

    /// What a person, or the team, has spent today and this month.
    pub(super) fn spent(&self, person: Option<&Handle>, today: Date) -> (Usd, Usd) {
        let (day, month) = self.purses.get(&person.cloned()).map(|purse| purse.as_of(today)).unwrap_or_default();
        (day.cost().known, month.cost().known)
    }

    /// A ticket's totals, which must have been looked up.
    pub(crate) fn ticket(&mut self, key: &TicketKey) -> &mut TicketSpend {
        self.tickets.entry(key.clone()).or_insert_with(|| TicketSpend::new(key.clone()))
    }
}
