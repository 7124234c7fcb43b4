//! How spending stands against the team file's budgets.

use std::fmt;

use jiff::civil::Date;
use jiff::tz::{TimeZone, TimeZoneDatabase};
use serde::{Deserialize, Serialize};

use super::{Spending, TicketSpend};
use crate::ids::{Handle, TicketKey};
use crate::team::{Budgets, Usd};
use crate::time::Timestamp;

/// From this share of a budget on, humans are warned.
const LOW_FROM_PERCENT: u64 = 80;

words! {
    /// What a budget is for.
    pub enum BudgetSpan {
        /// A calendar day.
        Day = "day",
        /// A calendar month.
        Month = "month",
        /// One ticket's own runs.
        Ticket = "ticket",
    }
}

impl BudgetSpan {
    pub(crate) fn adjective(self) -> &'static str {
        match self {
            Self::Day => "daily",
            Self::Month => "monthly",
            Self::Ticket => "ticket",
        }
    }
}

words! {
    /// How much of a budget is left.
    pub enum BudgetState {
        /// More than a fifth.
        Fine = "fine",
        /// A fifth or less.
        Low = "low",
        /// Nothing.
        UsedUp = "used_up",
    }
}

/// A budget, and what is spent of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BudgetView {
    /// What it is for.
    pub span: BudgetSpan,
    /// Whose it is; `None` for the team's.
    pub person: Option<Handle>,
    /// The ticket that a budget for tickets is shown for.
    pub ticket: Option<TicketKey>,
    /// What may be spent.
    #[serde(rename = "limitMicroUsd", with = "in_micros")]
    pub limit: Usd,
    /// What is spent, apart from tokens with no known price.
    #[serde(rename = "spentMicroUsd", with = "in_micros")]
    pub spent: Usd,
    /// How much is left.
    pub state: BudgetState,
    /// When it starts afresh.
    pub resets_at: Option<Timestamp>,
    /// How many queued items it holds back.
    pub held: usize,
}

mod in_micros {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::team::Usd;

    pub(super) fn serialize<S: Serializer>(amount: &Usd, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(amount.micros)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Usd, D::Error> {
        u64::deserialize(deserializer).map(|micros| Usd { micros })
    }
}

impl BudgetView {
    fn new(span: BudgetSpan, person: Option<&Handle>, limit: Usd, spent: Usd) -> Self {
        let (person, state) = (person.cloned(), BudgetState::Fine);
        let view = Self { span, person, ticket: None, limit, spent, state, resets_at: None, held: 0 };
        let state = match view.percent() {
            100.. => BudgetState::UsedUp,
            LOW_FROM_PERCENT.. => BudgetState::Low,
            _ => BudgetState::Fine,
        };
        Self { state, ..view }
    }

    /// How much of it is spent, rounded down. Of a budget of nothing, that is all.
    pub fn percent(&self) -> u64 {
        let percent = (u128::from(self.spent.micros) * 100).checked_div(self.limit.micros.into());
        percent.map_or(100, |percent| percent.try_into().unwrap_or(u64::MAX))
    }

    /// What it is called: `the team's daily budget`, `sam's budget for ACME-1`.
    pub fn name(&self) -> String {
        let whose = self.person.as_ref().map_or("the team", Handle::as_str);
        match &self.ticket {
            Some(ticket) => format!("{whose}'s budget for {ticket}"),
            None => format!("{whose}'s {} budget", self.span.adjective()),
        }
    }

    /// Its key in the team file.
    pub fn key(&self) -> String {
        let whose = self.person.as_ref().map(|person| format!("people.{person}."));
        format!("budgets.{}{}", whose.unwrap_or_default(), self.span)
    }

    /// What lets work go on once it is used up, as a sentence.
    pub fn remedy(&self) -> String {
        let or_wait = self.resets_at.map(|at| format!(", or wait until {at}")).unwrap_or_default();
        format!("To go on, raise `{}` in the team file{or_wait}.", self.key())
    }
}

/// A sentence.
impl fmt::Display for BudgetView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.person.is_some() { self.name() } else { self.name().replacen('t', "T", 1) };
        let state = match self.state {
            BudgetState::UsedUp => "used up".to_owned(),
            _ => format!("{}% used", self.percent()),
        };
        write!(f, "{name} is {state}: {} of {}.", self.spent.rounded(), self.limit)
    }
}

