//! A conversation with one Claude Code process.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use outstaff_driver::{JsonLines, KnownWindows, Prices, Proxy, START_TIMEOUT, report_words, run_tool, tail};
use outstaff_ports::{
    PortError, PortResult, RoundHost, RuntimeEvent, Session, SessionSpec, Stop, Tool, Turn, TurnEnd, TurnResult,
};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::frames::{self, Block, Frame, Hook, Message, Outcome, Reply, Request};
use crate::tools::ToolCalls;
use crate::usage::TurnMeter;
use crate::{launch, messages};

/// How long the CLI has to obey an interrupt, or to exit.
const GRACE: Duration = Duration::from_secs(5);

const HOOK_TIMEOUT_SECONDS: u32 = 30;

const HANDSHAKE_ID: &str = "initialize";

const UPDATE: &str = "Update it with `claude update`; 2.1.358 is known to work.";

pub(crate) struct ClaudeSession {
    /// `None` once it has ended.
    running: Option<Running>,
    host: Arc<dyn RoundHost>,
    tools: Arc<[Tool]>,
    calls: ToolCalls,
    windows: KnownWindows,
    prices: Prices,
    meter: TurnMeter,
    /// An interrupted or failed turn's result has no text of the model's.
    last_words: String,
    interrupts: u32,
    stopping: bool,
}

struct Running {
    cli: JsonLines,
    proxy: Proxy,
    /// Each gives the frame that answers a request to the verbs' server.
    answers: JoinSet<Value>,
}

/// What someone is waiting for.
enum Awaited {
    Handshake(Reply),
    Result(Outcome),
    /// The turn must end so, since a budget cannot count it.
    Uncounted(TurnEnd),
    /// The CLI has ended, or has dropped the prompt.
    Nothing,
}

impl ClaudeSession {
    /// Returns once the CLI has promised to ask before every tool call.
    pub(crate) async fn start(
        cli: JsonLines,
        proxy: Proxy,
        spec: SessionSpec,
        host: Arc<dyn RoundHost>,
        windows: KnownWindows,
        prices: Prices,
    ) -> PortResult<Self> {
        let hook = json!({ "hookCallbackIds": ["policy"], "timeout": HOOK_TIMEOUT_SECONDS, "onFailure": "block" });
        let manifest = json!({ "initializeResult": outstaff_mcp::greeting(None), "toolsListResult": outstaff_mcp::listing(&spec.tools) });
        let initialize = json!({
            "subtype": "initialize",
            "appendSystemPrompt": spec.identity,
            // Otherwise a resumed session keeps the identity that it began with.
            "systemPromptSnapshot": false,
            "skills": launch::skills(&spec.work_dir),
            "sdkMcpServers": [outstaff_mcp::SERVER],
            // It spares the CLI three questions before its first model call.
            "sdkMcpServerManifests": { outstaff_mcp::SERVER: manifest },
            "hooks": { "PreToolUse": [hook], messages::HOOK: [{ "hookCallbackIds": ["messages"] }] },
        });
        cli.send(&frames::request(HANDSHAKE_ID, initialize));
        let mut session = Self {
            running: Some(Running { cli, proxy, answers: JoinSet::new() }),
            calls: ToolCalls::new(&spec, host.clone()),
            host,
            tools: spec.tools.into(),
            windows,
            prices,
            meter: TurnMeter::default(),
            last_words: String::new(),
            interrupts: 0,
            stopping: false,
        };
        let refusal = match timeout(START_TIMEOUT, session.serve()).await {
            Ok(Awaited::Handshake(reply)) => check_handshake(reply).err(),
            Ok(Awaited::Result(outcome)) => Some(start_failure(&outcome)),
            Ok(Awaited::Nothing | Awaited::Uncounted(_)) => {
                Some(PortError::NotSetUp(format!("Claude Code did not start ({}).\n{UPDATE}", session.finish().await)))
            }
            Err(_) => Some(PortError::Unavailable("Claude Code did not answer within a minute of starting.".into())),
        };
        let Some(refusal) = refusal else { return Ok(session) };
        session.finish().await;
        Err(refusal)
    }

