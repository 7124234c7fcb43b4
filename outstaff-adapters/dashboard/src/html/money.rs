//! Showing tokens, cost and budgets.

use maud::{Markup, html};
use outstaff_core::spend::{BudgetView, Tally};

use super::parts::gauge;

/// `950`, `12.3k`, `4.1M`.
pub(crate) fn tokens(count: u64) -> String {
    match count {
        ..1_000 => count.to_string(),
        1_000..1_000_000 => format!("{}.{}k", count / 1_000, count % 1_000 / 100),
        _ => format!("{}.{}M", count / 1_000_000, count % 1_000_000 / 100_000),
    }
}

/// The cost, with the exact tokens on hover; nothing if nothing was used.
pub(crate) fn cost(used: &Tally) -> Markup {
    let Tally { input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens, .. } = used;
    let detail = format!(
        "Tokens: {input_tokens} in, {output_tokens} out, {cache_read_tokens} from the cache, {cache_creation_tokens} into it"
    );
    html! { @if !used.is_empty() { span.amount title=(detail) { (used.cost()) } } }
}

pub(crate) fn budget_gauge(budget: &BudgetView) -> Markup {
    gauge(budget.percent() as f64 / 100.0, &budget.name())
}
