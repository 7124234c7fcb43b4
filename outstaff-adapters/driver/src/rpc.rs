//! JSON-RPC with a program, in which both sides ask.

use std::time::Duration;

use outstaff_ports::{PortError, Process};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::{JsonLines, START_TIMEOUT, tail};

const METHOD_NOT_FOUND: i32 = -32601;

/// How long a program has to exit once its input is closed.
const EXIT_WITHIN: Duration = Duration::from_secs(3);

/// What a program sends.
#[derive(Debug)]
pub enum Incoming {
    /// It waits for the answer to this id. A method, and its parameters.
    Request(Value, String, Value),
    /// A method that needs no answer, and its parameters.
    Notice(String, Value),
    /// The answer to our request of this number, or the message of its error.
    Reply(u64, Result<Value, String>),
}

/// Why a request has no result.
#[derive(Debug)]
pub enum RpcError {
    /// The program refused it, with these words.
    Refused(String),
    /// The program has ended, in this way.
    Ended(String),
    /// The program took too long.
    Silent,
}

impl RpcError {
    /// As the reason that a session of the program with this title did not start.
    pub fn at_start(self, title: &str) -> PortError {
        match self {
            Self::Refused(why) => PortError::NotSetUp(format!("{title} refused to start a session: {why}")),
            Self::Ended(how) => PortError::NotSetUp(format!("{title} did not start ({how}).")),
            Self::Silent => PortError::Unavailable(format!("{title} did not answer within a minute of starting.")),
        }
    }
}

/// Our end of the conversation.
pub struct Rpc {
    /// `None` once it has ended.
    lines: Option<JsonLines>,
    asked: u64,
    answers: JoinSet<Value>,
}

impl Rpc {
    /// Takes over a program's streams.
    pub fn new(process: Process) -> Self {
        Self { lines: Some(JsonLines::new(process)), asked: 0, answers: JoinSet::new() }
    }

    fn send(&self, mut frame: Value) {
        frame["jsonrpc"] = "2.0".into();
        self.lines.iter().for_each(|lines| lines.send(&frame));
    }

    /// Sends a request, and gives the number that its reply will have.
    pub fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.asked += 1;
        self.send(json!({ "id": self.asked, "method": method, "params": params }));
        self.asked
    }

    /// Sends a notification.
    pub fn notify(&self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Answers a request.
    pub fn answer(&self, id: Value, result: Value) {
        self.send(json!({ "id": id, "result": result }));
    }

    /// Answers a request once this is worked out. Others are served meanwhile.
    pub fn answer_later(&mut self, id: Value, result: impl Future<Output = Value> + Send + 'static) {
        self.answers.spawn(async move { json!({ "id": id, "result": result.await }) });
    }

    /// Answers a request with an error.
    pub fn refuse(&self, id: Value) {
        self.send(
            json!({ "id": id, "error": { "code": METHOD_NOT_FOUND, "message": "Outstaff does not serve this." } }),
        );
    }

    /// The next message, or `None` once the program's output has ended. Safe to cancel.
    pub async fn next(&mut self) -> Option<Incoming> {
        loop {
            let lines = self.lines.as_mut()?;
            tokio::select! {
                line = lines.next() => if let Some(incoming) = parse(&line?) { return Some(incoming) },
                Some(Ok(answer)) = self.answers.join_next() => self.send(answer),
            }
        }
    }

    /// Sends a request and waits for its reply. Meanwhile notifications are dropped, and requests but `ping` refused.
    pub async fn call(&mut self, method: &str, params: Value) -> Result<Value, RpcError> {
        let asked = self.ask(method, params);
        while let Some(incoming) = self.next().await {
            match incoming {
                Incoming::Reply(number, result) if number == asked => return result.map_err(RpcError::Refused),
                Incoming::Request(id, method, _) if method == "ping" => self.answer(id, json!({})),
                Incoming::Request(id, ..) => self.refuse(id),
                Incoming::Reply(..) | Incoming::Notice(..) => {}
            }
        }
        Err(RpcError::Ended(self.finish().await))
    }

    /// As [`call`](Self::call), with the patience that a start gets.
    pub async fn call_at_start(&mut self, method: &str, params: Value) -> Result<Value, RpcError> {
        timeout(START_TIMEOUT, self.call(method, params)).await.unwrap_or(Err(RpcError::Silent))
    }

    /// Closes the program's input, waits a little for it to end, and says how it did.
    pub async fn finish(&mut self) -> String {
        self.answers.abort_all();
        let Some(lines) = self.lines.take() else { return "it had already ended".into() };
        timeout(EXIT_WITHIN, lines.finish()).await.unwrap_or_else(|_| "it did not exit".into())
    }
}

fn parse(line: &[u8]) -> Option<Incoming> {
    // Read apart from the rest, which can hold half of a surrogate pair where the program cut a text. Whoever waits
    // for an answer must get one all the same.
    #[derive(Deserialize)]
    struct Head {
        id: Option<Value>,
        method: Option<String>,
    }
    let Head { id, method } = serde_json::from_slice(line).ok()?;
    let mut frame = serde_json::from_slice(line).ok().filter(Value::is_object).unwrap_or_else(|| json!({}));
    Some(match (id, method) {
        (Some(id), Some(method)) => Incoming::Request(id, method, frame["params"].take()),
        (None, Some(method)) => Incoming::Notice(method, frame["params"].take()),
        (id, None) => {
            let error = tail(frame["error"]["message"].as_str().unwrap_or("Its answer could not be read."));
            Incoming::Reply(id?.as_u64()?, frame.get_mut("result").map(Value::take).ok_or(error))
        }
    })
}
