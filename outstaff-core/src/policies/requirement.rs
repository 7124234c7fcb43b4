//! The conditions that built-in policies state, and their words.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A condition on a trace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Test {
    /// One of the built-in policies'.
    BuiltIn(Requirement),
    /// A team's or an embedder's own, in its own words.
    Own(String),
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
pub enum Facet {
    /// The condition says it all.
    Plain,
    /// Who acted.
    Actor,
    /// The ticket's status.
    Status,
    /// Who has the ticket.
    Assignee,
    /// The pull request.
    Pr,
    /// The ticket's parent.
    Parent,
    /// The ticket's sub-tickets.
    Children,
    /// The parent's sub-tickets.
    Siblings,
    /// The round.
    Round,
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
            pub fn facet(self) -> Facet {
                match self {
                    $(Self::$name => Facet::$facet,)+
                }
            }
        }
    };
}

requirements! {
    ByHuman, Actor, "a human did it";
    ByAgent, Actor, "an agent did it";
    ByHumanOrAgent, Actor, "a human or an agent did it";
    ByFeedbackGiver, Actor, "it comes from someone whose feedback counts";
    NotByAuthor, Actor, "the author did not write it";
    NotByAssignee, Actor, "the assignee did not do it itself";
    NotByBlockedAgent, Actor, "the blocked agent did not write it";
    NotFromARoundOnIt, Actor, "it does not come from an agent's own round on the ticket";
    NotAnEcho, Plain, "it is not the report of a change that the office asked for";
    ClosedOnPurpose, Plain, "the ticket was canceled, or a known human or agent closed it";
    HasTicket, Plain, "there is a ticket";
    TicketOpen, Status, "the ticket is not closed";
    TicketStillClosed, Status, "the ticket is still closed";
    TicketNotCanceled, Status, "the ticket is not canceled";
    TicketNotInBacklog, Status, "the ticket is not in the backlog";
    TicketBeforeReview, Status, "the ticket is in the backlog, ready or active";
    TicketReady, Status, "the ticket is ready";
    TicketBlocked, Status, "the ticket is blocked";
    TicketNotBlocked, Status, "the ticket is not blocked";
    TicketHandedBack, Status, "the ticket is in review or blocked";
    NoOpenBlocker, Plain, "the ticket is not blocked by an open ticket";
    MovedToActive, Status, "the ticket was moved to active and is still there";
    MovedToReview, Status, "the ticket was moved to review";
    WithAgent, Assignee, "an agent has the ticket";
    WithThatAgent, Assignee, "the idle agent has the ticket";
    WithHuman, Assignee, "a human has the ticket";
    NotWithAgent, Assignee, "no agent has the ticket";
    StillWithThem, Assignee, "the ticket is still with whoever it was given to";
    NotOverruled, Assignee, "nobody took the ticket away or set it aside since the wake";
    NoNeedsHumanLabel, Plain, "the ticket is not labelled as needing a human";
    HasLastWorker, Plain, "an agent has worked on the ticket";
    HasOwner, Plain, "an agent opened the pull request, has the ticket or has worked on it";
    HasBlockedAgent, Plain, "an agent handed the ticket back as blocked";
    NoBlockedAgent, Plain, "no agent handed the ticket back as blocked";
    HasAgentToMoveIt, Assignee, "an agent has the ticket or closed its blocker";
    Pullable, Plain, "someone trusted has acted on the ticket since the agent last left it";
    AgentMentioned, Plain, "it mentions another agent";
    NoAgentMentioned, Plain, "it mentions no agent";
    AgentsWaiting, Plain, "an agent mentioned this human here and has had no answer";
    MentionsOrHasAuthor, Plain, "it mentions an agent, or an agent wrote the document";
    HasPr, Plain, "the pull request exists";
    PrByAgent, Pr, "an agent opened the pull request";
    PrOpen, Pr, "the pull request is open";
    PrMerged, Pr, "the pull request is merged";
    PrNotDraft, Pr, "the pull request is not a draft";
    IntoDefaultBranch, Pr, "the pull request targets the default branch";
    NoOtherOpenPr, Plain, "the ticket has no other open pull request";
    SaysSomething, Plain, "it is more than a bare approval";
    AgentsMayMerge, Plain, "`policies.merge` lets agents merge in this repository";
    Approved, Pr, "an allowed approver approved it, and none still asks for changes";
    ChecksGreen, Pr, "its checks have passed";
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
    AgentHasMoreSubtickets, Siblings, "its agent has more open sub-tickets of the same parent";
    LastOpenSubticket, Siblings, "it was its parent's last open sub-ticket";
    SubticketsInReview, Siblings, "every sub-ticket is closed or in review, and one at least in review";
    InMilestone, Plain, "the ticket is in a milestone";
    MilestoneFinished, Plain, "every other known ticket of the milestone is closed";
    HasPm, Plain, "the team has a PM";
    HasOtherPm, Plain, "the team has a PM other than this agent";
    NoOtherPm, Plain, "the team has no PM other than this agent";
    ListsTickets, Plain, "the sweep listed a ticket";
    KindTakesTicket, Round, "this kind of round takes its ticket";
    KindHandsTicketBack, Round, "this kind of round hands its ticket back";
    NotAMerge, Round, "the round was not a merge";
    NotFromChat, Plain, "the work did not come from chat, where its result is reported anyway";
    EndedDone, Round, "the round ended as done";
    EndedSilent, Round, "the round ended as silent";
    EndedBlocked, Round, "the round ended as blocked, or as done on a blocked ticket";
    LandsOnAHuman, Assignee, "the work lands on a human";
    HasSchedule, Plain, "the schedule is in the team file, and someone can take it";
    RecheckBlockedOn, Plain, "`policies.recheck_blocked` is on";
    NotifyHandoffOn, Plain, "`policies.notify_handoff` is on";
    PullReadyOn, Plain, "`policies.pull_ready` is on";
}
