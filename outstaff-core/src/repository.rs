//! A repository on the code host, and access to it.

use serde::{Deserialize, Serialize};

use crate::ids::{Branch, CommitId, RepoName};

words! {
    /// What may be done to a repository. `Write` includes `Read`.
    pub enum Access {
        /// Clone and fetch.
        Read = "read",
        /// Also push branches and open pull requests.
        Write = "write",
    }
}

/// A repository as the code host has it now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Repository {
    /// Its name in the team file.
    pub name: RepoName,
    /// Where git fetches and pushes. It holds no credential.
    pub clone_url: String,
    /// The branch that work lands on.
    pub default_branch: Branch,
    /// The tip of the default branch; `None` while the repository is empty.
    pub head: Option<CommitId>,
}
