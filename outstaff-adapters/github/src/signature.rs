//! Telling who acted when everyone uses one login: an agent signs what it writes, in a comment that Markdown hides, and
//! wraps its changes to an issue in a label. Both count only under that login, so nobody else can forge them.

use outstaff_core::event::Account;
use outstaff_core::ids::{Handle, Login};
use outstaff_core::team::Member;
use outstaff_core::ticket::Comment;

use crate::client::Client;
use crate::wire::{self, User};

const OPENING: &str = "\n\n<!-- outstaff:by ";
const CLOSING: &str = " -->";
const LABEL: &str = "by:";

impl Client {
    /// The agent who acts, if it must sign.
    pub(crate) fn signer(&self) -> Option<&Handle> {
        match self.context.member().filter(|_| self.shared_login.is_some())? {
            Member::Agent(person) => Some(&person.handle),
            Member::Human(_) => None,
        }
    }

    pub(crate) fn signed(&self, text: &str) -> String {
        sign(text, self.signer())
    }

    /// A new text for one that someone else may have signed.
    pub(crate) fn signed_like(&self, text: &str, author: &Account) -> String {
        let agent = self.context.team.agent(self.system, &author.login).filter(|_| self.shared_login.is_some());
        sign(text, agent.map(|person| &person.handle))
    }

    /// Who wrote a text, and the text without their signature.
    pub(crate) fn authorship(&self, user: Option<&User>, text: Option<&str>) -> (Account, String) {
        let (account, text) = (wire::account(user), text.unwrap_or_default());
        let signature = text.trim_end().strip_suffix(CLOSING).and_then(|rest| rest.rsplit_once(OPENING.trim_start()));
        match signature.and_then(|(before, handle)| Some((before, self.behind(&account, handle)?))) {
            Some((before, agent)) => (agent, before.strip_suffix("\n\n").unwrap_or(before.trim_end()).to_owned()),
            None => (account, text.to_owned()),
        }
    }

    /// A comment with its marker.
    pub(crate) fn raw_comment(&self, comment: &wire::Comment) -> Comment {
        let (author, body) = self.authorship(comment.user.as_ref(), comment.body.as_deref());
        Comment { id: comment.id.to_string().into(), author: author.login, body, at: comment.created_at.0 }
    }

    pub(crate) fn own_label(&self) -> Option<String> {
        self.signer().map(|handle| format!("{LABEL}{handle}"))
    }

    pub(crate) fn is_signing_label(&self, label: &str) -> bool {
        self.shared_login.is_some() && label.starts_with(LABEL)
    }

    /// The agent whose label an account put on an issue.
    pub(crate) fn behind_label(&self, account: &Account, label: &str) -> Option<Account> {
        self.behind(account, label.strip_prefix(LABEL)?)
    }

    fn behind(&self, account: &Account, handle: &str) -> Option<Account> {
        self.shared_login.as_ref().filter(|&shared| *shared == account.login)?;
        Some(Account { login: self.signers_login(&handle.into())?, bot: true })
    }

    /// One that no user can have stands in for a missing identity, so that an agent never passes for the human.
    pub(crate) fn signers_login(&self, handle: &Handle) -> Option<Login> {
        let known = self.context.team.person(handle)?.identities.on(self.system).cloned();
        Some(known.unwrap_or_else(|| format!("{handle}[bot]").into()))
    }
}

fn sign(text: &str, by: Option<&Handle>) -> String {
    by.map_or_else(|| text.to_owned(), |handle| format!("{text}{OPENING}{handle}{CLOSING}"))
}
