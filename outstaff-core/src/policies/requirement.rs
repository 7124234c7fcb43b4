//! The conditions that built-in policies state, and their words.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A condition on a trace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    /// A team's or an embedder's own, in its own words.
    Own(String),
    /// One of the built-in policies'.
    #[serde(untagged)]
    BuiltIn(Requirement),
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BuiltIn(requirement) => requirement.in_words(),
            Self::Own(words) => words,
        })
    }
}

/// The part of the situation that shows why a condition failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Facet {
    /// The condition says it all.
    Plain,
    Actor,
    Status,
    Assignee,
    Blockers,
    BlockedAgent,
    Author,
    PrState,
    Base,
    OtherPrs,
    Reviews,
    Checks,
    Parent,
    Children,
    Siblings,
    Milestone,
    Kind,
    Ending,
}

macro_rules! requirements {
    ($($name:ident, $facet:ident, $words:literal;)+) => {
        /// A condition of a built-in policy.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Requirement {
            $(#[doc = concat!("It holds when ", $words, ".")] $name,)+
        }

        impl Requirement {
            /// What must be so.
            pub fn in_words(self) -> &'static str {
                match self {
                    $(Self::$name => $words,)+
                }
            }

            /// Where to look when it is not.
            pub(crate) fn facet(self) -> Facet {
                match self {
                    $(Self::$name => Facet::$facet,)+
                }
            }
        }
    };
}

requirements! {
    SwitchedOn, Plain, "`pipeline.policies` does not switch it off";
    ByHuman, Actor, "a human did it";
    ByAgent, Actor, "an agent did it";
    ByHumanOrAgent, Actor, "a human or an agent did it";
    ByFeedbackGiver, Actor, "it comes from a human, or from a teammate where `policies.feedback.from` allows that";
    NotByAuthor, Plain, "someone other than the author wrote it";
    NotByAssignee, Plain, "someone other than the assignee did it";
    NotByBlockedAgent, Plain, "someone other than the blocked agent wrote it";
    NotFromARoundOnIt, Plain, "the writer is not in a round on the ticket";
    NotAnEcho, Plain, "the event is not the echo of an act";
    ClosedOnPurpose, Plain, "the ticket was canceled, or a known human or agent closed it";
    HasTicket, Plain, "there is a ticket";
    TicketOpen, Status, "the ticket is not closed";
    TicketStillClosed, Status, "the ticket is still closed";
    TicketNotCanceled, Status, "the ticket is not canceled";
    TicketNotInBacklog, Status, "the ticket is not in the backlog";
    TicketBeforeReview, Status, "the ticket is in the backlog, ready or active";
    NotMovedSince, Status, "no human has moved the ticket since";
    TicketReady, Status, "the ticket is ready";
    TicketBlocked, Status, "the ticket is blocked";
    TicketNotBlocked, Status, "the ticket is not blocked";
    TicketHandedBack, Status, "the ticket is in review or blocked";
    NoOpenBlocker, Blockers, "no open ticket blocks it";
    MovedToActive, Status, "the ticket was moved to active and is still there";
    MovedToReview, Status, "the ticket was moved to review";
    WithAgent, Assignee, "an agent has the ticket";
    WithThatAgent, Assignee, "the idle agent has the ticket";
    WithHuman, Assignee, "a human has the ticket";
    NotWithAgent, Assignee, "no agent has the ticket";
    StillWithThem, Assignee, "the ticket is still with whoever it was given to";
    NotOverruled, Plain, "nobody has taken the ticket away or set it aside since the wake";
    NoNeedsHumanLabel, Plain, "the ticket is not labelled as needing a human";
    HasLastWorker, Plain, "an agent has worked on the ticket";
    HasOwner, Plain, "an agent opened the pull request, has the ticket or has worked on it";
    HasBlockedAgent, Plain, "an agent handed the ticket back as blocked";
    NoBlockedAgent, BlockedAgent, "no agent handed the ticket back as blocked";
    HasAgentToMoveIt, Assignee, "an agent has the ticket or closed its blocker";
    Pullable, Plain, "someone trusted has acted on the ticket since the agent last left it";
    AgentMentioned, Plain, "the comment mentions an agent other than its writer";
    NoAgentMentioned, Plain, "the comment mentions no agent";
    AgentsWaiting, Plain, "an agent mentioned this human here and has had no answer";
    MentionsOrHasAuthor, Plain, "the comment mentions an agent, or an agent wrote the document";
    HasPr, Plain, "the pull request exists";
    PrByAgent, Author, "an agent opened the pull request";
    PrOpen, PrState, "the pull request is open";
    PrMerged, PrState, "the pull request is merged";
    PrNotDraft, Plain, "the pull request is not a draft";
    IntoDefaultBranch, Base, "the pull request targets the default branch";
    NoOtherOpenPr, OtherPrs, "the ticket has no other open pull request";
    SaysSomething, Plain, "it is more than an approval with no words";
    AgentsMayMerge, Plain, "`policies.merge` lets agents merge in this repository";
    Approved, Reviews, "one of `policies.merge.approvers` approved it, and nobody who counts still asks for changes";
    ChecksGreen, Checks, "its checks have passed";
    HasReviewer, Plain, "another agent has the role reviewer and may read the repository";
    TrackerShowsPrs, Plain, "the tracker can show pull requests on tickets";
    KnowledgeShowsOnTickets, Plain, "the knowledge base can show documents on tickets";
    NoOpenSubticket, Children, "none of the ticket's sub-tickets is open";
    HasParent, Plain, "the ticket is a sub-ticket";
    ParentOpen, Parent, "the parent is not closed";
    ParentActive, Parent, "the parent is active";
    ParentReadyOrActive, Parent, "the parent is ready or active";
    ParentHandedBack, Parent, "the parent is in review or blocked";
    ParentHasAgent, Parent, "an agent has the parent or has worked on it";
    ParentHasNoDraft, Plain, "the parent has no draft pull request";
    AgentHasMoreSubtickets, Siblings, "the sub-ticket's agent has more open ones under the same parent";
    LastOpenSubticket, Siblings, "it was its parent's last open sub-ticket";
    SubticketsInReview, Siblings, "every sub-ticket is closed or in review, and one at least in review";
    InMilestone, Plain, "the ticket is in a milestone";
    MilestoneFinished, Milestone, "every other known ticket of the milestone is closed";
    HasPm, Plain, "the team has a PM";
    HasOtherPm, Plain, "the team has a PM other than this agent";
    NoOtherPm, Plain, "the team has no PM other than this agent";
    ListsTickets, Plain, "the sweep listed a ticket";
    KindTakesTicket, Kind, "the round is of a kind that takes its ticket";
    KindHandsTicketBack, Kind, "the round is of a kind that hands its ticket back";
    NotAMerge, Plain, "the round was not a merge";
    NotFromChat, Plain, "the work was not asked for in chat";
    EndedDone, Ending, "the round ended as done";
    EndedSilent, Ending, "the round ended as silent";
    EndedBlocked, Ending, "the round ended as blocked, or as done on a blocked ticket";
    LandsOnAHuman, Plain, "a ticket goes to a human";
    HasSchedule, Plain, "the schedule is in the team file, and someone can take it";
    RecheckBlockedOn, Plain, "`policies.recheck_blocked` is on";
    NotifyHandoffOn, Plain, "`policies.notify_handoff` is on";
    PullReadyOn, Plain, "`policies.pull_ready` is on";
}
