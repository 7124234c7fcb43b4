//! Whose account a port uses.

use async_trait::async_trait;
use outstaff_core::chat::{ChatMessage, Inbox};
use outstaff_core::ids::{ChannelId, Cursor, Handle, Login, MessageId};
use outstaff_core::team::System;
use outstaff_ports::{Acting, AdapterContext, Chat, PortError, PortResult, Post, Secret};

/// An agent's secret: the one whose name ends in `_<HANDLE>`, or else the plain one.
pub fn own_token(context: &AdapterContext, agent: &Handle, name: &str) -> PortResult<Secret> {
    let (token, own) = (context.own_secret(name, System::Chat)?, context.own_secret_name(name, System::Chat));
    token.ok_or_else(|| PortError::NotSetUp(format!("{agent} has no token for chat. Set the secret {own}, or {name}.")))
}

/// The office's secret, when the office acts and has a channel to write in.
pub fn office_token(context: &AdapterContext, name: &str) -> PortResult<Option<Secret>> {
    if context.acting != Acting::Office || context.team.office.channel.is_none() {
        return Ok(None);
    }
    let missing =
        || PortError::NotSetUp(format!("`office.channel` needs the secret {name}. Set it, or remove that key."));
    context.secrets.get(name)?.ok_or_else(missing).map(Some)
}

/// Refuses a token of another account than the team file says, with which one agent would take another's messages.
pub fn check_identity(expected: Option<&Login>, actual: &Login, secret: &str) -> PortResult<()> {
    match expected {
        Some(expected) if expected != actual => Err(PortError::NotSetUp(format!(
            "The token is that of {actual}, but `identities.chat` says {expected}. Correct that, or give each agent \
             its own {secret}_<HANDLE>."
        ))),
        _ => Ok(()),
    }
}

/// The port of someone whom Outstaff holds no token for, on the service of this name: a human, or an office with no
/// channel.
pub struct Absent(pub &'static str);

impl Absent {
    fn refuse<T>(&self) -> PortResult<T> {
        let service = self.0;
        Err(PortError::Unsupported(format!("The team's chat is {service}. Write to the agent there.")))
    }
}

#[async_trait]
impl Chat for Absent {
    async fn direct(&self, _: &Login) -> PortResult<ChannelId> {
        self.refuse()
    }

    async fn post(&self, _: &ChannelId, _: Post) -> PortResult<MessageId> {
        self.refuse()
    }

    async fn inbox(&self, _: Option<Cursor>) -> PortResult<Inbox> {
        self.refuse()
    }

    async fn history(
        &self,
        _: &ChannelId,
        _: Option<MessageId>,
        _: Option<MessageId>,
        _: usize,
    ) -> PortResult<Vec<ChatMessage>> {
        self.refuse()
    }

    async fn acknowledge(&self, _: &ChannelId, _: &MessageId) -> PortResult<()> {
        self.refuse()
    }

    async fn seen_by(&self, _: &ChannelId, _: &MessageId) -> PortResult<Vec<Login>> {
        self.refuse()
    }
}
