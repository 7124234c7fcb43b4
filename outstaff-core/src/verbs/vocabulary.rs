//! Every verb. The doc comments here are what `--help` and the model's tools say.

use super::{FileContent, LineComment, NumberField};
use crate::pull_request::MergeMethod;
use crate::ticket::LinkKind;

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

words! {
    /// Where in a queue an item goes.
    pub enum QueuePlace {
        /// Before all the others.
        Next = "next",
        /// After all the others.
        Last = "last",
        /// Just before another.
        Before = "before",
        /// Just after another.
        After = "after",
    }
}

verbs! {
    /// Show who you are and which repositories you may use.
    Me = "me" ["me"] for Anyone {}

    /// Show the team: its agents, humans and repositories.
    ShowTeam = "team" ["team"] for Anyone {}

    /// List the open work items, in the order in which they run. An agent sees its own.
    WorkList = "work" ["work"] for Anyone {
        /// Only this agent's
        person: Option<String>,
    }

    /// Move a queued item within its agent's queue.
    WorkMove = "work_move" ["work", "move"] for Anyone {
        /// Such as w12
        item as positional: String,
        /// Where to
        place as positional: Option<QueuePlace>,
        /// The item that it goes before or after
        other as positional: Option<String>,
        /// Just before this item
        before: Option<String>,
        /// Just after this item
        after: Option<String>,
    }

    /// Queue a request from chat as your own work, on a team that has no tracker.
    WorkQueue = "work_queue" ["work", "queue"] for Round {
        /// One line
        title: String,
        /// All that is asked
        body: Option<String>,
        /// Your first reply, in one line
        say: Option<String>,
    }

    /// Add a request from chat to work that is yours already.
    WorkAttach = "work_attach" ["work", "attach"] for Round {
        /// A ticket's key, a pull request's number, or an item such as w12
        target as positional: String,
        /// The human has said that it belongs in work that is in review
        confirmed: bool,
        /// Your first reply, in one line
        say: Option<String>,
    }

    /// Write to an agent on the built-in chat, or read what was said. With no message, `ost chat` holds a conversation in the terminal.
    Talk = "chat" ["chat"] for Human {
        /// The agent
        handle as positional: String,
        /// What to say
        message as positional: Option<String>,
        /// Show the conversation, oldest first
        history: bool,
        /// The id of a message, to write in its thread or show only that (default: a new thread)
        thread: Option<String>,
        /// With --history: only the last so many (default: 1000)
        limit: Option<u64>,
        /// With --history: wait a few seconds if the message with this id is still the last
        wait_after: Option<String>,
    }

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
        /// The ticket that it is a sub-ticket of
        parent: Option<String>,
        /// A label
        label: Vec<String>,
        /// 1 is the most urgent
        priority: Option<u64>,
        /// A milestone's id or title
        milestone: Option<String>,
        /// A ticket that must close first
        blocked_by: Vec<String>,
        /// A related ticket
        relates: Vec<String>,
        /// In chat: your first reply, in one line
        say: Option<String>,
    }

    /// Show a ticket with its links, files and comments.
    TicketShow = "ticket_show" ["ticket", "show"] for Anyone {
        /// The ticket's key
        key as positional: String,
    }

    /// List tickets, newest first.
    TicketList = "ticket_list" ["ticket", "list"] for Anyone {
        /// Only this status, or `open`
        status: Option<String>,
        /// A handle, a human's name, `me` or `none`
        assignee: Option<String>,
        /// At most this many (default: all, or 50 in a round)
        limit: Option<u64>,
    }

    /// Change a ticket.
    TicketUpdate = "ticket_edit" ["ticket", "edit"] for Anyone {
        /// The ticket's key
        key as positional: String,
        /// A new title
        title: Option<String>,
        /// A new description
        body: Option<String>,
        /// A label to add
        label: Vec<String>,
        /// A label to remove
        remove_label: Vec<String>,
        /// 1 is the most urgent; 0 clears it
        priority: Option<u64>,
        /// A milestone's id or title, or `none`
        milestone: Option<String>,
        /// NAME=NUMBER
        field: Vec<NumberField>,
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

    /// Make a ticket a sub-ticket of another.
    TicketParent = "ticket_parent" ["ticket", "parent"] for Anyone {
        /// The ticket's key
        key as positional: String,
        /// The other's key, or `none`
        parent as positional: String,
    }

    /// Link a ticket to another.
    TicketLink = "ticket_link" ["ticket", "link"] for Anyone {
        /// The ticket's key
        key as positional: String,
        /// What it is to the other
        kind as positional: LinkKind,
        /// The other's key
        other as positional: String,
        /// Take the link away
        remove: bool,
    }

    /// Put a file on a ticket.
    TicketAttach = "ticket_attach" ["ticket", "attach"] for Anyone {
        /// The ticket's key
        key as positional: String,
        /// The file, of at most 5 MiB; over HTTP, its content in Base64
        file as positional: FileContent,
        /// Its name on the ticket (default on the command line: the file's)
        name: Option<String>,
    }

    /// Read a file that is on a ticket.
    TicketAttachment = "ticket_attachment" ["ticket", "attachment"] for Anyone {
        /// The ticket's key
        key as positional: String,
        /// The file's id or name
        attachment as positional: String,
    }

    /// Open a pull request from a pushed branch. In a round it is linked to the round's ticket.
    PrOpen = "pr_open" ["pr", "open"] for Anyone {
        /// One line
        title: String,
        /// What changed and why
        body: Option<String>,
        /// Not ready for review yet
        draft: bool,
        /// The branch to merge into, for a stack
        base: Option<String>,
        /// Default: the current branch
        head: Option<String>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Change a pull request's title, description or base.
    PrUpdate = "pr_update" ["pr", "update"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// A new title
        title: Option<String>,
        /// A new description
        body: Option<String>,
        /// The branch to merge into
        base: Option<String>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Mark a draft as ready for review.
    PrReady = "pr_ready" ["pr", "ready"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Close a pull request without merging it.
    PrClose = "pr_close" ["pr", "close"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// A comment that says why
        body: Option<String>,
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
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Show the checks on a pull request's head, or on its merge commit.
    PrChecks = "pr_checks" ["pr", "checks"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Show what a pull request changes.
    PrDiff = "pr_diff" ["pr", "diff"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Show a pull request's comments and reviews.
    PrConversation = "pr_conversation" ["pr", "conversation"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Show a pull request's review threads.
    PrThreads = "pr_threads" ["pr", "threads"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Comment on a pull request.
    PrComment = "pr_comment" ["pr", "comment"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// The comment
        body: String,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Reply in a review thread.
    PrReply = "pr_reply" ["pr", "reply"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// The thread's id, as `ost pr threads` shows it
        thread: String,
        /// The reply
        body: String,
        /// Resolve the thread too
        resolve: bool,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Mark a review thread as settled.
    PrResolve = "pr_resolve" ["pr", "resolve"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// The thread's id, as `ost pr threads` shows it
        thread: String,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Review a pull request. With no verdict the review only comments.
    PrReview = "pr_review" ["pr", "review"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// It may be merged
        approve: bool,
        /// It must change first
        request_changes: bool,
        /// What you have to say
        body: Option<String>,
        /// PATH:LINE:TEXT
        comment: Vec<LineComment>,
        /// Refuse unless this commit is its latest
        head: Option<String>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Merge a pull request. An agent may only once it is approved, on a team that lets agents merge.
    PrMerge = "pr_merge" ["pr", "merge"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// Default: the team's method
        method: Option<MergeMethod>,
        /// Refuse unless this commit is its latest
        head: Option<String>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Show the end of a check's log.
    CiLog = "ci_log" ["ci", "log"] for Anyone {
        /// The pull request (default: the round's)
        number as positional: Option<u64>,
        /// Default: the first that failed
        check: Option<String>,
        /// Default: the pull request's head or merge commit
        commit: Option<String>,
        /// How many lines (default: 100)
        lines: Option<u64>,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Search the documents.
    DocSearch = "doc_search" ["doc", "search"] for Anyone {
        /// Words to look for (default: the latest changed)
        query as positional: Option<String>,
        /// At most this many (default: 20)
        limit: Option<u64>,
    }

    /// Show a document.
    DocShow = "doc_show" ["doc", "show"] for Anyone {
        /// The document's id
        id as positional: String,
        /// An earlier version
        revision: Option<u64>,
    }

    /// Write a document.
    DocCreate = "doc_create" ["doc", "create"] for Anyone {
        /// One line
        title: String,
        /// Its text, in Markdown
        body: String,
        /// The document to file it under
        parent: Option<String>,
        /// Default: the round's
        ticket: Option<String>,
    }

    /// Write a new version of a document.
    DocUpdate = "doc_update" ["doc", "update"] for Anyone {
        /// The document's id
        id as positional: String,
        /// A new title
        title: Option<String>,
        /// Its whole new text
        body: Option<String>,
        /// The version that you read; refused if there is a later one
        based_on: Option<u64>,
    }

    /// Show the comments on a document.
    DocComments = "doc_comments" ["doc", "comments"] for Anyone {
        /// The document's id
        id as positional: String,
    }

    /// Comment on a document.
    DocComment = "doc_comment" ["doc", "comment"] for Anyone {
        /// The document's id
        id as positional: String,
        /// The comment
        body: String,
        /// The passage that it is about
        on: Option<String>,
    }

    /// Reply to a comment on a document.
    DocReply = "doc_reply" ["doc", "reply"] for Anyone {
        /// The document's id
        id as positional: String,
        /// The comment's id
        to: String,
        /// The reply
        body: String,
    }

    /// List the open milestones.
    MilestoneList = "milestone_list" ["milestone", "list"] for Anyone {
        /// The closed ones too
        all: bool,
    }

    /// Show a milestone with its tickets.
    MilestoneShow = "milestone_show" ["milestone", "show"] for Anyone {
        /// Its id or title
        milestone as positional: String,
    }

    /// Create a milestone.
    MilestoneCreate = "milestone_create" ["milestone", "create"] for Anyone {
        /// One line
        title: String,
        /// What it is for
        body: Option<String>,
    }

    /// Close a milestone. Its tickets stay as they are.
    MilestoneClose = "milestone_close" ["milestone", "close"] for Anyone {
        /// Its id or title
        milestone as positional: String,
    }

    /// Check a pull request out: your own open one in your worktree, any other in a throwaway copy.
    PrCheckout = "pr_checkout" ["pr", "checkout"] for Round {
        /// Its number
        number as positional: u64,
        /// The repository, if not the usual one
        repo: Option<String>,
    }

    /// Make a throwaway copy of a repository's default branch, to build and test in.
    RepoCheckout = "repo_checkout" ["repo", "checkout"] for Round {
        /// The repository, if not the usual one
        repo as positional: Option<String>,
    }

    /// Give this work item a worktree in another repository.
    WorktreeAdd = "worktree_add" ["worktree", "add"] for Round {
        /// The repository
        repo as positional: String,
        /// A branch to continue or to start (default: detached)
        branch: Option<String>,
    }

    /// Send an agent mail, which wakes it.
    MailSend = "mail_send" ["mail", "send"] for Anyone {
        /// The agent
        to as positional: String,
        /// One line
        subject: String,
        /// The message
        body: String,
    }

    /// List the mail that is not closed, newest first. An agent sees what it got or sent.
    MailList = "mail_list" ["mail", "list"] for Anyone {
        /// Only the mail to this agent, who may have left the team
        person: Option<String>,
        /// Closed mail too
        all: bool,
        /// At most this many (default: 50)
        limit: Option<u64>,
    }

    /// Read a mail and its replies.
    MailRead = "mail_read" ["mail", "read"] for Anyone {
        /// Such as sam#4 (default: the round's)
        id as positional: Option<String>,
    }

    /// Reply to a mail. Anyone's reply but its recipient's wakes the recipient again.
    MailReply = "mail_reply" ["mail", "reply"] for Anyone {
        /// Such as sam#4 (default: the round's)
        id as positional: Option<String>,
        /// The message
        body: String,
    }

    /// Close a mail.
    MailClose = "mail_close" ["mail", "close"] for Anyone {
        /// Such as sam#4 (default: the round's)
        id as positional: Option<String>,
    }

    /// Publish a file as a deliverable. The office commits it to your vault, and gives a link.
    ArtifactPublish = "artifact_publish" ["artifact", "publish"] for Round {
        /// The path of a file of at most 5 MiB
        file as positional: FileContent,
        /// One line (default: the file's name)
        title: Option<String>,
        /// Its name in the vault (default: the file's)
        name: Option<String>,
    }

    /// List the artifacts, newest first. An agent sees its own.
    ArtifactList = "artifact_list" ["artifact", "list"] for Anyone {
        /// Only those of this agent, who may have left the team
        person: Option<String>,
        /// At most this many (default: 50)
        limit: Option<u64>,
    }

    /// Read an artifact.
    ArtifactShow = "artifact_show" ["artifact", "show"] for Anyone {
        /// Its id, such as sam/2027-01-02-report
        id as positional: String,
    }

    /// Ask a teammate. The answer comes in a new round.
    Ask = "ask" ["ask"] for Round {
        /// A handle or a role
        who as positional: String,
        /// The question, with all that they need to answer it
        question as positional: String,
    }

    /// Answer a teammate's question, once.
    QuestionAnswer = "question_answer" ["answer"] for Round {
        /// The question, such as q12
        id as positional: String,
        /// The answer
        answer as positional: String,
    }

    /// Search your own past work, reviews and chat.
    Recall = "recall" ["recall"] for Round {
        /// Words that must all be there, in any form (default: the latest)
        query as positional: Option<String>,
        /// Only what this person said or did
        with: Option<String>,
        /// A ticket, pull request or document
        about: Option<String>,
        /// A date, or a span such as 7d
        since: Option<String>,
        /// At most this many (default: 20, and never over 100)
        limit: Option<u64>,
    }

    /// List your notes.
    NoteList = "note_list" ["note", "list"] for Round {}

    /// Keep a lasting lesson or preference, for all later rounds.
    NoteAdd = "note_add" ["note", "add"] for Round {
        /// A sentence or two
        text as positional: String,
    }

    /// Rewrite a note.
    NoteUpdate = "note_update" ["note", "update"] for Round {
        /// Its id
        id as positional: String,
        /// Its new text
        text as positional: String,
    }

    /// Forget a note.
    NoteRemove = "note_remove" ["note", "remove"] for Round {
        /// Its id
        id as positional: String,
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
