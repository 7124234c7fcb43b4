//! What a human can tell the office to do.

use serde::{Deserialize, Serialize};

use super::{Office, RecordKey};
use crate::failure::Failure;
use crate::ids::{EventId, Handle, ItemId};
use crate::scheduler::Placement;
use crate::text::closest;
use crate::time::Timestamp;

/// An order to the office.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Command {
    /// One person, or else the whole team, starts no new work. What is running finishes.
    Pause { person: Option<Handle> },
    /// Takes back one person's pause, or else the whole team's, and has a runtime that was set back tried again.
    Resume { person: Option<Handle> },
    /// Moves a queued item within its person's queue.
    Move { item: ItemId, to: Placement },
    /// Tries one event that was given up on again, or else all of them.
    Retry { event: Option<EventId> },
    /// Interrupts an item's round. It keeps its work, and runs again only on a human's word. `by` is the identity of
    /// the human who says so, or else it is the first of them.
    Stop {
        item: ItemId,
        #[serde(default, rename = "as")]
        by: Option<String>,
    },
    /// Gives an item's round a message, or else its next one. An item that is stopped, blocked or waiting runs again.
    Tell {
        item: ItemId,
        text: String,
        #[serde(default, rename = "as")]
        by: Option<String>,
    },
}

impl Office {
    /// Carries out an order, and says what it did. The order is safe once the next batch is committed.
    pub fn steer(&mut self, command: Command, now: Timestamp) -> Result<String, Failure> {
        self.set_time(now);
        match command {
            Command::Pause { person: Some(person) } => {
                self.check_person(&person)?;
                self.edit_person(&person, |record| record.paused = true);
                Ok(format!("{person} is paused: what is running finishes, and nothing new starts."))
            }
            Command::Resume { person: Some(person) } => {
                self.check_person(&person)?;
                self.edit_person(&person, |record| record.paused = false);
                self.forget_setbacks(&person);
                let but = if self.books.paused { ", but the whole team still is. `ost resume` ends that" } else { "" };
                Ok(format!("{person} is no longer paused{but}."))
            }
            Command::Pause { person: None } => {
                self.pause_team(true);
                Ok("The team is paused: what is running finishes, and nothing new starts.".to_owned())
            }
            Command::Resume { person: None } => {
                self.pause_team(false);
                let team = self.team.clone();
                let people = team.people.iter().map(|person| &person.handle);
                for person in people.clone() {
                    self.forget_setbacks(person);
                    self.stir(person);
                }
                let paused: Vec<_> =
                    people.filter(|person| self.scheduler.is_paused(person)).map(Handle::as_str).collect();
                Ok(match paused.as_slice() {
                    [] => "The team is at work again.".to_owned(),
                    [first, ..] => format!(
                        "The team is at work again, but for {}. `ost resume {first}` ends that pause.",
                        paused.join(", ")
                    ),
                })
            }
            Command::Move { item, to } => {
                for (id, place) in self.scheduler.reorder(item, to)? {
                    self.edit_item(id, |item| item.place = place);
                }
                Ok(to.told_of(item))
            }
            Command::Stop { item, by } => self.halt(item, self.steerer(by.as_deref())?),
            Command::Tell { item, text, by } => self.pass_message_on(item, &text, self.steerer(by.as_deref())?),
            Command::Retry { event } => Ok(match self.retry_events(event.as_ref())? {
                0 => "The office has given up on no event.".to_owned(),
                1 => "The event is being tried again.".to_owned(),
                count => format!("{count} events are being tried again."),
            }),
        }
    }

    /// Moves an item for the agent whose it is.
    pub(super) fn move_own(&mut self, person: &Handle, item: ItemId, to: Placement) -> Result<String, Failure> {
        if self.scheduler.item(item).is_some_and(|it| it.person != *person) {
            return Err(Failure::new("work.not_yours", format!("{item} is not yours. `ost work` lists what is.")));
        }
        self.steer(Command::Move { item, to }, self.now)
    }

    fn pause_team(&mut self, paused: bool) {
        (self.books.paused, self.scheduler.team_paused) = (paused, paused);
        self.memory.touch(RecordKey::Books);
    }

    /// Refuses a handle that is not on the team.
    pub fn check_person(&self, person: &Handle) -> Result<(), Failure> {
        if self.team.person(person).is_some() {
            return Ok(());
        }
        let meant = closest(person.as_str(), self.team.people.iter().map(|person| person.handle.as_str()));
        let remedy =
            meant.map_or_else(|| "`ost team` lists who is.".to_owned(), |meant| format!("Did you mean `{meant}`?"));
        Err(Failure::new("person.unknown", format!("`{person}` is not an agent on the team. {remedy}")))
    }
}
