//! Answering a client, however its messages travel.

use outstaff_ports::Tool;
use serde_json::{Value, json};

use crate::VERSIONS;

/// What our server is called.
pub const SERVER: &str = "ost";

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

/// The answer to a JSON-RPC message, unless it needs none. `call` runs a tool, and both of its results are for a model.
pub async fn answer<F>(message: Value, tools: &[Tool], call: impl FnOnce(Tool, Value) -> F) -> Option<Value>
where
    F: Future<Output = Result<String, String>>,
{
    if !message.is_object() {
        return Some(error(&Value::Null, INVALID_REQUEST, "A message is one JSON object."));
    }
    let (id, params) = (message.get("id")?, &message["params"]);
    let result = match message["method"].as_str()? {
        "initialize" => greeting(params["protocolVersion"].as_str()),
        "tools/list" => listing(tools),
        "tools/call" => {
            let Some(tool) = tools.iter().find(|tool| params["name"] == tool.name) else {
                return Some(error(id, INVALID_PARAMS, "There is no such tool."));
            };
            let options = params.get("arguments").filter(|it| !it.is_null()).cloned().unwrap_or(json!({}));
            let called = call(tool.clone(), options).await;
            json!({ "isError": called.is_err(), "content": [{ "type": "text", "text": called.unwrap_or_else(|why| why) }] })
        }
        "ping" => json!({}),
        _ => return Some(error(id, METHOD_NOT_FOUND, "Method not found")),
    };
    Some(json!({ "jsonrpc": "2.0", "id": id, "result": result }))
}

/// The result of `initialize`: in the version that the client wants if we speak it, or else in the latest.
pub fn greeting(wanted: Option<&str>) -> Value {
    json!({
        "protocolVersion": wanted.filter(|it| VERSIONS.contains(it)).unwrap_or(VERSIONS[0]),
        "capabilities": { "tools": {} },
        "serverInfo": { "name": SERVER, "version": env!("CARGO_PKG_VERSION") },
    })
}

/// The result of `tools/list`.
pub fn listing(tools: &[Tool]) -> Value {
    let listed = |tool: &Tool| json!({ "name": tool.name, "description": tool.about, "inputSchema": tool.schema });
    json!({ "tools": Value::from_iter(tools.iter().map(listed)) })
}

/// The answer to what cannot be read as a message.
pub fn unreadable(why: &str) -> Value {
    error(&Value::Null, PARSE_ERROR, why)
}

fn error(id: &Value, code: i32, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}
