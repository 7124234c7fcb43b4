//! The turns of one thread.

use std::collections::HashMap;
use std::sync::Arc;

use outstaff_core::scheduler::Setback;
use outstaff_core::text::first_line;
use outstaff_core::time::Timestamp;
use outstaff_core::work::UsageWindow;
use outstaff_driver::{Dialect, Incoming, KnownWindows, Rpc, report_words, tail};
use outstaff_ports::{RoundHost, TurnEnd};
use serde_json::{Value, json};

use crate::CLI;
use crate::calls::{Calls, text};

pub(crate) struct Turns {
    thread: String,
    calls: Calls,
    windows: KnownWindows,
    host: Arc<dyn RoundHost>,
    /// The number of the request that began the turn.
    begun_by: u64,
    /// The id of the turn, while it runs.
    running: Option<Value>,
    /// How it ended, until every message has been answered for.
    ended: Option<TurnEnd>,
    /// The humans' messages that Codex has yet to take or refuse, by the number of the request.
    messages: HashMap<u64, String>,
    /// Those that came too late for the turn.
    missed: Vec<String>,
    last_words: String,
}

impl Turns {
    pub(crate) fn new(thread: String, calls: Calls, windows: KnownWindows, host: Arc<dyn RoundHost>) -> Self {
        let (messages, missed, last_words) = Default::default();
        Self { thread, calls, windows, host, begun_by: 0, running: None, ended: None, messages, missed, last_words }
    }

    fn steer(&self, rpc: &mut Rpc, turn: &Value, text: &str) -> u64 {
        rpc.ask("turn/steer", json!({ "threadId": self.thread, "expectedTurnId": turn, "input": input(text) }))
    }

    fn serve(&mut self, rpc: &mut Rpc, id: Value, method: &str, request: &Value) {
        let judged = match method {
            "item/commandExecution/requestApproval" => self.calls.judge_command(request),
            "item/fileChange/requestApproval" => self.calls.judge_patch(request),
            "item/tool/call" => return rpc.answer_later(id, self.calls.call(request)),
            _ => return rpc.refuse(id),
        };
        // A refusal has no room for a reason. Any other answer than these two would allow later calls too.
        if let Err(reason) = &judged {
            self.steer(rpc, &request["turnId"], &format!("Outstaff refused your call. {reason}"));
        }
        rpc.answer(id, json!({ "decision": if judged.is_ok() { "accept" } else { "decline" } }));
    }

    /// Fails with what Codex has done without asking.
    fn note(&mut self, method: &str, params: &Value) -> Result<(), String> {
        let (item, turn, is_ours) = (&params["item"], &params["turn"], params["threadId"] == self.thread);
        match (method, text(&item["type"])) {
            ("item/started", _) => self.calls.started(item),
            ("item/completed", "commandExecution" | "fileChange") => self.calls.completed(item)?,
            ("item/completed", "agentMessage") if is_ours && !text(&item["text"]).trim().is_empty() => {
                self.last_words = text(&item["text"]).to_owned();
                report_words(&*self.host, &self.last_words);
            }
            ("account/rateLimits/updated", _) => {
                let window = |name| window(name, &params["rateLimits"][name]);
                self.windows.learn(&*self.host, ["primary", "secondary"].into_iter().filter_map(window));
            }
            ("turn/started", _) if is_ours => self.running = Some(turn["id"].clone()),
            ("turn/completed", _) if is_ours => self.end(match text(&turn["status"]) {
                "completed" => None,
                status => Some(turn["error"]["message"].as_str().unwrap_or(status)),
            }),
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, failure: Option<&str>) {
        self.running = None;
        self.ended =
            Some(failure.map_or(TurnEnd::Finished, |why| TurnEnd::Failed(format!("Codex failed: {}", tail(why)))));
    }
}

impl Dialect for Turns {
    fn title(&self) -> &str {
        CLI.title
    }

    fn prompt(&mut self, rpc: &mut Rpc, text: String) {
        self.begun_by = rpc.ask("turn/start", json!({ "threadId": self.thread, "input": input(&text) }));
    }

    fn take(&mut self, rpc: &mut Rpc, incoming: Incoming) -> Option<TurnEnd> {
        match incoming {
            Incoming::Request(id, method, request) => self.serve(rpc, id, &method, &request),
            Incoming::Notice(method, params) => {
                if let Err(deed) = self.note(&method, &params) {
                    let deed = first_line(&deed, 200);
                    let why = format!("Codex ran `{deed}` without asking. Go back to a version that is tested.");
                    return Some(TurnEnd::SetBack(Setback::Fault, why));
                }
            }
            Incoming::Reply(number, Err(why)) if number == self.begun_by => self.end(Some(&why)),
            Incoming::Reply(number, result) => {
                self.missed.extend(self.messages.remove(&number).filter(|_| result.is_err()))
            }
        }
        let end = self.ended.take_if(|_| self.messages.is_empty())?;
        if end == TurnEnd::Finished && !self.missed.is_empty() {
            let missed = std::mem::take(&mut self.missed).join("\n");
            self.prompt(rpc, missed);
            return None;
        }
        Some(end)
    }

    fn can_hear(&self) -> bool {
        self.running.is_some()
    }

    fn tell(&mut self, rpc: &mut Rpc, message: String) {
        let number = self.steer(rpc, self.running.as_ref().unwrap_or(&Value::Null), &message);
        self.messages.insert(number, message);
    }

    fn interrupt(&mut self, rpc: &mut Rpc) -> bool {
        (self.messages, self.missed) = Default::default();
        let turn = self.running.as_ref();
        turn.map(|turn| rpc.ask("turn/interrupt", json!({ "threadId": self.thread, "turnId": turn }))).is_some()
    }

    fn last_words(&mut self) -> String {
        std::mem::take(&mut self.last_words)
    }
}

fn input(text: &str) -> Value {
    json!([{ "type": "text", "text": text }])
}

fn window(name: &str, told: &Value) -> Option<UsageWindow> {
    let name = match told["windowDurationMins"].as_u64() {
        Some(300) => "five_hour",
        Some(10_080) => "seven_day",
        _ => name,
    };
    Some(UsageWindow {
        name: name.into(),
        utilization: (told["usedPercent"].as_f64()? / 100.0).clamp(0.0, 1.0),
        resets_at: told["resetsAt"].as_i64().map(|seconds| Timestamp(seconds.saturating_mul(1000))),
    })
}
