//! Adding up tokens and money.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use serde::{Deserialize, Serialize};

use crate::team::Usd;
use crate::work::ModelUsage;

/// Tokens, and what they cost. Arithmetic saturates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    /// Tokens read, apart from the cache.
    pub input_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
    /// Tokens read from the cache.
    pub cache_read_tokens: u64,
    /// Tokens put in the cache.
    pub cache_creation_tokens: u64,
    /// How many of all those have no known price.
    pub unpriced_tokens: u64,
    /// What the others cost, in millionths of a US dollar; `None` when there are only unpriced ones.
    pub cost_micro_usd: Option<u64>,
}

impl Default for Tally {
    fn default() -> Self {
        Self::of_figures([0; 6])
    }
}

impl Tally {
    /// Tokens of every sort.
    pub fn tokens(&self) -> u64 {
        self.figures()[..4].iter().copied().fold(0, u64::saturating_add)
    }

    /// What it cost.
    pub fn cost(&self) -> Cost {
        Cost { known: Usd { micros: self.cost_micro_usd.unwrap_or(0) }, is_partial: self.unpriced_tokens > 0 }
    }

    /// Whether nothing was used.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The dearer is the greater. Tokens decide where cost cannot.
    pub(super) fn weight(&self) -> (Usd, u64) {
        (self.cost().known, self.tokens())
    }

    fn figures(&self) -> [u64; 6] {
        let Self { input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens, unpriced_tokens, .. } = *self;
        let cost = self.cost().known.micros;
        [input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens, unpriced_tokens, cost]
    }

    fn of_figures(figures: [u64; 6]) -> Self {
        let [input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens, unpriced_tokens, cost] = figures;
        let cost_micro_usd = (cost > 0 || unpriced_tokens == 0).then_some(cost);
        Self { input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens, unpriced_tokens, cost_micro_usd }
    }

    fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        let (ours, theirs) = (self.figures(), other.figures());
        Self::of_figures(std::array::from_fn(|at| operation(ours[at], theirs[at])))
    }
}

impl From<&ModelUsage> for Tally {
    fn from(used: &ModelUsage) -> Self {
        let ModelUsage { input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens, .. } = *used;
        let of = |unpriced, cost| {
            Self::of_figures([input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens, unpriced, cost])
        };
        used.cost_micro_usd.map_or_else(|| of(of(0, 0).tokens(), 0), |cost| of(0, cost))
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }
}

impl<T: Into<Tally>> Sum<T> for Tally {
    fn sum<I: Iterator<Item = T>>(parts: I) -> Self {
        parts.map(Into::into).fold(Self::default(), Add::add)
    }
}

/// An amount that may leave out tokens whose price is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// What is known.
    pub known: Usd,
    /// Whether there is more.
    pub is_partial: bool,
}

/// To the cent: `$1.20`, `$1.20 + unknown` or `unknown`.
impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.known.rounded(), self.is_partial) {
            (Usd { micros: 0 }, true) => f.write_str("unknown"),
            (known, true) => write!(f, "{known} + unknown"),
            (known, false) => known.fmt(f),
        }
    }
}

/// One entry for each model. What has a price stays apart from what has none, so that neither hides the other.
pub fn by_model(usage: impl IntoIterator<Item = ModelUsage>) -> Vec<ModelUsage> {
    let mut sums: Vec<ModelUsage> = Vec::new();
    for used in usage {
        let is_alike = |sum: &&mut ModelUsage| {
            sum.model == used.model && sum.cost_micro_usd.is_some() == used.cost_micro_usd.is_some()
        };
        let Some(sum) = sums.iter_mut().find(is_alike) else {
            sums.push(used);
            continue;
        };
        let both = Tally::from(&*sum) + Tally::from(&used);
        [sum.input_tokens, sum.output_tokens, sum.cache_read_tokens, sum.cache_creation_tokens, _, _] = both.figures();
        sum.cost_micro_usd = used.cost_micro_usd.and(both.cost_micro_usd);
    }
    sums
}
