//! Servers on the network.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, Method};
use outstaff_adapters::mcp::{LoopbackServer, McpConnector};
use outstaff_core::permissions::ToolCall;
use outstaff_ports::{PortError, Secret, Tool, ToolConnector, ToolEndpoint};
use serde_json::{Value, json};

fn at(url: &str, authorization: Secret) -> ToolEndpoint {
    let headers = vec![("Authorization".into(), authorization)];
    ToolEndpoint::Address { url: url.into(), headers, env: Default::default() }
}

#[tokio::test]
async fn our_own_server_answers_only_to_its_token() {
    let tool =
        Tool { name: "echo".into(), about: "Echoes.".into(), schema: json!({}), call: ToolCall::Other("".into()) };
    let echo =
        |_, options: Value| async move { options["text"].as_str().map(str::to_owned).ok_or("No text.".to_owned()) };
    let server = LoopbackServer::start(vec![tool], echo).await.unwrap();
    assert!(matches!(McpConnector.connect(at(&server.url, "Bearer other".into())).await, Err(PortError::Forbidden(_))));

    let (connection, tools) = McpConnector.connect(at(&server.url, server.authorization.clone())).await.unwrap();
    assert_eq!((&*tools[0].name, &tools[0].schema["type"], tools[0].only_reads), ("echo", &json!("object"), false));
    assert_eq!(connection.call("echo", json!({ "text": "λ" })).await, Ok("λ".into()));
    assert_eq!(connection.call("echo", json!({})).await, Err(PortError::Refused("No text.".into())));
    assert_eq!(connection.call("other", json!({})).await, Err(PortError::Refused("There is no such tool.".into())));
}

#[tokio::test]
async fn one_that_streams_keeps_its_session_and_gives_every_page() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let answer = move |verb: Method, headers: HeaderMap, body: String| async move {
        let message: Value = serde_json::from_str(&body).unwrap_or_default();
        let header = |name| headers.get(name).map_or("-", |value| value.to_str().unwrap());
        let method = message["method"].as_str().unwrap_or(verb.as_str());
        log.lock().unwrap().push(format!("{method} {} {}", header("mcp-session-id"), header("mcp-protocol-version")));
        let result = match (method, message["params"]["cursor"].is_null()) {
            ("initialize", _) => json!({ "protocolVersion": "2025-03-26" }),
            ("tools/list", true) => json!({ "tools": [{ "name": "a" }], "nextCursor": "2" }),
            ("tools/list", false) => json!({ "tools": [{ "name": "b" }] }),
            _ => json!({ "content": [{ "type": "text", "text": "Look:" }, { "type": "image", "data": "AA==" }] }),
        };
        let (progress, id) = (json!({ "method": "notifications/progress" }), &message["id"]);
        let events =
            format!(": hi\r\n\r\ndata: {progress}\r\n\r\ndata: {{\"id\":{id},\r\ndata: \"result\":{result}}}\r\n\r\n");
        ([("content-type", "text/event-stream"), ("mcp-session-id", "s1")], events)
    };
    let (address, _serving) = outstaff_fixtures::loopback::serve(axum::Router::new().fallback(answer));
    let (connection, tools) = McpConnector.connect(at(&format!("http://{address}"), "x".into())).await.unwrap();

    assert_eq!(Vec::from_iter(tools.iter().map(|tool| &tool.name)), ["a", "b"]);
    assert_eq!(connection.call("a", json!({})).await.unwrap(), "Look:\n[image left out: only text is passed on]");
    connection.close().await;
    let later = ["notifications/initialized", "tools/list", "tools/list", "tools/call", "DELETE"];
    assert_eq!(seen.lock().unwrap()[0], "initialize - -");
    assert_eq!(seen.lock().unwrap()[1..], later.map(|method| format!("{method} s1 2025-03-26")));
}
