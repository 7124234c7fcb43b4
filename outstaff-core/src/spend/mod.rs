//! Tokens and money: prices, running totals, budgets and reports.

mod accounts;
mod budgets;
mod history;
mod prices;
mod reports;
mod tally;

pub(crate) use accounts::{Booking, Spending};
pub use accounts::{DaySpend, Meter, Purse, TicketSpend};
pub use budgets::{BudgetSpan, BudgetState, BudgetView};
pub use history::Family;
pub(crate) use history::{Branch, roll_up};
pub use jiff::civil::Date;
pub use prices::at_list_price;
pub use reports::{Period, RunShare, Share, TicketShare, TicketUsage, UsageReport};
pub use tally::{Cost, Tally, by_model};
