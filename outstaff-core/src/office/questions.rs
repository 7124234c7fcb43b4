//! One agent asks another, and goes on with the answer.

use super::reports::Outcome;
use super::{Office, RecordKey};
use crate::chat::wording;
use crate::failure::Failure;
use crate::ids::{Handle, ItemId, Login, OnceKey, QuestionId, RunId, Subject};
use crate::limits::QUESTION_CHARS;
use crate::protocol::{OfficeMessage, Presence, RefRole};
use crate::scheduler::{Asked, Item, Question, Wakes};
use crate::text::{clip, first_line};
use crate::work::{Feedback, FeedbackKind, ItemStatus, JournalKind, Trigger, WorkKind};

/// How many questions one item may have open.
const MOST_OPEN: usize = 10;

/// How many of its answered questions an item remembers, to know a repeat.
const MOST_REMEMBERED: usize = 30;

fn within_limit(what: &str, text: &str) -> Result<(), Failure> {
    if text.chars().nth(QUESTION_CHARS).is_none() {
        return Ok(());
    }
    let message =
        format!("The {what} is over {QUESTION_CHARS} characters. Put the details in a document, and name that.");
    Err(Failure::new("option.too_long", message))
}

impl Office {
    /// Queues a question for a teammate. Asking again under the same key gives the same question.
    pub(super) fn ask(
        &mut self,
        person: &Handle,
        run: RunId,
        key: OnceKey,
        (to, text): (&str, &str),
    ) -> Result<OfficeMessage, Failure> {
        let asking =
            self.open_run(person, run).filter(|item| item.kind != WorkKind::Chat).cloned().ok_or_else(|| {
                Failure::new("question.no_item", "Only a running work item can ask, since the answer goes to it.")
            })?;
        if let Some(Asked { id, to, .. }) = asking.asked.iter().find(|asked| asked.key == key) {
            return Ok(OfficeMessage::Asked { id: *id, to: to.clone() });
        }
        within_limit("question", text)?;
        let (team, depth) = (self.team.clone(), asking.question.as_ref().map_or(1, |it| it.depth + 1));
        let deepest = team.policies.questions.max_depth;
        if depth > deepest {
            let message = format!("Questions nest at most {deepest} deep. Decide it yourself, or ask a human.");
            return Err(Failure::new("question.too_deep", message));
        }
        if asking.awaits().count() >= MOST_OPEN {
            let message = format!("This item has {MOST_OPEN} open questions. End the round, and wait for the answers.");
            return Err(Failure::new("question.too_many", message));
        }
        let to = self.scheduler.route(&team, person, to)?.handle.clone();
        let id = self.queue_question(&asking, &to, text, depth);
        self.edit_item(asking.id, |item| {
            if item.asked.len() >= MOST_REMEMBERED {
                item.asked.retain(|asked| asked.open);
            }
            item.asked.push(Asked { id, key, to: to.clone(), open: true });
        });
        self.journal(asking.id, JournalKind::Entry, &format!("Asked {to} ({id}): {text}"));
        let link = self.link_to(&asking.subject);
        self.mirror(person, asking.id, asking.ticket, wording::exchange(person, "asked", &to, id, link.as_ref(), text));
        Ok(OfficeMessage::Asked { id, to })
    }

    fn queue_question(&mut self, asking: &Item, to: &Handle, text: &str, depth: u32) -> QuestionId {
        let (asker, id) = (&asking.person, QuestionId(ItemId(self.books.items + 1)));
        let subject = Subject::Conversation(id.to_string().into());
        let mut item = self.new_item(to, WorkKind::Question, Trigger::Agent, &subject);
        let role = self.team.person(asker).map(|person| person.role.to_string()).unwrap_or_default();
        let on = asking.ticket.as_ref().map(|key| format!(" on {key}")).unwrap_or_default();
        let instruction = format!(
            "{asker} ({role}) asks you the question {id}, from the work item {}{on}. Answer with `ost answer {id} \
             \"<answer>\"`.",
            asking.id
        );
        self.journal(item.id, JournalKind::Instruction, &instruction);
        self.journal_of(item.id, JournalKind::Exchange, Some(asker), &format!("{asker} asked ({id}): {text}"));
        // The asker's threads stay its own.
        let work = asking.ticket.clone().map(Subject::Ticket).into_iter().chain([asking.subject.clone()]);
        for subject in work.filter(|subject| !matches!(subject, Subject::Conversation(_))) {
            item.refer(subject, RefRole::Inferred, None, self.now);
        }
        let feedback = vec![Feedback::new(FeedbackKind::Question, subject, Some(Login::new(asker)), text)];
        item.wakes = Wakes { instructions: vec![instruction], feedback, ..Wakes::default() };
        (item.title, item.parent) = (first_line(text, 300).into_owned(), Some(asking.id));
        let (asked_in, ticket) = (asking.id, asking.ticket.clone());
        item.question = Some(Question { asker: asker.clone(), asked_in, ticket, depth, answer: None });
        self.enqueue(item);
        id
    }