    /// Answers and reports the CLI's frames until one comes that is waited for. Safe to cancel.
    async fn serve(&mut self) -> Awaited {
        while let Some(Running { cli, answers, .. }) = &mut self.running {
            let line = tokio::select! {
                line = cli.next() => line,
                Some(Ok(answer)) = answers.join_next() => {
                    cli.send(&answer);
                    continue;
                }
                Some(question) = self.meter.due() => {
                    cli.send(&question);
                    continue;
                }
            };
            let Some(line) = line else { break };
            match Frame::parse(&line) {
                Frame::Request(id, _) if self.stopping => {
                    cli.send(&frames::refusal(&id, "The round is being stopped."))
                }
                Frame::Request(id, Request::HookCallback { input: Hook::BeforeCall(input) }) => {
                    cli.send(&frames::answer(&id, self.calls.decide(input)))
                }
                Frame::Request(id, Request::HookCallback { input: Hook::AfterCalls { agent_id, .. } }) => {
                    cli.send(&frames::answer(&id, messages::answer(&*self.host, agent_id.is_some())))
                }
                Frame::Request(id, Request::McpMessage { message }) => {
                    let (tools, host) = (self.tools.clone(), self.host.clone());
                    answers.spawn(async move {
                        let answer = outstaff_mcp::answer(message, &tools, |tool, input| run_tool(host, tool, input));
                        // A notification gets one too, as the request around it waits.
                        let answer = answer.await.unwrap_or(json!({ "jsonrpc": "2.0", "id": 0, "result": {} }));
                        frames::answer(&id, json!({ "mcp_response": answer }))
                    });
                }
                Frame::Request(id, Request::Unknown) => {
                    cli.send(&frames::refusal(&id, "Outstaff does not know this request."))
                }
                Frame::Reply(reply) if reply.request_id == HANDSHAKE_ID => return Awaited::Handshake(reply),
                Frame::Reply(Reply { response: Some(response), .. }) if !response.cancelled.is_empty() => break,
                Frame::Result(outcome) => return Awaited::Result(outcome),
                Frame::Init(init) => {
                    self.host.report(RuntimeEvent::Session(init.session_id, init.model));
                }
                Frame::Retry(retry) => tracing::warn!(retry.attempt, retry.error_status, "retrying a model call"),
                Frame::Assistant(message) => self.hear(message, true),
                Frame::User(message) => self.hear(message, false),
                Frame::RateLimits(limits) => self.windows.learn(&*self.host, limits.windows()),
                Frame::Reply(reply) => {
                    let Some(so_far) = self.meter.read(reply) else { continue };
                    let so_far = Vec::from_iter(so_far.into_iter().map(|used| self.prices.apply(used)));
                    let uncounted = self.prices.uncounted(&so_far).filter(|_| !self.stopping);
                    self.host.report(RuntimeEvent::Spent(so_far));
                    if let Some(end) = uncounted {
                        return Awaited::Uncounted(end);
                    }
                }
                Frame::Unknown => {}
            }
        }
        Awaited::Nothing
    }

    fn hear(&mut self, Message { message, parent_tool_use_id, error }: Message, from_assistant: bool) {
        self.meter.step();
        let is_model_speaking = from_assistant && parent_tool_use_id.is_none() && error.is_none();
        for block in message.content {
            match block {
                Block::Text { text } if is_model_speaking && !text.trim().is_empty() => {
                    report_words(&*self.host, &text);
                    self.last_words = text;
                }
                Block::ToolUse { id, name, input } => self.calls.asked(&id, &name, &input),
                Block::ToolResult { tool_use_id, is_error, content } => {
                    self.calls.returned(&tool_use_id, !is_error, &content)
                }
                Block::Text { .. } | Block::Other => {}
            }
        }
    }

    fn send(&self, frame: &Value) {
        if let Some(running) = &self.running {
            running.cli.send(frame);
        }
    }

    /// The turn's result, or `None` if none will come.
    async fn result(&mut self) -> Option<Outcome> {
        if let Awaited::Result(outcome) = self.serve().await { Some(outcome) } else { None }
    }

