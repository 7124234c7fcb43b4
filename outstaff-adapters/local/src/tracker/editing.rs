//! Changing a ticket: all of a call's edits, or none.

use outstaff_core::event::Happening;
use outstaff_core::ids::{Login, OnceKey, TicketKey};
use outstaff_core::ticket::{EditOutcome, LinkKind, Status, TicketEdit, plan_edits};

use super::desk::Desk;
use super::milestones;
use super::tickets::{Record, number};
use crate::account::Account;
use crate::fault::{Outcome, refused};
use crate::limits;
use crate::records::comments::Topic;
use crate::records::{Feed, Once, Records};

pub(super) async fn edit(
    records: &Records,
    account: &Account,
    key: &TicketKey,
    edits: &[TicketEdit],
    once: Option<OnceKey>,
) -> Outcome<Vec<EditOutcome>> {
    let by = account.writer()?;
    let once = Once::new(by, format_args!("edit ticket {}", number(key)), once);
    let mut desk = Desk::new(records.write().await?);
    let ticket = &desk.read(key).await?.ticket;
    let (key, mut outcomes) = (ticket.key.clone(), plan_edits(ticket, edits));
    if let Some(earlier) = desk.write.recall(&once).await? {
        return Ok(earlier);
    }
    let mut editor = Editor { desk, account, by, key };
    for (edit, outcome) in edits.iter().zip(&mut outcomes) {
        if *outcome == EditOutcome::Made && (editor.is_so_already(edit).await? || !editor.make(edit).await?) {
            *outcome = EditOutcome::Unneeded;
        }
    }
    editor.desk.write.remember(&once, &outcomes).await?;
    editor.desk.commit().await?;
    Ok(outcomes)
}

pub(super) fn check_status(status: Status) -> Outcome<()> {
    if status == Status::Unmapped {
        let real: Vec<_> = Status::ALL.iter().filter(|&&other| other != status).map(|other| other.as_str()).collect();
        return Err(refused(format!("A ticket cannot be put in `{status}`. Choose one of {}.", real.join(", "))));
    }
    Ok(())
}

pub(super) fn check_priority(priority: Option<u8>) -> Outcome<()> {
    if priority == Some(0) {
        return Err(refused("There is no priority 0. The most urgent is 1."));
    }
    Ok(())
}

struct Editor<'a> {
    desk: Desk,
    account: &'a Account,
    by: &'a Login,
    key: TicketKey,
}

