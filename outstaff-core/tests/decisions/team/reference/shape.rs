//! Every key of the team file: its form and whether it is needed from the parser, its meaning from its doc comment.

#![expect(clippy::disallowed_methods, reason = "the comments are in files")]

use std::collections::HashMap;
use std::sync::LazyLock;

use outstaff_core::team::TeamFile;
use outstaff_core::yaml;
use regex::Regex;
use serde_json::{Value, json};

use super::probe::{Expected, Step, expected_at};

/// Has one of everything that a file can list, with only the keys that it needs.
const BAREST: &str = "
team: { name: a }
humans: [name: a]
repos: [{ name: a, url: a, checks: [{ name: a, run: a }] }]
people: [{ handle: a, name: a, role: a, model: a }]
integrations: { vcs: a, runtime: a }
policies: { custom: [{ id: a, on: ticket.created, then: { wake: { person: a } } }] }
pipeline: { policies: { a: {} } }
catalog: {}
schedules: [{ id: a, cron: a, instruction: a }]
";

pub(super) enum Shape {
    Text,
    Switch,
    Whole,
    Number,
    Words(&'static [&'static str]),
    Optional(Box<Shape>),
    TextOr(Box<Shape>),
    OneOrMany(Box<Shape>),
    List(Box<Shape>),
    /// A map whose keys the team chooses.
    Named(Box<Shape>),
    Section(Vec<Key>),
    /// A map with exactly one of these.
    OneOf(Vec<Key>),
    /// It holds itself, so it is described once, by [`condition`].
    Condition,
    /// An adapter for this port, with its options.
    Integration(&'static str),
}

pub(super) struct Key {
    pub(super) name: &'static str,
    pub(super) shape: Shape,
    pub(super) about: String,
    pub(super) default: Option<Value>,
    pub(super) required: bool,
    /// The key that this is another name for.
    pub(super) alias_of: Option<String>,
}

pub(super) fn team_file() -> Shape {
    shape_at(&[])
}

pub(super) fn condition() -> Shape {
    use Step::{Inside, Value};
    keyed_by_words(&[Value("pipeline"), Value("policies"), Value("a"), Value("when"), Inside], "Fact")
}

fn with(path: &[Step], step: Step) -> Vec<Step> {
    [path, &[step]].concat()
}

fn shape_at(path: &[Step]) -> Shape {
    let inner = |step| Box::new(shape_at(&with(path, step)));
    match expected_at(path) {
        Expected::Text => Shape::Text,
        Expected::Switch => Shape::Switch,
        Expected::Whole => Shape::Whole,
        Expected::Number => Shape::Number,
        Expected::Nothing => unreachable!("only a word has no value"),
        Expected::Optional => Shape::Optional(inner(Step::Inside)),
        Expected::TextOr => match *inner(Step::Inside) {
            integration @ Shape::Integration(_) => integration,
            full => Shape::TextOr(full.into()),
        },
        Expected::OneOrMany => Shape::OneOrMany(shape_at(&[path, &[Step::Inside, Step::Item]].concat()).into()),
        Expected::List => Shape::List(inner(Step::Item)),
        Expected::Map(made) if made.ends_with("::Condition") => Shape::Condition,
        Expected::Map(made) if made.ends_with("::IntegrationKeys") => {
            let port = path.iter().rev().find_map(|step| if let Step::Value(key) = step { Some(key) } else { None });
            Shape::Integration(port.unwrap())
        }
        Expected::Map(_) if matches!(expected_at(&with(path, Step::Keys)), Expected::Text) => {
            Shape::Named(inner(Step::Value("a")))
        }
        Expected::Map(_) => keyed_by_words(path, ""),
        Expected::Struct(owner, fields) => Shape::Section(keys(path, owner, fields)),
        Expected::Enum(owner, variants) => match expected_at(&with(path, Step::Value(variants[0]))) {
            Expected::Nothing => Shape::Words(variants),
            _ => Shape::OneOf(keys(path, owner, variants)),
        },
    }
}

fn keyed_by_words(path: &[Step], owner: &str) -> Shape {
    let Expected::Enum(_, words) = expected_at(&with(path, Step::Keys)) else { panic!("odd keys at {path:?}") };
    Shape::Section(keys(path, owner, words))
}