impl Budgets {
    fn zone(&self) -> TimeZone {
        TimeZoneDatabase::bundled().get(&self.timezone).unwrap_or(TimeZone::UTC)
    }

    /// The day that it is where the team counts its days.
    pub fn today(&self, now: Timestamp) -> Date {
        jiff::Timestamp::from_millisecond(now.0).unwrap_or_default().to_zoned_datetime(self.zone()).date()
    }

    /// When the day after this one begins.
    fn end_of(&self, day: Date) -> Option<Timestamp> {
        let start = day.tomorrow().ok()?.to_zoned_datetime(self.zone()).ok()?;
        Some(Timestamp(start.timestamp().as_millisecond()))
    }

    /// A person's limits, or the team's, in the order of [`BudgetSpan::ALL`].
    fn limits(&self, person: Option<&Handle>) -> [Option<Usd>; 3] {
        match person {
            None => [self.day, self.month, self.ticket],
            Some(person) => self.people.get(person).map(|own| [own.day, own.month, own.ticket]).unwrap_or_default(),
        }
    }

    /// The team, and then each person who has a budget.
    pub(crate) fn owners(&self) -> impl Iterator<Item = Option<&Handle>> {
        [None].into_iter().chain(self.people.keys().map(Some))
    }

    /// Whether any budget covers this person's work.
    pub fn cover(&self, person: &Handle) -> bool {
        [None, Some(person)].into_iter().flat_map(|owner| self.limits(owner)).any(|limit| limit.is_some())
    }

    /// Whether any limits what this person may spend on a ticket.
    pub(crate) fn cover_tickets(&self, person: &Handle) -> bool {
        [None, Some(person)].into_iter().any(|owner| self.on_ticket(owner, None).is_some())
    }

    /// A person's budget for tickets, or the team's, as it stands for one.
    pub(crate) fn on_ticket(&self, owner: Option<&Handle>, ticket: Option<&TicketSpend>) -> Option<BudgetView> {
        let [.., limit] = self.limits(owner);
        let (limit, spent) = (limit?, ticket.map(|ticket| ticket.own(owner)).unwrap_or_default().cost().known);
        let ticket = ticket.map(|ticket| ticket.key.clone());
        Some(BudgetView { ticket, ..BudgetView::new(BudgetSpan::Ticket, owner, limit, spent) })
    }
}

impl Spending {
    /// A person's daily and monthly budgets, or the team's.
    pub(crate) fn in_time(&self, budgets: &Budgets, owner: Option<&Handle>, now: Timestamp) -> Vec<BudgetView> {
        let [day, month, _] = budgets.limits(owner);
        if day.or(month).is_none() {
            return Vec::new();
        }
        let today = budgets.today(now);
        let spent = self.spent(owner, today);
        let spans =
            [(BudgetSpan::Day, day, spent.0, today), (BudgetSpan::Month, month, spent.1, today.last_of_month())];
        let view = |(span, limit, spent, last_day): (_, Option<Usd>, _, _)| {
            Some(BudgetView { resets_at: budgets.end_of(last_day), ..BudgetView::new(span, owner, limit?, spent) })
        };
        spans.into_iter().filter_map(view).collect()
    }

    /// The budgets that a person's work on a ticket, or on none, counts against.
    pub(crate) fn against(
        &self,
        budgets: &Budgets,
        person: &Handle,
        ticket: Option<&TicketKey>,
        now: Timestamp,
    ) -> Vec<BudgetView> {
        let of = |owner| {
            let for_ticket = ticket.and_then(|key| {
                Some(BudgetView { ticket: Some(key.clone()), ..budgets.on_ticket(owner, self.tickets.get(key))? })
            });
            self.in_time(budgets, owner, now).into_iter().chain(for_ticket)
        };
        of(None).chain(of(Some(person))).collect()
    }

    /// Of those that are used up, the one that holds longest.
    pub(crate) fn used_up(
        &self,
        budgets: &Budgets,
        person: &Handle,
        ticket: Option<&TicketKey>,
        now: Timestamp,
    ) -> Option<BudgetView> {
        let all = self.against(budgets, person, ticket, now).into_iter();
        all.filter(|budget| budget.state == BudgetState::UsedUp).max_by_key(|budget| budget.span)
    }
}
