//! `ost schema`.

use outstaff_core::adapter::{AdapterOption, Descriptor, OptionShape, PortKind};
use outstaff_core::failure::Failure;
use serde_json::{Map, Value, json};

use crate::args::Globals;
use crate::output::Outcome;

/// All but the adapters, which are this program's to say. A test of the core writes it, from the parser's own types.
const KEYS: &str = include_str!("team.schema.json");

pub(crate) fn run(globals: &Globals) -> Result<Outcome, Failure> {
    let mut schema: Value = serde_json::from_str(KEYS).expect("a test wrote it as JSON");
    for &port in PortKind::ALL {
        schema["definitions"][port.as_str()] = integration(port, globals.outstaff.registry.descriptors());
    }
    Ok(Outcome::of(format!("{schema:#}"), schema))
}

fn integration(port: PortKind, adapters: &[Descriptor]) -> Value {
    let serving = || adapters.iter().filter_map(|adapter| Some((&adapter.name, adapter.port(port)?.options)));
    let in_full = serving().map(|(name, options)| {
        let mut properties: Map<_, _> = options.iter().map(|it| (it.name.to_owned(), option(it))).collect();
        properties.insert("adapter".into(), json!({ "const": name }));
        let required = options.iter().filter(|option| option.required).map(|option| option.name);
        let required = Vec::from_iter(["adapter"].into_iter().chain(required));
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
    });
    let need_nothing = serving().filter(|(_, options)| options.iter().all(|option| !option.required));
    let by_name = need_nothing.map(|(name, _)| json!({ "const": name }));
    json!({ "anyOf": Vec::from_iter(by_name.chain(in_full)) })
}

fn option(option: &AdapterOption) -> Value {
    let mut schema = match option.shape {
        OptionShape::Text | OptionShape::Matching(..) => json!({ "allOf": [{ "$ref": "#/definitions/text" }] }),
        OptionShape::Switch => json!({ "allOf": [{ "$ref": "#/definitions/switch" }] }),
        OptionShape::Count => json!({ "type": "integer", "minimum": 0 }),
    };
    schema["description"] = option.about.into();
    schema
}
