//! List prices, for tokens that their runtime did not price.

use crate::work::ModelUsage;

/// Cents per million tokens of input, output, cache reads and five-minute cache writes.
const PRICES: &[(&[&str], [u64; 4])] = &[
    (&["claude-fable-5-2"], [800, 4000, 20, 1000]),
    (&["claude-fable-5-1", "claude-mythos-5-1"], [1000, 5000, 25, 1250]),
    (&["claude-fable-5", "claude-mythos-5"], [1000, 5000, 100, 1250]),
    (&["claude-opus-5-6", "claude-opus-5-5"], [400, 2000, 20, 500]),
    (
        &["claude-opus-5", "claude-opus-4-8", "claude-opus-4-7", "claude-opus-4-6", "claude-opus-4-5"],
        [500, 2500, 50, 625],
    ),
    (&["claude-opus-4-1", "claude-opus-4"], [1500, 7500, 150, 1875]),
    (&["claude-sonnet-5-6", "claude-sonnet-5-5"], [200, 1000, 10, 250]),
    (&["claude-sonnet-5"], [200, 1000, 20, 250]),
    (&["claude-sonnet-4-6", "claude-sonnet-4-5", "claude-sonnet-4"], [300, 1500, 30, 375]),
    (&["claude-haiku-4-5"], [100, 500, 10, 125]),
];

/// The same usage, with the list price if it had no price and the model is known. A newer model of a known family is
/// not guessed at.
pub fn at_list_price(used: ModelUsage) -> ModelUsage {
    let listed = || {
        let name = undated(used.model.as_str());
        let (_, cents) = PRICES.iter().find(|(models, _)| models.contains(&name))?;
        let tokens = [used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_creation_tokens];
        let cost: u128 = tokens.iter().zip(cents).map(|(&tokens, &cents)| u128::from(tokens) * u128::from(cents)).sum();
        Some(u64::try_from(cost.div_ceil(100)).unwrap_or(u64::MAX))
    };
    ModelUsage { cost_micro_usd: used.cost_micro_usd.or_else(listed), ..used }
}

/// A model's name without the date of its snapshot.
fn undated(name: &str) -> &str {
    let is_date = |end: &str| end.len() == 8 && end.bytes().all(|byte| byte.is_ascii_digit());
    name.rsplit_once('-').filter(|(_, end)| is_date(end)).map_or(name, |(name, _)| name)
}
