//! Spend: by day, person, model and ticket, against the budgets.

use axum::extract::Query;
use maud::{Markup, html};
use outstaff_core::spend::{BudgetSpan, BudgetState, BudgetView, Date, Period, Share, Tally, UsageReport};
use outstaff_core::team::Usd;
use outstaff_core::text::counted;
use serde::Deserialize;

use crate::html::frame::{Page, Section, Shown};
use crate::html::icons::Icon;
use crate::html::money::{budget_gauge, cost, tokens};
use crate::html::parts::{Tone, capitalised, empty, heading, sentence, when};
use crate::html::{links, people};
use crate::visit::Visit;

const PERIODS: [u16; 3] = [7, 30, 90];

#[derive(Deserialize)]
pub(super) struct Choice {
    days: Option<u16>,
}

pub(super) async fn page(visit: Visit, Query(choice): Query<Choice>) -> Shown {
    let days = choice.days.unwrap_or(Period::default().days);
    let report = visit.office.usage(Period::last(days)).await?;
    let periods = html! {
        nav.segments aria-label="Period" {
            @for period in PERIODS {
                a href={ "spend?days=" (period) } aria-current=[(period == days).then_some("true")] { (period) " days" }
            }
        }
    };
    let body = html! {
        (heading("Spend", html! { "At the API's list prices. On a subscription, that is not what you are billed." }, periods))
        div.figures {
            div.card {
                span.quiet { "The last " (counted(days.into(), "day")) }
                span.figure { (report.total.cost()) }
                span.quiet { (tokens(report.total.tokens())) " tokens" }
            }
            @for it in &report.budgets { (budget(it)) }
            @if report.budgets.is_empty() {
                div.card {
                    span.quiet { "Budgets" }
                    span.figure { "None" }
                    span.quiet { code { "budgets: { day: 20 }" } " in the team file sets a limit." }
                }
            }
        }
        @if report.total.is_empty() {
            (empty(Icon::Spend, "Nothing was spent", html! { p { "Each round's tokens and cost show here as it runs." } }))
        } @else {
            (by_day(&report))
            (breakdowns(&visit, &report))
        }
    };
    Ok(Page::new(Section::Spend, "Spend", body))
}

fn budget(budget: &BudgetView) -> Markup {
    let name = if budget.person.is_some() { budget.name() } else { capitalised(budget.name()) };
    html! {
        div.card {
            span.quiet { (name) }
            span.figure { (budget.spent.rounded()) " " span.quiet { "of " (budget.limit) } }
            (budget_gauge(budget))
            @if budget.state == BudgetState::UsedUp { span.quiet { (sentence(&budget.remedy())) } }
            @else if let Some(at) = budget.resets_at { span.quiet { "Starts afresh " (when(at)) } }
        }
    }
}

fn micros(used: &Tally) -> u64 {
    used.cost().known.micros
}

/// `part` of `whole`, as a length in a chart.
fn percent(part: u64, whole: u64) -> String {
    format!("{:.2}%", part as f64 * 100.0 / whole.max(1) as f64)
}

fn by_day(UsageReport { days, budgets, timezone, .. }: &UsageReport) -> Markup {
    let limit = budgets.iter().find(|it| it.span == BudgetSpan::Day && it.person.is_none()).map(|it| it.limit);
    let dearest = days.iter().map(|day| micros(&day.used)).max().unwrap_or(0);
    // A limit far above every day would flatten them all.
    let limit = limit.filter(|limit| limit.micros <= dearest.saturating_mul(10));
    let top = limit.map_or(dearest, |limit| limit.micros.max(dearest));
    let (slots, date) = (10 * days.len() as u64, |day: Option<&Share<Date>>| day.map(|day| day.of.to_string()));
    html! {
        div.card {
            div.spread { b { "By day" } span.quiet { (timezone) } }
            svg.chart role="img" aria-label={ "Cost by day. The dearest cost " (Usd { micros: dearest }.rounded()) } {
                @for half in 0..=2 {
                    line x1="0" x2="100%" y1=(percent(half, 2)) y2=(percent(half, 2)) {}
                    @if half < 2 { text y=(percent(half, 2)) dy="-4" { (Usd { micros: top / (half + 1) }.rounded()) } }
                }
                @for (at, Share { of: day, used }) in (0..).zip(days).filter(|(_, day)| !day.used.is_empty()) {
                    // A day whose price is not known still shows.
                    @let height = micros(used).max(top / 100).max(1);
                    @let is_over = limit.is_some_and(|limit| micros(used) >= limit.micros);
                    rect class=(if is_over { Tone::Bad } else { Tone::Busy }) rx="2"
                        x=(percent(10 * at + 1, slots)) width=(percent(8, slots))
                        y=(percent(top.saturating_sub(height), top)) height=(percent(height, top)) {
                        title { (day) ": " (used.cost()) ", " (tokens(used.tokens())) " tokens" }
                    }
                }
                @if let Some(limit) = limit {
                    @let y = percent(top - limit.micros, top);
                    line.limit x1="0" x2="100%" y1=(y) y2=(y) {}
                    text x="100%" y=(y) dy="-4" text-anchor="end" { "daily budget" }
                }
            }
            div.spread.quiet { @for day in [days.first(), days.last()].into_iter().filter_map(date) { span { (day) } } }
        }
    }
}

fn breakdowns(visit: &Visit, report: &UsageReport) -> Markup {
    let people = report.people.iter().map(|it| (people::agent(&visit.team, &it.of), it.used));
    let models = report.models.iter().map(|it| (html! { (it.of) }, it.used));
    let tickets = report.tickets.iter().map(|it| {
        let title = it.title.as_deref().unwrap_or_default();
        (html! { a.title href=(links::ticket(&it.key)) { span.key { (it.key) } " " bdi { (title) } } }, it.used)
    });
    let loose: Tally = report.unattributed.iter().map(|it| it.used).sum();
    let loose = (!loose.is_empty()).then(|| (html! { span.quiet { "No ticket, such as chat" } }, loose));
    html! {
        div.breakdowns {
            (ranking("By person", people.collect()))
            (ranking("By model", models.collect()))
            (ranking("By ticket", tickets.chain(loose).collect()))
        }
    }
}

fn ranking(title: &str, rows: Vec<(Markup, Tally)>) -> Markup {
    let dearest = rows.iter().map(|(_, used)| micros(used)).max().unwrap_or(0).max(1);
    html! {
        section {
            h2 { (title) }
            ul.plain.card {
                @for (name, used) in rows.iter().take(50) {
                    li {
                        div.spread { span.clipped { (name) } (cost(used)) }
                        progress.busy max=(dearest) value=(micros(used)) aria-hidden="true" {}
                    }
                }
            }
        }
    }
}
