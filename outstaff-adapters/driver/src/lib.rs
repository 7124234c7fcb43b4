//! What Outstaff's runtime adapters share: finding a program, talking to it, asking the policy, keeping the
//! transcript, and reaching the model without showing its credential.

mod events;
mod files;
mod json_lines;
#[cfg(feature = "network")]
mod network;
#[cfg(feature = "network")]
mod prices;
#[cfg(feature = "network")]
mod programs;
#[cfg(feature = "network")]
mod proxy;
#[cfg(feature = "network")]
mod rpc;
#[cfg(feature = "network")]
mod session;
mod shelf;
mod tail;
mod tool_calls;
mod windows;

pub use events::Events;
pub use files::write_for_round;
pub use json_lines::JsonLines;
#[cfg(feature = "network")]
pub use network::{Listener, Route, Serving};
#[cfg(feature = "network")]
pub use prices::Prices;
#[cfg(feature = "network")]
pub use programs::{Cli, Programs, START_TIMEOUT, try_out};
#[cfg(feature = "network")]
pub use proxy::{ANTHROPIC, BASE_URL, CredentialKind, Door, ModelAccess, ModelApi, OPENAI, Proxy, SECRET};
#[cfg(feature = "network")]
pub use rpc::{Incoming, Rpc, RpcError};
#[cfg(feature = "network")]
pub use session::{Dialect, RpcSession};
pub use shelf::Shelf;
pub use tail::{read_tail, tail};
pub use tool_calls::{call_tool, in_words, permit, permit_all, report_call, report_return, report_words, run_tool};
pub use windows::KnownWindows;
