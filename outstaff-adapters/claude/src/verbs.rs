//! The verbs as tools. We are their MCP server, whose messages ride inside the CLI's requests.

use std::sync::Arc;

use outstaff_ports::{RoundHost, Tool};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

pub(crate) const SERVER: &str = "ost";

/// What the CLI puts before a verb's tool name.
pub(crate) const PREFIX: &str = "mcp__ost__";

const METHOD_NOT_FOUND: i32 = -32601;

/// The answer to a JSON-RPC message. A notification gets one too, as the request around it waits.
pub(crate) async fn answer(message: Value, tools: &[Tool], host: Arc<dyn RoundHost>) -> Value {
    let (id, params) = (message.get("id").cloned().unwrap_or(json!(0)), &message["params"]);
    let result = match message["method"].as_str().unwrap_or_default() {
        "initialize" => json!({
            "protocolVersion": params["protocolVersion"],
            "capabilities": { "tools": {} },
            "serverInfo": { "name": SERVER, "version": env!("CARGO_PKG_VERSION") },
        }),
        "tools/list" => {
            let listed =
                |tool: &Tool| json!({ "name": tool.name, "description": tool.about, "inputSchema": tool.schema });
            json!({ "tools": Value::from_iter(tools.iter().map(listed)) })
        }
        "tools/call" => {
            let (is_error, text) = call(params, tools, host).await.map_or_else(|why| (true, why), |text| (false, text));
            json!({ "content": [{ "type": "text", "text": text }], "isError": is_error })
        }
        method if method == "ping" || method.starts_with("notifications/") => json!({}),
        _ => {
            return json!({ "jsonrpc": "2.0", "id": id, "error": { "code": METHOD_NOT_FOUND, "message": "Method not found" } });
        }
    };
    json!({ "jsonrpc": "2.0", "id": id, "result": result })
}

async fn call(params: &Value, tools: &[Tool], host: Arc<dyn RoundHost>) -> Result<String, String> {
    let name = tools.iter().find(|tool| params["name"] == tool.name).ok_or("There is no such tool.")?.name;
    let options = params.get("arguments").cloned().unwrap_or(json!({}));
    // In a task of its own, so that the model gets an answer even if the verb panics.
    let verb = AbortOnDropHandle::new(tokio::spawn(async move { host.run_verb(name, options).await }));
    let answer = verb.await.map_err(|_| "The tool broke down.")?.map_err(|failure| failure.message)?;
    let unmentioned = answer.links.iter().filter(|&link| !answer.text.contains(link));
    Ok(Vec::from_iter([&answer.text].into_iter().chain(unmentioned).map(String::as_str)).join("\n"))
}
