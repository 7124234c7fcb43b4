//! What a runtime's tokens cost, where its CLI does not say.

use std::collections::HashMap;

use outstaff_core::adapter::{AdapterOption, OptionShape, PortKind};
use outstaff_core::ids::ModelName;
use outstaff_core::scheduler::Setback;
use outstaff_core::spend::{Tally, at_list_price};
use outstaff_core::team::Member;
use outstaff_core::work::ModelUsage;
use outstaff_ports::{AdapterContext, PortError, PortResult, TurnEnd};

/// What one person's models cost.
#[derive(Clone, Debug)]
pub struct Prices {
    /// US dollars per million tokens: of input, output, cache reads and cache writes.
    given: HashMap<ModelName, [f64; 4]>,
    is_budgeted: bool,
}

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

    /// Those in the runtime's entry, for a CLI that may know more of its own.
    pub fn given(context: &AdapterContext) -> Self {
        let given = context.text_option(PortKind::Runtime, Self::OPTION.name).unwrap_or_default();
        let is_budgeted =
            matches!(context.member(), Some(Member::Agent(person)) if context.team.budgets.cover(&person.handle));
        Self { given: given.split(',').filter_map(entry).collect(), is_budgeted }
    }

    /// The same for one that knows none. It fails if a budget could not count one of the person's models.
    pub fn of(context: &AdapterContext) -> PortResult<Self> {
        let prices = Self::given(context);
        let Some(Member::Agent(person)) = context.member() else { return Ok(prices) };
        let mut models = [&person.model].into_iter().chain(person.models.values());
        let refusal = models.find_map(|model| prices.refusal(&prices.book(model, Tally::default())));
        refusal.map_or(Ok(prices), |why| Err(PortError::NotSetUp(why)))
    }

    /// The same usage at its given price, or else the one that it has, or else its list price.
    pub fn apply(&self, used: ModelUsage) -> ModelUsage {
        let tokens = [used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_creation_tokens];
        let cost = |price: &[f64; 4]| tokens.iter().zip(price).map(|(&count, each)| count as f64 * each).sum::<f64>();
        let given = self.given.get(&used.model).map(|price| cost(price).round() as u64);
        at_list_price(ModelUsage { cost_micro_usd: given.or(used.cost_micro_usd), ..used })
    }

    /// How a turn must end, if it has used tokens that the person's budget cannot count.
    pub fn uncounted(&self, usage: &[ModelUsage]) -> Option<TurnEnd> {
        let why = usage.iter().filter(|&used| Tally::from(used).tokens() > 0).find_map(|used| self.refusal(used))?;
        Some(TurnEnd::SetBack(Setback::Fault, why))
    }

    /// These tokens as a model's, with their price.
    pub(crate) fn book(&self, model: &ModelName, used: Tally) -> ModelUsage {
        let Tally { input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens, .. } = used;
        self.apply(ModelUsage {
            model: model.clone(),
            input_tokens,
            output_tokens,
            cache_read_tokens,
            cache_creation_tokens,
            cost_micro_usd: None,
        })
    }

    fn refusal(&self, ModelUsage { model, cost_micro_usd, .. }: &ModelUsage) -> Option<String> {
        (self.is_budgeted && cost_micro_usd.is_none()).then(|| {
            format!(
                "{model} has no known price, so `budgets` could not limit it. Give the runtime `prices: \
                 \"{model}=<input>/<output>/<cached input>\"`, in US dollars per million tokens; 0/0 if it is free."
            )
        })
    }
}

/// A price for the cache that is left out is that of input.
fn entry(text: &str) -> Option<(ModelName, [f64; 4])> {
    let (model, figures) = text.trim().split_once('=')?;
    let figures: Vec<f64> = figures.split('/').map(str::parse).collect::<Result<_, _>>().ok()?;
    Some((model.into(), std::array::from_fn(|kind| *figures.get(kind).unwrap_or(&figures[0]))))
}
