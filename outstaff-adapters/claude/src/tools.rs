//! Claude Code's tool calls, in the policy's terms and in the transcript.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use outstaff_core::permissions::ToolCall;
use outstaff_driver::{permit_all, report_call, report_return};
use outstaff_ports::{RoundHost, SessionSpec};
use serde_json::{Value, json};

use crate::frames::HookInput;

/// What the CLI puts before the name of one of the round's tools.
const PREFIX: &str = "mcp__ost__";

/// What a search through a directory passes over. A file that is named is searched all the same, if the policy agrees.
const UNSEARCHED: &str = "!.env !.env[-._]* !*.env !*.key !*.pem !*.p12 !*.pfx !*.ppk !id_rsa* !id_dsa* !id_ecdsa* \
    !id_ed25519* !.ssh !.netrc !.git-credentials";

/// Follows each call from the model's asking to its result.
pub(crate) struct ToolCalls {
    host: Arc<dyn RoundHost>,
    home: PathBuf,
    /// What a call of each of the round's tools is to the policy.
    served: HashMap<String, ToolCall>,
    /// The calls that have no result yet, by the CLI's id.
    open: HashMap<String, Standing>,
}

#[derive(PartialEq)]
enum Standing {
    Asked,
    Denied,
}

impl ToolCalls {
    pub(crate) fn new(spec: &SessionSpec, host: Arc<dyn RoundHost>) -> Self {
        let home = spec.env.get(OsStr::new("HOME")).map(PathBuf::from).unwrap_or_default();
        let served = spec.tools.iter().map(|tool| (tool.name.clone(), tool.call.clone())).collect();
        Self { host, home, served, open: HashMap::new() }
    }

    /// The model's message and the hook both tell of a call, in either order.
    pub(crate) fn asked(&mut self, id: &str, tool: &str, input: &Value) {
        self.open.entry(id.into()).or_insert_with(|| {
            let verb = tool.strip_prefix(PREFIX);
            let gist = ["command", "file_path", "pattern", "skill"].iter().find_map(|key| input[key].as_str());
            let gist = gist.filter(|_| verb.is_none()).map_or_else(|| input.to_string(), str::to_owned);
            report_call(&*self.host, verb.unwrap_or(tool), &gist);
            Standing::Asked
        });
    }

    /// The hook's answer. It always states a decision: the CLI would leave an empty one to its own rules.
    pub(crate) fn decide(&mut self, hook: HookInput) -> Value {
        self.asked(&hook.tool_use_id, &hook.tool_name, &hook.tool_input);
        let permitted = permit_all(&*self.host, &hook.tool_name, self.in_policy_terms(&hook));
        let mut decision = json!({ "hookEventName": "PreToolUse", "permissionDecision": "allow" });
        if let Err(reason) = permitted {
            self.open.insert(hook.tool_use_id, Standing::Denied);
            decision["permissionDecision"] = "deny".into();
            decision["permissionDecisionReason"] = reason.into();
        } else if hook.tool_name == "Grep" && hook.tool_input.is_object() {
            let mut input = hook.tool_input;
            input["glob"] = format!("{} {UNSEARCHED}", input["glob"].as_str().unwrap_or_default()).trim().into();
            decision["updatedInput"] = input;
        }
        json!({ "hookSpecificOutput": decision })
    }

    pub(crate) fn returned(&mut self, id: &str, ok: bool, content: &Value) {
        if self.open.remove(id) == Some(Standing::Asked) {
            let blocks = content.as_array().into_iter().flatten().map(|block| &block["text"]);
            let texts = [content].into_iter().chain(blocks).filter_map(Value::as_str);
            report_return(&*self.host, ok, &Vec::from_iter(texts).join("\n"));
        }
    }

    /// All that the call needs permission for; `None` for a tool or an input that we do not know.
    fn in_policy_terms(&self, HookInput { tool_name, tool_input, cwd, .. }: &HookInput) -> Option<Vec<ToolCall>> {
        let text = |key: &str| tool_input[key].as_str();
        let searched = || self.resolve(cwd, text("path").unwrap_or_default());
        Some(match tool_name.as_str() {
            "Bash" => vec![ToolCall::Shell { line: text("command")?.into(), cwd: cwd.clone() }],
            "Read" => vec![ToolCall::Read(self.resolve(cwd, text("file_path")?))],
            "Edit" | "Write" => vec![ToolCall::Write(self.resolve(cwd, text("file_path")?))],
            // A pattern can lead out of the directory, or be absolute.
            "Glob" => {
                let parts = Path::new(text("pattern")?).components();
                let fixed = parts.take_while(|part| !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']));
                vec![ToolCall::Read(searched().join(PathBuf::from_iter(fixed)).components().collect())]
            }
            // A filter can single out the files that may not be read.
            "Grep" => {
                let filters = text("glob").unwrap_or_default().split([' ', ',']);
                let named = filters.filter(|filter| !filter.is_empty() && !filter.starts_with('!'));
                let named = named.map(|filter| searched().join(filter.trim_start_matches('/')));
                [searched()].into_iter().chain(named).map(ToolCall::Read).collect()
            }
            "Skill" => vec![ToolCall::Other(tool_name.clone())],
            other => vec![self.served.get(other.strip_prefix(PREFIX)?)?.clone()],
        })
    }

    /// A path as the CLI reads it.
    fn resolve(&self, cwd: &Path, path: &str) -> PathBuf {
        let path = Path::new(path.trim());
        path.strip_prefix("~").map_or_else(|_| cwd.join(path), |rest| self.home.join(rest)).components().collect()
    }
}
