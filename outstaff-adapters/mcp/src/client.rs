//! Calling another server's tools.

use async_trait::async_trait;
use outstaff_driver::{Rpc, RpcError};
use outstaff_ports::{PortError, PortResult, ServedTool, ToolConnector, ToolEndpoint, ToolServer};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::VERSIONS;
use crate::remote::Remote;

/// Each is paid for in every prompt, so a server with more is better narrowed with `allow`.
const MOST_TOOLS: usize = 1000;
const MOST_PAGES: usize = 100;

/// Reaches a server over its program's standard streams, or by streamable HTTP.
#[derive(Clone, Copy, Debug, Default)]
pub struct McpConnector;

enum Connection {
    /// One call at a time.
    Program(Box<Mutex<Rpc>>),
    Remote(Box<Remote>),
}

#[async_trait]
impl ToolConnector for McpConnector {
    async fn connect(&self, endpoint: ToolEndpoint) -> PortResult<(Box<dyn ToolServer>, Vec<ServedTool>)> {
        let connection = match endpoint {
            ToolEndpoint::Program(process) => Connection::Program(Box::new(Mutex::new(Rpc::new(process)))),
            ToolEndpoint::Address { url, headers, env } => {
                Connection::Remote(Box::new(Remote::at(&url, headers, env).await?))
            }
        };
        let client = json!({ "name": "outstaff", "version": env!("CARGO_PKG_VERSION") });
        let greeting = json!({ "protocolVersion": VERSIONS[0], "capabilities": {}, "clientInfo": client });
        let greeted = connection.ask("initialize", greeting).await?;
        let Some(version) = VERSIONS.iter().find(|&&it| greeted["protocolVersion"] == it) else {
            let (theirs, ours) = (&greeted["protocolVersion"], VERSIONS.join(", "));
            return Err(PortError::Unsupported(format!("The server speaks MCP {theirs}, and Outstaff {ours}.")));
        };
        match &connection {
            Connection::Program(rpc) => rpc.lock().await.notify("notifications/initialized", json!({})),
            Connection::Remote(remote) => remote.agree_on(version).await?,
        }
        let tools = connection.tools().await?;
        Ok((Box::new(connection), tools))
    }
}

impl Connection {
    async fn ask(&self, method: &str, params: Value) -> PortResult<Value> {
        match self {
            Self::Program(rpc) => rpc.lock().await.call(method, params).await.map_err(|error| match error {
                RpcError::Refused(why) => PortError::Refused(why),
                RpcError::Ended(how) => PortError::Unavailable(format!("The server has ended ({how}).")),
                RpcError::Silent => PortError::Unavailable("The server does not answer.".into()),
            }),
            Self::Remote(remote) => remote.ask(method, params).await,
        }
    }

    async fn tools(&self) -> PortResult<Vec<ServedTool>> {
        let (mut tools, mut params) = (Vec::new(), json!({}));
        for _ in 0..MOST_PAGES {
            let page = self.ask("tools/list", params).await?;
            tools.extend(page["tools"].as_array().into_iter().flatten().filter_map(described));
            match page["nextCursor"].as_str() {
                _ if tools.len() > MOST_TOOLS => break,
                Some(cursor) => params = json!({ "cursor": cursor }),
                None => return Ok(tools),
            }
        }
        Err(PortError::Unsupported(format!("The server lists more than {MOST_TOOLS} tools, or its list has no end.")))
    }
}

fn described(tool: &Value) -> Option<ServedTool> {
    let mut schema = tool["inputSchema"].as_object().cloned().unwrap_or_default();
    // A model's service refuses the whole request over one tool without these.
    schema.insert("type".into(), "object".into());
    schema.entry("properties").or_insert(json!({}));
    Some(ServedTool {
        name: tool["name"].as_str()?.to_owned(),
        about: tool["description"].as_str().unwrap_or_default().to_owned(),
        schema: schema.into(),
        only_reads: tool["annotations"]["readOnlyHint"] == true,
    })
}

#[async_trait]
impl ToolServer for Connection {
    async fn call(&self, tool: &str, options: Value) -> PortResult<String> {
        let result = self.ask("tools/call", json!({ "name": tool, "arguments": options })).await?;
        let in_words =
            |block: &Value| match [&block["text"], &block["resource"]["text"], &block["uri"]].map(Value::as_str) {
                [Some(text), ..] | [_, Some(text), _] | [.., Some(text)] => text.to_owned(),
                _ => format!("[{} left out: only text is passed on]", block["type"].as_str().unwrap_or("content")),
            };
        let mut text = Vec::from_iter(result["content"].as_array().into_iter().flatten().map(in_words)).join("\n");
        if let Some(data) = result.get("structuredContent").filter(|_| text.is_empty()) {
            text = data.to_string();
        }
        if result["isError"] == true { Err(PortError::Refused(text)) } else { Ok(text) }
    }

    async fn close(&self) {
        match self {
            Self::Program(rpc) => drop(rpc.lock().await.finish().await),
            Self::Remote(remote) => remote.close().await,
        }
    }
}
