//! Chat in a story. A message is named by its number, and all of them are in the channel `dm`.

use outstaff_core::chat::{ChatMessage, Filed, Reach, RequestKey, Target};
use outstaff_core::event::Account;
use outstaff_core::ids::{RunId, Subject, TicketKey};
use outstaff_core::protocol::{AgentMessage, HandBack, Offer, OfficeMessage};
use outstaff_core::ticket::Ticket;
use outstaff_core::work::{HandBackStatus, WorkKind};

use super::{Bed, Flavour};

const WITH_CHAT: &str = "integrations: { vcs: { adapter: local }, tracker: { adapter: local }, chat: { adapter: outside }, \
    runtime: { adapter: scripted } }";

impl Bed {
    /// The built-in workplace, with an outside chat service.
    pub(crate) fn chatty(people: &str, yaml: &str) -> Self {
        Self::new(Flavour::BuiltIn, people, &format!("{WITH_CHAT}\n{yaml}"))
    }

    pub(crate) fn message(&mut self, author: &str, id: u64, thread: Option<u64>, text: &str) -> ChatMessage {
        ChatMessage {
            id: id.to_string().into(),
            channel: "dm".into(),
            thread: thread.map(|root| root.to_string().into()),
            author: Account { login: author.into(), bot: false },
            outsider: false,
            reach: Reach::Direct,
            text: text.into(),
            unreadable: None,
            at: self.place.tick(),
        }
    }

    /// Ada writes to Sam.
    pub(crate) fn write(&mut self, id: u64, thread: Option<u64>, text: &str) {
        let message = self.message("ada", id, thread, text);
        self.say("sam", AgentMessage::ChatMessage(Box::new(message)));
    }

    /// The offer of the oldest chat session that Sam runs.
    #[track_caller]
    pub(crate) fn session(&mut self) -> Offer {
        self.running("sam", WorkKind::Chat).unwrap_or_else(|| panic!("sam is in no chat session: {:?}", self.work()))
    }

    pub(crate) fn running(&self, person: &str, kind: WorkKind) -> Option<Offer> {
        self.agents[&person.into()].running().find(|offer| offer.kind == kind).cloned()
    }

    /// Has an agent say something, and gives the office's answer or the code and message of its refusal.
    pub(crate) fn ask_office(&mut self, person: &str, message: AgentMessage) -> Result<OfficeMessage, String> {
        let frame = self.with_agent(person, |agent| agent.say(message));
        match self.agents[&person.into()].answers[&frame].clone() {
            OfficeMessage::Error(failure) => Err(format!("{}: {}", failure.code, failure.message)),
            answer => Ok(answer),
        }
    }

    fn filing(&mut self, message: AgentMessage) -> Result<Option<Filed>, String> {
        let OfficeMessage::WorkLinkResult { filed } = self.ask_office("sam", message)? else { panic!("no result") };
        Ok(filed)
    }

    /// `ost ticket create` in Sam's chat session.
    pub(crate) fn file_from_chat(&mut self, title: &str, assignee: &str, say: Option<&str>) -> Filed {
        let (run, request) = (self.session().run, RequestKey::of_title(title));
        if let Some(filed) = self.filing(AgentMessage::WorkCheck { run, request: request.clone() }).unwrap() {
            return filed;
        }
        let key = self.file_as_agent(title, assignee);
        let (ticket, say) = (self.as_read(&key), say.map(str::to_owned));
        let message = match assignee {
            "sam" => AgentMessage::WorkLink { run, request, ticket, say },
            _ => AgentMessage::WorkFileFor { run, request, ticket },
        };
        self.filing(message).unwrap().unwrap()
    }

    /// Sam creates a ticket that has a page, and tells the office nothing.
    pub(crate) fn file_as_agent(&mut self, title: &str, assignee: &str) -> TicketKey {
        let key = self.place.file("sam", |ticket| {
            (ticket.title, ticket.assignee) = (title.into(), Some(assignee.into()));
            ticket.url = Some(format!("https://tracker.test/{}", ticket.key));
        });
        self.follow_through();
        key
    }

    pub(crate) fn as_read(&self, key: &TicketKey) -> Box<Ticket> {
        Box::new(self.place.tickets[key].ticket.clone())
    }

    /// `ost work attach` in Sam's chat session.
    pub(crate) fn attach(&mut self, subject: Subject, confirmed: bool) -> Result<Filed, String> {
        self.attach_to(Target::Subject(subject), confirmed)
    }

    pub(crate) fn attach_to(&mut self, target: Target, confirmed: bool) -> Result<Filed, String> {
        let run = self.session().run;
        self.filing(AgentMessage::WorkAttach { run, target, confirmed, say: None }).map(Option::unwrap)
    }

    /// Ends Sam's chat session with this final message.
    pub(crate) fn reply(&mut self, words: &str) {
        let run = self.session().run;
        self.end_with("sam", run, HandBackStatus::Silent, words);
    }

    pub(crate) fn end_with(&mut self, person: &str, run: RunId, status: HandBackStatus, words: &str) {
        let AgentMessage::Handback(back) = super::hand_back(run, status, Vec::new()) else { unreachable!() };
        self.with_agent(person, |agent| {
            agent.end(run, AgentMessage::Handback(HandBack { summary: words.into(), ..back }))
        });
    }

    /// What was posted in chat since the last look, each as `sam in 1 @ada: words` or `sam to ada: words`.
    pub(crate) fn posts(&mut self) -> Vec<String> {
        std::mem::take(&mut self.place.posts)
    }
}
