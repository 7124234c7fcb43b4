//! Showing humans what agents ask each other: in the office's channel, or else on the asker's ticket.

use serde::{Deserialize, Serialize};

use super::{Effect, Level, Office, RecordKey};
use crate::act::{Act, Op};
use crate::ids::{ActId, ChannelId, Handle, ItemId, OnceKey, TicketKey};
use crate::team::System;
use crate::text::first_line;
use crate::ticket::TicketEdit;
use crate::verbs::within_team;
use crate::work::JournalKind;

/// A question or an answer that humans have yet to be shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mirror {
    /// Tells it from the others.
    pub number: u64,
    id: ActId,
    asker: Handle,
    /// The asker's item, whose journal says where it went.
    item: ItemId,
    ticket: Option<TicketKey>,
    text: String,
    /// The channel that it is on its way to.
    channel: Option<ChannelId>,
}

impl Office {
    pub(super) fn mirror(&mut self, asker: &Handle, item: ItemId, ticket: Option<TicketKey>, text: String) {
        let (id, channel) = (self.act_id("mirror"), self.team.office.channel.clone());
        let number = self.books.numbered;
        self.memory.touch(RecordKey::Mirror(number));
        self.resume_mirror(Mirror { number, id, asker: asker.clone(), item, ticket, text, channel });
    }

    pub(super) fn resume_mirror(&mut self, mut mirror: Mirror) {
        mirror.channel.take_if(|channel| self.team.office.channel.as_ref() != Some(channel));
        if let Some(channel) = mirror.channel.clone() {
            let (number, text, once) = (mirror.number, mirror.text.clone(), OnceKey::new(&mirror.id));
            self.effects.push(Effect::Post { number, channel, text, once });
        }
        self.mirrors.insert(mirror.number, mirror);
    }

    /// A channel that fails is not tried again: the ticket is the next best place.
    pub(super) fn posted(&mut self, number: u64, error: Option<String>) {
        let Some(mut mirror) = self.mirrors.remove(&number) else { return };
        self.memory.touch(RecordKey::Mirror(number));
        match error {
            None => self.journal(mirror.item, JournalKind::Office, "That is shown in the office's channel."),
            Some(error) => {
                self.log(Level::Warn, format!("questions: `office.channel` failed: {}", first_line(&error, 200)));
                mirror.channel = None;
                self.mirrors.insert(number, mirror);
            }
        }
    }

    /// Has askers comment on their tickets with what no channel takes. Says whether there was anything.
    pub(super) fn mirror_on_tickets(&mut self) -> bool {
        let mut progress = false;
        for mirror in self.mirrors.values().filter(|it| it.channel.is_none()).cloned().collect::<Vec<_>>() {
            let Mirror { number, id, asker, item, ticket, text, .. } = mirror;
            // The ticket's record must expect the comment, or a mention in it would wake someone.
            if ticket.clone().is_some_and(|key| self.stored(RecordKey::Ticket(key)).is_err()) {
                continue;
            }
            match ticket.filter(|key| self.world.ticket(key).is_some() && self.team.person(&asker).is_some()) {
                Some(ticket) => {
                    self.journal(item, JournalKind::Office, &format!("That is shown on {ticket}."));
                    let edits = vec![TicketEdit::Comment(within_team(&self.team, System::Tracker, &text))];
                    self.owe(&asker, None, Act { id, ops: vec![Op::EditTicket { ticket, edits }] });
                }
                None => self.journal(item, JournalKind::Office, "With no channel and no ticket, that is only here."),
            }
            self.mirrors.remove(&number);
            self.memory.touch(RecordKey::Mirror(number));
            progress = true;
        }
        progress
    }
}
