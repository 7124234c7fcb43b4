//! The team file's JSON Schema and the manual's tables of keys, both written from the parser's own types.

mod probe;
mod shape;

use serde_json::{Map, Value, json};
use shape::{Key, Shape};

use crate::generated::keep_current;

fn schema(shape: &Shape) -> Value {
    let defined = |name: &str| json!({ "allOf": [{ "$ref": format!("#/definitions/{name}") }] });
    let list = |item| json!({ "type": ["array", "null"], "items": schema(item) });
    match shape {
        Shape::Text => defined("text"),
        Shape::Switch => defined("switch"),
        Shape::Condition => defined("condition"),
        Shape::Integration(port) => defined(port),
        Shape::Whole => json!({ "type": "integer", "minimum": 0 }),
        Shape::Number => json!({ "type": "number" }),
        Shape::Words(words) => json!({ "enum": words }),
        Shape::Optional(inner) => json!({ "anyOf": [schema(inner), { "type": "null" }] }),
        Shape::TextOr(full) => json!({ "anyOf": [schema(full), defined("text")] }),
        Shape::OneOrMany(item) => json!({ "anyOf": [list(item), schema(item)] }),
        Shape::List(item) => list(item),
        Shape::Named(value) => json!({ "type": ["object", "null"], "additionalProperties": schema(value) }),
        Shape::Section(keys) => section(keys),
        Shape::OneOf(keys) => {
            json!({ "allOf": [section(keys)], "type": "object", "minProperties": 1, "maxProperties": 1 })
        }
    }
}

fn section(keys: &[Key]) -> Value {
    let property = |key: &Key| {
        let mut property = schema(&key.shape);
        let fields = property.as_object_mut().unwrap();
        fields.extend((!key.about.is_empty()).then(|| ("description".to_owned(), key.about.as_str().into())));
        fields.extend(key.default.clone().map(|default| ("default".to_owned(), default)));
        (key.name.to_owned(), property)
    };
    let needed = |key: &Key| match keys.iter().find(|other| other.alias_of.as_deref() == Some(key.name)) {
        Some(alias) => json!({ "oneOf": [{ "required": [key.name] }, { "required": [alias.name] }] }),
        None => json!({ "required": [key.name] }),
    };
    let properties: Map<_, _> = keys.iter().map(property).collect();
    let mut section = json!({ "type": ["object", "null"], "properties": properties, "additionalProperties": false });
    if keys.iter().any(|key| key.required) {
        (section["type"], section["allOf"]) =
            ("object".into(), keys.iter().filter(|it| it.required).map(needed).collect());
    }
    section
}

#[test]
fn the_json_schema_is_up_to_date() {
    let mut whole = schema(&shape::team_file());
    whole["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    whole["title"] = "An Outstaff team file".into();
    whole["definitions"] = json!({
        "text": { "type": ["string", "number", "boolean"] },
        "switch": { "anyOf": [{ "type": "boolean" }, { "enum": ["yes", "no", "on", "off"] }] },
        "condition": schema(&shape::condition()),
    });
    keep_current("outstaff-cli/src/commands/team.schema.json", |_| format!("{whole:#}\n"));
}

/// The page describes these in one place, where the file has them in several or in a grammar of their own.
const TOLD_APART: &[&str] = &["identities", "env", "headers", "models", "allow", "deny", "custom"];

/// A row for the key, unless it only gathers others, and the rows for those.
fn rows(key: &Key, parent: &str, table: &mut String) {
    let (mut shape, mut suffix, mut has_short_form, mut about) = (&key.shape, String::new(), false, key.about.clone());
    loop {
        shape = match shape {
            Shape::Optional(inner) => inner,
            Shape::TextOr(inner) => {
                has_short_form = true;
                inner
            }
            Shape::OneOrMany(inner) | Shape::List(inner) => {
                about += if matches!(shape, Shape::OneOrMany(_)) { " One or a list." } else { "" };
                suffix += "[]";
                inner
            }
            Shape::Named(inner) => {
                suffix += ".<name>";
                inner
            }
            _ => break,
        };
    }
    let inner = match shape {
        Shape::Section(keys) if !TOLD_APART.contains(&key.name) => &keys[..],
        _ => &[],
    };
    if let Shape::Words(words) = shape
        && suffix.is_empty()
    {
        about += &format!(" One of `{}`.", words.join("`, `"));
    }
    let path = format!("{parent}{}", key.name);
    if inner.is_empty() || has_short_form || !suffix.is_empty() {
        assert!(!key.about.is_empty(), "{path} has no doc comment");
        let name = if key.required { format!("**`{path}`**") } else { format!("`{path}`") };
        let default = key.default.as_ref().map(|value| value.to_string().replace('"', ""));
        let default = default.map(|text| format!("`{}` ", text.trim_end_matches(".0"))).unwrap_or_default();
        *table += &format!("| {name} | {default}| {} |\n", about.trim_end_matches('.'));
    }
    inner.iter().for_each(|key| rows(key, &format!("{path}{suffix}."), table));
}

#[test]
fn the_manuals_tables_are_up_to_date() {
    let Shape::Section(keys) = shape::team_file() else { unreachable!() };
    let marked = regex::Regex::new(r"(?s)<!-- keys: ([a-z_ ]+) -->\n.*?<!-- end -->").unwrap();
    keep_current("docs/team-file.md", |page| {
        let mut left_out: Vec<_> = keys.iter().map(|key| key.name).collect();
        let page = marked.replace_all(page, |found: &regex::Captures<'_>| {
            let mut table = "| Key | Default | Meaning |\n|---|---|---|\n".to_owned();
            for name in found[1].split(' ') {
                rows(keys.iter().find(|key| key.name == name).unwrap(), "", &mut table);
                left_out.retain(|other| *other != name);
            }
            format!("<!-- keys: {} -->\n\n{table}\n<!-- end -->", &found[1])
        });
        assert_eq!(left_out, [""; 0], "the page has no table for these");
        page.into_owned()
    });
}
