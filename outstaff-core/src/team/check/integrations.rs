//! Each chosen adapter and its options, against what the adapters say of themselves.

use std::collections::HashMap;

use regex::Regex;
use serde_json::Value;

use crate::adapter::{AdapterOption, Descriptor, OptionShape, PortKind};
use crate::team::resolve::described;
use crate::team::{Integration, TeamFile};
use crate::yaml::{Spot, meant, quoted, suggest, switch};

/// Also gives each option the type that its descriptor declares, so that `project: 2048` is text.
pub(super) fn check(file: &mut TeamFile, adapters: &[Descriptor], root: Spot<'_>) {
    let mut choices = Choices { adapters, patterns: HashMap::new() };
    for &port in PortKind::ALL {
        choices.check(port, file.integrations.of_mut(port), root.key("integrations").key(port.as_str()));
    }
    for (person, at) in root.key("people").each_mut(&mut file.people) {
        choices.check(PortKind::Runtime, person.runtime.as_mut(), at.key("runtime"));
        let fallback = person.fallback.as_mut().and_then(|fallback| fallback.runtime.as_mut());
        choices.check(PortKind::Runtime, fallback, at.key("fallback").key("runtime"));
    }
}

struct Choices<'a> {
    adapters: &'a [Descriptor],
    /// Compiled once, however many people have the option.
    patterns: HashMap<&'static str, Option<Regex>>,
}

impl Choices<'_> {
    fn check(&mut self, port: PortKind, chosen: Option<&mut Integration>, at: Spot<'_>) {
        let Some(chosen) = chosen else { return };
        let Some(described) = described(self.adapters, port, chosen) else {
            return at.key("adapter").error("integrations.unknown_adapter", || self.unknown(port, chosen));
        };
        let adapter = quoted(&chosen.adapter);
        let mut needed: Vec<&AdapterOption> = described.options.iter().filter(|option| option.required).collect();
        for (name, key, value) in at.entries().filter(|&(name, ..)| name != "adapter") {
            let Some(option) = described.options.iter().find(|option| option.name == name) else {
                key.error("integrations.unknown_option", || {
                    let advice = suggest(name, described.options.iter().map(|option| option.name));
                    format!("the {port} adapter {adapter} has no option {}; {advice}", quoted(name))
                });
                continue;
            };
            needed.retain(|needed| needed.name != name);
            match self.typed(option.shape, value.text()) {
                Ok(typed) => drop(chosen.options.insert(name.to_owned(), typed)),
                Err(expected) => value.error("integrations.invalid_option", || match value.text() {
                    Some(text) => format!("`{name}` must be {expected}, not {}", quoted(text)),
                    None => format!("`{name}` must be {expected}"),
                }),
            }
        }
        for AdapterOption { name, about, .. } in needed {
            at.error("integrations.missing_option", || format!("the {port} adapter {adapter} needs `{name}`: {about}"));
        }
    }

    fn unknown(&self, port: PortKind, chosen: &Integration) -> String {
        let serving = self.adapters.iter().filter(|adapter| adapter.port(port).is_some());
        let names: Vec<&str> = serving.map(|adapter| adapter.name.as_str()).collect();
        let lacking = format!("this build has no {port} adapter {}", quoted(&chosen.adapter));
        match meant(chosen.adapter.as_str(), names.iter().copied()) {
            Some(meant) => format!("{lacking}, only {}; did you mean `{meant}`?", names.join(", ")),
            None => format!("{lacking}; {}", suggest(chosen.adapter.as_str(), names)),
        }
    }

    /// The option's value, or what it should have been.
    fn typed(&mut self, shape: OptionShape, text: Option<&str>) -> Result<Value, &'static str> {
        match shape {
            OptionShape::Text => text.map(Value::from).ok_or("text"),
            OptionShape::Count => {
                text.and_then(|text| text.parse::<u64>().ok()).map(Value::from).ok_or("a whole number")
            }
            OptionShape::Switch => text.and_then(switch).map(Value::from).ok_or("`true` or `false`"),
            OptionShape::Matching(pattern, in_words) => {
                let whole =
                    self.patterns.entry(pattern).or_insert_with(|| Regex::new(&format!("^(?:{pattern})$")).ok());
                text.filter(|text| whole.as_ref().is_some_and(|whole| whole.is_match(text)))
                    .map(Value::from)
                    .ok_or(in_words)
            }
        }
    }
}
