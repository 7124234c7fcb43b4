//! `ost chat HANDLE` at a terminal: lines go to the agent, and what it says is shown as it comes.

use std::io::IsTerminal;

use outstaff_adapters::web::ApiClient;
use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::scheduler::Hold;
use outstaff_core::text::{as_typed, printable};
use outstaff_core::work::WorkKind;
use outstaff_ports::{OfficeQueries, VerbRunner};
use serde_json::{Map, Value, json};
use tokio::sync::mpsc;

use crate::args::Globals;
use crate::output::{BOLD, DIM, Outcome, write_out};
use crate::state::StateDir;

/// How many earlier messages a conversation opens with.
const SHOWN_FIRST: usize = 10;

/// More than can come between two looks.
const LOOKED_AT: usize = 200;

/// Whether a call of `ost chat` is one to follow: it has no message, or someone is watching for the reply. A program
/// gets its answer at once.
pub(super) fn is_wanted(globals: &Globals, options: &Map<String, Value>) -> bool {
    let is_watched = std::io::stdout().is_terminal() || !options.contains_key("message");
    !globals.json && !options.contains_key("history") && is_watched
}

struct Conversation {
    office: ApiClient,
    acting_as: Option<String>,
    handle: String,
    /// The thread that the next line goes in.
    thread: Option<String>,
    /// The latest message that has been looked at.
    last: Option<String>,
    /// The message of ours that has had no reply.
    unanswered: Option<String>,
}

pub(super) async fn hold(globals: &Globals, options: Map<String, Value>) -> Result<Outcome, Failure> {
    let text = |name| options.get(name).and_then(Value::as_str).map(str::to_owned);
    let mut talk = Conversation {
        office: StateDir::find(globals)?.office()?,
        acting_as: globals.acting_as.clone(),
        handle: text("handle").unwrap_or_default().trim_start_matches('@').to_lowercase(),
        thread: text("thread"),
        last: None,
        unanswered: None,
    };
    let earlier = talk.history(SHOWN_FIRST, None).await?;
    talk.last = earlier.last().map(id_of);
    if let Some(message) = text("message") {
        talk.send(&message).await?;
    } else {
        if std::io::stdin().is_terminal() {
            earlier.iter().for_each(show);
            aside(&format!("You are writing to {}. /new starts a new thread, and Ctrl-D leaves.", talk.handle));
        }
        talk.follow(typed_lines()).await?;
    }
    talk.await_reply().await.map(|()| Outcome::Nothing)
}

fn typed_lines() -> mpsc::UnboundedReceiver<String> {
    let (sender, lines) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let lines = std::io::BufRead::split(std::io::stdin().lock(), b'\n').map_while(Result::ok);
        let typed = |line: Vec<u8>| as_typed(&String::from_utf8_lossy(&line)).trim().to_owned();
        lines.map(typed).try_for_each(|line| sender.send(line))
    });
    lines
}

impl Conversation {
    async fn follow(&mut self, mut lines: mpsc::UnboundedReceiver<String>) -> Result<(), Failure> {
        loop {
            tokio::select! {
                line = lines.recv() => match line.as_deref() {
                    None => return Ok(()),
                    Some("") => {}
                    Some("/new") => self.thread = None,
                    Some(line) => match self.send(line).await {
                        Err(failure) if failure.code == "option.too_long" => aside(&failure.message),
                        sent => sent?,
                    },
                },
                messages = self.history(LOOKED_AT, self.last.as_deref().or(Some("none"))) => self.take_in(&messages?),
            }
        }
    }

    /// Returns once the last message has a reply, or will get none for now.
    async fn await_reply(&mut self) -> Result<(), Failure> {
        while self.unanswered.is_some() {
            let items = self.office.items(Some(Handle::new(&self.handle))).await?;
            let mut sessions = items.iter().filter(|item| item.kind == WorkKind::Chat && item.reason.is_none());
            let (before, session) = (self.last.clone(), sessions.next());
            self.take_in(&self.history(LOOKED_AT, before.as_deref()).await?);
            let news = match session {
                _ if self.last != before => continue,
                Some(session) if session.hold == Some(Hold::Paused) => "is paused, and answers after `ost resume`",
                Some(session) if matches!(session.hold, Some(Hold::Quota { .. } | Hold::Stopped)) => {
                    "cannot answer for now, and `ost status` says why"
                }
                Some(_) => continue,
                None if self.is_being_answered().await? => continue,
                None => "has no reply for now",
            };
            aside(&format!("{} {news}.", self.handle));
            break;
        }
        Ok(())
    }

    async fn is_being_answered(&self) -> Result<bool, Failure> {
        let items = self.office.items(Some(Handle::new(&self.handle))).await?;
        Ok(items.iter().any(|item| item.kind == WorkKind::Chat && item.reason.is_none()))
    }

    async fn send(&mut self, message: &str) -> Result<(), Failure> {
        let sent = self.call(json!({ "handle": self.handle, "message": message, "thread": self.thread })).await?;
        self.thread = sent["thread"].as_str().map(str::to_owned);
        self.unanswered = Some(id_of(&sent));
        Ok(())
    }

    /// Shows what the agent has said since the last look.
    fn take_in(&mut self, messages: &[Value]) {
        let after = |id: &Option<String>| messages.iter().position(|it| Some(id_of(it)) == *id).map_or(0, |at| at + 1);
        let is_theirs = |message: &&Value| message["seen"].is_null();
        messages[after(&self.last)..].iter().filter(is_theirs).for_each(show);
        let asked = after(&self.unanswered);
        if asked > 0 && messages[asked..].iter().filter(is_theirs).any(|it| it["thread"] == json!(self.thread)) {
            self.unanswered = None;
        }
        self.last = messages.last().map(id_of).or(self.last.take());
    }

    async fn history(&self, limit: usize, after: Option<&str>) -> Result<Vec<Value>, Failure> {
        let options = json!({ "handle": self.handle, "history": true, "limit": limit, "wait_after": after });
        Ok(serde_json::from_value(self.call(options).await?).unwrap_or_default())
    }

    async fn call(&self, options: Value) -> Result<Value, Failure> {
        Ok(self.office.run("chat", options, self.acting_as.clone()).await?.data)
    }
}

fn id_of(message: &Value) -> String {
    message["id"].as_str().unwrap_or_default().to_owned()
}

/// Later lines are indented, so that none can pass for another's message.
fn show(message: &Value) {
    let text = |name: &str| printable(message[name].as_str().unwrap_or_default()).into_owned();
    write_out(&format!("{BOLD}{}{BOLD:#}: {}\n", text("author"), text("body").trim_end().replace('\n', "\n  ")));
}

fn aside(words: &str) {
    write_out(&format!("{DIM}{}{DIM:#}\n", printable(words)));
}
