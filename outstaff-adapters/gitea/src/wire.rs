//! The server's JSON, as far as it is read. Any list in it may be `null`.

use outstaff_core::event::Account;
use outstaff_core::ids::{Branch, CommitId, Login};
use outstaff_core::time::{Timestamp, rfc3339};
use serde::{Deserialize, Deserializer};

/// The id of the account that Actions write under.
const ACTIONS_USER: i64 = -2;

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(json: D) -> Result<T, D::Error> {
    Option::deserialize(json).map(Option::unwrap_or_default)
}

/// A moment as `since` takes it.
pub(crate) fn since(moment: Timestamp) -> jiff::Timestamp {
    jiff::Timestamp::from_second(moment.0 / 1000).unwrap_or_default()
}

#[derive(Clone, Deserialize)]
pub(crate) struct User {
    id: i64,
    pub(crate) login: Login,
    #[serde(default)]
    pub(crate) email: String,
}

/// A deleted user, under the name that the server reserves for them.
impl Default for User {
    fn default() -> Self {
        Self { id: -1, login: "Ghost".into(), email: String::new() }
    }
}

impl User {
    pub(crate) fn account(&self) -> Account {
        Account { login: self.login.clone(), bot: self.id == ACTIONS_USER }
    }
}

#[derive(Deserialize)]
pub(crate) struct Repository {
    pub(crate) default_branch: Branch,
    #[serde(default)]
    pub(crate) private: bool,
    /// Whether it is public within an owner that is not.
    #[serde(default)]
    pub(crate) internal: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) permissions: Permissions,
}

#[derive(Default, Deserialize)]
pub(crate) struct Permissions {
    pub(crate) push: bool,
}

#[derive(Deserialize)]
pub(crate) struct Label {
    pub(crate) id: u64,
    pub(crate) name: String,
}

#[derive(Deserialize)]
pub(crate) struct Milestone {
    pub(crate) id: u64,
    pub(crate) title: String,
    pub(crate) description: String,
    pub(crate) state: State,
    pub(crate) open_issues: u64,
    pub(crate) closed_issues: u64,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    Open,
    #[serde(other)]
    Closed,
}

/// An issue, or a pull request as the lists of issues have it.
#[derive(Deserialize)]
pub(crate) struct Issue {
    pub(crate) number: u64,
    pub(crate) title: String,
    pub(crate) body: String,
    pub(crate) html_url: String,
    pub(crate) state: State,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) user: User,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) labels: Vec<Label>,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) assignees: Vec<User>,
    pub(crate) milestone: Option<Milestone>,
    pub(crate) pull_request: Option<serde::de::IgnoredAny>,
    pub(crate) repository: Option<RepositoryName>,
    #[serde(deserialize_with = "rfc3339")]
    pub(crate) created_at: Timestamp,
    #[serde(deserialize_with = "rfc3339")]
    pub(crate) updated_at: Timestamp,
}

#[derive(Deserialize)]
pub(crate) struct RepositoryName {
    pub(crate) full_name: String,
}

/// A comment, on the conversation or on a line. Both kinds and the timeline's entries are numbered in one series.
#[derive(Clone, Deserialize)]
pub(crate) struct Comment {
    pub(crate) id: u64,
    pub(crate) body: String,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) user: User,
    #[serde(deserialize_with = "rfc3339")]
    pub(crate) created_at: Timestamp,
}

impl Comment {
    /// With its marker, if it has one.
    pub(crate) fn raw(&self) -> outstaff_core::ticket::Comment {
        let (id, author) = (self.id.to_string().into(), self.user.login.clone());
        outstaff_core::ticket::Comment { id, author, body: self.body.clone(), at: self.created_at }
    }

    pub(crate) fn shown(&self) -> outstaff_core::ticket::Comment {
        outstaff_core::ticket::Comment { body: outstaff_http::once::unmarked(&self.body), ..self.raw() }
    }
}

#[derive(Deserialize)]
pub(crate) struct TimelineEntry {
    #[serde(rename = "type")]
    pub(crate) kind: Deed,
    #[serde(flatten)]
    pub(crate) comment: Comment,
    pub(crate) label: Option<Label>,
    pub(crate) assignee: Option<User>,
    #[serde(default)]
    pub(crate) removed_assignee: bool,
    #[serde(default)]
    pub(crate) review_id: u64,
    #[serde(default)]
    pub(crate) old_title: String,
    #[serde(default)]
    pub(crate) new_title: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Deed {
    Assignees,
    ChangeTitle,
    Close,
    Comment,
    Label,
    MergePull,
    Reopen,
    Review,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(crate) struct Pull {
    pub(crate) number: u64,
    pub(crate) title: String,
    pub(crate) body: String,
    pub(crate) html_url: String,
    pub(crate) state: State,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) user: User,
    #[serde(default)]
    pub(crate) draft: bool,
    pub(crate) mergeable: bool,
    pub(crate) merged: bool,
    pub(crate) merge_commit_sha: Option<CommitId>,
    pub(crate) head: End,
    pub(crate) base: End,
    #[serde(deserialize_with = "rfc3339")]
    pub(crate) updated_at: Timestamp,
}

#[derive(Deserialize)]
pub(crate) struct End {
    /// The branch's name. Unlike `ref`, it outlasts the branch.
    pub(crate) label: Branch,
    pub(crate) sha: CommitId,
    pub(crate) repo_id: i64,
    pub(crate) repo: Option<Repository>,
}

#[derive(Deserialize)]
pub(crate) struct Review {
    pub(crate) id: u64,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) user: User,
    pub(crate) state: Verdict,
    pub(crate) body: String,
    /// Whether the changes are no longer those that were reviewed.
    pub(crate) stale: bool,
    pub(crate) dismissed: bool,
    pub(crate) comments_count: usize,
    /// When it was begun, despite its name.
    #[serde(deserialize_with = "rfc3339")]
    pub(crate) submitted_at: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Verdict {
    Approved,
    RequestChanges,
    Comment,
    Pending,
    /// Such as a request for a review.
    #[serde(other)]
    Other,
}

#[derive(Clone, Deserialize)]
pub(crate) struct LineComment {
    #[serde(flatten)]
    pub(crate) comment: Comment,
    pub(crate) pull_request_review_id: u64,
    pub(crate) resolver: Option<User>,
    pub(crate) html_url: Option<String>,
    pub(crate) path: String,
    /// The line in the new file; 0 for one that was removed. The server takes any number from anyone.
    pub(crate) position: u64,
    pub(crate) original_position: u64,
}

#[derive(Deserialize)]
pub(crate) struct Status {
    pub(crate) context: String,
    pub(crate) status: Outcome,
    pub(crate) description: String,
    pub(crate) target_url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    Success,
    Skipped,
    Warning,
    Failure,
    Error,
    #[serde(other)]
    Pending,
}

/// A run of a workflow, or one of its jobs.
#[derive(Deserialize)]
pub(crate) struct Action {
    pub(crate) id: u64,
    pub(crate) html_url: String,
}
