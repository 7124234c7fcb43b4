//! Codex and the Agent Client Protocol, with the real CLIs and with stand-ins, and the client of `mcp_servers`.

mod codex;
mod mcp;
mod opencode;
mod other_agents;
mod stage;
