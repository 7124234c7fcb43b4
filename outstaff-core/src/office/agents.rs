//! The office's side of the agent protocol.

use super::reads::{Ready, all};
use super::{ConnectionId, Doing, Input, Level, Office, Record, RecordKey};
use crate::adapter::PortKind;
use crate::doctor::Scope;
use crate::event::{Actor, Event, Happening, Source};
use crate::failure::Failure;
use crate::ids::{DocId, Handle, ItemId, RunId, Subject, TicketKey};
use crate::notes::NotesChange;
use crate::protocol::{AgentMessage, FrameId, OfficeMessage, RefRole, Welcome, WorkState};
use crate::scheduler::{Item, PersonRecord, RunState};
use crate::text::first_line;
use crate::work::{ItemStatus, JournalKind, UsageWindow, WorkKind};
use crate::world::DocRecord;

/// The most acts in a welcome, so that it fits a frame. The rest follow it as messages.
const ACTS_IN_WELCOME: usize = 20;

/// The most items that an agent is told of, so that they fit a frame.
const ITEMS_IN_A_LIST: usize = 200;

impl Office {
    /// Takes in what agents did, in order. Says whether there was anything.
    pub(super) fn hear_agents(&mut self) -> bool {
        let (mut progress, mut postponed) = (false, Vec::new());
        while let Some(input) = self.inbox.pop_front() {
            match input {
                // An agent asks right after its hand-back, and would keep its worktree on hearing that it is open.
                Input::Said { message: AgentMessage::WorkStatus { ref items }, .. }
                    if items.iter().any(|&id| self.scheduler.item(id).is_some_and(Item::is_ending)) =>
                {
                    postponed.push(input);
                    continue;
                }
                Input::Said { ref person, ref message, .. } if self.look_up_for(person, message).is_err() => {
                    self.inbox.push_front(input);
                    break;
                }
                // Its sender waits for the answer, and nobody else need wait for a service.
                Input::Said { message: AgentMessage::WorkAttach { ref target, .. }, .. }
                    if self.gather_attachment(target).is_err() =>
                {
                    postponed.push(input);
                    continue;
                }
                Input::Said { person, connection, frame, message }
                    if self.connected.get(&person) == Some(&connection) =>
                {
                    self.book_usage(&person, &message);
                    if let Some(reply) = self.hear(&person, message) {
                        self.send_on(connection, Some(frame), reply);
                    }
                }
                Input::Connected { person, connection, hello } => self.welcome(&person, connection, hello),
                Input::Disconnected { person, connection } if self.connected.get(&person) == Some(&connection) => {
                    self.connected.remove(&person);
                    self.withdraw_offers(&person);
                }
                _ => {}
            }
            progress = true;
        }
        self.inbox.extend(postponed);
        progress
    }

    fn look_up_for(&mut self, person: &Handle, message: &AgentMessage) -> Ready {
        self.look_up_totals(person, message)?;
        match message {
            AgentMessage::WorkStatus { items } => all(items.iter().map(|&id| self.stored(RecordKey::Item(id)))),
            AgentMessage::Journal { item, .. } | AgentMessage::Progress { run: RunId { item, .. }, .. } => {
                all([self.stored(RecordKey::Item(*item)), self.stored_journal(*item).map(|_| ())])
            }
            AgentMessage::WorkCreated { subject: Subject::Doc(id), .. }
            | AgentMessage::DocCreated { doc: id, .. }
            | AgentMessage::NotesChanged { page: Some(id), .. } => self.stored(RecordKey::Doc(id.clone())),
            _ => self.look_up_for_request(person, message),
        }
    }

