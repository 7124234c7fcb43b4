//! `ost mail`.

use std::sync::Arc;

use outstaff_core::failure::Failure;
use outstaff_core::mail::{MailId, MailState};
use outstaff_core::verbs::{Answer, MailClose, MailList, MailRead, MailReply, MailSend, answers, lookup};
use outstaff_ports::Mailbox;

use super::{Caller, count};

impl Caller<'_> {
    async fn mailbox(&self) -> Result<Arc<dyn Mailbox>, Failure> {
        let mailbox = match self.humans {
            Some(humans) => humans.mailbox(self.member).await?,
            None => self.round.and_then(|round| round.desk.mailbox.clone()),
        };
        let message =
            "Mail needs `memory.store: vault`, and on an outside code host `vault_org`. Use chat or a ticket.";
        mailbox.ok_or_else(|| Failure::new("vault.required", message))
    }

    /// The mail that is named, or else the one that the round is about.
    fn mail_id(&self, named: Option<String>) -> Result<MailId, Failure> {
        let own = || self.round.and_then(|round| MailId::of(&round.offer.subject));
        let missing = || Failure::new("option.missing", "Name the mail. `ost mail list` has the ids.");
        named.map_or_else(|| own().ok_or_else(missing), |id| id.parse())
    }

    pub(super) async fn mail_send(&self, MailSend { to, subject, body }: MailSend) -> Result<Answer, Failure> {
        let (mailbox, to) = (self.mailbox().await?, &lookup::agent(self.team, &to)?.handle);
        let mail =
            self.once(&["mail", to.as_str(), &subject, &body], |once| mailbox.send(to, &subject, &body, once)).await?;
        Ok(answers::mail_changed("Sent", &mail))
    }

    pub(super) async fn mail_list(&self, options: MailList) -> Result<Answer, Failure> {
        let only = options.person.as_deref();
        let owners = lookup::owners(self.team, only)?;
        let (mailbox, limit, mut mails) = (self.mailbox().await?, options.limit.map_or(50, count), Vec::new());
        for owner in &owners {
            mails.extend(mailbox.list(owner, options.all, limit).await?);
        }
        lookup::check_owner(self.team, only, &mails)?;
        mails.sort_by_key(|mail| std::cmp::Reverse(mail.at));
        mails.truncate(limit);
        Ok(answers::mail_list(&mails))
    }

    pub(super) async fn mail_read(&self, options: MailRead) -> Result<Answer, Failure> {
        let (mail, messages) = self.mailbox().await?.read(&self.mail_id(options.id)?).await?;
        Ok(answers::mail_read(&mail, &messages))
    }

    pub(super) async fn mail_reply(&self, MailReply { id, body }: MailReply) -> Result<Answer, Failure> {
        let (mailbox, id) = (self.mailbox().await?, self.mail_id(id)?);
        let mail = self.once(&["mail reply", &id.to_string(), &body], |once| mailbox.reply(&id, &body, once)).await?;
        Ok(answers::mail_changed("Replied to", &mail))
    }

    pub(super) async fn mail_close(&self, options: MailClose) -> Result<Answer, Failure> {
        Ok(answers::mail_changed(
            "Closed",
            &self.mailbox().await?.mark(&self.mail_id(options.id)?, None, MailState::Closed).await?,
        ))
    }
}
