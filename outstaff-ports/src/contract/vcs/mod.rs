//! What every [`Vcs`] does.
#![expect(missing_docs, reason = "each case is named for what it shows")]

mod merges;
mod pull_requests;
mod reviews;

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::ids::{Branch, CommitId, PrId, RepoName};
use outstaff_core::pull_request::{NewPullRequest, PullRequest};

pub use merges::*;
pub use pull_requests::*;
pub use reviews::*;

use super::workplace::{Accounts, Seat, eventually};
use crate::Vcs;

/// Declares the tests of a code host, given an expression for its [`CodeHost`].
#[macro_export]
macro_rules! vcs_contract {
    ($(#[$attribute:meta])* with $harness:expr) => {
        $crate::contract_tests!(vcs, $harness;
            $(#[$attribute])* branches_and_ancestry_follow_pushes,
            $(#[$attribute])* access_is_no_more_than_the_grant,
            $(#[$attribute])* a_pull_request_is_opened_once_and_shows_its_changes,
            $(#[$attribute])* a_branch_with_nothing_to_merge_gets_no_pull_request,
            $(#[$attribute])* a_push_changes_the_pull_request,
            $(#[$attribute])* a_draft_is_opened_again_when_it_is_ready,
            $(#[$attribute])* a_closed_pull_request_leaves_the_open_list,
            $(#[$attribute])* the_office_only_reads_pull_requests,
            $(#[$attribute])* a_comment_is_made_and_acknowledged_once,
            $(#[$attribute])* the_latest_verdict_of_each_reviewer_counts,
            $(#[$attribute])* inline_comments_start_threads,
            $(#[$attribute])* every_method_puts_the_work_on_the_base,
            $(#[$attribute])* a_merge_of_another_head_is_refused,
            $(#[$attribute])* a_conflict_shows_and_stops_the_merge,
            $(#[$attribute])* a_stack_moves_down_when_its_base_merges,
            $(#[$attribute])* pushing_its_commits_to_the_base_merges_a_pull_request,
        );
    };
    ($harness:expr) => {
        $crate::vcs_contract!(with $harness);
    };
}

/// A code host with one repository, whose default branch has a commit.
#[async_trait]
pub trait CodeHost: Accounts<dyn Vcs> {
    /// Whether its API can resolve a thread. One that cannot must say so.
    const RESOLVES_THREADS: bool = true;

    /// The repository.
    fn repo(&self) -> RepoName;

    /// With the real git and this account's credentials, commits the files on top of `parent`, and pushes that to the
    /// branch. With no files it pushes `parent` itself. Gives what it pushed.
    async fn push(&self, seat: Seat, branch: &Branch, parent: &CommitId, files: &[(&str, &str)]) -> CommitId;

    /// What a file holds at the tip of a branch, as a clone finds it.
    async fn read(&self, branch: &Branch, path: &str) -> Option<String>;
}

/// What every case starts from.
struct Stage<'a, Host> {
    host: &'a Host,
    repo: RepoName,
    main: Branch,
    start: CommitId,
    office: Arc<dyn Vcs>,
    human: Arc<dyn Vcs>,
    developer: Arc<dyn Vcs>,
}

impl<'a, Host: CodeHost> Stage<'a, Host> {
    async fn new(host: &'a Host) -> Self {
        let (repo, office) = (host.repo(), host.port(Seat::Office).await);
        let repository = office.repository(&repo).await.unwrap();
        let (human, developer) = (host.port(Seat::Human).await, host.port(Seat::Developer).await);
        Self { host, repo, main: repository.default_branch, start: repository.head.unwrap(), office, human, developer }
    }

    /// The developer's pull request into the default branch, which writes one file.
    async fn propose(&self, branch: &str, path: &str, content: &str) -> PullRequest {
        self.host.push(Seat::Developer, &branch.into(), &self.start, &[(path, content)]).await;
        self.developer.open(&self.repo, &from(branch)).await.unwrap()
    }

    async fn once_it_is(&self, id: &PrId, what: &str, is_so: impl Fn(&PullRequest) -> bool) -> PullRequest {
        eventually(what, async || Some(self.office.pull_request(id).await.unwrap()).filter(&is_so)).await
    }
}

fn from(branch: &str) -> NewPullRequest {
    NewPullRequest {
        title: format!("Work on {branch}"),
        body: String::new(),
        head: branch.into(),
        base: None,
        draft: false,
    }
}
