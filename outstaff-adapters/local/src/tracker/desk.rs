//! The tickets that one transaction has in hand. Each is read once and written once, however often it is changed.

use std::collections::{BTreeMap, HashSet};

use outstaff_core::event::Happening;
use outstaff_core::ids::{Login, TicketKey};
use outstaff_core::ticket::Ticket;
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::tickets::{self, Record, number};
use crate::account::folded;
use crate::fault::Outcome;
use crate::records::tables::ticket;
use crate::records::{BATCH, Feed, Write, row_id};

pub(super) struct Desk {
    pub(super) write: Write,
    held: BTreeMap<i64, Held>,
}

pub(super) struct Held {
    pub(super) record: Record,
    /// A description to be written.
    pub(super) body: Option<String>,
    state: State,
    /// Whether `ticket.edited` was announced for it.
    edited: bool,
}

#[derive(PartialEq)]
enum State {
    Read,
    Changed,
    New,
}

impl Desk {
    pub(super) fn new(write: Write) -> Self {
        Self { write, held: BTreeMap::new() }
    }

    pub(super) async fn read(&mut self, key: &TicketKey) -> Outcome<&Record> {
        Ok(&self.hold(key).await?.record)
    }

    /// A ticket that the caller is about to change.
    pub(super) async fn change(&mut self, key: &TicketKey) -> Outcome<&mut Held> {
        let last = self.read(key).await?.ticket.updated_at;
        let now = self.write.after(last);
        let held = self.hold(key).await?;
        if held.state == State::Read {
            (held.state, held.record.ticket.updated_at) = (State::Changed, now);
        }
        Ok(held)
    }

    /// The same, for a change that the feed reports as `ticket.edited`.
    pub(super) async fn edit(&mut self, key: &TicketKey, by: &Login) -> Outcome<&mut Held> {
        let held = self.change(key).await?;
        if !std::mem::replace(&mut held.edited, true) {
            let ticket = held.record.ticket.key.clone();
            self.write.announce(Feed::Tracker, Some(by), Happening::TicketEdited { ticket })?;
        }
        self.hold(key).await
    }

    pub(super) fn add(&mut self, ticket: Ticket, body: String) {
        let number = number(&ticket.key);
        self.held
            .insert(number, Held { record: Record::new(ticket), body: Some(body), state: State::New, edited: false });
    }

    /// Whether following `links` from one ticket leads to another, or they are the same.
    pub(super) async fn leads_to(
        &mut self,
        from: &TicketKey,
        to: &TicketKey,
        links: fn(&Ticket) -> &[TicketKey],
    ) -> Outcome<bool> {
        let (mut ahead, mut seen) = (vec![from.clone()], HashSet::new());
        while let Some(key) = ahead.pop() {
            if key == *to {
                return Ok(true);
            }
            if seen.insert(key.clone()) {
                ahead.extend_from_slice(links(&self.read(&key).await?.ticket));
            }
        }
        Ok(false)
    }

    pub(super) async fn commit(self) -> Outcome<()> {
        let mut new = Vec::new();
        for (number, held) in self.held.into_iter().filter(|(_, held)| held.state != State::Read) {
            let ticket = &held.record.ticket;
            let row = ticket::ActiveModel {
                number: NotSet,
                status: Set(ticket.status.to_string()),
                assignee: Set(ticket.assignee.as_ref().map(folded)),
                milestone: Set(ticket.milestone.as_ref().map(|milestone| row_id(&milestone.id))),
                record: Set(serde_json::to_string(&held.record)?),
                body: held.body.map_or(NotSet, Set),
            };
            if held.state == State::New {
                new.push(ticket::ActiveModel { number: Set(number), ..row });
            } else {
                let update = ticket::Entity::update_many().set(row).filter(ticket::Column::Number.eq(number));
                update.exec(&self.write.db).await?;
            }
        }
        for batch in new.chunks(BATCH) {
            ticket::Entity::insert_many(batch.to_vec()).exec_without_returning(&self.write.db).await?;
        }
        self.write.commit().await
    }

    async fn hold(&mut self, key: &TicketKey) -> Outcome<&mut Held> {
        let number = number(key);
        if !self.held.get(&number).is_some_and(|held| held.record.has_key(key)) {
            let record = tickets::load(&self.write.db, key).await?;
            self.held.insert(number, Held { record, body: None, state: State::Read, edited: false });
        }
        Ok(self.held.get_mut(&number).expect("it was held, or has just been put there"))
    }
}
