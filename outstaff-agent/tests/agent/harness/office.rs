//! The office's end of the connection, for a test to script.

use async_trait::async_trait;
use outstaff_core::ids::ItemId;
use outstaff_core::protocol::{AgentMessage, Frame, FrameId, Offer, OfficeMessage, WorkState};
use outstaff_core::work::TranscriptEntry;
use outstaff_ports::{AgentEnd, OfficeEnd, OfficeLink, PortResult, connection};
use tokio::sync::mpsc;

use super::soon;

pub(crate) struct Door(pub(super) mpsc::UnboundedSender<OfficeEnd>);

#[async_trait]
impl OfficeLink for Door {
    async fn connect(&self) -> PortResult<AgentEnd> {
        let (agent, office) = connection();
        let _ = self.0.send(office);
        Ok(agent)
    }
}

/// Waits for the next message that fits a pattern, and gives its frame's id with what the pattern picks out.
macro_rules! hear {
    ($office:expr, $pattern:pat => $picked:expr) => {
        $office.hear(|message| if let $pattern = message.clone() { Some($picked) } else { None }).await
    };
}
pub(crate) use hear;

pub(crate) struct Office {
    end: OfficeEnd,
    /// What was heard while something else was waited for, prompts and usage aside. It was answered with `ok`.
    pub(crate) overheard: Vec<AgentMessage>,
}

impl Office {
    pub(super) fn new(end: OfficeEnd) -> Self {
        Self { end, overheard: Vec::new() }
    }

    pub(crate) fn send(&self, message: OfficeMessage) {
        self.end.0.send(Frame { id: "office".into(), reply_to: None, message });
    }

    pub(crate) fn reply(&self, to: FrameId, message: OfficeMessage) {
        self.end.0.send(Frame { id: "office".into(), reply_to: Some(to), message });
    }

    pub(crate) async fn hear<T>(&mut self, pick: impl Fn(&AgentMessage) -> Option<T>) -> (FrameId, T) {
        loop {
            let Frame { id, message, .. } = soon(self.end.1.next()).await.expect("the agent stays connected");
            if let Some(picked) = pick(&message) {
                return (id, picked);
            }
            self.reply(id, OfficeMessage::Ok {});
            let is_prompt = |step: &TranscriptEntry| matches!(step, TranscriptEntry::Asked { .. });
            if !matches!(&message, AgentMessage::Transcript { entries, .. } if entries.iter().all(is_prompt))
                && !matches!(message, AgentMessage::Spent { .. })
            {
                self.overheard.push(message);
            }
        }
    }

    /// All that the agent says until it hangs up, unanswered.
    pub(crate) async fn until_hangup(&mut self) -> Vec<AgentMessage> {
        let mut said = Vec::new();
        while let Some(frame) = soon(self.end.1.next()).await {
            said.push(frame.message);
        }
        said
    }

    /// Offers work, and lets the agent have it.
    pub(crate) async fn give(&mut self, offer: &Offer) {
        self.send(OfficeMessage::Offer(Box::new(offer.clone())));
        let (id, run) = hear!(self, AgentMessage::Accept { run, .. } => run);
        assert_eq!(run, offer.run);
        self.reply(id, OfficeMessage::Accepted { acts: Vec::new() });
    }

    /// Takes in a round's hand-back or failure, and says that its item now stands so.
    pub(crate) async fn take_end(&mut self, state: WorkState) -> AgentMessage {
        let (id, end) = hear!(self, end @ (AgentMessage::Handback(_) | AgentMessage::Fail { .. }) => end);
        self.reply(id, OfficeMessage::Ok {});
        self.answer_status(|_| state).await;
        end
    }

    pub(crate) async fn answer_status(&mut self, state: impl Fn(ItemId) -> WorkState) {
        let (id, items) = hear!(self, AgentMessage::WorkStatus { items } => items);
        self.reply(
            id,
            OfficeMessage::WorkStates { states: items.into_iter().map(|item| (item, state(item))).collect() },
        );
    }

    pub(crate) async fn take_hand_back(&mut self) -> outstaff_core::protocol::HandBack {
        match self.take_end(WorkState::Open).await {
            AgentMessage::Handback(hand_back) => hand_back,
            other => panic!("{other:?}"),
        }
    }

    pub(crate) async fn take_failure(&mut self) -> String {
        match self.take_end(WorkState::Open).await {
            AgentMessage::Fail { error, .. } => error,
            other => panic!("{other:?}"),
        }
    }
}
