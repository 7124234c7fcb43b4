//! The turns of one session.

use std::sync::Arc;

use outstaff_core::scheduler::Setback;
use outstaff_core::text::first_line;
use outstaff_driver::{Dialect, Incoming, Rpc, report_words};
use outstaff_mcp::LoopbackServer;
use outstaff_ports::{RoundHost, TurnEnd};
use serde_json::{Value, json};

use crate::calls::{Calls, text};

/// The most that is kept of one message of the model's.
const MOST_BYTES: usize = 1 << 20;

pub(crate) struct Turns {
    title: String,
    session: String,
    /// What goes before the round's first prompt.
    preface: Option<String>,
    calls: Calls,
    host: Arc<dyn RoundHost>,
    /// The number of the request whose reply ends the turn.
    begun_by: u64,
    /// What the model has said since its last call.
    saying: String,
    last_words: String,
    _server: LoopbackServer,
}

impl Turns {
    pub(crate) fn new(
        title: String,
        session: String,
        preface: Option<String>,
        calls: Calls,
        server: LoopbackServer,
        host: Arc<dyn RoundHost>,
    ) -> Self {
        let (saying, last_words) = Default::default();
        Self { title, session, preface, calls, host, begun_by: 0, saying, last_words, _server: server }
    }

    /// Fails with what the agent has done without asking.
    fn note(&mut self, update: &Value) -> Result<(), String> {
        match text(&update["sessionUpdate"]) {
            "agent_message_chunk" if self.saying.len() < MOST_BYTES => self.saying += text(&update["content"]["text"]),
            "tool_call" => {
                self.end_message();
                self.calls.updated(update)?;
            }
            "tool_call_update" => self.calls.updated(update)?,
            _ => {}
        }
        Ok(())
    }

    fn end_message(&mut self) {
        let said = std::mem::take(&mut self.saying);
        if !said.trim().is_empty() {
            report_words(&*self.host, &said);
            self.last_words = said;
        }
    }
}

impl Dialect for Turns {
    fn title(&self) -> &str {
        &self.title
    }

    fn prompt(&mut self, rpc: &mut Rpc, text: String) {
        let mut text = Vec::from_iter(self.preface.take().into_iter().chain([text])).join("\n\n");
        // An agent would take it for one of its commands. This is a space with no width, which none trims.
        if text.trim_start().starts_with('/') {
            text.insert(0, '\u{200b}');
        }
        let prompt = json!({ "sessionId": self.session, "prompt": [{ "type": "text", "text": text }] });
        self.begun_by = rpc.ask("session/prompt", prompt);
    }

    fn take(&mut self, rpc: &mut Rpc, incoming: Incoming) -> Option<TurnEnd> {
        match incoming {
            Incoming::Request(id, method, request) if method == "session/request_permission" => {
                rpc.answer_later(id, self.calls.asked(&request));
            }
            Incoming::Request(id, ..) => rpc.refuse(id),
            Incoming::Notice(method, params) if method == "session/update" => {
                let deed = self.note(&params["update"]).err()?;
                let why = format!(
                    "{} ran `{}` without asking, so it cannot be held to the permission policy. Set it up to ask, or \
                     choose another runtime.",
                    self.title,
                    first_line(&deed, 200)
                );
                return Some(TurnEnd::SetBack(Setback::Fault, why));
            }
            Incoming::Reply(number, result) if number == self.begun_by => {
                return Some(match result {
                    Ok(result) if result["stopReason"] == "end_turn" => TurnEnd::Finished,
                    Ok(result) => TurnEnd::Failed(format!("{} stopped early: {}.", self.title, result["stopReason"])),
                    Err(why) => TurnEnd::Failed(format!("{} failed: {why}", self.title)),
                });
            }
            Incoming::Notice(..) | Incoming::Reply(..) => {}
        }
        None
    }

    fn interrupt(&mut self, rpc: &mut Rpc) -> bool {
        rpc.notify("session/cancel", json!({ "sessionId": self.session }));
        true
    }

    fn last_words(&mut self) -> String {
        self.end_message();
        std::mem::take(&mut self.last_words)
    }
}
