//! Pull requests, their reviews and their checks, as any code host has them.

mod approval;
mod ticket_link;

use serde::{Deserialize, Serialize};

pub use approval::{Approval, approval};
pub use ticket_link::{LinkedBy, ticket_candidates, ticket_keys_in};

use crate::failure::Failure;
use crate::ids::{Branch, CommentId, CommitId, Login, PrId, ReviewId, ThreadId};
use crate::ticket::Comment;
use crate::time::Timestamp;

words! {
    /// Where a pull request stands.
    pub enum PrState {
        /// Neither merged nor closed.
        Open = "open",
        /// Merged into its base.
        Merged = "merged",
        /// Closed without a merge.
        Closed = "closed",
    }
}

words! {
    /// Whether the code host would merge a pull request.
    pub enum Mergeability {
        /// It would.
        Clean = "clean",
        /// The head conflicts with the base.
        Conflicted = "conflicted",
        /// Not until the head is brought up to date with the base.
        Behind = "behind",
        /// The host has not worked it out yet.
        Unknown = "unknown",
    }
}

words! {
    /// How a pull request's commits reach its base.
    #[derive(Default)]
    pub enum MergeMethod {
        /// With a merge commit.
        #[default]
        Merge = "merge",
        /// As one new commit.
        Squash = "squash",
        /// Each replayed on the base.
        Rebase = "rebase",
    }
}

/// A pull request with all that the office decides on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRequest {
    /// Its repository and number.
    pub id: PrId,
    /// Its title.
    pub title: String,
    /// Its description.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub body: String,
    /// Where a person reads it, if it has a page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Who opened it.
    pub author: Login,
    /// Where it stands.
    pub state: PrState,
    /// Whether it is not yet meant for review.
    pub draft: bool,
    /// The branch with the work.
    pub head_ref: Branch,
    /// The tip of that branch.
    pub head_commit: CommitId,
    /// The branch that it merges into.
    pub base_ref: Branch,
    /// Whether that is the repository's default branch.
    pub base_is_default: bool,
    /// Whether it would merge.
    pub mergeability: Mergeability,
    /// The checks on its head.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    /// Those whose latest verdict is an approval.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approved_by: Vec<Login>,
    /// Those whose latest verdict asks for changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes_requested_by: Vec<Login>,
    /// How many of its review threads are not resolved.
    #[serde(default)]
    pub unresolved_threads: u32,
    /// The commit that its merge put on the base.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merge_commit: Option<CommitId>,
    /// When it last changed. A later read never has an earlier time.
    pub updated_at: Timestamp,
}

impl PullRequest {
    /// Open and not a draft.
    pub fn is_in_review(&self) -> bool {
        self.state == PrState::Open && !self.draft
    }

    /// Refuses a verdict on commits that its giver has not seen. `seen` is the latest that they have, or the start of its id.
    pub fn require_head(&self, seen: Option<&str>) -> Result<(), Failure> {
        if seen.is_none_or(|seen| self.head_commit.as_str().starts_with(seen.trim())) {
            return Ok(());
        }
        let (id, head) = (&self.id, &self.head_commit);
        let message = format!("{id} has other commits than you saw, and is now at {head}. Read them, and try again.");
        Err(Failure::new("pr.moved_on", message))
    }
}

/// A pull request to be opened from a branch that was pushed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewPullRequest {
    /// Its title.
    pub title: String,
    /// Its description.
    pub body: String,
    /// The branch with the work.
    pub head: Branch,
    /// The branch to merge into; `None` for the default one.
    pub base: Option<Branch>,
    /// Whether it is not yet meant for review.
    pub draft: bool,
}

/// One change to a pull request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PrEdit {
    /// Replaces its title.
    Retitle(String),
    /// Replaces its description.
    Describe(String),
    /// Changes the branch that it merges into.
    Retarget(Branch),
    /// Turns a draft into a pull request for review.
    MarkReady,
    /// Closes it without a merge.
    Close,
}

words! {
    /// A review's verdict.
    pub enum ReviewState {
        /// It may be merged.
        Approved = "approved",
        /// It must change first.
        ChangesRequested = "changes_requested",
        /// No verdict.
        Commented = "commented",
    }
}

/// A submitted review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    /// Its id.
    pub id: ReviewId,
    /// Who wrote it.
    pub author: Login,
    /// The verdict.
    pub state: ReviewState,
    /// The summary.
    pub body: String,
    /// When it was submitted.
    pub at: Timestamp,
}

/// A review to be submitted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewReview {
    /// The verdict.
    pub state: ReviewState,
    /// The summary.
    pub body: String,
    /// Comments on lines; each starts a thread.
    pub comments: Vec<(Place, String)>,
}

/// A line of a file at a pull request's head.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The file, from the repository's root.
    pub path: String,
    /// The line, from 1; `None` for the whole file.
    pub line: Option<u32>,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.path)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// A comment that came with a review, on a line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InlineComment {
    /// Its id.
    pub id: CommentId,
    /// The thread that it starts or continues.
    pub thread: ThreadId,
    /// The line that it is about.
    #[serde(flatten)]
    pub place: Place,
    /// What it says.
    pub body: String,
}

/// A discussion about a line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewThread {
    /// Its id.
    pub id: ThreadId,
    /// The line that it is about.
    #[serde(flatten)]
    pub place: Place,
    /// Where a person reads it, if it has a page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Whether someone marked it as settled.
    pub resolved: bool,
    /// Its comments, oldest first.
    pub comments: Vec<Comment>,
}

/// All that was said on a pull request outside its threads, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversation {
    /// The comments.
    pub comments: Vec<Comment>,
    /// The reviews.
    pub reviews: Vec<Review>,
}

words! {
    /// Where a check stands.
    pub enum CheckState {
        /// Queued or running.
        Pending = "pending",
        /// It succeeded, was skipped or is neutral.
        Passed = "passed",
        /// It failed, was canceled or timed out.
        Failed = "failed",
    }
}

impl CheckState {
    /// The state of several checks together: a failure wins, then a pending one. `None` when there are none.
    pub fn overall(checks: &[Check]) -> Option<Self> {
        [Self::Failed, Self::Pending, Self::Passed]
            .into_iter()
            .find(|&state| checks.iter().any(|check| check.state == state))
    }
}

/// A check on a commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// Its name, which is unique on the commit.
    pub name: String,
    /// Where it stands.
    pub state: CheckState,
    /// One line on how it ended.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// Where a person reads it, if it has a page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}
