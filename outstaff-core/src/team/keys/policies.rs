//! `policies`.

use std::fmt;
use std::str::FromStr;

use super::{Commands, CustomPolicy};
use crate::ids::{Handle, RepoName, RoleId};
use crate::pull_request::MergeMethod;
use crate::team::{Every, Minutes};
use crate::yaml::one_or_many;

section! {
    /// The rules that the team works by.
    Policies {
        /// What follows a failed run.
        retry: Retry,
        /// How long a run may take.
        run: RunLimits,
        /// What stops agents from waking each other for ever.
        agent_loop_guard: LoopGuard,
        /// What waits as a subscription is used up.
        usage: UsagePolicy,
        /// Chat sessions.
        chat: ChatPolicy,
        /// Questions between agents.
        questions: QuestionPolicy,
        /// How agents write to people.
        messages: MessageStyle,
        /// Whose feedback wakes an author.
        feedback: FeedbackPolicy,
        /// What follows a hand-back.
        hand_back: HandBackPolicy,
        /// Whether agents merge.
        merge: MergePolicy,
        /// How the checks on a merge commit are followed.
        merge_checks: MergeChecks,
        /// The sweep for stale tickets.
        reconcile: Reconcile,
        /// Whether an idle agent starts its next ready ticket.
        pull_ready: bool = true,
        /// Whether the PM looks again at a blocked ticket whose cause may be gone.
        recheck_blocked: bool = true,
        /// Whether a human is told in chat when work lands on them.
        notify_handoff: bool = true,
        /// Which commands agents may run.
        commands: Commands,
        /// The team's own policies.
        custom: Vec<CustomPolicy>,
    }
}

section! {
    /// What follows a failed run.
    Retry {
        /// The wait after a failed run. It doubles with each further failure.
        base_minutes: Minutes = Minutes::new(1),
        /// The longest wait.
        cap_minutes: Minutes = Minutes::new(30),
        /// How many failures in a row block the item.
        max_failures: u32 = 3,
    }
}

section! {
    /// How long a run may take.
    RunLimits {
        /// When a round is ended.
        timeout_minutes: Minutes = Minutes::new(120),
        /// How long a round may go without a heartbeat.
        stale_after_minutes: Minutes = Minutes::new(10),
    }
}

section! {
    /// What stops agents from waking each other for ever.
    LoopGuard {
        /// How many runs that no human asked for one person may make on one subject in an hour.
        max_runs_per_subject_per_hour: u32 = 12,
    }
}

section! {
    /// What waits as a subscription is used up.
    UsagePolicy {
        /// The share of a subscription from which scheduled work waits.
        defer_scheduled_at: f64 = 0.85,
        /// The share from which only what a human asked for runs.
        pause_automatic_at: f64 = 0.95,
        /// Groups of people who share a subscription and a runtime: `[[sam, kim]]`.
        shared: Vec<Vec<Handle>>,
    }
}

section! {
    /// Chat sessions.
    ChatPolicy {
        /// How many chat sessions one person runs at once.
        parallel_sessions: u32 = 2,
    }
}

section! {
    /// Questions between agents.
    QuestionPolicy {
        /// How deep questions between agents nest: one that is asked in order to answer another is one deeper.
        max_depth: u32 = 3,
    }
}

section! {
    /// How agents write to people.
    MessageStyle {
        /// About how long an agent's message to people may be.
        max_lines: u32 = 3,
        /// Whether tickets, pull requests and documents are always linked.
        always_link: bool = true,
        /// What messages do not mention.
        #[serde(deserialize_with = "one_or_many")]
        leave_out: Vec<String>,
    }
}

words! {
    /// Whose feedback wakes an author.
    pub enum FeedbackFrom {
        /// Trusted humans' and teammates'.
        Team = "team",
        /// Only trusted humans'.
        Humans = "humans",
    }
}

section! {
    /// Which feedback wakes an author.
    FeedbackPolicy {
        /// Whose reviews wake an author. `humans` leaves teammates out.
        from: FeedbackFrom = FeedbackFrom::Team,
        /// Whether comments on documents are read.
        doc_comments: bool = true,
        /// Whether what arrives during a round gets one more round.
        follow_up_round: bool = true,
    }
}

words! {
    /// Who tells the requester that work is blocked.
    pub enum BlockedNotify {
        /// The PM, once it has failed to unblock it. On a team with no other PM, the agent.
        Pm = "pm",
        /// The blocked agent, at once.
        Agent = "agent",
    }
}

section! {
    /// What follows a hand-back.
    HandBackPolicy {
        /// Who tells the requester that work is blocked: the PM, if there is one, or the blocked agent.
        blocked_notify: BlockedNotify = BlockedNotify::Pm,
    }
}

section! {
    /// Whether agents merge.
    MergePolicy {
        /// Whether an author merges its pull request once it is approved and green.
        on_approval: bool,
        /// Whose approval counts: `humans`, `role:<role>` or a handle.
        #[serde(deserialize_with = "one_or_many")]
        approvers: Vec<Approver> = vec![Approver::Humans],
        /// How it merges.
        method: MergeMethod,
        /// Where `on_approval` applies. Unset, it is in every repository.
        #[serde(deserialize_with = "super::present", skip_serializing_if = "Option::is_none")]
        repos: Option<Vec<RepoName>>,
    }
}

impl MergePolicy {
    /// Whether an approval leads to a merge in this repository.
    pub fn applies_to(&self, repo: &RepoName) -> bool {
        self.on_approval && self.repos.as_ref().is_none_or(|repos| repos.contains(repo))
    }
}

/// Someone whose approval lets an agent merge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Approver {
    /// `humans`: any trusted human.
    Humans,
    /// `role:<role>`: any agent with the role.
    Role(RoleId),
    /// This agent.
    Handle(Handle),
}

serde_as_text!(Approver);

impl FromStr for Approver {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text.strip_prefix("role:") {
            Some(role) => Self::Role(role.into()),
            None if text == "humans" => Self::Humans,
            None => Self::Handle(text.into()),
        })
    }
}

impl fmt::Display for Approver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Humans => f.write_str("humans"),
            Self::Role(role) => write!(f, "role:{role}"),
            Self::Handle(handle) => handle.fmt(f),
        }
    }
}

section! {
    /// How the checks on a merge commit are followed.
    MergeChecks {
        /// How long no new check must appear after the last has passed. Unset, it is 2 on a hosted forge; the
        /// built-in one knows its checks and need not wait.
        settle_minutes: Option<Minutes>,
        /// How long to wait for a merge's first check. Unset, it is 5 on a hosted forge; the built-in one need not
        /// wait.
        wait_for_start_minutes: Option<Minutes>,
        /// When a check that still runs counts as failed.
        timeout_minutes: Minutes = Minutes::new(120),
    }
}

section! {
    /// The sweep for stale tickets.
    Reconcile {
        /// How often the board is swept for stale tickets: `30m`, `1d` or `off`.
        every: Every = Every::hours(2),
    }
}
