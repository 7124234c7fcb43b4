//! What Outstaff's runtime adapters share: talking to a program, asking the policy, keeping the transcript.

mod files;
mod json_lines;
mod tail;
mod tool_calls;

pub use files::write_for_round;
pub use json_lines::JsonLines;
pub use tail::{read_tail, tail};
pub use tool_calls::{permit, report_call, report_denial, report_return, report_words};