    /// Takes the answer of whoever was asked, once. The same words again are a repeat.
    pub(super) fn answer(&mut self, person: &Handle, id: QuestionId, text: &str) -> Result<OfficeMessage, Failure> {
        let item = self.scheduler.item(id.0).filter(|item| item.person == *person);
        let (item, question) = item.and_then(|item| Some((item, item.question.as_ref()?))).ok_or_else(|| {
            Failure::new("question.not_yours", format!("Nobody asked you a question {id}. `ost work` lists yours."))
        })?;
        let (reply, is_idle) =
            (OfficeMessage::Asked { id, to: question.asker.clone() }, item.status != ItemStatus::Active);
        match &question.answer {
            Some(given) if given == text => return Ok(reply),
            Some(_) => return Err(Failure::new("question.answered", format!("{id} is answered, and that stands."))),
            None => within_limit("answer", text)?,
        }
        self.journal(id.0, JournalKind::Entry, &format!("Answered {id}: {text}"));
        self.give_answer(id.0, text.to_owned());
        if is_idle {
            self.cancel(id.0, "It was answered in another round.".to_owned());
        }
        Ok(reply)
    }

    /// Nobody waits for ever: a question that ends unanswered is answered with how it ended.
    pub(super) fn answer_by_default(&mut self, item: ItemId, outcome: Outcome<'_>) {
        let text = match outcome {
            Outcome::Failed => return,
            Outcome::Finished(words) | Outcome::Blocked(words) if !words.trim().is_empty() => words.to_owned(),
            Outcome::Finished(_) | Outcome::Blocked(_) => "No answer: the round ended without one.".to_owned(),
            Outcome::GivenUp(reason) | Outcome::CalledOff(reason) => format!("No answer: {reason}"),
        };
        self.give_answer(item, clip(&text, QUESTION_CHARS).into_owned());
    }

    fn give_answer(&mut self, item: ItemId, text: String) {
        let given = self.edit_item(item, |item| {
            let question = item.question.as_mut().filter(|question| question.answer.is_none())?;
            question.answer = Some(text);
            Some((QuestionId(item.id), item.person.clone(), question.clone()))
        });
        self.answers.extend(given.flatten());
    }

    /// Gives each answer to the item that asked, once that is in memory. Says whether there was one.
    pub(super) fn deliver_answers(&mut self) -> bool {
        let mut progress = false;
        for (id, by, question) in std::mem::take(&mut self.answers) {
            if self.stored(RecordKey::Item(question.asked_in)).is_ok() {
                self.deliver_answer(id, &by, question);
                progress = true;
            } else {
                self.answers.push((id, by, question));
            }
        }
        progress
    }

    fn deliver_answer(&mut self, id: QuestionId, by: &Handle, question: Question) {
        let (Question { asker, asked_in, ticket, .. }, text) = (&question, question.answer.as_deref().unwrap_or(""));
        let asking = self.edit_item(*asked_in, |item| {
            item.asked.iter_mut().filter(|asked| asked.id == id).for_each(|asked| asked.open = false);
            item.clone()
        });
        let Some(asking) = asking.filter(|item| item.status != ItemStatus::Canceled) else { return };
        let noted = format!("{by} answered ({id}): {text}");
        self.journal_of(asking.id, JournalKind::Exchange, Some(by), &noted);
        let link = self.link_to(&asking.subject);
        self.mirror(
            asker,
            asking.id,
            ticket.clone(),
            wording::exchange(by, "answered", asker, id, link.as_ref(), text),
        );

        let on = Subject::Conversation(id.to_string().into());
        let wakes = Wakes {
            feedback: vec![Feedback::new(FeedbackKind::Answer, on, Some(Login::new(by)), text)],
            ..Wakes::default()
        };
        let follows_up = |item: &&Item| item.parent == Some(asking.id) && item.person == *asker;
        let open = Some(&asking).filter(|item| !item.status.is_closed());
        let open = open.or_else(|| self.scheduler.about(&asking.subject).find(follows_up));
        match open.map(|item| item.id) {
            Some(taker) => {
                if taker != asking.id {
                    self.journal_of(taker, JournalKind::Exchange, Some(by), &noted);
                }
                self.edit_item(taker, |item| item.take_answer(wakes));
            }
            None if asking.stop.is_none() => self.follow_up_on_late(&asking, Some((Trigger::Agent, wakes))),
            None => {}
        }
    }

    /// Calls off the questions that a canceled item asked, as far as nobody has begun on them.
    pub(super) fn withdraw_questions(&mut self, asking: &Item) {
        for QuestionId(id) in asking.awaits() {
            if self.scheduler.item(id).is_some_and(|item| item.status == ItemStatus::Queued) {
                self.cancel(id, format!("{}, which asked it, was canceled.", asking.id));
            }
        }
    }

    /// Who is at what, as a teammate may see it: what anyone does in chat, or for chat, is left unnamed.
    pub(super) fn presence(&self) -> Vec<Presence> {
        let of = |handle: &Handle| {
            let running = self.scheduler.taken(handle).find(|item| item.kind != WorkKind::Chat);
            let named = running.filter(|item| !matches!(item.subject, Subject::Conversation(_)));
            Presence {
                handle: handle.clone(),
                paused: self.scheduler.is_paused(handle),
                running: running.map(|item| item.kind),
                subject: named.map(|item| item.subject.clone()),
                queued: self.scheduler.load(handle) - self.scheduler.taken(handle).count(),
            }
        };
        self.team.people.iter().map(|person| of(&person.handle)).collect()
    }
}
