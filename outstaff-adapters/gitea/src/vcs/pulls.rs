//! Reading pull requests.

use outstaff_core::ids::{Branch, PrId, RepoName};
use outstaff_core::pull_request::{PrState, PullRequest, ReviewState};
use outstaff_issues::read_all;
use outstaff_ports::{PortError, PortResult, Vcs};

use super::GiteaVcs;
use crate::wire::{Pull, State};

/// What a draft's title starts with, unless the server is set otherwise.
pub(super) const DRAFT_PREFIXES: [&str; 2] = ["WIP:", "[WIP]"];

/// The rest of a draft's title; `None` for any other.
pub(super) fn after_draft_prefix(title: &str) -> Option<&str> {
    DRAFT_PREFIXES.iter().find_map(|prefix| {
        let (start, rest) = title.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then(|| rest.trim_start())
    })
}

impl Pull {
    pub(super) fn is_draft(&self) -> bool {
        self.draft || after_draft_prefix(&self.title).is_some()
    }

    pub(super) fn plain_title(&self) -> &str {
        after_draft_prefix(&self.title).unwrap_or(&self.title)
    }

    /// A fork's branch has its owner's name in front, so that it is never taken for one of the team's.
    pub(super) fn head_ref(&self) -> Branch {
        let label = &self.head.label;
        if self.head.repo_id == self.base.repo_id {
            label.clone()
        } else {
            format!("{}:{label}", self.user.login).into()
        }
    }

    pub(super) fn standing(&self) -> PrState {
        match self.state {
            _ if self.merged => PrState::Merged,
            State::Open => PrState::Open,
            State::Closed => PrState::Closed,
        }
    }
}

impl GiteaVcs {
    pub(super) async fn pull(&self, id: &PrId) -> PortResult<Pull> {
        let found = self.api.get(&id.repo, &["pulls", &id.number.to_string()])?.fetch_if_there().await?;
        found.ok_or_else(|| PortError::NotFound(format!("Gitea shows no pull request {id}.")))
    }

    /// At most `limit` of those in a state, the most recently changed first.
    pub(super) async fn pulls(&self, repo: &RepoName, state: PrState, limit: usize) -> PortResult<Vec<Pull>> {
        let list =
            self.api.get(repo, &["pulls"])?.query("state", if state == PrState::Open { "open" } else { "closed" });
        // In an order that a change does not disturb, when every page is needed.
        let list = list.query("sort", if limit == usize::MAX { "oldest" } else { "recentupdate" });
        let is_wanted = |pull: &Pull| pull.standing() == state;
        let enough = |pulls: &[Option<Pull>]| pulls.iter().flatten().filter(|it| is_wanted(it)).count() >= limit;
        let listed = self.api.pages(list).await?.until(enough).await?;
        let mut pulls: Vec<_> = listed.into_iter().flatten().filter(is_wanted).collect();
        pulls.sort_by_key(|pull| std::cmp::Reverse((pull.updated_at, pull.number)));
        pulls.dedup_by_key(|pull| pull.number);
        pulls.truncate(limit);
        Ok(pulls)
    }

    pub(super) async fn list(&self, repo: &RepoName, state: PrState, limit: usize) -> PortResult<Vec<PullRequest>> {
        let read = |pull: Pull| async move {
            // The server puts off checking a quiet pull request until someone asks for that very one.
            if pull.state == State::Open && !pull.mergeable && !pull.is_draft() {
                return self.pull_request(&PrId { repo: repo.clone(), number: pull.number }).await;
            }
            self.complete(repo, pull).await
        };
        read_all(self.pulls(repo, state, limit).await?.into_iter().map(read).collect()).await
    }

    /// Adds its checks, its reviews and whether it would merge.
    pub(super) async fn complete(&self, repo: &RepoName, pull: Pull) -> PortResult<PullRequest> {
        let id = PrId { repo: repo.clone(), number: pull.number };
        let checks = async {
            // The head of a pull request can be gone with its fork.
            if pull.head.sha.as_str().is_empty() { Ok(Vec::new()) } else { self.checks(repo, &pull.head.sha).await }
        };
        let (checks, discussion, mergeability) =
            tokio::try_join!(checks, self.discussion(&id), self.mergeability(repo, &pull))?;
        let stated = self.api.team.repo(repo).and_then(|repo| repo.default_branch.as_ref());
        let default_branch = stated.or(pull.base.repo.as_ref().map(|repo| &repo.default_branch));
        Ok(PullRequest {
            id,
            title: pull.plain_title().to_owned(),
            state: pull.standing(),
            draft: pull.is_draft(),
            head_ref: pull.head_ref(),
            base_is_default: default_branch == Some(&pull.base.label),
            body: pull.body,
            url: Some(pull.html_url),
            author: pull.user.login,
            head_commit: pull.head.sha,
            base_ref: pull.base.label,
            mergeability,
            checks,
            approved_by: discussion.whose_verdict_is(ReviewState::Approved),
            changes_requested_by: discussion.whose_verdict_is(ReviewState::ChangesRequested),
            unresolved_threads: discussion.threads.iter().map(|thread| u32::from(!thread.is_resolved())).sum(),
            merge_commit: pull.merge_commit_sha.filter(|_| pull.merged),
            updated_at: pull.updated_at,
        })
    }
}
