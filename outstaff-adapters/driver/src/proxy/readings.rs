//! What the model's answers tell as they pass.

use outstaff_core::spend::Tally;
use serde_json::Value;

use super::trouble::Trouble;

/// A CLI that would try for ever is stopped after this many failures in a row.
const MOST_FAILURES: u32 = 5;

/// Of the turn under way.
#[derive(Clone, Default)]
pub(crate) struct Readings {
    pub(crate) used: Tally,
    /// What the latest call met with.
    pub(super) trouble: Option<Trouble>,
    failures: u32,
}

impl Readings {
    pub(crate) fn is_hopeless(&self) -> bool {
        self.failures >= MOST_FAILURES || self.trouble.as_ref().is_some_and(|trouble| trouble.is_final)
    }

    /// A call has been answered in full.
    pub(super) fn answered(&mut self) {
        (self.trouble, self.failures) = (None, 0);
    }

    pub(super) fn failed(&mut self, trouble: Trouble) {
        (self.trouble, self.failures) = (Some(trouble), self.failures + 1);
    }

    /// Takes in an answer, or one of its events. `counted` is what its earlier events gave: each gives a running total.
    pub(super) fn count(&mut self, answer: &Value, counted: &mut Tally) {
        let places = ["/usage", "/response/usage", "/message/usage"];
        let Some(usage) = places.iter().find_map(|place| answer.pointer(place).filter(|it| it.is_object())) else {
            return;
        };
        let number = |places: &[&str]| places.iter().find_map(|at| usage.pointer(at)?.as_u64()).unwrap_or_default();
        // OpenAI's input includes what was read from the cache, and Anthropic's does not.
        let cached = number(&["/input_tokens_details/cached_tokens", "/prompt_tokens_details/cached_tokens"]);
        let now = Tally {
            input_tokens: number(&["/input_tokens", "/prompt_tokens"]).saturating_sub(cached).max(counted.input_tokens),
            output_tokens: number(&["/output_tokens", "/completion_tokens"]).max(counted.output_tokens),
            cache_read_tokens: number(&["/cache_read_input_tokens"]).max(cached).max(counted.cache_read_tokens),
            cache_creation_tokens: number(&["/cache_creation_input_tokens"]).max(counted.cache_creation_tokens),
            ..Tally::default()
        };
        self.used += now - std::mem::replace(counted, now);
    }
}
