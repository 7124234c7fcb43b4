//! `ost usage`.

use std::fmt::Display;

use clap::Args;
use outstaff_core::failure::Failure;
use outstaff_core::spend::{BudgetState, BudgetView, Period, Share, Tally, TicketShare, TicketUsage, UsageReport};
use outstaff_core::text::{counted, first_line};
use outstaff_ports::OfficeQueries;

use crate::args::Globals;
use crate::output::{Outcome, columns, indented};
use crate::state::StateDir;

/// How many of the latest days with any use are listed one by one.
const DAYS_LISTED: usize = 7;

#[derive(Args)]
pub(crate) struct UsageOptions {
    /// Only this ticket, with its sub-tickets
    ticket: Option<String>,
    /// How many days, up to today
    #[arg(long, value_name = "N", default_value_t = Period::default().days, conflicts_with = "ticket")]
    days: u16,
}

pub(crate) async fn run(globals: &Globals, options: UsageOptions) -> Result<Outcome, Failure> {
    let office = StateDir::find(globals)?.office()?;
    Ok(match options.ticket {
        Some(key) => {
            let usage = office.ticket_usage(key.into()).await?;
            Outcome::of(of_ticket(&usage), usage)
        }
        None => {
            let report = office.usage(Period::last(options.days)).await?;
            Outcome::of(of_team(&report), report)
        }
    })
}

/// `12,800 tokens, $0.40`.
pub(crate) fn in_words(used: &Tally) -> String {
    format!("{}, {}", tokens(used), used.cost())
}

fn tokens(used: &Tally) -> String {
    let digits = used.tokens().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} tokens", groups.join(","))
}

fn of_team(report: &UsageReport) -> String {
    let days: Vec<_> = report.days.iter().rev().filter(|day| !day.used.is_empty()).take(DAYS_LISTED).cloned().collect();
    let opening = format!("In the last {}: {}.\n", counted(report.days.len(), "day"), in_words(&report.total));
    let sections = [
        section(&format!("Latest days ({})", report.timezone), shares(&days)),
        section("People", shares(&report.people)),
        section("Models", shares(&report.models)),
        section("Dearest tickets, in all", tickets(&report.tickets)),
        section("On no ticket", shares(&report.unattributed)),
    ];
    opening + &sections.concat() + &ending(&report.budgets, &report.total)
}

fn of_ticket(usage: &TicketUsage) -> String {
    let Some(title) = &usage.title else {
        return format!("The office has no record of {}. `ost ticket list` shows the keys.", usage.key);
    };
    let mut opening = format!("{} {title}\n{}.\n", usage.key, in_words(&usage.total));
    if !usage.sub_tickets.is_empty() {
        opening += &format!("Of that, its own runs: {}.\n", in_words(&usage.own));
    }
    let sections = [
        section("People", shares(&usage.people)),
        section("Models", shares(&usage.models)),
        section("Rounds", shares(&usage.kinds)),
        section("Sub-tickets", tickets(&usage.sub_tickets)),
    ];
    opening + &sections.concat() + &ending(&usage.budgets, &usage.total)
}

fn ending(budgets: &[BudgetView], total: &Tally) -> String {
    let row = |budget: &BudgetView| {
        let state =
            if budget.state == BudgetState::UsedUp { "used up".into() } else { format!("{}%", budget.percent()) };
        let ticket = budget.ticket.as_ref().map(ToString::to_string).unwrap_or_default();
        vec![budget.key(), format!("{} of {}", budget.spent.rounded(), budget.limit), state, ticket]
    };
    let mut text = section("Budgets", budgets.iter().map(row).collect());
    text += "\nCost is at API list prices, whatever your plan bills.";
    if total.cost().is_partial {
        text += " No budget counts tokens whose price is unknown.";
    }
    text
}

fn row(name: &impl Display, used: &Tally) -> Vec<String> {
    vec![name.to_string(), used.cost().to_string(), tokens(used)]
}

fn shares<T: Display>(shares: &[Share<T>]) -> Vec<Vec<String>> {
    shares.iter().map(|share| row(&share.of, &share.used)).collect()
}

fn tickets(tickets: &[TicketShare]) -> Vec<Vec<String>> {
    let title = |ticket: &TicketShare| first_line(ticket.title.as_deref().unwrap_or_default(), 60).into_owned();
    tickets.iter().map(|ticket| [row(&ticket.key, &ticket.used), vec![title(ticket)]].concat()).collect()
}

fn section(title: &str, rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() { String::new() } else { format!("\n{title}\n{}", indented(&columns(rows))) }
}
