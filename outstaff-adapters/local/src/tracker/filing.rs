//! Filing tickets. Those that arrive while the database is busy share the next transaction, and its wait for the disk.

use std::sync::Arc;

use outstaff_core::adapter::PortKind;
use outstaff_core::event::Happening;
use outstaff_core::ids::{Login, OnceKey, TicketKey};
use outstaff_core::team::Team;
use outstaff_core::ticket::{NewTicket, Ticket};
use outstaff_ports::PortError;
use parking_lot::Mutex;
use sea_orm::{EntityTrait, QueryOrder, QuerySelect};
use tokio::sync::oneshot;

use super::desk::Desk;
use super::{editing, milestones};
use crate::account::Account;
use crate::adapter::PROJECT;
use crate::fault::{Fault, Outcome};
use crate::limits;
use crate::records::tables::ticket;
use crate::records::{Feed, Once, Records, Write};

const DERIVED_PREFIX_CHARS: usize = 10;

pub(crate) struct Filer {
    records: Records,
    prefix: String,
    waiting: Mutex<Vec<(Filing, oneshot::Sender<Outcome<Ticket>>)>>,
}

struct Filing {
    by: Login,
    new: NewTicket,
    once: Once,
}

impl Filer {
    pub(crate) fn new(records: Records, team: &Team) -> Arc<Self> {
        Arc::new(Self { records, prefix: prefix(team), waiting: Mutex::default() })
    }

    pub(super) async fn file(
        self: &Arc<Self>,
        account: &Account,
        new: &NewTicket,
        once: Option<OnceKey>,
    ) -> Outcome<Ticket> {
        let by = account.writer()?;
        let filing = Filing { by: by.clone(), new: checked(account, new)?, once: Once::new(by, "file a ticket", once) };
        let (answer, answered) = oneshot::channel();
        {
            let mut waiting = self.waiting.lock();
            if waiting.is_empty() {
                tokio::spawn(self.clone().file_waiting());
            }
            waiting.push((filing, answer));
        }
        answered.await.map_err(|error| PortError::unavailable("file the ticket", error))?
    }

    async fn file_waiting(self: Arc<Self>) {
        let write = self.records.write().await;
        let waiting = std::mem::take(&mut *self.waiting.lock());
        let (filings, answers): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
        let filed = async { self.file_all(write?, filings).await }.await;
        let outcomes = filed.unwrap_or_else(|fault| vec![Err(fault); answers.len()]);
        for (answer, outcome) in answers.into_iter().zip(outcomes) {
            answer.send(outcome).ok();
        }
    }

    async fn file_all(&self, write: Write, filings: Vec<Filing>) -> Outcome<Vec<Outcome<Ticket>>> {
        let numbers = ticket::Entity::find().select_only().column(ticket::Column::Number);
        let mut last = numbers.order_by_desc(ticket::Column::Number).into_tuple().one(&write.db).await?.unwrap_or(0);
        let mut desk = Desk::new(write);
        let mut outcomes = Vec::new();
        for filing in filings {
            match self.file_one(&mut desk, &mut last, filing).await {
                Err(Fault(error)) if error.is_outage() => return Err(error.into()),
                outcome => outcomes.push(outcome),
            }
        }
        desk.commit().await?;
        Ok(outcomes)
    }

    /// Whatever can be refused is looked at before anything is changed, so that a refusal spoils no other filing.
    async fn file_one(&self, desk: &mut Desk, last: &mut i64, Filing { by, new, once }: Filing) -> Outcome<Ticket> {
        if let Some(key) = desk.write.recall(&once).await? {
            return Ok(desk.read(&key).await?.ticket.clone());
        }
        let parent = match &new.parent {
            Some(parent) => Some(desk.read(parent).await?.ticket.key.clone()),
            None => None,
        };
        let milestone = milestones::named(&desk.write.db, new.milestone.as_ref()).await?;

        *last += 1;
        let key = TicketKey::new(format!("{}-{last}", self.prefix));
        let ticket = Ticket {
            assignee: new.assignee,
            author: Some(by.clone()),
            labels: new.labels,
            priority: new.priority,
            milestone,
            parent,
            updated_at: desk.write.now,
            ..Ticket::new(key.clone(), new.title, new.status)
        };
        desk.add(ticket.clone(), new.body);
        desk.write.remember(&once, &key).await?;
        desk.write.announce(Feed::Tracker, Some(&by), Happening::TicketCreated { ticket: key.clone() })?;
        if let Some(parent) = &ticket.parent {
            desk.edit(parent, &by).await?.record.ticket.children.push(key);
        }
        Ok(ticket)
    }
}

fn checked(account: &Account, new: &NewTicket) -> Outcome<NewTicket> {
    limits::title(&new.title)?;
    limits::body(&new.body)?;
    limits::list("labels", new.labels.len())?;
    editing::check_status(new.status)?;
    editing::check_priority(new.priority)?;
    let mut labels = Vec::new();
    for label in &new.labels {
        limits::name("label", label.as_str())?;
        if !labels.contains(label) {
            labels.push(label.clone());
        }
    }
    let assignee = new.assignee.as_ref().map(|login| account.colleague(login)).transpose()?;
    Ok(NewTicket { assignee, labels, ..new.clone() })
}

/// The option `project`, or the first word of the team's name that a key can start with.
fn prefix(team: &Team) -> String {
    let chosen = team.integration(PortKind::Tracker, None).and_then(|tracker| tracker.options.get(PROJECT.name));
    let derived = || {
        let mut words = team.team.name.split(|c: char| !c.is_ascii_alphanumeric());
        let word = words.find(|word| word.starts_with(|c: char| c.is_ascii_alphabetic()))?;
        Some(&word[..word.len().min(DERIVED_PREFIX_CHARS)])
    };
    chosen.and_then(|value| value.as_str()).or_else(derived).unwrap_or("team").to_ascii_uppercase()
}
