//! `ost ticket`.

use outstaff_core::failure::Failure;
use outstaff_core::ids::TicketKey;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::ticket::{Expect, Status, Ticket, TicketEdit, TicketFilter};
use outstaff_core::verbs::{
    Answer, TicketAssign, TicketAttach, TicketAttachment, TicketComment, TicketLink, TicketList, TicketMove,
    TicketParent, TicketShow, TicketUpdate, answers, lookup,
};
use outstaff_ports::Tracker;

use super::{Caller, count, found, if_kept, nothing_to_change};

const COMMENTS_SHOWN: usize = 500;

/// A model pays for every line of a list.
const LISTED_IN_A_ROUND: usize = 50;

impl Caller<'_> {
    pub(super) fn tracker(&self) -> Result<&dyn Tracker, Failure> {
        self.workplace.tracker.as_deref().ok_or_else(|| {
            Failure::new("tracker.missing", "The team has no tracker. Add `integrations.tracker` to the team file.")
        })
    }

    pub(super) async fn ticket(&self, key: &str) -> Result<Ticket, Failure> {
        let key = TicketKey::new(key.trim());
        found(self.tracker()?.ticket(&key).await, || lookup::no_ticket(&key))
    }

    /// Makes the edits, and answers with the ticket as they leave it.
    async fn edit(&self, what: &str, key: &str, edits: &[TicketEdit]) -> Result<(Answer, TicketKey), Failure> {
        self.tracker()?.edit(&self.ticket(key).await?.key, edits, None).await?;
        if let Some(humans) = self.humans {
            humans.titles.forget().await;
        }
        let ticket = self.ticket(key).await?;
        Ok((answers::ticket_changed(what, &ticket), ticket.key))
    }

    pub(super) async fn ticket_show(&self, options: TicketShow) -> Result<Answer, Failure> {
        let key = TicketKey::new(options.key.trim());
        let detail = found(self.tracker()?.detail(&key, COMMENTS_SHOWN).await, || lookup::no_ticket(&key))?;
        let (tracker, key) = (self.tracker()?, &detail.ticket.key);
        let docs = async {
            match &self.workplace.knowledge {
                // A ticket is still worth showing while the knowledge base is away.
                Some(knowledge) => knowledge.linked(key).await.unwrap_or_default(),
                None => Vec::new(),
            }
        };
        let (docs, attachments, fields) = tokio::join!(docs, tracker.attachments(key), tracker.fields(key));
        let extras = answers::TicketExtras { docs, attachments: if_kept(attachments)?, fields: if_kept(fields)? };
        Ok(answers::ticket_show(&detail, &extras))
    }

    pub(super) async fn ticket_list(&self, options: TicketList) -> Result<Answer, Failure> {
        let statuses = match options.status.map(|name| (lookup::status(self.team, &name), name)) {
            Some((Err(_), name)) if name.eq_ignore_ascii_case("open") => Status::open(),
            Some((status, _)) => vec![status?],
            None => Vec::new(),
        };
        let assignee = options.assignee.map(|who| lookup::assignee(self.team, self.member, &who)).transpose()?;
        let limit = options.limit.map(count).or(self.round.map(|_| LISTED_IN_A_ROUND));
        // Trackers cannot be asked for nobody's tickets, so those are picked out here.
        let nobodys = assignee == Some(None);
        let filter = TicketFilter {
            statuses,
            assignee: assignee.flatten(),
            milestone: None,
            limit: limit.filter(|_| !nobodys).map(|limit| limit.saturating_add(1)),
        };
        let mut tickets = self.tracker()?.list(&filter).await?;
        tickets.retain(|ticket| !nobodys || ticket.assignee.is_none());
        let more = limit.is_some_and(|limit| tickets.len() > limit);
        tickets.truncate(limit.unwrap_or(usize::MAX));
        Ok(answers::ticket_list(&tickets, more))
    }

    pub(super) async fn ticket_comment(&self, options: TicketComment) -> Result<Answer, Failure> {
        let (tracker, ticket) = (self.tracker()?, self.ticket(&options.key).await?);
        let edits = [TicketEdit::Comment(options.body.clone())];
        self.once(&["comment", ticket.key.as_str(), &options.body], |once| tracker.edit(&ticket.key, &edits, once))
            .await?;
        Ok(answers::ticket_changed("Commented on", &ticket))
    }

    pub(super) async fn ticket_assign(&self, options: TicketAssign) -> Result<Answer, Failure> {
        let to = lookup::assignee(self.team, self.member, &options.who)?;
        if let Some((session, to)) = self.chat_session().zip(to.clone()) {
            let ticket = Box::new(self.ticket(&options.key).await?);
            session.ask_office(AgentMessage::Assigning { run: session.offer.run, ticket, to }).await?;
        }
        Ok(self.edit("Assigned", &options.key, &[TicketEdit::Assign { to, expect: Expect::Anything }]).await?.0)
    }

    pub(super) async fn ticket_move(&self, options: TicketMove) -> Result<Answer, Failure> {
        let to = lookup::status(self.team, &options.status)?;
        let (answer, key) =
            self.edit("Moved", &options.key, &[TicketEdit::Move { to, expect: Expect::Anything }]).await?;
        self.record(|deeds| deeds.moved(key, to));
        Ok(answer)
    }

    pub(super) async fn ticket_edit(&self, options: TicketUpdate) -> Result<Answer, Failure> {
        let mut edits = options.edits();
        match options.milestone {
            Some(named) if lookup::is_none(&named) => edits.push(TicketEdit::SetMilestone(None)),
            Some(named) => edits.push(TicketEdit::SetMilestone(Some(self.milestone(&named).await?.milestone.id))),
            None => {}
        }
        if edits.is_empty() {
            return Err(nothing_to_change("`--title`, `--body`, `--label`, `--priority`, `--milestone` or `--field`"));
        }
        Ok(self.edit("Changed", &options.key, &edits).await?.0)
    }

    pub(super) async fn ticket_parent(&self, options: TicketParent) -> Result<Answer, Failure> {
        let parent =
            if lookup::is_none(&options.parent) { None } else { Some(self.ticket(&options.parent).await?.key) };
        let what =
            parent.as_ref().map_or_else(|| "Now without a parent:".to_owned(), |key| format!("Now under {key}:"));
        Ok(self.edit(&what, &options.key, &[TicketEdit::SetParent(parent)]).await?.0)
    }

    pub(super) async fn ticket_link(&self, options: TicketLink) -> Result<Answer, Failure> {
        let (kind, other) = (options.kind, self.ticket(&options.other).await?.key);
        let what = format!("{} {kind} {other}:", if options.remove { "No longer" } else { "Now" });
        let edit = if options.remove { TicketEdit::Unlink { kind, other } } else { TicketEdit::Link { kind, other } };
        Ok(self.edit(&what, &options.key, &[edit]).await?.0)
    }

    pub(super) async fn ticket_attach(&self, options: TicketAttach) -> Result<Answer, Failure> {
        let name = options.name.ok_or_else(|| Failure::new("option.missing", "The file has no name. Give `name`."))?;
        let (tracker, ticket, content) = (self.tracker()?, self.ticket(&options.key).await?, options.file.0);
        let readable = self.round.map(|round| (round, String::from_utf8_lossy(&content)));
        if readable.is_some_and(|(round, text)| round.mask(&text) != text) {
            return Err(Failure::new(
                "attachment.secret",
                "That file holds one of this round's secrets. Take it out first.",
            ));
        }
        let text = self.round.map(|_| content.escape_ascii().to_string()).unwrap_or_default();
        let write = |once| tracker.attach(&ticket.key, &name, content, once);
        Ok(answers::attached(&ticket, &self.once(&["attach", ticket.key.as_str(), &name, &text], write).await?))
    }

    pub(super) async fn ticket_attachment(&self, options: TicketAttachment) -> Result<Answer, Failure> {
        let (tracker, key) = (self.tracker()?, self.ticket(&options.key).await?.key);
        let files = tracker.attachments(&key).await?;
        let file = lookup::attachment(&files, options.attachment.trim())?;
        Ok(answers::attachment(file, &tracker.attachment(&key, &file.id).await?))
    }
}
