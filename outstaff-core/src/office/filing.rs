//! A chat session files the requests of its message, each once.

use super::Office;
use crate::chat::wording::{self, Link, WorkLine};
use crate::chat::{Filed, RequestKey};
use crate::failure::Failure;
use crate::ids::{Handle, ItemId, Login, RunId, Subject};
use crate::protocol::RefRole;
use crate::scheduler::{Item, Wakes};
use crate::team::{Member, System};
use crate::text::{clip, first_line};
use crate::ticket::Ticket;
use crate::work::{Feedback, FeedbackKind, ItemStatus, JournalKind, Trigger, WorkKind};
use crate::world::TicketRecord;

/// More than this from one message is a session that has run away.
const MOST_REQUESTS: usize = 30;

const LONGEST_REQUEST: usize = 16_000;

const DO_THE_TICKET: &str = "A human asked for this ticket in chat, and it is yours. Do what it asks, and hand it back \
    for review. Your final message is posted in their thread.";

const DO_THE_REQUEST: &str = "A human asked for this in chat. Do the one request that you summed up, even if the \
    message has others. Your final message is posted in their thread.";

impl Office {
    /// Has a chat session file a request, unless it has already.
    pub(super) fn file(
        &mut self,
        person: &Handle,
        run: RunId,
        request: &RequestKey,
        file: impl FnOnce(&mut Self, &Item) -> Result<Filed, Failure>,
    ) -> Result<Filed, Failure> {
        let session = self.chat_session(person, run)?;
        if let Some(filed) = session.filed(request)? {
            return Ok(filed.clone());
        }
        let (filed, now) = (file(self, &session)?, self.now);
        if let Some(reply) = &filed.reply {
            self.reply(&session, reply);
        }
        if let Some(item) = filed.item {
            self.edit_thread(person, &session.subject, |thread| thread.add_work(item));
        }
        self.edit_item(session.id, |session| {
            session.refer(filed.subject.clone(), RefRole::Created, None, now);
            session.is_filing = false;
            session.filings.push(filed.clone());
        });
        Ok(filed)
    }

    /// What a request was filed as, if it was. If not, its ticket is about to be created.
    pub(super) fn check_request(
        &mut self,
        person: &Handle,
        run: RunId,
        request: &RequestKey,
    ) -> Result<Option<Filed>, Failure> {
        let filed = self.chat_session(person, run)?.filed(request)?.cloned();
        self.edit_item(run.item, |session| session.is_filing |= filed.is_none());
        Ok(filed)
    }

    pub(super) fn chat_session(&self, person: &Handle, run: RunId) -> Result<Item, Failure> {
        let session = self.open_run(person, run).filter(|item| item.kind == WorkKind::Chat).cloned();
        session.ok_or_else(|| Failure::new("chat.no_session", format!("{run} is not a chat session that is running.")))
    }

    /// Queues the work on a ticket that the session has filed for itself.
    pub(super) fn link_work(
        &mut self,
        session: &Item,
        request: RequestKey,
        ticket: Ticket,
        say: Option<&str>,
    ) -> Filed {
        let (link, subject) = (Link::to_ticket(&ticket), self.adopt(session, ticket));
        let mut wakes = session.passes_on(DO_THE_TICKET, Vec::new());
        // Whatever a human has decided on the ticket came after the request, though the session has heard more since.
        wakes.at = wakes.at.min(session.created_at);
        // A human may have been quicker to hand it over.
        let is_assignment = |&id: &ItemId| self.scheduler.item(id).is_some_and(|item| item.kind == WorkKind::Assigned);
        let item = match self.item_working_on(&session.person, &subject).filter(is_assignment) {
            Some(item) => self.add_request(item, session, wakes),
            None => self.queue_request(session, WorkKind::Assigned, &subject, None, wakes),
        };
        let reply = self.with_placement(session, item, wording::filed(say, Some(&link)));
        Filed { request, subject, item: Some(item), reply: Some(reply) }
    }

