//! A human's message to a work item. It counts as input that came late until the agent says that its runtime has it,
//! so one that misses its round is part of the next.

use super::Office;
use super::halting::Steerer;
use crate::failure::Failure;
use crate::ids::{CommentId, ItemId, Login};
use crate::limits::TELL_CHARS;
use crate::protocol::OfficeMessage;
use crate::scheduler::{RunState, Wakes};
use crate::work::{Feedback, FeedbackKind, ItemStatus, JournalKind, Trigger, WorkKind};

const INSTRUCTION: &str = "A human sent you a message about this work. Act on it: it is their latest word.";

impl Office {
    pub(super) fn pass_message_on(&mut self, id: ItemId, text: &str, by: Steerer) -> Result<String, Failure> {
        let item = self.steerable(id)?.clone();
        check(text)?;
        if item.kind == WorkKind::Question {
            let message = format!("{id} answers a teammate's question. Tell the item that asked it.");
            return Err(Failure::new("work.takes_no_message", message));
        }
        let author = by.login.unwrap_or_else(|| Login::new(&by.name));
        let mut message = Feedback::new(FeedbackKind::Message, item.subject.clone(), Some(author), text.trim());
        // The same words may be sent twice.
        message.comment = Some(format!("m{}", self.number()).into());
        self.journal(id, JournalKind::Office, &format!("A message from {}: {}", by.name, message.body));
        let wakes = Wakes {
            instructions: vec![INSTRUCTION.to_owned()],
            feedback: vec![message.clone()],
            at: self.now,
            ..Wakes::default()
        };
        let standing = self.standing(item.ticket.as_ref());
        self.edit_item(id, |item| {
            item.receive(Trigger::Human, wakes);
            if item.status == ItemStatus::Blocked {
                item.expected = standing;
            }
            item.go_on();
        });
        let person = &item.person;
        Ok(match item.run_in(RunState::Running).filter(|_| !item.is_halted()) {
            Some(run) if self.send(person, OfficeMessage::Tell { run: run.id, message }) => {
                format!("{person} gets your message after the step that {id} is at, or else in its next round.")
            }
            Some(_) => format!("{person} is not connected, and gets your message once that has changed."),
            None if item.is_parked() || item.is_halted() => format!("{id} goes on, with your message."),
            None => format!("{person} gets your message in the next round of {id}."),
        })
    }

    /// Sends a running round the messages that it has not had. Its agent ignores a repeat.
    pub(super) fn send_unheard(&mut self, id: ItemId) {
        let Some(item) = self.scheduler.item(id).filter(|item| item.stop.is_none()) else { return };
        let (Some(run), Some((_, late))) = (item.run_in(RunState::Running), &item.late) else { return };
        let unheard = late.messages().map(|message| OfficeMessage::Tell { run: run.id, message: message.clone() });
        let person = item.person.clone();
        for message in unheard.collect::<Vec<_>>() {
            self.send(&person, message);
        }
    }

    /// The message needs no round of its own now. A run that has to be repeated still gets it.
    pub(super) fn mark_heard(&mut self, id: ItemId, message: &CommentId) {
        self.edit_item(id, |item| {
            let Some((_, late)) = &mut item.late else { return };
            let feedback = late.feedback.extract_if(.., |it| it.comment.as_ref() == Some(message)).collect();
            item.wakes.absorb(Wakes {
                instructions: vec![INSTRUCTION.to_owned()],
                feedback,
                at: late.at,
                ..Wakes::default()
            });
            item.late.take_if(|(_, late)| late.is_empty());
        });
    }
}

fn check(text: &str) -> Result<(), Failure> {
    match text.trim().chars().take(TELL_CHARS + 1).count() {
        0 => Err(Failure::new("message.empty", "The message is empty. Say what the agent should know or do.")),
        1..=TELL_CHARS => Ok(()),
        _ => Err(Failure::new(
            "message.too_long",
            format!("A message has at most {TELL_CHARS} characters. Put the rest in a comment on the ticket."),
        )),
    }
}
