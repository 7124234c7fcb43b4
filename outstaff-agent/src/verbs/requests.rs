//! A chat session's filing: `ost work queue`, `ost work attach`, and the office's part in `ost ticket create`.

use outstaff_core::chat::{Filed, RequestKey, Target};
use outstaff_core::failure::Failure;
use outstaff_core::protocol::{AgentMessage, OfficeMessage};
use outstaff_core::round::{first_reply, is_own_work};
use outstaff_core::ticket::Ticket;
use outstaff_core::verbs::{Answer, WorkAttach, WorkQueue, answers, lookup};

use super::unexpected;
use crate::round::Host;

impl Host {
    /// What an earlier run filed a request as, if one did.
    pub(super) async fn check_request(&self, request: &RequestKey) -> Result<Option<Filed>, Failure> {
        self.ask_about(request, AgentMessage::WorkCheck { run: self.offer.run, request: request.clone() }).await
    }

    /// Tells the office of the ticket that a request has become.
    pub(super) async fn link(
        &self,
        request: RequestKey,
        ticket: &Ticket,
        say: Option<String>,
    ) -> Result<Filed, Failure> {
        let (run, key, ticket) = (self.offer.run, request.clone(), Box::new(ticket.clone()));
        let message = if is_own_work(&ticket, self.desk.person.identities.tracker.as_ref()) {
            AgentMessage::WorkLink { run, request, ticket, say }
        } else {
            AgentMessage::WorkFileFor { run, request, ticket }
        };
        self.file(&key, message).await
    }

    pub(super) async fn work_queue(&self, WorkQueue { title, body, say }: WorkQueue) -> Result<Answer, Failure> {
        if self.desk.workplace.tracker.is_some() {
            return Err(Failure::new("work.has_tracker", "The team has a tracker. File it with `ost ticket create`."));
        }
        let (run, request, say) = (self.offer.run, RequestKey::of_title(&title), first_reply(say)?);
        let message = AgentMessage::WorkQueue { run, title, body: body.unwrap_or_default(), say };
        Ok(answers::request_filed(&self.file(&request, message).await?))
    }

    pub(super) async fn work_attach(&self, options: WorkAttach) -> Result<Answer, Failure> {
        let target = match options.target.trim().parse() {
            Ok(item) => Target::Item(item),
            Err(_) => Target::Subject(lookup::subject(&self.desk.team, &options.target)?),
        };
        let (run, request, say) = (self.offer.run, RequestKey::of_work(&target), first_reply(options.say)?);
        let message = AgentMessage::WorkAttach { run, target, confirmed: options.confirmed, say };
        Ok(answers::request_filed(&self.file(&request, message).await?))
    }

    async fn file(&self, request: &RequestKey, message: AgentMessage) -> Result<Filed, Failure> {
        self.ask_about(request, message).await?.ok_or_else(unexpected)
    }

    async fn ask_about(&self, request: &RequestKey, message: AgentMessage) -> Result<Option<Filed>, Failure> {
        self.deeds.lock().check_new(request)?;
        let OfficeMessage::WorkLinkResult { filed } = self.ask_office(message).await? else { return Err(unexpected()) };
        self.deeds.lock().requests.extend(filed.clone());
        Ok(filed)
    }
}