    fn welcome(&mut self, person: &Handle, connection: ConnectionId, hello: FrameId) {
        // A hello that its agent gave up on can arrive after the next one, and must not end that agent.
        if self.connected.get(person).is_some_and(|&current| current > connection) {
            return self.send_on(connection, Some(hello), OfficeMessage::Replaced {});
        }
        if let Some(earlier) = self.connected.insert(person.clone(), connection) {
            self.send_on(earlier, None, OfficeMessage::Replaced {});
            self.withdraw_offers(person);
        }
        self.settle_reported_acts(person);
        let running = self.scheduler.taken(person).filter_map(|item| Some((item.run_in(RunState::Running)?.id, item)));
        let (resume, stops): (Vec<_>, Vec<_>) = running.map(|(run, item)| (run, item.stop.clone())).unzip();
        let (numbers, mut acts): (Vec<_>, Vec<_>) =
            self.outbox.of(person).map(|owed| (owed.number, owed.act.clone())).unzip();
        // What is said in chat can be long.
        let short = acts.iter().take(ACTS_IN_WELCOME).take_while(|act| !act.is_for_chat()).count();
        let more_acts = acts.split_off(short);
        let welcome = Welcome {
            team: self.team.clone(),
            heartbeat_seconds: Self::heartbeat_interval(&self.team).as_secs(),
            resume: resume.clone(),
            acts,
            chat_cursor: self.inbox_cursor(person),
        };
        self.send_on(connection, Some(hello), OfficeMessage::Welcome(welcome));
        more_acts.into_iter().for_each(|act| self.send_on(connection, None, OfficeMessage::carrying(act)));
        numbers.into_iter().for_each(|number| self.mark_delivered(number));
        for (run, stop) in resume.into_iter().zip(stops) {
            self.send_unheard(run.item);
            if let Some(stop) = stop.filter(|stop| stop.interrupt) {
                self.send_on(connection, None, OfficeMessage::Stop { run, reason: stop.notice });
            }
        }
        self.forget_setbacks(person);
        self.stop_over_budget(person, None);
        self.check_up_soon(Scope::Agent(person.clone()));
        self.tell(Doing::Connected { person: person.clone() });
        self.stir(person);
    }

    pub(super) fn withdraw_offers(&mut self, person: &Handle) {
        let offered = self.scheduler.taken(person).filter(|item| item.offer.is_some());
        for id in offered.map(|item| item.id).collect::<Vec<_>>() {
            self.edit_item(id, Item::requeue);
        }
    }

    /// The reply, if the message gets one. A message about a run that is over is taken as a repeat, and changes nothing.
    fn hear(&mut self, person: &Handle, message: AgentMessage) -> Option<OfficeMessage> {
        let ours = |office: &Self, run| office.open_run(person, run).is_some();
        match message {
            AgentMessage::Hello { .. } => {
                return Some(OfficeMessage::Error(Failure::new(
                    "protocol.hello_again",
                    "This connection has said hello.",
                )));
            }
            AgentMessage::Accept { run, runtime, model } => {
                return Some(self.accept(person, run, runtime, model).unwrap_or_else(OfficeMessage::Error));
            }
            AgentMessage::WorkStatus { items } => {
                let states = items.into_iter().map(|id| (id, self.work_state(person, id))).collect();
                return Some(OfficeMessage::WorkStates { states });
            }
            AgentMessage::WorkList {} => {
                let items = self.items(Some(person), self.now).into_iter().take(ITEMS_IN_A_LIST).collect();
                return Some(OfficeMessage::WorkItems { items });
            }
            AgentMessage::WorkMove { item, to } => {
                return Some(
                    self.move_own(person, item, to).map_or_else(OfficeMessage::Error, |_| OfficeMessage::Ok {}),
                );
            }
            AgentMessage::Transcript { run, first, entries } if ours(self, run) => {
                self.transcribe(person, run, first, entries)
            }
            AgentMessage::Heartbeat { runs } => runs.into_iter().for_each(|run| self.heartbeat(person, run)),
            AgentMessage::Decline { run } if ours(self, run) => self.decline(run.item),
            AgentMessage::Session { run, session_id, model } if ours(self, run) => {
                let thread = self.edit_item(run.item, |item| {
                    item.session = Some(session_id.clone());
                    if let (Some(run), Some(model)) = (&mut item.run, model) {
                        run.model = model;
                    }
                    (item.kind == WorkKind::Chat).then(|| item.subject.clone())
                });
                if let Some(subject) = thread.flatten() {
                    self.edit_thread(person, &subject, |thread| thread.session = Some(session_id));
                }
            }
            AgentMessage::Progress { run, text } if ours(self, run) => {
                self.journal_once(run.item, JournalKind::Progress, &text)
            }
            AgentMessage::Journal { item, text }
                if self.scheduler.item(item).is_some_and(|it| it.person == *person) =>
            {
                self.journal_once(item, JournalKind::Entry, &text);
            }
            AgentMessage::WorkCreated { run, subject } if ours(self, run) => {
                self.work_created(person, run.item, subject, None)
            }
            AgentMessage::DocCreated { run, doc, ticket } if ours(self, run) => {
                self.work_created(person, run.item, Subject::Doc(doc), Some(ticket))
            }
            AgentMessage::Heard { run, message } if ours(self, run) => self.mark_heard(run.item, &message),
            AgentMessage::Handback(back) if ours(self, back.run) => self.hand_back(back),
            AgentMessage::Fail { run, error, .. } if ours(self, run) => self.fail(run.item, &error),
            AgentMessage::SetBack { run, setback, reason, on_fallback, .. } if ours(self, run) => {
                self.set_back(person, run.item, setback, &reason, on_fallback)
            }
            AgentMessage::Spent { .. } | AgentMessage::SetBack { .. } => {}
            AgentMessage::ChatCursor { cursor } => self.mark_inbox(person, cursor),
            AgentMessage::ActResult(result) | AgentMessage::ReportPosted(result) => self.act_answered(person, result),
            AgentMessage::DoctorReport { checks } => self.take_checks(Scope::Agent(person.clone()), checks),
            AgentMessage::Usage { windows } => self.note_usage(person, &windows),
            AgentMessage::NotesChanged { change, page } => self.notes_changed(person, &change, page),
            request => return Some(self.grant(person, request).unwrap_or_else(OfficeMessage::Error)),
        }
        Some(OfficeMessage::Ok {})
    }

