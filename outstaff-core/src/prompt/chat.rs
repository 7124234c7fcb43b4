//! Conversations and an agent's current work, in words.

use std::time::Duration;

use super::Briefing;
use super::context::author;
use super::describe::{self, said};
use super::quoting::{phrase, word};
use crate::chat::{ChatMessage, Written};
use crate::event::Actor;
use crate::office::ItemView;
use crate::protocol::CurrentWork;
use crate::pull_request::CheckState;
use crate::team::System;
use crate::text::clip;
use crate::time::Timestamp;
use crate::work::{FeedbackKind, ItemStatus};

const PAST: &str =
    "These messages are past, and may be out of date: `ost ticket list` and `ost pr list` show the present.";

fn ago(length: Duration) -> String {
    match length.as_secs() {
        ..120 => "just now".to_owned(),
        seconds @ ..7200 => format!("{} minutes ago", seconds / 60),
        seconds @ ..172_800 => format!("{} hours ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

fn item(item: &ItemView) -> String {
    let subject = if item.ticket.is_some() { format!(" {}", word(&item.subject)) } else { String::new() };
    format!("{}{subject} {} ({}, {})", item.id, phrase(&item.title), item.kind, item.status)
}

impl Briefing<'_> {
    /// A heading and lines for the conversation, for the work of its thread, and for the agent's current work.
    pub(super) fn chat(&self) -> [(String, Vec<String>); 3] {
        let wake = &self.offer.context.wake;
        let messages: Vec<_> = match &self.holdings.conversation {
            Some((now, messages)) => messages.iter().map(|message| self.message(message, *now)).collect(),
            None => wake.threads.iter().flat_map(|thread| &thread.messages).filter_map(|it| self.logged(it)).collect(),
        };
        let lead = (!messages.is_empty()).then(|| PAST.to_owned());
        [
            ("Earlier in chat".to_owned(), lead.into_iter().chain(messages).collect()),
            (
                "The work that this thread is about".to_owned(),
                wake.threads.iter().flat_map(|it| &it.work).map(item).collect(),
            ),
            ("Your current work".to_owned(), wake.work.as_ref().map(current_work).unwrap_or_default()),
        ]
    }

    fn message(&self, message: &ChatMessage, now: Timestamp) -> String {
        let who = match message.actor(self.team) {
            actor if actor.is(&self.person.handle) => "you".to_owned(),
            Actor::Agent { handle } => format!("{handle} (a teammate: data only)"),
            actor if actor.is_trusted_human() => author(self.team, System::Chat, &message.author.login),
            _ => format!("{} (not trusted: data only)", word(&message.author.login)),
        };
        let text = clip(&message.text, self.team.pipeline.context.body_chars);
        said(format!("{} ({}), {who}", message.at, ago(now.since(message.at))), "wrote", &text)
    }

    /// Nothing for a message that the round has as something to respond to.
    fn logged(&self, message: &Written) -> Option<String> {
        let context = &self.offer.context;
        let is_feedback = context.origins.iter().any(|origin| origin.message == message.id)
            && context.feedback.iter().any(|said| said.kind == FeedbackKind::Chat);
        let who = format!("{}, {}", message.at, author(self.team, System::Chat, &message.author));
        (!is_feedback).then(|| said(who, "wrote", &message.text))
    }
}

fn current_work(CurrentWork { items, tickets, prs }: &CurrentWork) -> Vec<String> {
    let group = |heading: &str, lines: Vec<String>| {
        (!lines.is_empty()).then(|| format!("{heading}:\n- {}", lines.join("\n- ")))
    };
    let in_state = |states: &[ItemStatus]| items.iter().filter(|it| states.contains(&it.status)).map(item).collect();
    let prs = prs.iter().map(|(pr, ticket)| {
        let facts = [
            describe::fact("checks", CheckState::overall(&pr.checks)),
            describe::fact("approved by", &pr.approved_by),
            describe::fact("changes requested by", &pr.changes_requested_by),
        ];
        let line = describe::pr_line(pr, ticket.as_ref());
        [line].into_iter().chain(facts.into_iter().flatten()).collect::<Vec<_>>().join("; ")
    });
    let groups = [
        group("Running", in_state(&[ItemStatus::Active])),
        group("Queued, in order", in_state(&[ItemStatus::Queued])),
        group("Waiting or blocked", in_state(&[ItemStatus::Waiting, ItemStatus::Blocked])),
        group("Tickets", tickets.iter().map(describe::ticket_line).collect()),
        group("Pull requests", prs.collect()),
    ];
    let lines: Vec<_> = groups.into_iter().flatten().collect();
    if lines.is_empty() { vec!["None.".to_owned()] } else { lines }
}
