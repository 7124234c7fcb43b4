//! What every [`Mailbox`] does.
#![expect(missing_docs, reason = "each case is named for what it shows")]

use outstaff_core::event::Happening;
use outstaff_core::mail::MailState::{Closed, New, Replied, Working};

use super::vaults::{VaultHost, provided};
use super::workplace::{AWKWARD, Accounts, Follower, Seat, not_found, once};
use crate::{Mailbox, Vcs};

/// Declares the tests of a code host's mail, given an expression for its [`MailHost`].
#[macro_export]
macro_rules! mail_contract {
    ($harness:expr) => {
        $crate::contract_tests!(mail, $harness;
            a_mail_is_sent_once_and_moves_through_its_states,
            an_agent_sees_only_what_it_got_or_sent,
        );
    };
}

/// A code host with vaults and mail.
pub trait MailHost: VaultHost + Accounts<dyn Mailbox> + Accounts<dyn Vcs> {}

impl<T: VaultHost + Accounts<dyn Mailbox> + Accounts<dyn Vcs>> MailHost for T {}

async fn mailbox(host: &impl MailHost, seat: Seat) -> std::sync::Arc<dyn Mailbox> {
    Accounts::<dyn Mailbox>::port(host, seat).await
}

pub async fn a_mail_is_sent_once_and_moves_through_its_states(host: &impl MailHost) {
    let (to, office) =
        (provided(host, Seat::Developer).await.owner.handle, Accounts::<dyn Vcs>::port(host, Seat::Office).await);
    let mut feed = Follower::new(async |cursor| office.feed(cursor).await).await;
    let (human, agent) = (mailbox(host, Seat::Human).await, mailbox(host, Seat::Developer).await);
    let mail = human.send(&to, AWKWARD, "Please look.", once("a")).await.unwrap();
    assert_eq!(human.send(&to, AWKWARD, "Please look.", once("a")).await.unwrap(), mail);
    assert_eq!((mail.state, mail.subject.as_str()), (New, AWKWARD));
    let told = |body: &str| Happening::MailReceived {
        conversation: mail.id.conversation(),
        to: to.clone(),
        body: body.into(),
    };
    let entry = feed.next(&told(&format!("{AWKWARD}\n\nPlease look."))).await;
    assert_eq!(entry.by.unwrap().login, mail.from);

    assert_eq!(agent.mark(&mail.id, Some(New), Working).await.unwrap().state, Working);
    assert_eq!(agent.reply(&mail.id, AWKWARD, once("b")).await.unwrap().state, Replied);
    assert_eq!(agent.mark(&mail.id, Some(New), Working).await.unwrap().state, Replied);
    assert_eq!(human.mark(&mail.id, None, Closed).await.unwrap().state, Closed);
    assert_eq!(agent.reply(&mail.id, AWKWARD, once("b")).await.unwrap().state, Closed);
    assert_eq!((agent.list(&to, false, 9).await.unwrap().len(), agent.list(&to, true, 9).await.unwrap().len()), (0, 1));

    assert_eq!(human.reply(&mail.id, "One more thing.", None).await.unwrap().state, New);
    feed.next(&told("One more thing.")).await;
    let messages = agent.read(&mail.id).await.unwrap().1;
    assert_eq!(Vec::from_iter(messages.iter().map(|it| &it.body)), ["Please look.", AWKWARD, "One more thing."]);
}

pub async fn an_agent_sees_only_what_it_got_or_sent(host: &impl MailHost) {
    let to = provided(host, Seat::Developer).await.owner.handle;
    let (human, other) = (mailbox(host, Seat::Human).await, mailbox(host, Seat::Reviewer).await);
    let own = other.send(&to, "Own", "Hello.", None).await.unwrap();
    let private = human.send(&to, "Private", "Hello.", None).await.unwrap();
    assert_eq!(other.list(&to, true, 1).await.unwrap(), std::slice::from_ref(&own));
    not_found(other.read(&private.id).await);
    not_found(other.reply(&private.id, "Me too.", None).await);
    not_found(other.mark(&private.id, None, Closed).await);
    assert_eq!(human.list(&to, false, 9).await.unwrap(), [private, own]);
}
