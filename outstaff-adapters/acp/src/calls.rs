//! The calls of the agent's own tools, in the policy's terms and in the transcript.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use outstaff_core::permissions::ToolCall;
use outstaff_driver::{permit_all, report_call, report_return};
use outstaff_ports::RoundHost;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::tools::Tools;

/// How long a request for permission waits for the update that says what the call touches.
const DETAILS_WITHIN: Duration = Duration::from_secs(10);

/// The kinds of call that change something.
const ACTING: &[&str] = &["execute", "edit", "delete", "move"];

pub(crate) struct Calls {
    work_dir: PathBuf,
    tools: Arc<Tools>,
    host: Arc<dyn RoundHost>,
    open: HashMap<String, Call>,
    /// The calls that were allowed and have ended. An agent may say so twice.
    done: HashSet<String>,
}

/// All that has been told of a call so far, which comes in pieces.
#[derive(Default)]
struct Call {
    name: String,
    kind: String,
    command: Option<(String, PathBuf)>,
    paths: Vec<PathBuf>,
    is_allowed: bool,
    /// Takes whether it is allowed, once that can be judged.
    asking: Option<oneshot::Sender<bool>>,
}

impl Calls {
    pub(crate) fn new(work_dir: PathBuf, tools: Arc<Tools>, host: Arc<dyn RoundHost>) -> Self {
        Self { work_dir, tools, host, open: HashMap::new(), done: HashSet::new() }
    }

    /// The answer to a request for permission. It is only ever for this once.
    pub(crate) fn asked(&mut self, request: &Value) -> impl Future<Output = Value> + use<> {
        let (asking, judged) = oneshot::channel();
        self.merge(&request["toolCall"]).asking = Some(asking);
        self.judge(text(&request["toolCall"]["toolCallId"]));
        let options = request["options"].as_array().cloned().unwrap_or_default();
        async move {
            let is_allowed = tokio::time::timeout(DETAILS_WITHIN, judged).await == Ok(Ok(true));
            let kind = if is_allowed { "allow_once" } else { "reject_once" };
            match options.iter().find(|option| option["kind"] == kind) {
                Some(option) => json!({ "outcome": { "outcome": "selected", "optionId": option["optionId"] } }),
                None => json!({ "outcome": { "outcome": "cancelled" } }),
            }
        }
    }

    /// Takes in an update. It fails with a call's name if that changed something without having been allowed.
    pub(crate) fn updated(&mut self, update: &Value) -> Result<(), String> {
        let (id, status) = (text(&update["toolCallId"]), text(&update["status"]));
        self.merge(update);
        self.judge(id);
        let ended = matches!(status, "completed" | "failed").then(|| self.open.remove(id)).flatten();
        // Our own tools are judged and reported when they are called.
        let Some(call) = ended.filter(|call| !self.tools.has(&call.name)) else { return Ok(()) };
        if call.is_allowed {
            self.done.insert(id.to_owned());
            let texts =
                update["content"].as_array().into_iter().flatten().filter_map(|it| it["content"]["text"].as_str());
            report_return(&*self.host, status == "completed", &Vec::from_iter(texts).join("\n"));
        } else if status == "completed" && ACTING.contains(&&*call.kind) && !self.done.contains(id) {
            return Err(call.command.map_or(call.name, |(line, _)| line));
        }
        Ok(())
    }

    fn merge(&mut self, told: &Value) -> &mut Call {
        let (call, input) = (self.open.entry(text(&told["toolCallId"]).to_owned()).or_default(), &told["rawInput"]);
        // Later titles describe the call, where the first names its tool.
        if call.name.is_empty() {
            call.name = text(&told["title"]).to_owned();
        }
        if let Some(kind) = told["kind"].as_str() {
            call.kind = kind.to_owned();
        }
        if let Some(line) = input["command"].as_str() {
            let cwd = input["cwd"].as_str().or(input["workdir"].as_str());
            call.command =
                Some((line.into(), cwd.map_or_else(|| self.work_dir.clone(), |cwd| self.work_dir.join(cwd))));
        }
        let places = ["locations", "content"].into_iter().flat_map(|key| told[key].as_array()).flatten();
        for path in places.filter_map(|place| place["path"].as_str()).map(|path| self.work_dir.join(path)) {
            if !call.paths.contains(&path) {
                call.paths.push(path);
            }
        }
        call
    }

    /// Answers the call's request for permission, if it has one and enough is known.
    fn judge(&mut self, id: &str) {
        let Some(call) = self.open.get_mut(id).filter(|call| call.asking.as_ref().is_some_and(|it| !it.is_closed()))
        else {
            return;
        };
        let paths = call.paths.iter().cloned();
        let (gist, needs) = match (call.kind.as_str(), call.command.clone()) {
            _ if self.tools.has(&call.name) => return call.answer(true),
            ("execute", Some((line, cwd))) => (line.clone(), Some(vec![ToolCall::Shell { line, cwd }])),
            ("execute", None) => return,
            ("read" | "search" | "edit" | "delete" | "move", _) if call.paths.is_empty() => return,
            ("read" | "search", _) => (call.shown(), Some(paths.map(ToolCall::Read).collect())),
            ("edit" | "delete" | "move", _) => (call.shown(), Some(paths.map(ToolCall::Write).collect())),
            ("think" | "fetch", _) => (String::new(), Some(vec![ToolCall::Other(call.kind.clone())])),
            _ => (call.shown(), None),
        };
        report_call(&*self.host, &call.name, &gist);
        let permitted = permit_all(&*self.host, &call.name, needs);
        call.answer(permitted.is_ok());
        // A refusal has no room for a reason.
        if let Err(reason) = permitted {
            self.tools.say_aside(format!("Your call of `{}` was refused. {reason}", call.name));
        }
    }
}

impl Call {
    fn answer(&mut self, is_allowed: bool) {
        self.is_allowed = self.asking.take().is_some_and(|asking| asking.send(is_allowed).is_ok()) && is_allowed;
    }

    fn shown(&self) -> String {
        Vec::from_iter(self.paths.iter().map(|path| path.to_string_lossy())).join(", ")
    }
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
