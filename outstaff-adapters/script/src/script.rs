//! What a script says.

use std::collections::BTreeMap;

use outstaff_core::ids::{Handle, ModelName};
use outstaff_core::team::Usd;
use outstaff_core::work::{ModelUsage, WorkKind};
use outstaff_ports::SessionSpec;
use regex::Regex;
use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Script {
    rounds: Vec<Round>,
}

#[derive(Deserialize)]
struct Round {
    #[serde(default)]
    when: When,
    #[serde(default)]
    steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
struct When {
    kind: Option<WorkKind>,
    person: Option<Handle>,
    title: Option<Pattern>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    Run(String),
    Call(Call),
    Say(String),
    Spend(Spend),
}

/// A call of one of the round's tools.
#[derive(Clone, Deserialize)]
pub(crate) struct Call {
    pub(crate) tool: String,
    #[serde(default)]
    pub(crate) with: BTreeMap<String, serde_json::Value>,
}

/// Made-up usage.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Spend {
    model: Option<ModelName>,
    input: u64,
    output: u64,
    cache_read: u64,
    cache_creation: u64,
    usd: Option<Usd>,
}

impl From<Spend> for ModelUsage {
    fn from(spend: Spend) -> Self {
        Self {
            model: spend.model.unwrap_or(ModelName::from_static("made-up")),
            input_tokens: spend.input,
            output_tokens: spend.output,
            cache_read_tokens: spend.cache_read,
            cache_creation_tokens: spend.cache_creation,
            cost_micro_usd: spend.usd.map(|usd| usd.micros),
        }
    }
}

impl Script {
    /// The steps of the first round that matches, or none.
    pub(crate) fn steps_for(&self, spec: &SessionSpec) -> &[Step] {
        self.rounds.iter().find(|round| round.when.matches(spec)).map_or(&[], |round| &round.steps)
    }
}

impl When {
    fn matches(&self, spec: &SessionSpec) -> bool {
        self.kind.is_none_or(|kind| kind == spec.kind)
            && self.person.as_ref().is_none_or(|person| *person == spec.person)
            && self.title.as_ref().is_none_or(|title| title.0.is_match(&spec.title))
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        Regex::new(&pattern).map(Self).map_err(|error| {
            // The lines before the last repeat the pattern, which the report shows in its place.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("it must be a regular expression ({cause})")
        })
    }
}