    /// Asks the CLI to stop, which ends its command and keeps the session; failing that, ends the round's processes.
    async fn interrupt(&mut self) -> Option<Outcome> {
        self.interrupts += 1;
        let interrupt = json!({ "subtype": "interrupt", "cancel_queued": true });
        self.send(&frames::request(&format!("interrupt-{}", self.interrupts), interrupt));
        self.stopping = true;
        let outcome = timeout(GRACE, self.result()).await.ok().flatten();
        self.stopping = false;
        match (&outcome, &mut self.running) {
            (Some(_), Some(running)) => running.answers.shutdown().await,
            _ => {
                self.running = None;
                self.host.processes().end().await;
            }
        }
        outcome
    }

    /// Closes the way to the model, lets the CLI exit, and says how it did.
    async fn finish(&mut self) -> String {
        let Some(cli) = self.running.take().map(|running| running.cli) else { return "it had already ended".into() };
        timeout(GRACE, cli.finish()).await.unwrap_or_else(|_| "it closed its output and did not exit".into())
    }

    fn failure(&self, outcome: &Outcome) -> TurnEnd {
        match self.running.as_ref().and_then(|running| running.proxy.trouble()) {
            Some(setback @ TurnEnd::SetBack(..)) => setback,
            _ => TurnEnd::Failed(format!("Claude Code failed: {}", tail(&outcome.cause()))),
        }
    }
}

#[async_trait]
impl Session for ClaudeSession {
    async fn turn(&mut self, turn: Turn, stop: Stop) -> TurnResult {
        self.last_words.clear();
        self.running.iter().for_each(|running| running.proxy.begin_turn());
        let (end, outcome) = if stop.is_raised() {
            (TurnEnd::Interrupted, None)
        } else {
            let question = self.meter.start();
            self.send(&question);
            self.send(&frames::prompt(&turn.prompt));
            match stop.unless_raised(self.serve()).await {
                Some(Awaited::Result(outcome)) if outcome.is_success() => (TurnEnd::Finished, Some(outcome)),
                Some(Awaited::Result(outcome)) => (self.failure(&outcome), Some(outcome)),
                Some(Awaited::Uncounted(end)) => (end, self.interrupt().await),
                Some(Awaited::Handshake(_) | Awaited::Nothing) => {
                    (TurnEnd::Failed(format!("Claude Code ended mid-turn ({}).", self.finish().await)), None)
                }
                None => (TurnEnd::Interrupted, self.interrupt().await),
            }
        };
        let Outcome { result, model_usage_since_last_result: usage, .. } = outcome.unwrap_or_default();
        let final_words = result.filter(|text| end == TurnEnd::Finished && !text.is_empty());
        let message = final_words.unwrap_or_else(|| std::mem::take(&mut self.last_words));
        let usage = Vec::from_iter(usage.into_iter().map(|(model, tokens)| self.prices.apply(tokens.of(model))));
        let uncounted = self.prices.uncounted(&usage).filter(|_| end == TurnEnd::Finished);
        TurnResult { end: uncounted.unwrap_or(end), message, usage }
    }

    async fn close(&mut self) {
        self.finish().await;
    }
}

/// An older CLI takes the hook without complaint, and then runs a call when the hook fails.
fn check_handshake(reply: Reply) -> PortResult<()> {
    if let Some(error) = reply.error {
        return Err(PortError::NotSetUp(format!("Claude Code refused to start a session: {}\n{UPDATE}", tail(&error))));
    }
    let handshake = reply.response.unwrap_or_default();
    if handshake.hooks_applied && handshake.hook_on_failure_supported {
        return Ok(());
    }
    let version = handshake.claude_code_version.map(|version| format!(" ({version})")).unwrap_or_default();
    Err(PortError::NotSetUp(format!("This Claude Code{version} cannot be held to the permission policy. {UPDATE}")))
}

fn start_failure(outcome: &Outcome) -> PortError {
    let cause = tail(&outcome.cause());
    match outcome.startup_failure_reason.as_deref() {
        Some("resume_target_not_found") => PortError::NotFound(cause),
        None if cause.contains("No conversation found") => PortError::NotFound(cause),
        _ => PortError::NotSetUp(format!("Claude Code did not start: {cause}")),
    }
}