    /// The item of a run that this person accepted and has not ended.
    pub(super) fn open_run(&self, person: &Handle, id: RunId) -> Option<&Item> {
        let item = self.scheduler.item(id.item).filter(|item| item.person == *person)?;
        let run = match item.status {
            ItemStatus::Active => item.run_in(RunState::Running),
            ItemStatus::Queued => item.run_in(RunState::Stale),
            _ => None,
        };
        run.filter(|run| run.id == id).map(|_| item)
    }

    fn work_state(&self, person: &Handle, id: ItemId) -> WorkState {
        match self.scheduler.item(id) {
            None => WorkState::Unknown,
            Some(item) if item.person != *person => WorkState::NotYours,
            Some(item) if item.status == ItemStatus::Done => WorkState::Done,
            Some(item) if item.status == ItemStatus::Canceled => WorkState::Canceled,
            Some(_) => WorkState::Open,
        }
    }

    fn work_created(&mut self, person: &Handle, id: ItemId, subject: Subject, named: Option<TicketKey>) {
        let now = self.now;
        let ticket = self.edit_item(id, |item| {
            item.refer(subject.clone(), RefRole::Created, None, now);
            // Filing a ticket for later is not a result to review.
            if let Some(run) =
                item.run.as_mut().filter(|run| subject.ticket().is_none() && !run.results.contains(&subject))
            {
                run.results.push(subject.clone());
            }
            // A roadmap outlives the ticket whose closing led to it.
            item.ticket.clone().filter(|_| item.kind.hands_ticket_back())
        });
        let Subject::Doc(doc) = &subject else { return };
        let known = self.doc(&subject).cloned();
        let author = known.as_ref().map_or(person, |known| &known.author).clone();
        let ticket = named.or(ticket.flatten()).or_else(|| known?.ticket);
        self.memory.shelve(Record::Doc(DocRecord { id: doc.clone(), author, ticket: ticket.clone() }));
        if let Some(ticket) = ticket {
            let id = Source::WorkState.event_id(format_args!("doc.linked:{doc}:{ticket}"));
            let (actor, what) =
                (Actor::Agent { handle: person.clone() }, Happening::DocLinked { doc: doc.clone(), ticket });
            self.raise_event(Event { id, at: now, actor, echo: None, what });
        }
    }

    /// The page counts as the agent's document, so that a comment on it reaches them.
    fn notes_changed(&mut self, person: &Handle, change: &NotesChange, page: Option<DocId>) {
        let level = if matches!(change, NotesChange::Ignored(_)) { Level::Warn } else { Level::Info };
        self.log(level, format!("notes: {person} {}", first_line(&change.to_string(), 300)));
        if let Some(id) = page.filter(|id| self.doc(&Subject::Doc(id.clone())).is_none()) {
            self.memory.shelve(Record::Doc(DocRecord { id, author: person.clone(), ticket: None }));
        }
    }

    /// A report stands for everyone who shares the reporter's subscription.
    fn note_usage(&mut self, reporter: &Handle, windows: &[UsageWindow]) {
        let team = self.team.clone();
        let runtime = |handle| team.integration(PortKind::Runtime, team.person(handle)).map(|chosen| &chosen.adapter);
        let group = team.policies.usage.shared.iter().find(|group| group.contains(reporter));
        for person in group.map_or(std::slice::from_ref(reporter), Vec::as_slice) {
            if runtime(person) == runtime(reporter) {
                let now = self.now;
                self.unmetered.remove(person);
                self.edit_person(person, |record| (record.windows, record.reported_at) = (windows.to_vec(), now));
            }
        }
    }

    pub(super) fn edit_person(&mut self, person: &Handle, edit: impl FnOnce(&mut PersonRecord)) {
        edit(self.scheduler.people.entry(person.clone()).or_insert_with(|| PersonRecord::new(person.clone())));
        self.memory.touch(RecordKey::Person(person.clone()));
        self.stir(person);
    }
}
