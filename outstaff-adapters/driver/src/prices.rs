//! What a runtime's tokens cost, where its CLI does not say.

use std::collections::HashMap;

use outstaff_core::adapter::{AdapterOption, OptionShape, PortKind};
use outstaff_core::ids::ModelName;
use outstaff_core::spend::{Tally, at_list_price};
use outstaff_core::team::Member;
use outstaff_core::work::ModelUsage;
use outstaff_ports::{AdapterContext, PortError, PortResult};

/// US dollars per million tokens, by model: of input, output, cache reads and cache writes.
#[derive(Clone, Debug)]
pub struct Prices(HashMap<ModelName, [f64; 4]>);

impl Prices {
    /// The option that gives them.
    pub const OPTION: AdapterOption = AdapterOption {
        name: "prices",
        about: "what its models cost, so that budgets count them",
        required: false,
        shape: OptionShape::Matching(
            r"\s*([^\s=,]+=[0-9]{1,6}(\.[0-9]+)?(/[0-9]{1,6}(\.[0-9]+)?){1,3}\s*(,\s*|$))+",
            "US dollars per million tokens of input, output and cached input, such as \"big=5/30/0.5, local=0/0\"",
        ),
    };

    /// Those in the runtime's entry. It fails if a budget covers the person and could not count one of their models.
    pub fn of(context: &AdapterContext) -> PortResult<Self> {
        let given = context.text_option(PortKind::Runtime, Self::OPTION.name).unwrap_or_default();
        let prices = Self(given.split(',').filter_map(entry).collect());
        let Some(Member::Agent(person)) = context.member() else { return Ok(prices) };
        let mut models = [&person.model].into_iter().chain(person.models.values());
        match models.find(|model| prices.book(model, Tally::default()).cost_micro_usd.is_none()) {
            Some(model) if context.team.budgets.cover(&person.handle) => Err(PortError::NotSetUp(format!(
                "{model} has no known price, so `budgets` could not limit it. Give the runtime `prices: \
                 \"{model}=<input>/<output>/<cached input>\"`, in US dollars per million tokens; 0/0 if it is free."
            ))),
            _ => Ok(prices),
        }
    }

    /// These tokens as a model's, at its given price or else its list price.
    pub(crate) fn book(&self, model: &ModelName, used: Tally) -> ModelUsage {
        let Tally { input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens, .. } = used;
        let tokens = [input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens];
        let cost = |price: &[f64; 4]| tokens.iter().zip(price).map(|(&count, each)| count as f64 * each).sum::<f64>();
        at_list_price(ModelUsage {
            model: model.clone(),
            input_tokens,
            output_tokens,
            cache_read_tokens,
            cache_creation_tokens,
            cost_micro_usd: self.0.get(model).map(|price| cost(price).round() as u64),
        })
    }
}

/// A price for the cache that is left out is that of input.
fn entry(text: &str) -> Option<(ModelName, [f64; 4])> {
    let (model, figures) = text.trim().split_once('=')?;
    let figures: Vec<f64> = figures.split('/').map(str::parse).collect::<Result<_, _>>().ok()?;
    Some((model.into(), std::array::from_fn(|kind| *figures.get(kind).unwrap_or(&figures[0]))))
}
