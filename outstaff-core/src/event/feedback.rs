//! The words that an event brings to the round that it wakes.

use super::{Actor, Event, Happening};
use crate::chat::MESSAGE_LIMIT;
use crate::ids::{CommentId, Login};
use crate::pull_request::ReviewState;
use crate::text::clip;
use crate::work::{Feedback, FeedbackKind};

/// The most characters of one piece of feedback that a work item keeps. The agent can read the rest at its source.
const LONGEST: usize = 16_000;

impl Event {
    /// What a round that this event wakes should respond to.
    pub fn feedback(&self) -> Vec<Feedback> {
        let author = match &self.actor {
            Actor::Office => None,
            Actor::Agent { handle } => Some(Login::new(handle)),
            Actor::Human { login, .. } => Some(login.clone()),
            Actor::Automation { login } => login.clone(),
        };
        let said = |kind, body: &str, comment: Option<&CommentId>| {
            // A chat message cannot be read again at its source.
            let body = clip(body, if kind == FeedbackKind::Chat { MESSAGE_LIMIT } else { LONGEST });
            Feedback { comment: comment.cloned(), ..Feedback::new(kind, self.what.subject(), author.clone(), &body) }
        };
        match &self.what {
            Happening::TicketCommented { comment, body, .. } => {
                vec![said(FeedbackKind::TicketComment, body, Some(comment))]
            }
            Happening::PrComment { comment, body, .. } => vec![said(FeedbackKind::PrComment, body, Some(comment))],
            Happening::PrReviewSubmitted { state, body, comments, .. } => {
                let summary = match state {
                    ReviewState::ChangesRequested => Some(said(FeedbackKind::ChangesRequested, body, None)),
                    _ if body.trim().is_empty() => None,
                    _ => Some(said(FeedbackKind::Review, body, None)),
                };
                let inline = comments.iter().map(|inline| Feedback {
                    thread: Some(inline.thread.clone()),
                    place: Some(inline.place.clone()),
                    ..said(FeedbackKind::InlineComment, &inline.body, Some(&inline.id))
                });
                summary.into_iter().chain(inline).collect()
            }
            Happening::PrCiFailed { checks, .. } | Happening::PrMergeChecksFailed { checks, .. } => checks
                .iter()
                .map(|check| {
                    let link = check.url.as_deref().unwrap_or_default();
                    said(FeedbackKind::Check, format!("{}: {} {link}", check.name, check.summary).trim_end(), None)
                })
                .collect(),
            Happening::DocCommented { comment, body, anchor_text, .. } => {
                let body = anchor_text.as_ref().map_or_else(|| body.clone(), |on| format!("On \"{on}\": {body}"));
                vec![said(FeedbackKind::DocComment, &body, Some(comment))]
            }
            Happening::ChatMessage { body, .. } => vec![said(FeedbackKind::Chat, body, None)],
            Happening::MailReceived { body, .. } => vec![said(FeedbackKind::Mail, body, None)],
            Happening::AgentHandedBack { ending, .. } => vec![said(FeedbackKind::HandBack, &ending.summary, None)],
            _ => Vec::new(),
        }
    }
}
