//! The team's `mcp_servers`, whose tools an agent passes on to its runtime.

use async_trait::async_trait;
use outstaff_core::round::Env;
use serde_json::Value;

use crate::{PortResult, Process, Secret};

/// Where a server is.
pub enum ToolEndpoint {
    /// A program that has been started.
    Program(Process),
    /// On the network.
    Address {
        /// Its address.
        url: String,
        /// What to send with each request.
        headers: Vec<(String, Secret)>,
        /// The variables that say how this machine reaches the network.
        env: Env,
    },
}

/// A tool as its server describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct ServedTool {
    /// The server's name for it.
    pub name: String,
    /// What it does.
    pub about: String,
    /// The JSON Schema of its options.
    pub schema: Value,
    /// Whether the server says that it changes nothing.
    pub only_reads: bool,
}

/// Speaks the servers' protocol.
#[async_trait]
pub trait ToolConnector: Send + Sync {
    /// Greets a server, and asks for its tools. The caller limits the time.
    async fn connect(&self, endpoint: ToolEndpoint) -> PortResult<(Box<dyn ToolServer>, Vec<ServedTool>)>;
}

/// One round's connection to a server.
#[async_trait]
pub trait ToolServer: Send + Sync {
    /// Calls a tool, and gives its answer as text. `Refused` is the tool's own error. The caller limits the time.
    async fn call(&self, tool: &str, options: Value) -> PortResult<String>;

    /// Tells the server that the round is over.
    async fn close(&self);
}
