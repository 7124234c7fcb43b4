//! The shape of a verb's definition, and of its answer.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// The options that a model needs no words for. A schema is paid for in every prompt.
const SELF_EVIDENT: &[&str] = &[
    "title",
    "body",
    "key",
    "id",
    "repo",
    "number",
    "limit",
    "draft",
    "approve",
    "request_changes",
    "query",
    "label",
    "remove_label",
    "remove",
    "thread",
    "resolve",
    "blocked_by",
    "relates",
    "milestone",
    "method",
    "lines",
    "other",
    "question",
    "answer",
];

/// A verb, as every interface presents it.
#[derive(Clone, Copy, Debug)]
pub struct VerbSpec {
    /// Its tool name and HTTP route, such as `ticket_create`.
    pub name: &'static str,
    /// Its command, such as `["ticket", "create"]`.
    pub words: &'static [&'static str],
    /// What it does, in a sentence or two.
    pub about: &'static str,
    /// Who can call it.
    pub audience: Audience,
    /// Its options, positional ones in their order.
    pub options: &'static [VerbOption],
}

impl VerbSpec {
    /// Its command line without options, such as `ost ticket create`.
    pub fn command(&self) -> String {
        format!("ost {}", self.words.join(" "))
    }

    /// The JSON Schema of its options.
    pub fn schema(&self) -> Value {
        let properties: Map<_, _> = self.options.iter().map(|option| (option.name.into(), option.schema())).collect();
        let required: Vec<_> = self.options.iter().filter(|option| option.required).map(|option| option.name).collect();
        let mut schema = json!({ "type": "object", "properties": properties });
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        schema
    }
}

/// Who can call a verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// Humans and agents.
    Anyone,
    /// Only an agent, inside a round.
    Round,
    /// Only a human.
    Human,
}

/// One of a verb's options.
#[derive(Clone, Copy, Debug)]
pub struct VerbOption {
    /// Its key in the JSON object, such as `request_changes`. The command line spells that `--request-changes`.
    pub name: &'static str,
    /// What it is for.
    pub about: &'static str,
    /// What its value is.
    pub kind: OptionKind,
    /// Whether it must be given.
    pub required: bool,
    /// Whether the command line takes it by position.
    pub positional: bool,
}

impl VerbOption {
    fn schema(&self) -> Value {
        let mut schema = match self.kind {
            OptionKind::Text | OptionKind::File => json!({ "type": "string" }),
            OptionKind::Texts => json!({ "type": "array", "items": { "type": "string" } }),
            OptionKind::Number => json!({ "type": "integer" }),
            OptionKind::Switch => json!({ "type": "boolean" }),
            OptionKind::OneOf(words) => json!({ "enum": words }),
        };
        if !SELF_EVIDENT.contains(&self.name) {
            schema["description"] = self.about.into();
        }
        schema
    }
}

/// What an option's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionKind {
    /// A string.
    Text,
    /// An array of strings; the command line repeats the option.
    Texts,
    /// A file's content in Base64; the command line and a model's tool take its path, and read it.
    File,
    /// A whole number that is not negative.
    Number,
    /// `true`, when the command line has the option.
    Switch,
    /// One of these strings.
    OneOf(&'static [&'static str]),
}

/// What a verb or command answers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// For a person or a model to read.
    pub text: String,
    /// For a program to read.
    pub data: Value,
    /// Pages that it is about.
    pub links: Vec<String>,
}