impl Editor<'_> {
    async fn is_so_already(&mut self, edit: &TicketEdit) -> Outcome<bool> {
        let Record { ticket, prs, fields, .. } = self.desk.read(&self.key).await?;
        Ok(match edit {
            TicketEdit::SetField { name, value } => fields.get(name) == Some(value),
            TicketEdit::LinkPr { pr, .. } => prs.contains(pr),
            _ => edit.shows_in(ticket),
        })
    }

    /// Makes an edit, and says whether it changed anything.
    async fn make(&mut self, edit: &TicketEdit) -> Outcome<bool> {
        let ticket = self.key.clone();
        match edit {
            TicketEdit::Move { to, .. } => {
                check_status(*to)?;
                let from = std::mem::replace(&mut self.changed().await?.ticket.status, *to);
                self.announce(Happening::moved(ticket, from, *to))?;
            }
            TicketEdit::Assign { to, .. } => {
                let to = to.as_ref().map(|login| self.account.colleague(login)).transpose()?;
                self.changed().await?.ticket.assignee.clone_from(&to);
                self.announce(Happening::TicketAssigned { ticket, to })?;
            }
            TicketEdit::Comment(body) | TicketEdit::Note(body) => {
                limits::remark(body)?;
                let remark = self.desk.write.say(Topic::Ticket(number(&ticket)), None, self.by, body, &()).await?;
                self.changed().await?.comments += 1;
                let comment = remark.id.to_string().into();
                self.announce(Happening::TicketCommented { ticket, comment, body: remark.words() })?;
            }
            TicketEdit::Retitle(title) => {
                limits::title(title)?;
                self.edited().await?.ticket.title.clone_from(title);
            }
            TicketEdit::Describe(body) => {
                limits::body(body)?;
                self.desk.edit(&ticket, self.by).await?.body = Some(body.clone());
            }
            TicketEdit::SetParent(parent) => return self.set_parent(parent.as_ref()).await,
            TicketEdit::Link { kind, other } => return self.set_link(*kind, other, true).await,
            TicketEdit::Unlink { kind, other } => return self.set_link(*kind, other, false).await,
            TicketEdit::AddLabel(label) => {
                limits::name("label", label.as_str())?;
                let labels = &mut self.edited().await?.ticket.labels;
                labels.push(label.clone());
                limits::list("labels", labels.len())?;
            }
            TicketEdit::RemoveLabel(label) => self.edited().await?.ticket.labels.retain(|other| other != label),
            TicketEdit::SetPriority(priority) => {
                check_priority(*priority)?;
                self.edited().await?.ticket.priority = *priority;
            }
            TicketEdit::SetMilestone(id) => {
                let milestone = milestones::named(&self.desk.write.db, id.as_ref()).await?;
                self.edited().await?.ticket.milestone = milestone;
            }
            TicketEdit::SetField { name, value } => {
                limits::name("field's name", name)?;
                if !value.is_finite() {
                    return Err(refused(format!("The field `{name}` cannot hold {value}. Give it a number.")));
                }
                let fields = &mut self.changed().await?.fields;
                fields.insert(name.clone(), *value);
                limits::list("fields", fields.len())?;
            }
            TicketEdit::LinkPr { pr, .. } => self.changed().await?.prs.push(pr.clone()),
        }
        Ok(true)
    }

    async fn set_parent(&mut self, parent: Option<&TicketKey>) -> Outcome<bool> {
        let key = self.key.clone();
        let parent = match parent {
            Some(parent) => Some(self.desk.read(parent).await?.ticket.key.clone()),
            None => None,
        };
        if self.desk.read(&key).await?.ticket.parent == parent {
            return Ok(false);
        }
        if let Some(parent) = &parent {
            if self.desk.leads_to(parent, &key, |ticket| ticket.parent.as_slice()).await? {
                return Err(refused(format!(
                    "Under {parent}, {key} would be a sub-ticket of itself. Choose a parent that is not under it."
                )));
            }
            self.desk.edit(parent, self.by).await?.record.ticket.children.push(key.clone());
        }
        if let Some(former) = std::mem::replace(&mut self.edited().await?.ticket.parent, parent) {
            self.desk.edit(&former, self.by).await?.record.ticket.children.retain(|child| *child != key);
        }
        Ok(true)
    }

    async fn set_link(&mut self, kind: LinkKind, other: &TicketKey, linked: bool) -> Outcome<bool> {
        let (key, other) = (self.key.clone(), self.desk.read(other).await?.ticket.key.clone());
        let (from, to) = if kind == LinkKind::BlockedBy { (other, key) } else { (key, other) };
        let blocks = kind != LinkKind::Relates;
        let record = self.desk.read(&from).await?;
        if (if blocks { &record.ticket.blocks } else { &record.related }).contains(&to) == linked {
            return Ok(false);
        }
        if from == to {
            return Err(refused(format!("{from} cannot be linked to itself. Name another ticket.")));
        }
        if linked && blocks && self.desk.leads_to(&to, &from, |ticket| &ticket.blocks).await? {
            return Err(refused(format!(
                "{from} already waits for {to}, so neither could ever go on. Remove that link first."
            )));
        }
        let set = |links: &mut Vec<TicketKey>, key: &TicketKey| {
            links.retain(|other| other != key);
            links.extend(linked.then(|| key.clone()));
        };
        let record = &mut self.desk.edit(&from, self.by).await?.record;
        set(if blocks { &mut record.ticket.blocks } else { &mut record.related }, &to);
        let record = &mut self.desk.edit(&to, self.by).await?.record;
        set(if blocks { &mut record.ticket.blocked_by } else { &mut record.related }, &from);
        Ok(true)
    }

    async fn changed(&mut self) -> Outcome<&mut Record> {
        Ok(&mut self.desk.change(&self.key).await?.record)
    }

    async fn edited(&mut self) -> Outcome<&mut Record> {
        Ok(&mut self.desk.edit(&self.key, self.by).await?.record)
    }

    fn announce(&mut self, what: Happening) -> Outcome<()> {
        self.desk.write.announce(Feed::Tracker, Some(self.by), what)
    }
}
