//! Putting tool calls to the policy, and into the transcript.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use outstaff_core::permissions::{ToolCall, Verdict};
use outstaff_core::text::clip;
use outstaff_core::verbs::Answer;
use outstaff_core::work::TranscriptEntry;
use outstaff_ports::{RoundHost, RuntimeEvent, Tool};
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;

use crate::tail;

const WORDS_CHARS: usize = 8_000;
const INPUT_CHARS: usize = 2_000;

/// Asks the policy, a panic in which is a denial. A denial goes into the transcript and is given in words.
pub fn permit(host: &dyn RoundHost, call: &ToolCall) -> Result<(), String> {
    match catch_unwind(AssertUnwindSafe(|| host.judge(call))) {
        Ok(Verdict::Allow) => Ok(()),
        Ok(Verdict::Deny { rule, reason }) => Err(report_denial(host, rule, &reason)),
        Err(_) => Err(report_denial(host, "runtime.unjudged", "This call could not be judged. Try a simpler one.")),
    }
}

/// Asks the policy about all that a call of a runtime's own tool touches. `None`, for a call that is not understood,
/// is a denial.
pub fn permit_all(host: &dyn RoundHost, tool: &str, calls: Option<Vec<ToolCall>>) -> Result<(), String> {
    match calls.filter(|calls| !calls.is_empty()) {
        Some(calls) => calls.iter().try_for_each(|call| permit(host, call)),
        None => {
            let reason = format!("This call of `{tool}` is not one that can be judged. Use another tool.");
            Err(report_denial(host, "runtime.unknown_tool", &reason))
        }
    }
}

/// Judges a call of one of the round's tools, runs it, and puts it into the transcript. Both results are for the model.
pub async fn call_tool(host: Arc<dyn RoundHost>, tool: Tool, options: Value) -> Result<String, String> {
    report_call(&*host, &tool.name, &options.to_string());
    permit(&*host, &tool.call)?;
    let result = run_tool(host.clone(), tool, options).await;
    report_return(&*host, result.is_ok(), result.as_ref().unwrap_or_else(|error| error));
    result
}

/// Only runs it, for a runtime that has asked and tells of it by itself.
pub async fn run_tool(host: Arc<dyn RoundHost>, tool: Tool, options: Value) -> Result<String, String> {
    // In a task of its own, so that the model gets an answer even if the verb panics.
    let running = AbortOnDropHandle::new(tokio::spawn(async move { host.run_verb(&tool.name, options).await }));
    Ok(in_words(&running.await.map_err(|_| "The tool broke down.")?.map_err(|failure| failure.message)?))
}

/// An answer's text, with the links that it does not mention.
pub fn in_words(answer: &Answer) -> String {
    let unmentioned = answer.links.iter().filter(|&link| !answer.text.contains(link));
    Vec::from_iter([&answer.text].into_iter().chain(unmentioned).map(String::as_str)).join("\n")
}

/// Puts a denial into the transcript, and gives it in words.
fn report_denial(host: &dyn RoundHost, rule: &str, reason: &str) -> String {
    let reason = clip(reason, INPUT_CHARS);
    host.report(RuntimeEvent::Step(TranscriptEntry::Denied { rule: rule.into(), reason: reason.to_string() }));
    format!("Denied by the rule `{rule}`: {reason}")
}

/// Puts what the model said into the transcript.
pub fn report_words(host: &dyn RoundHost, text: &str) {
    host.report(RuntimeEvent::Step(TranscriptEntry::Said { text: clip(text, WORDS_CHARS).into() }));
}

/// Puts a call into the transcript, with the start of its input.
pub fn report_call(host: &dyn RoundHost, tool: &str, input: &str) {
    let (tool, input) = (clip(tool, INPUT_CHARS).into(), clip(input, INPUT_CHARS).into());
    host.report(RuntimeEvent::Step(TranscriptEntry::Called { tool, input }));
}

/// Puts the end of a call into the transcript, with the end of its output.
pub fn report_return(host: &dyn RoundHost, ok: bool, output: &str) {
    host.report(RuntimeEvent::Step(TranscriptEntry::Returned { ok, output: tail(output) }));
}
