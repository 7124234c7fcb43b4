//! GitHub's JSON for pull requests and reviews.

use outstaff_core::ids::{Branch, CommentId, CommitId, PrId, ThreadId};
use outstaff_core::pull_request::{Mergeability, Place, PrState, PullRequest, ReviewState};
use serde::Deserialize;

use crate::client::Repo;
use crate::wire::{Comment, Moment, User};

/// Inline comments are numbered apart from the others.
pub(super) const INLINE: char = 'r';

#[derive(Deserialize)]
pub(super) struct Repository {
    pub(super) id: u64,
    pub(super) default_branch: Branch,
}

#[derive(Deserialize)]
pub(super) struct Pull {
    pub(super) id: u64,
    pub(super) node_id: String,
    pub(super) number: u64,
    pub(super) user: Option<User>,
    pub(super) body: Option<String>,
    pub(super) head: End,
    pub(super) base: End,
    pub(super) created_at: Moment,
    pub(super) updated_at: Moment,
    pub(super) merged_at: Option<Moment>,
    title: String,
    html_url: String,
    state: String,
    #[serde(default)]
    draft: bool,
    merge_commit_sha: Option<CommitId>,
    // Lists leave out the rest.
    mergeable: Option<bool>,
    mergeable_state: Option<String>,
    #[serde(default)]
    pub(super) review_comments: u64,
}

#[derive(Deserialize)]
pub(super) struct End {
    #[serde(rename = "ref")]
    pub(super) branch: Branch,
    pub(super) sha: CommitId,
    label: Option<Branch>,
    repo: Option<Repository>,
}

impl Pull {
    pub(super) fn state(&self) -> PrState {
        match (self.state.as_str(), self.merged_at) {
            ("open", _) => PrState::Open,
            (_, Some(_)) => PrState::Merged,
            (_, None) => PrState::Closed,
        }
    }

    /// Without its checks, verdicts and threads.
    pub(super) fn outline(&self, repo: &Repo<'_>) -> PullRequest {
        let (author, body) = repo.client.authorship(self.user.as_ref(), self.body.as_deref());
        let (Self { head, base, .. }, state) = (self, self.state());
        // A fork's branch is named `owner:branch`, so that it cannot pass for one of the team's.
        let is_fork = head.repo.as_ref().map(|it| it.id) != base.repo.as_ref().map(|it| it.id);
        let in_fork = || head.label.clone().unwrap_or_else(|| format!("ghost:{}", head.branch).into());
        PullRequest {
            id: PrId { repo: repo.name.clone(), number: self.number },
            title: self.title.clone(),
            body,
            url: Some(self.html_url.clone()),
            author: author.login,
            state,
            draft: self.draft,
            head_ref: if is_fork { in_fork() } else { head.branch.clone() },
            head_commit: head.sha.clone(),
            base_ref: base.branch.clone(),
            base_is_default: repo.chosen_default().or(base.repo.as_ref().map(|it| &it.default_branch))
                == Some(&base.branch),
            mergeability: match (self.mergeable, self.mergeable_state.as_deref()) {
                (None, _) => Mergeability::Unknown,
                (Some(false), _) => Mergeability::Conflicted,
                (Some(true), Some("behind")) => Mergeability::Behind,
                (Some(true), _) => Mergeability::Clean,
            },
            checks: Vec::new(),
            approved_by: Vec::new(),
            changes_requested_by: Vec::new(),
            unresolved_threads: 0,
            // Until then it names a trial merge.
            merge_commit: self.merge_commit_sha.clone().filter(|_| state == PrState::Merged),
            updated_at: self.updated_at.0,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Review {
    pub(super) id: u64,
    pub(super) user: Option<User>,
    pub(super) body: Option<String>,
    pub(super) commit_id: Option<CommitId>,
    /// Absent while it is pending, which only its author can see.
    pub(super) submitted_at: Option<Moment>,
    state: String,
}

impl Review {
    pub(super) fn verdict(&self) -> ReviewState {
        match self.state.as_str() {
            "APPROVED" => ReviewState::Approved,
            "CHANGES_REQUESTED" => ReviewState::ChangesRequested,
            _ => ReviewState::Commented,
        }
    }

    pub(super) fn is_dismissed(&self) -> bool {
        self.state == "DISMISSED"
    }
}

#[derive(Deserialize)]
pub(super) struct ReviewComment {
    #[serde(flatten)]
    pub(super) comment: Comment,
    pub(super) pull_request_review_id: Option<u64>,
    in_reply_to_id: Option<u64>,
    path: String,
    line: Option<u32>,
    original_line: Option<u32>,
    subject_type: Option<String>,
}

impl ReviewComment {
    pub(super) fn id(&self) -> CommentId {
        format!("{INLINE}{}", self.comment.id).into()
    }

    /// A thread goes by its first comment, which REST knows, and not by its GraphQL id.
    pub(super) fn thread(&self) -> ThreadId {
        self.in_reply_to_id.unwrap_or(self.comment.id).to_string().into()
    }

    pub(super) fn place(&self) -> Place {
        let line = self.line.or(self.original_line).filter(|_| self.subject_type.as_deref() != Some("file"));
        Place { path: self.path.clone(), line }
    }
}
