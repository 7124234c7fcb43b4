//! What Outstaff's runtime adapters share: finding a program, talking to it, asking the policy, keeping the
//! transcript, and reaching the model without showing its credential.

mod events;
mod files;
mod json_lines;
mod network;
mod prices;
mod programs;
mod proxy;
mod rpc;
mod session;
mod tail;
mod tool_calls;
mod windows;

pub use events::Events;
pub use files::write_for_round;
pub use json_lines::JsonLines;
pub use network::{Listener, Route, Serving, root_cause};
pub use prices::Prices;
pub use programs::{Cli, Programs, START_TIMEOUT, try_out};
pub use proxy::{ANTHROPIC, BASE_URL, CredentialKind, Door, ModelAccess, ModelApi, OPENAI, Proxy, SECRET};
pub use rpc::{Incoming, Rpc, RpcError};
pub use session::{Dialect, RpcSession};
pub use tail::{read_tail, tail};
pub use tool_calls::{
    call_tool, in_words, permit, permit_all, report_call, report_denial, report_return, report_words, run_tool,
};
pub use windows::KnownWindows;
