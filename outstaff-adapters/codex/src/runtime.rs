//! One person's Codex: starting or resuming a thread.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::permissions::ToolCall;
use outstaff_core::work::UsageWindow;
use outstaff_driver::{Door, KnownWindows, ModelAccess, Prices, Rpc, RpcError, RpcSession, Shelf};
use outstaff_ports::{Clock, PortError, PortResult, RoundHost, Runtime, RuntimeEvent, Session, SessionSpec, Tool};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::calls::Calls;
use crate::turns::Turns;
use crate::{CLI, PREFIX, launch};

/// What comes piece by piece also comes whole.
const UNWANTED: &[&str] = &[
    "item/agentMessage/delta",
    "item/commandExecution/outputDelta",
    "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta",
    "turn/diff/updated",
];

pub(crate) struct CodexRuntime {
    pub(crate) cli: PathBuf,
    pub(crate) access: ModelAccess,
    pub(crate) prices: Prices,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) windows: KnownWindows,
}

#[async_trait]
impl Runtime for CodexRuntime {
    async fn open(&self, mut spec: SessionSpec, host: Arc<dyn RoundHost>) -> PortResult<Box<dyn Session>> {
        let shelf = Shelf::open(launch::SHELVES, self.clock.now(), &mut spec, host.processes()).await?;
        let servers = servers_of_thread(&spec)?;
        let door = Door::open(&self.access).await?;
        let mut rpc = Rpc::new(launch::start(&self.cli, shelf.folder(), &spec, &door, host.processes()).await?);
        let proxy = door.serve().await?;
        let (thread, model) = match open_thread(&mut rpc, &spec).await {
            Ok(opened) => opened,
            Err(error) => {
                rpc.finish().await;
                return Err(error);
            }
        };
        let model = model.as_str().map_or_else(|| spec.model.clone(), Into::into);
        let id = [vec![thread.clone(), digest(&spec.identity)], servers].concat().join(".");
        host.report(RuntimeEvent::Session(shelf.session_id(&id), Some(model.clone())));
        let dialect = Turns::new(thread, Calls::new(spec, host.clone()), self.windows.clone(), host.clone());
        Ok(Box::new(RpcSession { dialect, rpc, proxy, model, prices: self.prices.clone(), host }))
    }

    /// What the last rounds were told, where it still holds. Codex could ask only for an account that is signed in.
    async fn probe_usage(&self) -> PortResult<Vec<UsageWindow>> {
        Ok(self.windows.current(self.clock.now()))
    }
}

/// In a session's id, the thread's is followed by one of these for its identity and one for each of its MCP servers, so
/// that a later round can tell what the thread knows.
fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}

/// The digests of the servers whose tools the thread has. It keeps those that it began with, so one that lacks any of
/// the round's counts as lost. A verb that it lacks is still in its shell.
fn servers_of_thread(spec: &SessionSpec) -> PortResult<Vec<String>> {
    let mut by_server = BTreeMap::<&String, BTreeSet<String>>::new();
    for Tool { name, schema, call, .. } in &spec.tools {
        if let ToolCall::Served { server, .. } = call {
            by_server.entry(server).or_default().insert(format!("{name} {schema}"));
        }
    }
    let wanted = Vec::from_iter(by_server.into_values().map(|tools| digest(&String::from_iter(tools))));
    let Some(id) = &spec.resume else { return Ok(wanted) };
    let known = Vec::from_iter(id.as_str().split('.').skip(2).map(str::to_owned));
    if wanted.iter().all(|server| known.contains(server)) {
        return Ok(known);
    }
    Err(PortError::NotFound("The thread began without some of the round's tools.".into()))
}

/// The thread's id, and its model.
async fn open_thread(rpc: &mut Rpc, spec: &SessionSpec) -> PortResult<(String, Value)> {
    let failed = |error: RpcError| error.at_start(CLI.title);
    let greeting = json!({
        "clientInfo": { "name": "outstaff", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": { "experimentalApi": true, "optOutNotificationMethods": UNWANTED },
    });
    rpc.call_at_start("initialize", greeting).await.map_err(failed)?;
    rpc.notify("initialized", Value::Null);

    let mut params = json!({
        "model": spec.model,
        "cwd": spec.work_dir.to_string_lossy(),
        "approvalPolicy": "untrusted",
        "approvalsReviewer": "user",
        "sandbox": "danger-full-access",
        "developerInstructions": spec.identity,
    });
    let resumed = spec.resume.as_ref().map(|id| id.as_str().split_once('.').unwrap_or((id.as_str(), "")));
    let opened = if let Some((thread, _)) = resumed {
        (params["threadId"], params["excludeTurns"]) = (thread.into(), true.into());
        // Whatever keeps a thread from being resumed, a new one can take over.
        rpc.call_at_start("thread/resume", params).await.map_err(|error| match error {
            RpcError::Refused(why) => PortError::NotFound(why),
            other => failed(other),
        })?
    } else {
        params["dynamicTools"] = spec.tools.iter().map(offered).collect();
        rpc.call_at_start("thread/start", params).await.map_err(failed)?
    };
    let asks_us = opened["approvalPolicy"] == "untrusted" && opened["approvalsReviewer"] == "user";
    let Some(thread) = opened["thread"]["id"].as_str().filter(|_| asks_us) else {
        let why = "Codex would not ask before each command, so it cannot be held to the permission policy. Check its \
                   settings for the whole machine, in /etc/codex.";
        return Err(PortError::NotSetUp(why.into()));
    };
    // A resumed thread keeps the instructions that it began with.
    if resumed.is_some_and(|(_, known)| !known.starts_with(&digest(&spec.identity))) {
        let text = format!("These replace your earlier instructions.\n\n{}", spec.identity);
        let item =
            json!({ "type": "message", "role": "developer", "content": [{ "type": "input_text", "text": text }] });
        rpc.call_at_start("thread/inject_items", json!({ "threadId": thread, "items": [item] }))
            .await
            .map_err(failed)?;
    }
    Ok((thread.to_owned(), opened["model"].clone()))
}

fn offered(Tool { name, about, schema, .. }: &Tool) -> Value {
    json!({ "type": "function", "name": format!("{PREFIX}{name}"), "description": about, "inputSchema": schema })
}
