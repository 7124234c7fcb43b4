//! Passing humans' messages to the model between two of its steps.

use futures_util::FutureExt;
use outstaff_ports::RoundHost;
use serde_json::{Value, json};

/// The hook that the CLI calls when a step's tools have ended.
pub(crate) const HOOK: &str = "PostToolBatch";

/// The CLI shows the model only the start of a hook's text of over 10,000 characters. Further messages wait a step.
const ENOUGH_CHARS: usize = 1500;

/// The hook's answer, with the messages that are waiting. They are for the agent, and not for its subagents.
pub(crate) fn answer(host: &dyn RoundHost, in_subagent: bool) -> Value {
    let mut text = String::new();
    while !in_subagent
        && text.chars().count() < ENOUGH_CHARS
        && let Some(message) = host.next_message().now_or_never()
    {
        text += &format!("{message}\n");
    }
    if text.is_empty() {
        return json!({});
    }
    json!({ "hookSpecificOutput": { "hookEventName": HOOK, "additionalContext": text } })
}