fn keys(path: &[Step], owner: &str, names: &'static [&'static str]) -> Vec<Key> {
    let needed = needed_at(path);
    let key = |&name: &&'static str| {
        let path = with(path, Step::Value(name));
        let (about, alias_of) = COMMENTS.get(&(owner.to_owned(), name.to_owned())).cloned().unwrap_or_default();
        let required = needed.iter().any(|message| message.ends_with(&format!("the key `{name}`")));
        Key { name, shape: shape_at(&path), about, default: default_at(&path), required, alias_of }
    };
    names.iter().filter(|name| !name.starts_with('$')).map(key).collect()
}

/// What the parser says is missing from an empty map there.
fn needed_at(path: &[Step]) -> Vec<String> {
    let file = path.iter().rev().fold(json!({}), |inner, step| match step {
        Step::Value(key) => json!({ *key: inner }),
        Step::Item => json!([inner]),
        _ => inner,
    });
    let file = format!("{file:#}");
    let line = file.lines().position(|line| line.ends_with("{}")).unwrap() + 1;
    let problems = yaml::read::<TeamFile>(&file).unwrap_err().into_iter();
    problems.filter(|it| it.code == "schema.missing_key" && it.line == line).map(|it| it.message).collect()
}

fn default_at(path: &[Step]) -> Option<Value> {
    static WRITTEN: LazyLock<Value> = LazyLock::new(|| serde_yaml::from_str(BAREST).unwrap());
    static READ: LazyLock<Value> = LazyLock::new(|| json!(yaml::read::<TeamFile>(BAREST).unwrap()));
    let find = |root: &'static Value| {
        path.iter().try_fold(root, |value, step| match step {
            Step::Value(key) => value.get(key),
            Step::Item => value.get(0),
            _ => Some(value),
        })
    };
    let says_something = |value: &&Value| !value.is_null() && !value.is_object() && **value != json!([]);
    find(&READ).filter(says_something).filter(|_| find(&WRITTEN).is_none()).cloned()
}

/// By type and key: the doc comment, and the key that it is an alias of.
type Comments = HashMap<(String, String), (String, Option<String>)>;

static COMMENTS: LazyLock<Comments> = LazyLock::new(|| {
    let pattern = |text| Regex::new(text).unwrap();
    let owner = pattern(r"^(?:(?:pub )?(?:struct|enum) |    )([A-Z]\w+) \{$");
    let (field, alias) = (pattern(r"^ +(?:pub )?(?:r#)?([a-z_]+): "), pattern(r#"alias = "(\w+)""#));
    let (fact, variant) = (pattern(r#"^ +\w+\(\w+\) = "(\w+)",$"#), pattern(r"^    ([A-Z]\w+)\("));
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/team");
    let files = std::fs::read_dir(format!("{folder}/keys")).unwrap().map(|entry| entry.unwrap().path());
    let files = files.chain([format!("{folder}/condition.rs").into()]);
    let source: String = files.map(|file| std::fs::read_to_string(file).unwrap()).collect();

    let (mut comments, mut within, mut about, mut other_name) = (Comments::new(), String::new(), Vec::new(), None);
    for line in source.lines() {
        let first = |pattern: &Regex| pattern.captures(line).map(|found| found[1].to_owned());
        if let Some(words) = line.trim_start().strip_prefix("/// ") {
            about.push(words);
        } else if line.trim_start().starts_with("#[") {
            other_name = first(&alias).or(other_name);
        } else {
            // What is written under `FallbackKeys` is described on `Fallback`.
            let owners = match within.as_str() {
                "Condition" => vec!["Fact".to_owned()],
                _ if fact.is_match(line) => vec!["Fact".to_owned()],
                _ => vec![within.clone(), format!("{}Keys", within.trim_end_matches("Action"))],
            };
            let name = first(&field).or(first(&fact)).or(first(&variant).map(|name| name.to_lowercase()));
            for (owner, name) in owners.into_iter().filter_map(|owner| Some((owner, name.clone()?))) {
                if let Some(other) = &other_name {
                    comments
                        .insert((owner.clone(), other.clone()), (format!("The same as `{name}`."), Some(name.clone())));
                }
                if !about.is_empty() {
                    comments.insert((owner, name), (about.join(" "), None));
                }
            }
            (within, about, other_name) = (first(&owner).unwrap_or(within), Vec::new(), None);
        }
    }
    comments
});