    /// Queues work that has no ticket.
    pub(super) fn queue_work(
        &mut self,
        session: &Item,
        request: RequestKey,
        (title, body): (&str, &str),
        say: Option<&str>,
    ) -> Filed {
        let (subject, words) = (session.subject.clone(), format!("{title}\n\n{body}"));
        let author = Some(Login::new(&session.person));
        let summary = Feedback::new(FeedbackKind::Request, subject.clone(), author, &clip(&words, LONGEST_REQUEST));
        let wakes =
            session.passes_on(DO_THE_REQUEST, session.wakes.feedback.iter().cloned().chain([summary]).collect());
        let item = self.queue_request(session, WorkKind::Request, &subject, Some(title), wakes);
        let reply = self.with_placement(session, item, wording::filed(say, None));
        Filed { request, subject, item: Some(item), reply: Some(reply) }
    }

    /// Notes whom a ticket is for, and where they asked. The tracker shows only the agent who filed it.
    pub(super) fn adopt(&mut self, session: &Item, ticket: Ticket) -> Subject {
        let subject = Subject::Ticket(ticket.key.clone());
        self.introduce(ticket);
        self.note_request(session, &subject);
        subject
    }

    /// Takes an agent's word for a ticket that no feed has reported yet. It must have been looked up.
    pub(super) fn introduce(&mut self, ticket: Ticket) {
        if self.world.ticket(&ticket.key).is_none() {
            self.put_ticket(TicketRecord::new(ticket));
        }
    }

    pub(super) fn note_request(&mut self, session: &Item, ticket: &Subject) {
        let (Subject::Ticket(key), Subject::Conversation(conversation)) = (ticket, &session.subject) else { return };
        let (requester, now) = (self.requester_of(session), self.now);
        self.edit_ticket(key, |record| record.note_chat(&session.person, conversation, requester, now));
    }

    /// The tracker account of the human whom an item answers in chat.
    pub(super) fn requester_of(&self, item: &Item) -> Option<Login> {
        match self.team.member(System::Chat, &item.wakes.origins.last()?.requester)? {
            Member::Human(human) => human.identities.tracker.clone(),
            Member::Agent(_) => None,
        }
    }

    pub(super) fn queue_request(
        &mut self,
        session: &Item,
        kind: WorkKind,
        subject: &Subject,
        title: Option<&str>,
        wakes: Wakes,
    ) -> ItemId {
        let mut item = self.new_item(&session.person, kind, Trigger::Human, subject);
        let id = item.id;
        if let Some(title) = title {
            item.title = first_line(title, 300).into_owned();
        }
        item.refer(session.subject.clone(), RefRole::Trigger, session.wakes.events.last(), self.now);
        wakes.instructions.iter().for_each(|instruction| self.journal(id, JournalKind::Instruction, instruction));
        item.wakes = wakes;
        self.enqueue(item);
        id
    }

    /// Adds the question where an item goes, if its person has other work than what this session has filed.
    fn with_placement(&self, session: &Item, id: ItemId, reply: String) -> String {
        let person = &session.person;
        let work = self.scheduler.taken(person).chain(self.scheduler.queued(person));
        let work: Vec<_> = work.filter(|item| item.kind != WorkKind::Chat).collect();
        let is_other = |item: &&Item| item.id != id && session.filings.iter().all(|filed| filed.item != Some(item.id));
        if !work.iter().any(is_other) || work.iter().any(|item| item.id == id && item.holds_lane()) {
            return reply;
        }
        let line = |item: &Item| WorkLine {
            status: if item.holds_lane() { ItemStatus::Active } else { ItemStatus::Queued },
            link: self.link_to(&item.subject),
            title: item.title.clone(),
            is_this_request: item.id == id,
        };
        format!("{reply}\n\n{}", wording::placement(&work.into_iter().map(line).collect::<Vec<_>>()))
    }
}

impl Item {
    /// What this session has filed a request as. It fails if there is no room for a new one.
    fn filed(&self, request: &RequestKey) -> Result<Option<&Filed>, Failure> {
        let filed = self.filings.iter().find(|filed| filed.request == *request);
        if filed.is_none() && self.filings.len() >= MOST_REQUESTS {
            let message = format!("One message can file {MOST_REQUESTS} requests. Say in your reply what is left.");
            return Err(Failure::new("request.too_many", message));
        }
        Ok(filed)
    }

    /// What work that this session files is woken with.
    pub(super) fn passes_on(&self, instruction: &str, feedback: Vec<Feedback>) -> Wakes {
        Wakes { instructions: vec![instruction.to_owned()], feedback, ..self.wakes.clone() }
    }
}
