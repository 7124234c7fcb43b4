//! The rules of a chat session.

use crate::chat::{ChatMessage, Origin, RequestKey};
use crate::failure::Failure;
use crate::ids::{Login, Subject};
use crate::protocol::Offer;
use crate::team::Team;
use crate::ticket::{Status, Ticket};
use crate::work::WorkKind;

use super::Deeds;

/// How many earlier messages a chat session is shown.
pub const MESSAGES_SHOWN: usize = 10;

const LONGEST_SAY: usize = 200;

impl Offer {
    /// The first message that this answers, if it is a chat session.
    pub fn chat_origin(&self) -> Option<&Origin> {
        self.context.origins.first().filter(|_| self.kind == WorkKind::Chat)
    }
}

/// Of a thread's messages, those that a resumed session has not been given: what came after the last request to it.
pub fn since_last_request(team: &Team, mut thread: Vec<ChatMessage>) -> Vec<ChatMessage> {
    let known = thread.iter().rposition(|message| message.is_request(team)).map_or(0, |at| at + 1);
    thread.split_off(known)
}

/// The line of `--say`, if it can be a first reply.
pub fn first_reply(say: Option<String>) -> Result<Option<String>, Failure> {
    match say.as_deref().map(str::trim) {
        Some(line) if line.contains(['\n', '\r']) || line.chars().nth(LONGEST_SAY).is_some() => Err(Failure::new(
            "option.too_long",
            format!("`--say` is one line of at most {LONGEST_SAY} characters. Shorten it; nothing was filed."),
        )),
        line => Ok(line.map(str::to_owned)),
    }
}

/// Whether a ticket that a chat session filed is for its own agent, the one with this account, to start on.
pub fn is_own_work(ticket: &Ticket, own: Option<&Login>) -> bool {
    own.is_some() && ticket.assignee.as_ref() == own && matches!(ticket.status, Status::Ready | Status::Active)
}

impl Deeds {
    /// Refuses a request that this run has filed. One that an earlier run filed is answered as it was then, so that
    /// a run which repeats another can go on.
    pub fn check_new(&self, request: &RequestKey) -> Result<(), Failure> {
        let Some(filed) = self.requests.iter().find(|filed| filed.request == *request) else { return Ok(()) };
        let what = filed.item.filter(|_| matches!(filed.subject, Subject::Conversation(_)));
        let what = what.map_or_else(|| filed.subject.to_string(), |item| item.to_string());
        Err(Failure::new("request.repeated", format!("That request is filed already, as {what}. Nothing was added.")))
    }
}
