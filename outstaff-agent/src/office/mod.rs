//! The agent's side of the protocol: messages are kept, and sent again on each connection, until they are answered.

mod connect;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use connect::Connection;
use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::protocol::{AgentMessage, Frame, FrameId, OfficeMessage};
use outstaff_ports::{Clock, FrameSender, OfficeLink, Secret};
use parking_lot::Mutex;
use tokio::sync::oneshot;

pub(crate) struct OfficeClient {
    handle: Handle,
    token: Secret,
    link: Arc<dyn OfficeLink>,
    clock: Arc<dyn Clock>,
    line: Mutex<Line>,
}

#[derive(Default)]
struct Line {
    sender: Option<FrameSender<AgentMessage>>,
    last_id: u64,
    unanswered: BTreeMap<u64, (AgentMessage, oneshot::Sender<OfficeMessage>)>,
    closed: bool,
}

fn frame(id: u64, message: AgentMessage) -> Frame<AgentMessage> {
    Frame { id: id.to_string().into(), reply_to: None, message }
}

impl Line {
    fn send(&mut self, message: AgentMessage) -> u64 {
        self.last_id += 1;
        if let Some(sender) = &self.sender {
            sender.send(frame(self.last_id, message));
        }
        self.last_id
    }
}

impl OfficeClient {
    pub(crate) fn new(handle: Handle, token: Secret, link: Arc<dyn OfficeLink>, clock: Arc<dyn Clock>) -> Self {
        Self { handle, token, link, clock, line: Mutex::default() }
    }

    /// Sends a message that must arrive, and gives the answer. It is sent whether or not that is awaited.
    pub(crate) fn ask(&self, message: AgentMessage) -> impl Future<Output = Result<OfficeMessage, Failure>> + use<> {
        let (answer, answered) = oneshot::channel();
        let mut line = self.line.lock();
        if !line.closed {
            let id = line.send(message.clone());
            line.unanswered.insert(id, (message, answer));
        }
        async {
            match answered.await {
                Ok(OfficeMessage::Error(failure)) => Err(failure),
                Ok(answer) => Ok(answer),
                Err(_) => Err(Failure::new("agent.stopped", "The agent stopped before the office answered.")),
            }
        }
    }

    /// Sends a message that must arrive, without waiting for it to.
    pub(crate) fn tell(&self, message: AgentMessage) {
        drop(self.ask(message));
    }

    /// Sends a message that is of no use later, if there is a connection.
    pub(crate) fn mention(&self, message: AgentMessage) {
        self.line.lock().send(message);
    }

    /// Takes in the answer to the frame with this id.
    pub(crate) fn answered(&self, id: &FrameId, answer: OfficeMessage) {
        let asked = id.as_str().parse().ok().and_then(|id| self.line.lock().unanswered.remove(&id));
        if let Some((_, asker)) = asked
            && let Err(OfficeMessage::Error(failure)) = asker.send(answer)
        {
            tracing::warn!(code = %failure.code, %failure, "the office refused a message");
        }
    }

    /// Sends from now on through `sender`, beginning with all that is unanswered.
    pub(crate) fn resume(&self, sender: FrameSender<AgentMessage>) {
        let mut line = self.line.lock();
        for (&id, (message, _)) in &line.unanswered {
            sender.send(frame(id, message.clone()));
        }
        line.sender = Some(sender);
    }

    pub(crate) fn hang_up(&self) {
        self.line.lock().sender = None;
    }

    /// Hangs up for good. Whoever waits for an answer is told that none will come.
    pub(crate) fn close(&self) {
        *self.line.lock() = Line { closed: true, ..Line::default() };
    }
}
