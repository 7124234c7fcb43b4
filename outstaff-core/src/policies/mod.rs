//! Policies: pure functions from an event and its situation to proposals.
//!
//! A built-in policy is a function named after its id, in the module of its family. A team writes its own in the team
//! file, and a program that embeds the office implements [`Policy`].

mod board;
mod case;
mod comments;
mod condition;
mod custom;
mod edits;
mod hand_back;
mod merging;
mod messages;
mod proposal;
mod requirement;
mod reviews;
mod subtickets;
mod tickets;
mod variables;

pub use case::{Case, Held, Unmet};
pub use edits::Edits;
pub use proposal::{Proposal, Wake};
pub(crate) use requirement::Facet;
pub use requirement::{Requirement, Test};
pub(crate) use reviews::MERGED_FEEDBACK;

use crate::event::EventType;
use crate::ids::PolicyId;

/// Decides what should follow from some types of event. It must be pure: the same case gives the same proposals.
pub trait Policy: Send + Sync {
    /// Its name in traces.
    fn id(&self) -> PolicyId;

    /// What it does, in a sentence.
    fn about(&self) -> &str;

    /// The types of event that it listens to.
    fn events(&self) -> &[EventType];

    /// When two policies' acts change the same field of a ticket, the higher priority wins, then the earlier policy.
    fn priority(&self) -> i32 {
        0
    }

    /// States its conditions with [`Case::check`] and the like, passing on the first that fails with `?`, and then
    /// proposes. If it fails or panics, its proposals are discarded and the other policies decide as usual.
    fn judge(&self, case: &mut Case<'_>) -> Held;
}

/// A policy that every team has.
#[derive(Clone, Copy)]
pub(crate) struct BuiltIn {
    id: &'static str,
    about: &'static str,
    events: &'static [EventType],
    judge: fn(&mut Case<'_>) -> Held,
}

impl Policy for BuiltIn {
    fn id(&self) -> PolicyId {
        PolicyId::from_static(self.id)
    }

    fn about(&self) -> &str {
        self.about
    }

    fn events(&self) -> &[EventType] {
        self.events
    }

