//! Every verb. The doc comments here are what `--help` and the model's tools say.

use crate::pull_request::MergeMethod;

words! {
    /// How an agent says that its round ends.
    pub enum StatedStatus {
        /// There is a result to review.
        Done = "done",
        /// It needs something from someone.
        Blocked = "blocked",
        /// Nothing was needed.
        Silent = "silent",
    }
}

verbs! {
    /// Show who you are and which repositories you may use.
    Me = "me" ["me"] for Anyone {}

    /// Show the team: its agents, humans and repositories.
    ShowTeam = "team" ["team"] for Anyone {}

    /// File a ticket.
    TicketCreate = "ticket_create" ["ticket", "create"] for Anyone {
        /// One line
        title: String,
        /// The description
        body: Option<String>,
        /// A handle, a human's name, or `me`
        assignee: Option<String>,
        /// Default: ready, or backlog for an agent's unassigned ticket
        status: Option<String>,
    }

    /// Show a ticket with its description and comments.
    TicketShow = "ticket_show" ["ticket", "show"] for Anyone {
        /// The ticket's key
        key as positional: String,
    }

    /// List tickets, newest first.
    TicketList = "ticket_list" ["ticket", "list"] for Anyone {
        /// Only this status
        status: Option<String>,
        /// Only this person's: a handle, a human's name, `me` or `none`
        assignee: Option<String>,
        /// At most this many (default: all, or 50 in a round)
        limit: Option<u64>,
    }

    /// Comment on a ticket.
    TicketComment = "ticket_comment" ["ticket", "comment"] for Anyone {
        /// The ticket's key
        key as positional: String,
        /// The comment
        body as positional: String,
    }

    /// Give a ticket to someone.
    TicketAssign = "ticket_assign" ["ticket", "assign"] for Anyone {
        /// The ticket's key
        key as positional: String,
        /// A handle, a human's name, `me` or `none`
        who as positional: String,
    }

    /// Change a ticket's status.
    TicketMove = "ticket_move" ["ticket", "move"] for Anyone {
        /// The ticket's key
        key as positional: String,
        /// backlog, ready, active, review, blocked, done or canceled
        status as positional: String,
    }

    /// Open a pull request from a pushed branch. In a round it is linked to the round's ticket.
    PrOpen = "pr_open" ["pr", "open"] for Anyone {
        /// One line
        title: String,
        /// What changed and why
        body: Option<String>,
        /// Not ready for review yet
        draft: bool,
        /// The branch to merge into, for a stack (default: the default branch)
        base: Option<String>,
        /// The branch with the work (default: the worktree's)
        head: Option<String>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// List the open pull requests.
    PrList = "pr_list" ["pr", "list"] for Anyone {
        /// Only this repository's
        repo: Option<String>,
    }

    /// Show a pull request with its checks and verdicts.
    PrStatus = "pr_status" ["pr", "status"] for Anyone {
        /// Its number
        number as positional: u64,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Show what a pull request changes.
    PrDiff = "pr_diff" ["pr", "diff"] for Anyone {
        /// Its number
        number as positional: u64,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Show a pull request's comments and reviews.
    PrConversation = "pr_conversation" ["pr", "conversation"] for Anyone {
        /// Its number
        number as positional: u64,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Show the discussions on a pull request's lines.
    PrThreads = "pr_threads" ["pr", "threads"] for Anyone {
        /// Its number
        number as positional: u64,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Comment on a pull request.
    PrComment = "pr_comment" ["pr", "comment"] for Anyone {
        /// Its number
        number as positional: u64,
        /// The comment
        body: String,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Review a pull request. With no verdict the review only comments.
    PrReview = "pr_review" ["pr", "review"] for Anyone {
        /// Its number
        number as positional: u64,
        /// It may be merged
        approve: bool,
        /// It must change first
        request_changes: bool,
        /// What you have to say
        body: Option<String>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Merge a pull request. An agent may only once it is approved, on a team that lets agents merge.
    PrMerge = "pr_merge" ["pr", "merge"] for Anyone {
        /// Its number
        number as positional: u64,
        /// Default: the team's method
        method: Option<MergeMethod>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Say how this round ends, and write its journal entry for later rounds. Call it last.
    Handback = "handback" ["handback"] for Round {
        /// done: there is a result to review. blocked: you need something. silent: nothing was needed
        status as positional: StatedStatus,
        /// For the requester (default: your final message)
        summary: Option<String>,
        /// What you did
        done: Option<String>,
        /// What you decided, and why
        decisions: Option<String>,
        /// What is still open
        open: Option<String>,
        /// Pull requests, tickets and documents involved
        links: Vec<String>,
    }
}
