//! What an agent is told. Other people's text is always quoted, so that it cannot pass for an instruction.

mod briefing;
mod chat;
mod context;
pub(crate) mod describe;
pub(crate) mod holdings;
mod identity;
pub(crate) mod quoting;

pub use briefing::{Briefing, WorktreeBrief, sample_process};
pub use identity::identity;
pub(crate) use identity::portable_identity;
pub(crate) use quoting::listed;

/// The one reminder for a round that has nothing to review.
pub const REMINDER: &str = "This round cannot be handed back as done: there is no pull request to review, and no \
ticket was closed or moved to review. If the work is finished, push it and run `ost pr open`, or move the ticket with \
`ost ticket move`. Otherwise say what you need and from whom; the work is then handed back as blocked, with your answer.";

/// Asks for the journal entry.
pub const JOURNAL: &str = "Write this round's journal entry, for whoever picks the work up next. Use no tools, and \
answer with just these four lines:\nDone: what you did\nDecisions: what you decided and why, or none\nOpen: what is \
left or what you wait for, or none\nLinks: the pull requests, tickets and documents involved, or none";

/// A human's message to a round.
pub fn message(message: &crate::work::Feedback) -> String {
    let who: String = message.author.iter().map(quoting::word).collect();
    describe::said(who + " (trusted)", "sent you a message about this work, which you should act on", &message.body)
}
