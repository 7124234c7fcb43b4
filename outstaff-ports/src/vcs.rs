//! The code host.

use async_trait::async_trait;
use outstaff_core::event::{Cue, Page};
use outstaff_core::ids::{Branch, CommentId, CommitId, Cursor, Login, OnceKey, PrId, RepoName, ThreadId};
use outstaff_core::pull_request::{
    Check, Conversation, MergeMethod, NewPullRequest, NewReview, PrEdit, PrState, PullRequest, Review, ReviewThread,
};
use outstaff_core::repository::{Access, Repository};
use outstaff_core::ticket::Comment;

use crate::{Delivery, PortResult, Rejection, Secret};

/// What git needs to reach one repository, for a short time.
#[derive(Clone, Debug)]
pub struct GitCredentials {
    /// The user name for HTTP.
    pub username: String,
    /// The token.
    pub password: Secret,
    /// The name on this account's commits.
    pub author_name: String,
    /// The address on this account's commits.
    pub author_email: String,
}

/// A code host, as one account sees it.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait Vcs: Send + Sync {
    /// What happened in the team's repositories after `cursor`. With none, the page's cursor is the present, and its
    /// entries are not news.
    async fn feed(&self, cursor: Option<Cursor>) -> PortResult<Page>;

    /// Returns once the feed has something after `cursor`. A service that cannot tell never returns, and is polled.
    async fn nudged(&self, _cursor: &Cursor) {
        std::future::pending().await
    }

    /// Verifies a webhook's delivery, and says what to read again besides the feed.
    fn receive(&self, _delivery: &Delivery) -> Result<Vec<Cue>, Rejection> {
        Err(Rejection::Unsupported)
    }

    /// One of the team's repositories.
    async fn repository(&self, repo: &RepoName) -> PortResult<Repository>;

    /// The tip of a branch, or `None` if there is no such branch.
    async fn branch_head(&self, repo: &RepoName, branch: &Branch) -> PortResult<Option<CommitId>>;

    /// Whether `commit` is `descendant` or one of its ancestors.
    async fn contains(&self, repo: &RepoName, descendant: &CommitId, commit: &CommitId) -> PortResult<bool>;

    /// A token for this one repository, with no more than this access. Refused beyond the account's own.
    async fn git_credentials(&self, repo: &RepoName, access: Access) -> PortResult<GitCredentials>;

    /// Ends such a token before its time, where the service can. A repeat changes nothing.
    async fn revoke(&self, _credentials: &GitCredentials) -> PortResult<()> {
        Ok(())
    }

    /// What another account may do to a repository.
    async fn permission(&self, repo: &RepoName, login: &Login) -> PortResult<Option<Access>>;

    /// One pull request.
    async fn pull_request(&self, id: &PrId) -> PortResult<PullRequest>;

    /// A repository's pull requests in one state, the most recently changed first, and at most `limit` of them.
    async fn pull_requests(
        &self,
        repo: &RepoName,
        state: PrState,
        limit: Option<usize>,
    ) -> PortResult<Vec<PullRequest>>;

    /// Opens a pull request. If this account has one open from that branch, that is the answer and nothing changes.
    async fn open(&self, repo: &RepoName, pr: &NewPullRequest) -> PortResult<PullRequest>;

    /// Changes an open pull request.
    async fn edit(&self, id: &PrId, edits: &[PrEdit]) -> PortResult<PullRequest>;

    /// Merges a pull request, if its head is still `head` where that is given. One that is merged stays as it is.
    async fn merge(&self, id: &PrId, method: MergeMethod, head: Option<CommitId>) -> PortResult<PullRequest>;

    /// What a pull request changes, as a unified diff.
    async fn diff(&self, id: &PrId) -> PortResult<String>;

    /// The paths of the files that it changes.
    async fn changed_files(&self, id: &PrId) -> PortResult<Vec<String>>;

    /// Its comments and reviews.
    async fn conversation(&self, id: &PrId) -> PortResult<Conversation>;

    /// Its review threads, resolved ones too, oldest first.
    async fn threads(&self, id: &PrId) -> PortResult<Vec<ReviewThread>>;

    /// Comments on its conversation. A repeat with the same `once` gives the same comment.
    async fn comment(&self, id: &PrId, body: &str, once: Option<OnceKey>) -> PortResult<Comment>;

    /// Submits a review. A repeat with the same `once` gives the same review. An author cannot give their own pull
    /// request a verdict.
    async fn review(&self, id: &PrId, review: &NewReview, once: Option<OnceKey>) -> PortResult<Review>;

    /// Replies in a review thread. A repeat with the same `once` gives the same comment.
    async fn reply(&self, id: &PrId, thread: &ThreadId, body: &str, once: Option<OnceKey>) -> PortResult<Comment>;

    /// Marks a review thread as settled.
    async fn resolve(&self, id: &PrId, thread: &ThreadId) -> PortResult<()>;

    /// Shows that a comment was seen, with an eyes reaction. A repeat changes nothing.
    async fn acknowledge(&self, id: &PrId, comment: &CommentId) -> PortResult<()>;

    /// Who has acknowledged a comment.
    async fn seen_by(&self, id: &PrId, comment: &CommentId) -> PortResult<Vec<Login>>;

    /// The checks on a commit.
    async fn checks(&self, repo: &RepoName, commit: &CommitId) -> PortResult<Vec<Check>>;

    /// The log of the check of this name on a commit. A long one is cut from the start.
    async fn check_log(&self, repo: &RepoName, commit: &CommitId, name: &str) -> PortResult<String>;
}
