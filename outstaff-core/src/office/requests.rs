//! What an agent's relay and its verbs ask of the office, and get an answer to.

use super::reads::{Ready, all};
use super::{Office, RecordKey};
use crate::chat::{Filed, RequestKey, Target};
use crate::failure::Failure;
use crate::ids::{Handle, RunId};
use crate::protocol::{AgentMessage as Said, OfficeMessage as Reply};
use crate::work::WorkKind;

impl Office {
    /// Ready once what such a message needs from the store is in memory.
    pub(super) fn look_up_for_request(&mut self, person: &Handle, message: &Said) -> Ready {
        match message {
            Said::WorkLink { run, ticket, .. }
            | Said::WorkFileFor { run, ticket, .. }
            | Said::Assigning { run, ticket, .. } => {
                all([self.stored(RecordKey::Ticket(ticket.key.clone())), self.thread_of_run(person, *run)])
            }
            Said::WorkAttach { run, target: Target::Item(id), .. } => {
                all([self.stored(RecordKey::Item(*id)), self.thread_of_run(person, *run)])
            }
            Said::WorkQueue { run, .. } | Said::WorkAttach { run, .. } | Said::Session { run, .. } => {
                self.thread_of_run(person, *run)
            }
            Said::QuestionAnswer { id, .. } => self.stored(RecordKey::Item(id.0)),
            _ => Ok(()),
        }
    }

    fn thread_of_run(&mut self, person: &Handle, run: RunId) -> Ready {
        let session = self.open_run(person, run).filter(|item| item.kind == WorkKind::Chat);
        session.map(|item| item.subject.clone()).map_or(Ok(()), |subject| self.stored_thread(person, &subject))
    }

    /// Any other message is taken as a repeat, and changes nothing.
    pub(super) fn grant(&mut self, person: &Handle, message: Said) -> Result<Reply, Failure> {
        let filing = match &message {
            Said::WorkCheck { run, .. } | Said::WorkQueue { run, .. } | Said::WorkAttach { run, .. } => Some(*run),
            _ => None,
        };
        let reply = self.carry_out_request(person, message);
        // These refusals tell the session to say something, so its final message must be posted.
        let asks_for_words = |refusal: &Failure| refusal.code == "work.in_review" || refusal.code == "request.too_many";
        if let Some(run) = filing.filter(|_| reply.as_ref().is_err_and(asks_for_words)) {
            self.edit_item(run.item, |session| session.owes_reply = true);
        }
        reply
    }

    fn carry_out_request(&mut self, person: &Handle, message: Said) -> Result<Reply, Failure> {
        let filed = |filed| Reply::WorkLinkResult { filed: Some(filed) };
        match message {
            Said::ChatMessage(message) => self.take_message(person, *message).map(|()| Reply::Ok {}),
            Said::WorkCheck { run, request } => {
                self.check_request(person, run, &request).map(|filed| Reply::WorkLinkResult { filed })
            }
            Said::WorkLink { run, request, ticket, say } => self
                .file(person, run, &request, |office, session| {
                    Ok(office.link_work(session, request.clone(), *ticket, say.as_deref()))
                })
                .map(filed),
            Said::WorkFileFor { run, request, ticket } => self
                .file(person, run, &request, |office, session| {
                    Ok(Filed {
                        request: request.clone(),
                        subject: office.adopt(session, *ticket),
                        item: None,
                        reply: None,
                    })
                })
                .map(filed),
            Said::WorkQueue { run, title, body, say } => {
                let request = RequestKey::of_title(&title);
                self.file(person, run, &request, |office, session| {
                    Ok(office.queue_work(session, request.clone(), (&title, &body), say.as_deref()))
                })
                .map(filed)
            }
            Said::WorkAttach { run, target, confirmed, say } => self
                .file(person, run, &RequestKey::of_work(&target), |office, session| {
                    office.attach(session, &target, confirmed, say.as_deref())
                })
                .map(filed),
            Said::Assigning { run, ticket, to } => self.assigning(person, run, *ticket, &to).map(|()| Reply::Ok {}),
            Said::Ask { run, key, to, question } => self.ask(person, run, key, (&to, &question)),
            Said::QuestionAnswer { id, answer } => self.answer(person, id, &answer),
            Said::Roster {} => Ok(Reply::Roster { people: self.presence() }),
            _ => Ok(Reply::Ok {}),
        }
    }
}
