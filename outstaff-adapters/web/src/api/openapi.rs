//! The verbs as an OpenAPI document, from their definitions.

use outstaff_core::verbs::{ALL, Audience, OptionKind, VerbSpec};
use serde_json::{Map, Value, json};

use super::ACTING_AS;

fn body(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn operation(verb: &VerbSpec) -> Value {
    let mut schema = verb.schema();
    for option in verb.options {
        let property = &mut schema["properties"][option.name];
        property["description"] = option.about.into();
        match option.kind {
            OptionKind::Number => property["minimum"] = 0.into(),
            OptionKind::File => property["contentEncoding"] = "base64".into(),
            _ => {}
        }
    }
    schema["properties"][ACTING_AS] =
        json!({ "type": "string", "description": "The human to act as (default: the first)" });
    schema["additionalProperties"] = false.into();
    let answer = |name: &str, description: &str| json!({ "description": description, "content": body(json!({ "$ref": format!("#/components/schemas/{name}") })) });
    json!({
        "operationId": verb.name,
        "summary": verb.about,
        "description": format!("The same as `{}`.", verb.command()),
        "tags": verb.words[..1],
        "requestBody": { "required": schema["required"].is_array(), "content": body(schema) },
        "responses": { "200": answer("Answer", "It is done"), "default": answer("Refusal", "It is not done") },
    })
}

/// Every verb that a human can call.
pub(super) fn document() -> Value {
    let verbs = ALL.iter().filter(|verb| verb.audience != Audience::Round);
    let paths: Map<_, _> =
        verbs.map(|verb| (format!("/api/verbs/{}", verb.name), json!({ "post": operation(verb) }))).collect();
    let text = |description: &str| json!({ "type": "string", "description": description });
    let failure = json!({
        "type": "object",
        "required": ["code", "message"],
        "properties": { "code": text("A stable name, such as `ticket.not_found`"), "message": text("The cause and the remedy") },
    });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Outstaff's verbs", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "schemas": {
                "Answer": {
                    "type": "object",
                    "required": ["text", "data", "links"],
                    "properties": {
                        "text": text("For a person to read"),
                        "data": { "description": "For a program to read, as under `--json`" },
                        "links": { "type": "array", "items": text("A page that it is about") },
                    },
                },
                "Refusal": { "type": "object", "required": ["error"], "properties": { "error": failure } },
            },
        },
    })
}
