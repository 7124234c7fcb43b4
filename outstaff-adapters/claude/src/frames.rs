//! The frames that the CLI sends, with only the fields that we use, and those that we send.

use std::collections::BTreeMap;
use std::path::PathBuf;

use outstaff_core::ids::{ModelName, SessionId};
use serde::Deserialize;
use serde_json::{Value, from_slice, json};
use uuid::Uuid;

use crate::usage::{RateLimits, Tokens};

pub(crate) enum Frame {
    /// It asks something of us, and waits for the answer to this id.
    Request(String, Request),
    Reply(Reply),
    Init(Init),
    Retry(Retry),
    Assistant(Message),
    User(Message),
    RateLimits(RateLimits),
    Result(Outcome),
    Unknown,
}

impl Frame {
    /// Never fails: whoever waits for a request's answer or a turn's result must get one, even if it is unreadable.
    pub(crate) fn parse(line: &[u8]) -> Self {
        // Read apart from the rest, so that the fields that we do not use are skipped unseen. They can be large, and
        // can hold half of a surrogate pair where the CLI cut a text.
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Head {
            r#type: String,
            subtype: String,
            request_id: String,
        }
        #[derive(Deserialize)]
        struct Body<T> {
            #[serde(alias = "request", alias = "response", alias = "rate_limit_info")]
            body: T,
        }
        let head: Head = from_slice(line).unwrap_or_default();
        let frame = match (head.r#type.as_str(), head.subtype.as_str()) {
            ("control_request", _) => {
                Ok(Self::Request(head.request_id, from_slice(line).map_or(Request::Unknown, |Body { body }| body)))
            }
            ("result", _) => Ok(Self::Result(from_slice(line).unwrap_or_else(Outcome::unreadable))),
            ("control_response", _) => from_slice(line).map(|Body { body }| Self::Reply(body)),
            ("rate_limit_event", _) => from_slice(line).map(|Body { body }| Self::RateLimits(body)),
            ("system", "init") => from_slice(line).map(Self::Init),
            ("system", "api_retry") => from_slice(line).map(Self::Retry),
            ("assistant", _) => from_slice(line).map(Self::Assistant),
            ("user", _) => from_slice(line).map(Self::User),
            _ => Ok(Self::Unknown),
        };
        frame.unwrap_or(Self::Unknown)
    }
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub(crate) enum Request {
    HookCallback {
        input: Hook,
    },
    McpMessage {
        message: Value,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Hook {
    /// A tool is about to be called.
    BeforeCall(HookInput),
    /// The calls of one answer have ended, and the model is about to be asked again.
    AfterCalls {
        #[serde(rename = "hook_event_name")]
        _event: AfterCalls,
        /// Set in a subagent's.
        agent_id: Option<String>,
    },
}

/// A call that cannot be read must be refused, and not taken for this.
#[derive(Deserialize)]
pub(crate) enum AfterCalls {
    PostToolBatch,
}

#[derive(Deserialize)]
pub(crate) struct HookInput {
    pub(crate) tool_use_id: String,
    pub(crate) tool_name: String,
    pub(crate) tool_input: Value,
    /// Follows the shell's `cd`.
    pub(crate) cwd: PathBuf,
}

#[derive(Deserialize)]
pub(crate) struct Reply {
    pub(crate) request_id: String,
    pub(crate) response: Option<Response>,
    pub(crate) error: Option<String>,
}

/// The fields of the replies to `initialize`, `interrupt` and `get_usage`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Response {
    pub(crate) hooks_applied: bool,
    pub(crate) hook_on_failure_supported: bool,
    pub(crate) claude_code_version: Option<String>,
    /// The prompts that were withdrawn before their turn began, and so get no result.
    pub(crate) cancelled: Vec<String>,
    /// What the session has used. Its shape may change, which must not make a reply unreadable.
    pub(crate) session: Value,
}

#[derive(Deserialize)]
pub(crate) struct Init {
    pub(crate) session_id: SessionId,
    pub(crate) model: Option<ModelName>,
}

#[derive(Deserialize)]
pub(crate) struct Retry {
    pub(crate) attempt: u32,
    pub(crate) error_status: Option<u16>,
}

#[derive(Deserialize)]
pub(crate) struct Message {
    pub(crate) message: Content,
    /// Set in a subagent's.
    pub(crate) parent_tool_use_id: Option<String>,
    /// Set when the CLI made the message up, to tell of an error.
    pub(crate) error: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Content {
    pub(crate) content: Vec<Block>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Block {
    Text {
        text: String,
    },
    ToolUse {
        id: String,
        name: String,
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        #[serde(default)]
        is_error: bool,
        /// A text, or a list of blocks.
        #[serde(default)]
        content: Value,
    },
    #[serde(other)]
    Other,
}

/// The end of a turn, or of a start that failed.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Outcome {
    /// Its `subtype` is `success` even after an error of the API's.
    pub(crate) is_error: bool,
    pub(crate) terminal_reason: Option<String>,
    pub(crate) startup_failure_reason: Option<String>,
    pub(crate) result: Option<String>,
    pub(crate) errors: Vec<String>,
    /// The other figures run on across turns and resumes.
    pub(crate) model_usage_since_last_result: BTreeMap<ModelName, Tokens>,
}

impl Outcome {
    fn unreadable(error: serde_json::Error) -> Self {
        Self { is_error: true, errors: vec![format!("Its result could not be read: {error}.")], ..Self::default() }
    }

    pub(crate) fn is_success(&self) -> bool {
        !self.is_error && self.terminal_reason.as_deref().is_none_or(|reason| reason == "completed")
    }

    /// What went wrong, in the CLI's words.
    pub(crate) fn cause(&self) -> String {
        let said = self.result.iter().filter(|_| self.is_error).chain(&self.errors).map(String::as_str);
        let said = Vec::from_iter(said).join(" ");
        if said.is_empty() { self.terminal_reason.clone().unwrap_or_else(|| "It gave no reason.".into()) } else { said }
    }
}

pub(crate) fn request(id: &str, request: Value) -> Value {
    json!({ "type": "control_request", "request_id": id, "request": request })
}

pub(crate) fn answer(id: &str, response: Value) -> Value {
    json!({ "type": "control_response", "response": { "subtype": "success", "request_id": id, "response": response } })
}

pub(crate) fn refusal(id: &str, error: &str) -> Value {
    json!({ "type": "control_response", "response": { "subtype": "error", "request_id": id, "error": error } })
}

/// Without `client_composed`, the CLI would read the file of an `@path` and obey a leading `/command`.
pub(crate) fn prompt(text: &str) -> Value {
    let message = json!({ "role": "user", "content": text });
    let id = Uuid::new_v4().to_string();
    json!({ "type": "user", "uuid": id, "message": message, "parent_tool_use_id": null, "client_composed": true })
}
