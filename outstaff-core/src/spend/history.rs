//! Putting reports together from the stored totals.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;

use super::accounts::keep_dearest;
use super::reports::shares;
use super::{BudgetView, DaySpend, Period, Share, Spending, Tally, TicketShare, TicketSpend, TicketUsage, UsageReport};
use crate::failure::Failure;
use crate::ids::TicketKey;
use crate::office::{Found, Lookup, Record, RecordKey};
use crate::team::Budgets;
use crate::text::first_line;
use crate::time::Timestamp;
use crate::world::TicketRecord;

/// How many levels of sub-tickets a ticket's total takes in.
const LEVELS: u8 = 3;

const TITLE_CHARS: usize = 120;

impl UsageReport {
    /// A report with its days still empty.
    pub(crate) fn begin(
        period: Period,
        spending: &Spending,
        settings: &Budgets,
        budgets: Vec<BudgetView>,
        now: Timestamp,
    ) -> Result<Self, Failure> {
        if !(1..=Period::MOST_DAYS).contains(&period.days) {
            let message = format!("A report covers 1 to {} days, not {}.", Period::MOST_DAYS, period.days);
            return Err(Failure::new("usage.period", message));
        }
        let last = period.until.unwrap_or_else(|| settings.today(now));
        let days = std::iter::successors(Some(last), |day| day.yesterday().ok()).take(period.days.into());
        let mut days: Vec<_> = days.map(|of| Share { of, used: Tally::default() }).collect();
        days.reverse();
        let people = spending.purses.values().filter_map(|purse| Some((purse.person.as_ref()?, &purse.ever)));
        let ever =
            people.flat_map(|(person, ever)| ever.iter().map(|(it, &used)| ((person.clone(), it.clone()), used)));
        Ok(Self { timezone: settings.timezone.clone(), days, budgets, ever: shares(ever), ..Self::default() })
    }

    /// What to look up for its days.
    pub fn lookup(&self) -> Lookup {
        Lookup { records: self.days.iter().map(|day| RecordKey::DaySpend(day.of)).collect(), ..Lookup::default() }
    }

    /// The report, with what that lookup found.
    pub fn filled(mut self, found: Found) -> Self {
        let day = |record| if let Record::DaySpend(day) = record { Some((day.date, day)) } else { None };
        let days: BTreeMap<Date, DaySpend> = found.records.into_iter().filter_map(day).collect();
        for share in &mut self.days {
            let people = days.get(&share.of).into_iter().flat_map(|day| day.people.values());
            share.used = people.flat_map(|person| person.models.values().copied()).sum();
        }
        self.total = self.days.iter().map(|day| day.used).sum();

        let lines = || days.values().flat_map(|day| &day.people);
        self.models = shares(lines().flat_map(|(_, line)| line.models.clone()));
        self.people = shares(lines().map(|(person, line)| (person.clone(), line.models.values().copied().sum())));
        let attributed = shares(lines().map(|(person, line)| (person, line.attributed)));
        let attributed: BTreeMap<_, _> = attributed.into_iter().map(|share| (share.of, share.used)).collect();
        let rest = |all: &Share<_>| all.used - attributed.get(&all.of).copied().unwrap_or_default();
        self.unattributed = shares(self.people.iter().map(|all| (all.of.clone(), rest(all))));

        let latest: BTreeMap<_, _> = days.values().flat_map(|day| &day.tickets).map(|it| (&it.key, it)).collect();
        self.tickets = latest.into_values().cloned().collect();
        keep_dearest(&mut self.tickets);
        self
    }
}

/// One ticket, as a roll-up sees it.
pub(crate) struct Branch {
    own: Tally,
    pub(crate) title: Option<String>,
    pub(crate) children: Vec<TicketKey>,
}

impl Branch {
    /// What the tracker says counts for as long as the office has that.
    pub(crate) fn of(ticket: Option<&TicketRecord>, spend: Option<&TicketSpend>) -> Self {
        let title = ticket.map(|ticket| first_line(&ticket.title, TITLE_CHARS).into_owned());
        let children = ticket.map(|ticket| &ticket.children).or(spend.map(|spend| &spend.children));
        Self {
            own: spend.map(|spend| spend.own(None)).unwrap_or_default(),
            title: title.or_else(|| spend?.title.clone()),
            children: children.cloned().unwrap_or_default(),
        }
    }
}

