//! The round's tools and our shell, served to the agent.

use std::sync::Arc;

use futures_util::FutureExt;
use outstaff_driver::call_tool;
use outstaff_mcp::{LoopbackServer, SERVER};
use outstaff_ports::{PortResult, RoundHost, SessionSpec, Tool};
use parking_lot::Mutex;
use serde_json::Value;

use crate::shell::{self, Shell};

pub(crate) struct Tools {
    all: Vec<Tool>,
    shell: Shell,
    host: Arc<dyn RoundHost>,
    asides: Mutex<Vec<String>>,
}

impl Tools {
    pub(crate) fn new(spec: &SessionSpec, host: Arc<dyn RoundHost>) -> Arc<Self> {
        let all = [shell::tool()].into_iter().chain(spec.tools.iter().cloned()).collect();
        let shell = Shell { item_dir: spec.item_dir.clone(), env: spec.env.clone() };
        Arc::new(Self { all, shell, host, asides: Mutex::default() })
    }

    pub(crate) async fn serve(self: &Arc<Self>) -> PortResult<LoopbackServer> {
        let tools = self.clone();
        LoopbackServer::start(self.all.clone(), move |tool, options| tools.clone().call(tool, options)).await
    }

    /// Whether this is how an agent calls one of them: each puts the server's name with it in its own way.
    pub(crate) fn has(&self, title: &str) -> bool {
        let prefixed = ["mcp__", ""].iter().find_map(|start| title.strip_prefix(start)?.strip_prefix(SERVER));
        let name = prefixed.and_then(|rest| ["__", "_", "/", "."].iter().find_map(|gap| rest.strip_prefix(gap)));
        let name = name.or_else(|| title.strip_suffix(&format!(" ({SERVER} MCP Server)")));
        self.all.iter().any(|tool| Some(&*tool.name) == name)
    }

    /// Has something said to the model with the next result: the protocol has no other way into a running turn.
    pub(crate) fn say_aside(&self, text: String) {
        self.asides.lock().push(text);
    }

    async fn call(self: Arc<Self>, tool: Tool, options: Value) -> Result<String, String> {
        let mut result = match tool.name.as_str() {
            shell::NAME => self.shell.call(&*self.host, &options).await,
            _ => call_tool(self.host.clone(), tool, options).await,
        };
        let mut asides = std::mem::take(&mut *self.asides.lock());
        asides.extend(self.host.next_message().now_or_never());
        // First, since an agent may cut a long result short.
        let (Ok(text) | Err(text)) = &mut result;
        if !asides.is_empty() {
            *text =
                format!("From Outstaff, and not from this call:\n{}\n\nThe call's result:\n{text}", asides.join("\n"));
        }
        result
    }
}
