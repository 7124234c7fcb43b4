//! Mail. A mail is a thread of remarks, whose first one carries its subject and its state.

use async_trait::async_trait;
use outstaff_core::event::Happening;
use outstaff_core::ids::{Handle, OnceKey};
use outstaff_core::mail::{Mail, MailId, MailState};
use outstaff_core::ticket::Comment;
use outstaff_core::time::Timestamp;
use outstaff_ports::{Acting, Mailbox, PortResult};
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, QueryOrder, QuerySelect};
use serde::{Deserialize, Serialize};

use crate::account::Account;
use crate::fault::{Outcome, not_found};
use crate::limits;
use crate::records::comments::{Remark, Topic};
use crate::records::tables::comment;
use crate::records::{Feed, Once, Records, Write};

pub(crate) struct LocalMailbox {
    pub(crate) records: Records,
    pub(crate) account: Account,
}

/// The state comes first, so that SQL can tell it by the start of the text.
#[derive(Serialize, Deserialize)]
struct Envelope {
    state: MailState,
    subject: String,
}

fn mail(to: &Handle, first: &Remark) -> Outcome<Mail> {
    let Envelope { state, subject } = first.detail()?;
    let id = MailId { to: to.clone(), number: first.id.cast_unsigned() };
    Ok(Mail { id, from: first.author.as_str().into(), subject, state, at: Timestamp(first.at) })
}

impl LocalMailbox {
    fn is_recipient(&self, to: &Handle) -> bool {
        matches!(&self.account.acting, Acting::Agent(handle) if handle == to)
    }

    /// The first remarks of the mails to an agent that this account may see.
    fn visible(&self, to: &Handle) -> Outcome<sea_orm::Select<comment::Entity>> {
        let all = Topic::Mail(to).remarks().filter(comment::Column::Thread.is_null());
        if self.account.is_human() || self.is_recipient(to) {
            return Ok(all);
        }
        Ok(all.filter(comment::Column::Author.eq(self.account.writer()?.as_str())))
    }

    async fn first(&self, db: &impl ConnectionTrait, id: &MailId) -> Outcome<Remark> {
        let found = self.visible(&id.to)?.filter(comment::Column::Id.eq(id.number.cast_signed())).one(db).await?;
        found.ok_or_else(|| not_found(format!("There is no mail {id}. `ost mail list --all` has the ids.")))
    }

    fn announce(&self, write: &mut Write, id: &MailId, body: String) -> Outcome<()> {
        let what = Happening::MailReceived { conversation: id.conversation(), to: id.to.clone(), body };
        write.announce(Feed::Forge, Some(self.account.writer()?), what)
    }
}

async fn moved(write: Write, to: &Handle, first: &Remark, state: MailState) -> Outcome<Mail> {
    let mail = Mail { state, ..mail(to, first)? };
    write.set_detail(first, &Envelope { state, subject: mail.subject.clone() }).await?;
    write.commit().await.map(|()| mail)
}

#[async_trait]
impl Mailbox for LocalMailbox {
    async fn send(&self, to: &Handle, subject: &str, body: &str, once: Option<OnceKey>) -> PortResult<Mail> {
        let by = self.account.writer()?;
        limits::title(subject).and_then(|()| limits::remark(body))?;
        let (mut write, once) = (self.records.write().await?, Once::new(by, format_args!("mail {to}"), once));
        if let Some(first) = write.said_before(&once).await? {
            return Ok(mail(to, &first)?);
        }
        let envelope = Envelope { state: MailState::New, subject: subject.to_owned() };
        let first = write.say(Topic::Mail(to), None, by, body, &envelope).await?;
        let mail = mail(to, &first)?;
        write.remember(&once, &first.id).await?;
        self.announce(&mut write, &mail.id, format!("{subject}\n\n{body}"))?;
        Ok(write.commit().await.map(|()| mail)?)
    }

    async fn list(&self, to: &Handle, with_closed: bool, limit: usize) -> PortResult<Vec<Mail>> {
        let mut firsts = self.visible(to)?.order_by_desc(comment::Column::Id).limit(limits::rows(limit));
        if !with_closed {
            firsts = firsts.filter(comment::Column::Detail.not_like(format!(r#"{{"state":"{}"%"#, MailState::Closed)));
        }
        let firsts = firsts.all(&self.records.db).await.map_err(crate::fault::Fault::from)?;
        Ok(firsts.iter().map(|first| mail(to, first)).collect::<Outcome<_>>()?)
    }

    async fn read(&self, id: &MailId) -> PortResult<(Mail, Vec<Comment>)> {
        let (db, topic) = (&self.records.db, Topic::Mail(&id.to));
        let first = self.first(db, id).await?;
        let messages = topic.last_before(db, Some(first.id), i64::MAX, usize::MAX).await?;
        Ok((mail(&id.to, &first)?, messages.into_iter().map(Into::into).collect()))
    }

    async fn reply(&self, id: &MailId, body: &str, once: Option<OnceKey>) -> PortResult<Mail> {
        let by = self.account.writer()?;
        limits::remark(body)?;
        let (mut write, once) = (self.records.write().await?, Once::new(by, format_args!("mail {id}"), once));
        let first = self.first(&write.db, id).await?;
        if write.said_before(&once).await?.is_some() {
            return Ok(mail(&id.to, &first)?);
        }
        let said = write.say(Topic::Mail(&id.to), Some(first.id), by, body, &()).await?;
        write.remember(&once, &said.id).await?;
        self.announce(&mut write, id, body.to_owned())?;
        Ok(moved(write, &id.to, &first, MailState::after_message(self.is_recipient(&id.to))).await?)
    }

    async fn mark(&self, id: &MailId, from: Option<MailState>, to: MailState) -> PortResult<Mail> {
        let write = self.records.write().await?;
        let first = self.first(&write.db, id).await?;
        let found = mail(&id.to, &first)?;
        Ok(if from.is_some_and(|from| from != found.state) { found } else { moved(write, &id.to, &first, to).await? })
    }
}