/// A ticket's total and those of its sub-tickets, once `branch` knows every ticket that they take in. It is asked for
/// all that can be asked for, and not only up to the first that it lacks.
pub(crate) fn roll_up(
    key: &TicketKey,
    branch: &mut impl FnMut(&TicketKey) -> Option<Branch>,
) -> Option<(TicketShare, Vec<TicketShare>)> {
    roll_up_levels(key, LEVELS, &mut BTreeSet::from([key.clone()]), branch)
}

fn roll_up_levels(
    key: &TicketKey,
    levels: u8,
    seen: &mut BTreeSet<TicketKey>,
    branch: &mut impl FnMut(&TicketKey) -> Option<Branch>,
) -> Option<(TicketShare, Vec<TicketShare>)> {
    let Branch { own, title, mut children } = branch(key)?;
    children.retain(|child| levels > 0 && seen.insert(child.clone()));
    let subs: Vec<_> = children.iter().map(|child| Some(roll_up_levels(child, levels - 1, seen, branch)?.0)).collect();
    let subs: Vec<_> = subs.into_iter().collect::<Option<_>>()?;
    Some((TicketShare { key: key.clone(), title, used: own + subs.iter().map(|sub| sub.used).sum() }, subs))
}

/// What the store has given so far of a ticket and its sub-tickets.
#[derive(Debug, Default)]
pub struct Family {
    asked: BTreeSet<TicketKey>,
    records: BTreeMap<RecordKey, Record>,
}

impl Family {
    /// Takes the store's answer.
    pub fn found(&mut self, found: Found) {
        self.records.extend(found.records.into_iter().map(|record| (record.key(), record)));
    }

    /// A ticket's usage, or else what to look up and give to [`Family::found`] before asking again.
    pub fn usage(&mut self, key: &TicketKey, budgets: &Budgets) -> Result<TicketUsage, Lookup> {
        let mut missing = Vec::new();
        let rolled_up = roll_up(key, &mut |key| {
            let is_known = self.asked.contains(key);
            missing.extend((!is_known).then(|| key.clone()));
            is_known.then(|| Branch::of(self.ticket(key), self.spend(key)))
        });
        let Some((total, mut sub_tickets)) = rolled_up else {
            let keys = |key: &TicketKey| [RecordKey::Ticket(key.clone()), RecordKey::TicketSpend(key.clone())];
            let records = missing.iter().flat_map(keys).collect();
            self.asked.extend(missing);
            return Err(Lookup { records, ..Lookup::default() });
        };
        sub_tickets.retain(|sub| !sub.used.is_empty());
        sub_tickets.sort_by_key(|sub| Reverse(sub.used.weight()));
        let spend = self.spend(key);
        let lines = || spend.into_iter().flat_map(TicketSpend::lines);
        let budgets = budgets.owners().filter_map(|owner| budgets.on_ticket(owner, spend));
        Ok(TicketUsage {
            own: lines().map(|(.., used)| used).sum(),
            people: shares(lines().map(|(person, .., used)| (person.clone(), used))),
            models: shares(lines().map(|(.., model, used)| (model.clone(), used))),
            kinds: shares(lines().map(|(_, kind, _, used)| (kind, used))),
            runs: spend.map(|spend| spend.runs.clone()).unwrap_or_default(),
            budgets: budgets.map(|budget| BudgetView { ticket: Some(key.clone()), ..budget }).collect(),
            sub_tickets,
            key: total.key,
            title: total.title,
            total: total.used,
        })
    }

    fn ticket(&self, key: &TicketKey) -> Option<&TicketRecord> {
        if let Record::Ticket(it) = self.records.get(&RecordKey::Ticket(key.clone()))? { Some(it) } else { None }
    }

    fn spend(&self, key: &TicketKey) -> Option<&TicketSpend> {
        if let Record::TicketSpend(it) = self.records.get(&RecordKey::TicketSpend(key.clone()))? {
            Some(it)
        } else {
            None
        }
    }
}
