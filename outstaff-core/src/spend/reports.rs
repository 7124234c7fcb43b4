//! What the office answers about spending.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{BudgetView, Tally};
use crate::ids::{Handle, ModelName, RunId, TicketKey};
use crate::time::Timestamp;
use crate::work::WorkKind;

/// Some whole days, in the time zone of the team's budgets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Period {
    /// How many, from 1 to [`Period::MOST_DAYS`].
    pub days: u16,
    /// The last of them; today unless given.
    pub until: Option<Date>,
}

impl Period {
    /// The most days that one report covers.
    pub const MOST_DAYS: u16 = 366;

    /// So many days, up to today.
    pub const fn last(days: u16) -> Self {
        Self { days, until: None }
    }
}

impl Default for Period {
    fn default() -> Self {
        Self::last(30)
    }
}

/// What was used under one name: a day, a person, a model, a kind of round.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share<T> {
    /// The name.
    pub of: T,
    /// What was used.
    #[serde(flatten)]
    pub used: Tally,
}

/// One share for each name that used anything, the dearest first.
pub(super) fn shares<T: Ord>(parts: impl IntoIterator<Item = (T, Tally)>) -> Vec<Share<T>> {
    let mut sums: BTreeMap<T, Tally> = BTreeMap::new();
    parts.into_iter().for_each(|(of, used)| *sums.entry(of).or_default() += used);
    let mut shares: Vec<_> =
        sums.into_iter().filter(|(_, used)| !used.is_empty()).map(|(of, used)| Share { of, used }).collect();
    shares.sort_by_key(|share| Reverse(share.used.weight()));
    shares
}

/// What the team used in a period, and how its budgets stand now.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UsageReport {
    /// The time zone that days are in.
    pub timezone: String,
    /// All of it.
    pub total: Tally,
    /// Every day of the period, oldest first.
    pub days: Vec<Share<Date>>,
    /// By person, the dearest first.
    pub people: Vec<Share<Handle>>,
    /// By model, the dearest first.
    pub models: Vec<Share<ModelName>>,
    /// The dearest ten of the tickets that were worked on, each with all that its own runs had used by then.
    pub tickets: Vec<TicketShare>,
    /// What of each person's belongs to no ticket.
    pub unattributed: Vec<Share<Handle>>,
    /// Each budget. One for tickets is shown with the ticket in hand that is nearest to it.
    pub budgets: Vec<BudgetView>,
    /// What each person has ever used of each model.
    pub ever: Vec<Share<(Handle, ModelName)>>,
}

/// What a ticket used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TicketShare {
    /// The ticket.
    pub key: TicketKey,
    /// The start of its title, if the office knows that.
    pub title: Option<String>,
    /// What it used.
    #[serde(flatten)]
    pub used: Tally,
}

/// What one ticket has used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TicketUsage {
    /// The ticket.
    pub key: TicketKey,
    /// The start of its title, if the office knows that.
    pub title: Option<String>,
    /// Its own runs, and those of three levels of sub-tickets.
    pub total: Tally,
    /// Its own runs.
    pub own: Tally,
    /// Those by person, the dearest first.
    pub people: Vec<Share<Handle>>,
    /// Those by model, the dearest first.
    pub models: Vec<Share<ModelName>>,
    /// Those by kind of round, the dearest first.
    pub kinds: Vec<Share<WorkKind>>,
    /// The latest fifty of them, oldest first.
    pub runs: Vec<RunShare>,
    /// The total of each sub-ticket that used anything, the dearest first.
    pub sub_tickets: Vec<TicketShare>,
    /// The budgets for a ticket, as they stand for this one.
    pub budgets: Vec<BudgetView>,
}

/// What one run used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunShare {
    /// The run.
    pub run: RunId,
    /// Whose it is.
    pub person: Handle,
    /// Its kind of round.
    pub kind: WorkKind,
    /// When it started.
    pub started_at: Timestamp,
    /// What it used.
    #[serde(flatten)]
    pub used: Tally,
}
