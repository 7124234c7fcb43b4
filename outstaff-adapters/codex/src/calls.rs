//! Codex's commands and patches, in the policy's terms and in the transcript.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use outstaff_core::permissions::ToolCall;
use outstaff_driver::{call_tool, permit_all, report_call, report_return};
use outstaff_ports::{RoundHost, SessionSpec, Tool};
use serde_json::{Value, json};

use crate::PREFIX;

const COMMAND: &str = "exec_command";
const PATCH: &str = "apply_patch";

/// Follows each call from the request for approval to its result.
pub(crate) struct Calls {
    host: Arc<dyn RoundHost>,
    work_dir: PathBuf,
    tools: Vec<Tool>,
    /// What each patch would change. The request for its approval does not say.
    patches: HashMap<String, Option<Vec<PathBuf>>>,
    allowed: HashSet<String>,
}

impl Calls {
    pub(crate) fn new(SessionSpec { work_dir, tools, .. }: SessionSpec, host: Arc<dyn RoundHost>) -> Self {
        Self { host, work_dir, tools, patches: HashMap::new(), allowed: HashSet::new() }
    }

    pub(crate) fn started(&mut self, item: &Value) {
        if item["type"] == "fileChange" {
            let touched = |change: &Value| {
                let paths = [Some(change["path"].as_str()?), change["kind"]["move_path"].as_str()];
                Some(Vec::from_iter(paths.into_iter().flatten().map(|path| self.work_dir.join(path))))
            };
            let paths = item["changes"].as_array().and_then(|all| all.iter().map(touched).collect::<Option<Vec<_>>>());
            self.patches.insert(text(&item["id"]).to_owned(), paths.map(|paths| paths.concat()));
        }
    }

    pub(crate) fn judge_command(&mut self, request: &Value) -> Result<(), String> {
        let line = unwrapped(text(&request["command"]));
        report_call(&*self.host, COMMAND, &line);
        let is_plain = request["kind"] == "command" && !line.is_empty();
        let cwd = request["cwd"].as_str().filter(|_| is_plain).map(|cwd| self.work_dir.join(cwd));
        self.judge(request, COMMAND, cwd.map(|cwd| vec![ToolCall::Shell { line, cwd }]))
    }

    pub(crate) fn judge_patch(&mut self, request: &Value) -> Result<(), String> {
        let paths = self.patches.remove(text(&request["itemId"])).flatten();
        let shown = Vec::from_iter(paths.iter().flatten().map(|path| path.to_string_lossy()));
        report_call(&*self.host, PATCH, &shown.join(", "));
        self.judge(request, PATCH, paths.map(|paths| paths.into_iter().map(ToolCall::Write).collect()))
    }

    fn judge(&mut self, request: &Value, tool: &str, calls: Option<Vec<ToolCall>>) -> Result<(), String> {
        permit_all(&*self.host, tool, calls)?;
        self.allowed.insert(text(&request["itemId"]).to_owned());
        Ok(())
    }

    /// Reports a command's or a patch's result. It fails if that took effect without having been allowed.
    pub(crate) fn completed(&mut self, item: &Value) -> Result<(), String> {
        let ok = item["status"] == "completed";
        if self.allowed.remove(text(&item["id"])) {
            report_return(&*self.host, ok, text(&item["aggregatedOutput"]));
        } else if ok || (item["status"] == "failed" && item["processId"].is_string()) {
            return Err(item["command"].as_str().map_or(PATCH.into(), unwrapped));
        }
        Ok(())
    }

    /// The answer to a call of one of the round's tools. Codex does not ask about those, so they are judged here.
    pub(crate) fn call(&self, request: &Value) -> impl Future<Output = Value> + use<> {
        let name = text(&request["tool"]).strip_prefix(PREFIX);
        let tool = self.tools.iter().find(|tool| Some(&*tool.name) == name).cloned();
        let (host, options) = (self.host.clone(), request["arguments"].clone());
        async move {
            let called = match tool {
                Some(tool) => call_tool(host, tool, options).await,
                None => Err("This round has no such tool.".to_owned()),
            };
            let (success, text) = (called.is_ok(), called.unwrap_or_else(|why| why));
            json!({ "success": success, "contentItems": [{ "type": "inputText", "text": text }] })
        }
    }
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The line that the model wrote, which Codex hands to a shell.
fn unwrapped(command: &str) -> String {
    let is_shell = |program: &str| {
        let is_the_systems = Path::new(program).parent().is_some_and(|dir| dir == "/bin" || dir == "/usr/bin");
        is_the_systems && ["sh", "bash", "zsh"].iter().any(|shell| Path::new(program).ends_with(shell))
    };
    match shlex::split(command).as_deref() {
        Some([program, option, line]) if is_shell(program) && option == "-c" => line.clone(),
        _ => command.to_owned(),
    }
}