    fn judge(&self, case: &mut Case<'_>) -> Held {
        (self.judge)(case)
    }
}

macro_rules! built_in {
    ($($family:ident::$id:ident [$($event:ident),+] $about:literal)+) => {
        pub(crate) const BUILT_IN: &[BuiltIn] = &[$(
            BuiltIn { id: stringify!($id), about: $about, events: &[$(EventType::$event),+], judge: $family::$id }
        ),+];

        /// The id of every built-in policy, in the order in which they are evaluated.
        pub const BUILT_IN_POLICY_IDS: &[&str] = &[$(stringify!($id)),+];
    };
}

built_in! {
    messages::chat_to_addressed [ChatMessage]
        "A chat message wakes the agent that it was written to."
    reviews::review_to_author [PrReviewSubmitted, PrComment]
        "Feedback on an agent's open pull request wakes its author."
    reviews::merged_feedback_to_author [PrReviewSubmitted, PrComment]
        "Feedback on an agent's merged pull request wakes its author."
    merging::merged_closes_ticket [PrMergeChecksPassed]
        "A ticket is done once its last pull request is merged and the merge's checks pass."
    merging::merge_checks_failed_to_agent [PrMergeChecksFailed]
        "Checks that fail after a merge wake the agent who owns the work."
    merging::rebase_to_author [PrConflicted, PrBehindBase, PrBaseMerged]
        "A pull request that must catch up with its base wakes its author."
    merging::ci_failed_to_author [PrCiFailed]
        "Failed checks on an agent's pull request wake its author."
    merging::merge_ready [PrReviewSubmitted, PrCiPassed, PrBaseMerged]
        "Where agents may merge, an approved and green pull request wakes its author to do so."
    reviews::opened_to_review [PrOpened]
        "A pull request that is opened for review moves its ticket to review."
    reviews::opened_to_reviewer [PrOpened]
        "An agent's new pull request wakes the least busy reviewer."
    reviews::link_pr_on_ticket [PrOpened, PrLinked]
        "An agent's pull request is shown on its ticket."
    tickets::assigned_to_assignee [TicketAssigned, TicketCreated]
        "A ticket that is given to an agent wakes it."
    comments::ticket_comment_to_agent [TicketCommented]
        "A human's comment wakes the agent who has the ticket."
    comments::ticket_comment_to_mentioned_agent [TicketCommented]
        "A comment wakes the first agent that it mentions, who answers without taking the ticket."
    comments::ticket_comment_to_blocked_agent [TicketCommented]
        "A comment on a blocked ticket wakes the agent who was blocked."
    comments::ticket_comment_to_last_worker [TicketCommented]
        "A human's comment on a ticket that was handed back wakes the agent who last worked on it."
    comments::ticket_comment_to_waiting_agent [TicketCommented]
        "A human's comment wakes the agents who mentioned that human and wait for the answer."
    tickets::moved_active_to_assignee [TicketMoved]
        "A human who makes a ticket active wakes the agent who has it."
    tickets::moved_active_to_last_worker [TicketMoved]
        "A human who makes a handed-back ticket active sends it back to the agent who last worked on it."
    tickets::closed_stops_work [TicketClosed]
        "Closing a ticket stops everyone else's work on it."
    subtickets::subticket_closed_to_agent [TicketClosed]
        "A sub-ticket that closes wakes its agent on the parent, when more of the sub-tickets are that agent's."
    subtickets::subtickets_closed_move_parent [TicketClosed]
        "The last sub-ticket to close moves its active parent on."
    subtickets::subtickets_closed_close_parent [TicketClosed]
        "The last sub-ticket to close also closes a parent that is in review or blocked."
    subtickets::subtickets_in_review_move_parent [TicketMoved, TicketClosed]
        "A parent goes to review once each of its open sub-tickets is there."
    board::milestone_done_to_pm [TicketClosed]
        "The last ticket of a milestone to close wakes the PM."
    board::unblocked_to_blocked_agent [TicketUnblocked]
        "A ticket whose last blocker closes wakes the agent who was blocked."
    board::unblocked_to_ready [TicketUnblocked]
        "A ticket whose last blocker closes, and on which no agent was blocked, becomes ready."
    board::blocked_maybe_resolved_to_pm [TicketBlockMaybeResolved]
        "The PM looks again at a blocked ticket whose cause may be gone."
    board::stale_board_to_pm [BoardStale]
        "The PM is given the tickets that look forgotten."
    messages::doc_comment_to_agent [DocCommented]
        "A human's comment on a document wakes the agent that it mentions, or else the document's author."
    messages::doc_comment_to_mentioned_agent [DocCommented]
        "An agent's comment on a document wakes the teammate that it mentions."
    messages::link_doc_on_ticket [DocLinked]
        "An agent's document is shown on its ticket."
    hand_back::start_marks_active [AgentStarted]
        "An agent who starts on a ticket takes it and makes it active."
    hand_back::hand_back_done [AgentHandedBack]
        "Finished work goes to review, and to whoever asked for it."
    hand_back::hand_back_silent_restores [AgentHandedBack]
        "A round that needed nothing leaves its ticket as it found it."
    hand_back::hand_back_blocked [AgentHandedBack]
        "On a team with no PM, blocked work goes to whoever asked for it."
    hand_back::hand_back_blocked_to_pm [AgentHandedBack]
        "Blocked work goes to the PM, who tries to unblock it before a human is asked."
    hand_back::notify_human_on_handoff [AgentHandedBack, TicketAssigned, PrOpened]
        "A human on whom work lands is told."
    tickets::idle_pulls_next [AgentIdle]
        "An idle agent starts its next ready ticket."
    messages::schedule_to_person [ScheduleDue]
        "A schedule that comes due wakes its person, or the least busy one with its role."
    messages::mail_to_recipient [MailReceived]
        "Mail from a trusted human or a teammate wakes its recipient."
}
