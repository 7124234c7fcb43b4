//! Chat messages coming in, and what the office remembers of their threads.

use super::reads::{Ready, all};
use super::{Office, Record, RecordKey};
use crate::chat::{ChatMessage, InboxMark, Origin, Thread, ThreadRecord, Triage, Written};
use crate::event::{Event, FeedEntry, Happening, Source};
use crate::failure::Failure;
use crate::ids::{ConversationId, Cursor, Handle, Subject};
use crate::protocol::{CurrentWork, ThreadBrief};
use crate::scheduler::Item;
use crate::text::clip;
use crate::work::WorkKind;

/// The most items, tickets or pull requests that a chat session is told of as its current work.
const MOST_CURRENT: usize = 20;

impl Office {
    /// Takes a message in as an event. The agent has checked who wrote it, and the office checks again.
    pub(super) fn take_message(&mut self, person: &Handle, message: ChatMessage) -> Result<(), Failure> {
        if message.triage(&self.team) != Triage::Pass {
            return Err(Failure::new("chat.refused", "Only what a trusted human writes to an agent is taken in."));
        }
        let thread = Thread { channel: message.channel.clone(), root: message.root().clone() };
        let ChatMessage { id, channel, author, text, at, .. } = message;
        let what = Happening::ChatMessage {
            conversation: thread.conversation(),
            addressed: person.clone(),
            body: text,
            origin: Some(Origin { thread, message: id.clone(), requester: author.login.clone() }),
        };
        let entry = FeedEntry { id: format!("{person}:{channel}/{id}"), at, by: Some(author), what };
        self.receive(Source::Chat, vec![entry]);
        Ok(())
    }

    pub(super) fn mark_inbox(&mut self, person: &Handle, cursor: Cursor) {
        let Some(adapter) = self.team.integrations.chat.as_ref().map(|chat| chat.adapter.clone()) else { return };
        self.inboxes.insert(person.clone(), InboxMark { person: person.clone(), adapter, cursor });
        self.memory.touch(RecordKey::Inbox(person.clone()));
    }

    pub(super) fn inbox_cursor(&self, person: &Handle) -> Option<Cursor> {
        let adapter = &self.team.integrations.chat.as_ref()?.adapter;
        self.inboxes.get(person).filter(|mark| mark.adapter == *adapter).map(|mark| mark.cursor.clone())
    }

    /// Ready once an agent's record of a thread is in memory, or is known not to exist.
    pub(super) fn stored_thread(&mut self, person: &Handle, subject: &Subject) -> Ready {
        let Subject::Conversation(id) = subject else { return Ok(()) };
        self.stored(RecordKey::Conversation(person.clone(), id.clone()))
    }

    pub(super) fn thread(&self, person: &Handle, subject: &Subject) -> Option<&ThreadRecord> {
        let Subject::Conversation(id) = subject else { return None };
        let shelved = self.memory.shelved(&RecordKey::Conversation(person.clone(), id.clone()))?;
        if let Record::Conversation(thread) = shelved { Some(thread) } else { None }
    }

    /// Changes the record of a thread that has been looked up.
    pub(super) fn edit_thread(&mut self, person: &Handle, subject: &Subject, edit: impl FnOnce(&mut ThreadRecord)) {
        let Subject::Conversation(id) = subject else { return };
        let known = self.thread(person, subject).cloned();
        let mut thread = known.unwrap_or_else(|| ThreadRecord::new(person.clone(), id.clone()));
        edit(&mut thread);
        self.memory.shelve(Record::Conversation(thread));
    }

    pub(super) fn log_message(&mut self, event: &Event) {
        let Happening::ChatMessage { addressed, body, origin: Some(origin), .. } = &event.what else { return };
        let limits = &self.team.pipeline.context;
        let (most, text) = (limits.messages, clip(body, limits.body_chars).into_owned());
        self.edit_thread(addressed, &event.what.subject(), |thread| {
            thread.log.push(Written {
                id: origin.message.clone(),
                author: origin.requester.clone(),
                text,
                at: event.at,
            });
            thread.log.drain(..thread.log.len().saturating_sub(most));
        });
    }

    /// The agent's own threads that an item, or its ticket, came from. A chat session is also told of their work.
    pub(super) fn thread_briefs(&mut self, item: &Item) -> Ready<(Vec<ThreadBrief>, Vec<Subject>)> {
        let conversations = self.conversations_of(item);
        all(conversations.iter().map(|id| self.stored(RecordKey::Conversation(item.person.clone(), id.clone()))))?;
        let (mut briefs, mut subjects) = (Vec::new(), Vec::new());
        for conversation in conversations {
            let subject = Subject::Conversation(conversation.clone());
            let Some(ThreadRecord { mut work, log, .. }) = self.thread(&item.person, &subject).cloned() else {
                continue;
            };
            work.retain(|_| item.kind == WorkKind::Chat);
            all(work.iter().map(|&id| self.stored(RecordKey::Item(id))))?;
            let work: Vec<_> = work.iter().filter_map(|&id| self.scheduler.item(id)).collect();
            subjects.extend(work.iter().rev().map(|item| item.subject.clone()));
            let work = work.into_iter().map(|item| self.view(item, self.now)).collect();
            briefs.push(ThreadBrief { conversation, messages: log, work });
        }
        Ok((briefs, subjects))
    }

    fn conversations_of(&self, item: &Item) -> Vec<ConversationId> {
        let own = item.refs.iter().filter(|_| item.kind != WorkKind::Question).filter_map(|it| match &it.subject {
            Subject::Conversation(id) => Some(id.clone()),
            _ => None,
        });
        let mut conversations: Vec<_> = own.collect();
        let of_ticket = item.ticket.as_ref().and_then(|key| self.world.ticket(key)?.asked_in.clone());
        if let Some((_, id)) = of_ticket.filter(|(person, id)| *person == item.person && !conversations.contains(id)) {
            conversations.push(id);
        }
        conversations.drain(..conversations.len().saturating_sub(self.team.pipeline.context.items));
        conversations
    }

    /// A person's open work items, and the open tickets and pull requests that are theirs, the newest first.
    pub(super) fn current_work(&self, person: &Handle) -> CurrentWork {
        let Some(agent) = self.team.person(person) else { return CurrentWork::default() };
        let scheduler = &self.scheduler;
        let items = scheduler.taken(person).chain(scheduler.queued(person)).chain(scheduler.parked(person));
        let items = items.filter(|item| item.kind != WorkKind::Chat).take(MOST_CURRENT);
        let (prs, mut tickets) = (self.world.prs_of(agent).rev(), self.world.tickets_of(agent));
        tickets.sort_by(|a, b| (b.updated_at, &b.key).cmp(&(a.updated_at, &a.key)));
        CurrentWork {
            items: items.map(|item| self.view(item, self.now)).collect(),
            tickets: tickets.iter().take(MOST_CURRENT).map(|record| record.projected().ticket.clone()).collect(),
            prs: prs.take(MOST_CURRENT).map(|record| (record.pr.clone(), record.ticket.clone())).collect(),
        }
    }
}
