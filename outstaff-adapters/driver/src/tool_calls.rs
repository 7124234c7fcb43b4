//! Putting tool calls to the policy, and into the transcript.

use std::panic::{AssertUnwindSafe, catch_unwind};

use outstaff_core::permissions::{ToolCall, Verdict};
use outstaff_core::text::clip;
use outstaff_core::work::TranscriptEntry;
use outstaff_ports::{RoundHost, RuntimeEvent};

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

/// Puts a denial into the transcript, and gives it in words.
pub fn report_denial(host: &dyn RoundHost, rule: &str, reason: &str) -> String {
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
