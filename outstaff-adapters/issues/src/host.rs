//! What a code host must be able to do with the issues of one repository.

use async_trait::async_trait;
use outstaff_core::event::{Account, Cue};
use outstaff_core::ids::{CommentId, Login, MilestoneId};
use outstaff_core::ticket::{Comment, Milestone, MilestoneDetail};
use outstaff_core::time::Timestamp;
use outstaff_ports::{Delivery, PortResult, Rejection};

/// An issue as the host has it. Texts are raw, with their markers.
#[derive(Clone, Debug)]
pub struct Issue {
    /// Its number in the repository.
    pub number: u64,
    /// Its title.
    pub title: String,
    /// Its description.
    pub body: String,
    /// Where a person reads it.
    pub url: String,
    /// Whether it is open.
    pub state: IssueState,
    /// All its labels.
    pub labels: Vec<String>,
    /// Those who are assigned.
    pub assignees: Vec<Login>,
    /// Who filed it. A deleted user is the host's ghost.
    pub author: Account,
    /// The milestone that it is in.
    pub milestone: Option<Milestone>,
    /// The relations for which it is worth asking [`IssueHost::linked`].
    pub may_have: Vec<Relation>,
    /// When it was filed.
    pub created_at: Timestamp,
    /// When it last changed, or got a comment.
    pub updated_at: Timestamp,
}

/// Whether an issue is open, and if the host says so, why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IssueState {
    /// Open.
    Open,
    /// Closed for no stated reason.
    Closed,
    /// Closed as done.
    Completed,
    /// Closed as given up.
    NotPlanned,
}

/// What another issue is to this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// Its parent.
    Parent,
    /// One of its sub-issues.
    Child,
    /// One that it waits for.
    BlockedBy,
    /// One that waits for it.
    Blocks,
    /// One that has to do with it.
    Related,
}

/// Something that was done to an issue.
#[derive(Clone, Debug)]
pub struct Event {
    /// Unique in the repository, and the same at every read.
    pub id: String,
    /// When.
    pub at: Timestamp,
    /// Who did it. A deleted user is the host's ghost, and no program.
    pub by: Account,
    /// What.
    pub deed: Deed,
}

/// The kinds of [`Event`] that matter.
#[derive(Clone, Debug)]
pub enum Deed {
    /// A label was added.
    Labeled(String),
    /// A label was removed.
    Unlabeled(String),
    /// Someone was assigned.
    Assigned(Login),
    /// Someone is no longer assigned.
    Unassigned(Login),
    /// It was closed or reopened.
    Became(IssueState),
    /// It got a comment, with this raw text.
    Commented(CommentId, String),
}

/// One write to an issue. Each is harmless to repeat.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    /// Replaces the title.
    Title(&'a str),
    /// Replaces the description.
    Body(&'a str),
    /// Closes or reopens it. A host with no reasons takes each closed state as closed.
    State(IssueState),
    /// Puts it in a milestone, or in none.
    Milestone(Option<&'a MilestoneId>),
    /// Replaces the assignees with this one, or with none.
    Assignee(Option<&'a Login>),
    /// Adds a label, which is made if the repository does not have it.
    AddLabel(&'a str),
    /// Removes a label.
    RemoveLabel(&'a str),
    /// Links another issue. Only asked for `Parent` and `BlockedBy`, and only where the host [keeps](IssueHost::keeps)
    /// them. A former parent was unlinked before.
    Link(Relation, u64),
    /// Removes such a link.
    Unlink(Relation, u64),
}

/// An issue to be filed.
#[derive(Clone, Debug)]
pub struct NewIssue<'a> {
    /// Its title.
    pub title: &'a str,
    /// Its description.
    pub body: String,
    /// Its labels, which are made if the repository does not have them.
    pub labels: Vec<String>,
    /// Who is assigned.
    pub assignee: Option<&'a Login>,
    /// The milestone that it is in.
    pub milestone: Option<&'a MilestoneId>,
}

/// Which issues to list. A host may give more than was asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct IssueQuery<'a> {
    /// Only the open ones, or only the closed ones.
    pub open: Option<bool>,
    /// Only those in this milestone.
    pub milestone: Option<&'a MilestoneId>,
}

/// Says when no further page of a list is needed.
pub type Enough<'a> = &'a (dyn Fn(&[Issue]) -> bool + Sync);

/// The issues of one repository, as one account sees them. Pull requests are not among them.
#[async_trait]
pub trait IssueHost: Send + Sync {
    /// Whether a closed issue says why. Without that, a label tells canceled from done.
    const STATES_REASONS: bool;

    /// Whether the host has links of this kind.
    fn keeps(&self, relation: Relation) -> bool;

    /// The login that writes are made under; `Forbidden` for an account that only reads.
    async fn writer(&self) -> PortResult<Login>;

    /// One issue, or `None` if the repository has no such issue. A repository that is gone is an error, but not
    /// `NotFound`: the office would take its tickets for deleted.
    async fn issue(&self, number: u64) -> PortResult<Option<Issue>>;

    /// Issues, the latest filed first.
    async fn issues(&self, query: IssueQuery<'_>, enough: Enough<'_>) -> PortResult<Vec<Issue>>;

    /// The time on the host's clock before the list was read, and at least the issues that changed in or after the
    /// second `since`. With none, that is the present second.
    async fn changed(&self, since: Option<Timestamp>) -> PortResult<(Timestamp, Vec<Issue>)>;

    /// All that was done to an issue, oldest first.
    async fn history(&self, number: u64) -> PortResult<Vec<Event>>;

    /// Its comments, oldest first and raw.
    async fn comments(&self, number: u64) -> PortResult<Vec<Comment>>;

    /// The issues of this repository that the host itself links to it in this way.
    async fn linked(&self, number: u64, relation: Relation) -> PortResult<Vec<u64>>;

    /// Whether an issue can be assigned to this account.
    async fn is_assignable(&self, login: &Login) -> PortResult<bool>;

    /// Files an issue.
    async fn create(&self, issue: &NewIssue<'_>) -> PortResult<Issue>;

    /// Changes an issue.
    async fn change(&self, number: u64, change: Change<'_>) -> PortResult<()>;

    /// Comments on an issue.
    async fn comment(&self, number: u64, body: &str) -> PortResult<()>;

    /// The open milestones, and the closed ones too if asked, oldest first.
    async fn milestones(&self, with_closed: bool) -> PortResult<Vec<MilestoneDetail>>;

    /// One milestone.
    async fn milestone(&self, id: &MilestoneId) -> PortResult<MilestoneDetail>;

    /// Creates a milestone.
    async fn create_milestone(&self, title: &str, body: &str) -> PortResult<MilestoneDetail>;

    /// Closes a milestone.
    async fn close_milestone(&self, id: &MilestoneId) -> PortResult<MilestoneDetail>;

    /// As [`Tracker::receive`](outstaff_ports::Tracker::receive).
    fn receive(&self, delivery: &Delivery) -> Result<Vec<Cue>, Rejection>;
}
