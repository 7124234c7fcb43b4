//! What a script says.

use std::collections::BTreeMap;
use std::fmt;

use outstaff_core::ids::{Handle, ModelName};
use outstaff_core::limits::{SCRIPT_TITLE_BYTES, SCRIPT_TITLES};
use outstaff_core::team::Usd;
use outstaff_core::work::{ModelUsage, WorkKind};
use outstaff_ports::SessionSpec;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};

/// What one title may compile to. `\w{99}` would take several times this.
const COMPILED_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
pub(crate) struct Script {
    #[serde(deserialize_with = "with_few_titles")]
    rounds: Vec<Round>,
}

/// Counts while it reads, since each title is compiled on the way.
fn with_few_titles<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Round>, D::Error> {
    struct Rounds;

    impl<'de> Visitor<'de> for Rounds {
        type Value = Vec<Round>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<Round>, A::Error> {
            let (mut rounds, mut titles) = (Vec::new(), 0);
            while let Some(round) = items.next_element::<Round>()? {
                titles += usize::from(round.when.title.is_some());
                if titles > SCRIPT_TITLES {
                    return Err(A::Error::custom(format!("{SCRIPT_TITLES} rounds may have a `title`; use fewer")));
                }
                rounds.push(round);
            }
            Ok(rounds)
        }
    }

    deserializer.deserialize_seq(Rounds)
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
        if pattern.len() > SCRIPT_TITLE_BYTES {
            return Err(format!("it may have {SCRIPT_TITLE_BYTES} bytes; shorten it"));
        }
        RegexBuilder::new(&pattern).size_limit(COMPILED_BYTES).build().map(Self).map_err(|error| {
            // The lines before the last repeat the pattern, which the report shows in its place.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("it must be a regular expression ({cause})")
        })
    }
}
