//! Mail to agents.

use async_trait::async_trait;
use outstaff_core::ids::{Handle, OnceKey};
use outstaff_core::mail::{Mail, MailId, MailState};
use outstaff_core::ticket::Comment;

use crate::PortResult;

/// The issues on the team's vaults, as one account sees them. A human sees all; an agent those that it got or sent,
/// and any other is `NotFound`. Each message comes as `mail.received` on the [code host's feed](crate::Vcs::feed).
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait Mailbox: Send + Sync {
    /// Sends a mail. A repeat with the same `once` gives the same mail.
    async fn send(&self, to: &Handle, subject: &str, body: &str, once: Option<OnceKey>) -> PortResult<Mail>;

    /// At most `limit` of an agent's mails, the newest first. Those of one who has left the team stay; a name that
    /// nobody ever had has none.
    async fn list(&self, to: &Handle, with_closed: bool, limit: usize) -> PortResult<Vec<Mail>>;

    /// One mail with its messages, oldest first.
    async fn read(&self, id: &MailId) -> PortResult<(Mail, Vec<Comment>)>;

    /// Adds a message, which [moves the mail](MailState::after_message). A repeat with the same `once` changes nothing.
    async fn reply(&self, id: &MailId, body: &str, once: Option<OnceKey>) -> PortResult<Mail>;

    /// Moves a mail, unless `from` is given and it is no longer there.
    async fn mark(&self, id: &MailId, from: Option<MailState>, to: MailState) -> PortResult<Mail>;
}
