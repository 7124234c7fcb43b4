//! Vaults: on the code host, as the office administers them and as their agent reaches them; and an agent's checkout.

use async_trait::async_trait;
use outstaff_core::ids::{CommitId, Handle};
use outstaff_core::repository::{Access, Repository};
use outstaff_core::team::Person;
use outstaff_core::vault::{Revision, VaultChanges, VaultFiles};

use crate::{GitCredentials, Origin, PortError, PortResult, Secret};

/// The team's vaults, under an identity of their own that only the office holds. A vault has the
/// [name](outstaff_core::vault::name) of its owner, and one [branch](outstaff_core::vault::BRANCH).
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait VaultAdmin: Send + Sync {
    /// The files of the team's [template](outstaff_core::vault::template_name); none if it has no template.
    async fn template(&self) -> PortResult<VaultFiles>;

    /// Sees to it that the person has a private vault, which they alone of the agents can read and push to, and whose
    /// [protected](outstaff_core::vault::PROTECTED) files and history they cannot change. A vault that has no commit yet
    /// gets `first_files`, and the answer says whether it did.
    async fn provide(&self, owner: &Person, first_files: &VaultFiles) -> PortResult<bool>;

    /// The files that are at or below these top-level names. `NotFound` means that the vault has no commit yet.
    async fn read(&self, owner: &Handle, tops: &[&'static str]) -> PortResult<VaultFiles>;

    /// One file; `None` if there is no such file.
    async fn file(&self, owner: &Handle, path: &str) -> PortResult<Option<Vec<u8>>>;

    /// The names in a folder, in order; none if there is no such folder.
    async fn names(&self, owner: &Handle, folder: &str) -> PortResult<Vec<String>>;

    /// The latest `limit` commits, the newest first.
    async fn history(&self, _owner: &Handle, _limit: usize) -> PortResult<Vec<Revision>> {
        Err(no_history())
    }

    /// What a commit changed, as a unified diff.
    async fn patch(&self, _owner: &Handle, _commit: &CommitId) -> PortResult<String> {
        Err(no_history())
    }

    /// Where a human can get the artifact in this folder of `artifacts`.
    fn link(&self, owner: &Handle, artifact: &str) -> String;

    /// Makes one commit on top of whatever is there, in spite of the protection; none if that would change nothing.
    async fn write(&self, owner: &Handle, changes: &VaultChanges, message: &str) -> PortResult<Option<CommitId>>;

    /// Takes a person's access away, with the tokens that they have. The vault stays.
    async fn dismiss(&self, owner: &Person) -> PortResult<()>;
}

fn no_history() -> PortError {
    PortError::Unsupported("This vault's history is on the code host. Look there.".into())
}

/// An agent's own vault, under its own account.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait VaultAccess: Send + Sync {
    /// The vault as it is now. `NotFound` means that the office has yet to provide it.
    async fn vault(&self) -> PortResult<Repository>;

    /// A token for the vault, for a short time.
    async fn credentials(&self, access: Access) -> PortResult<GitCredentials>;

    /// Ends a token before its time. A repeat changes nothing.
    async fn revoke(&self, credentials: &GitCredentials) -> PortResult<()>;
}

/// A vault on an outside code host, as a human's git reaches it.
#[derive(Clone, Debug)]
pub struct VaultRemote {
    /// What to clone.
    pub url: String,
    /// The human's user name and token, if that is among the secrets. Otherwise git signs in as it is set up to.
    pub sign_in: Option<(String, Secret)>,
}

/// Whose name goes on a vault's commits, and what must stay out of them.
#[derive(Clone, Debug)]
pub struct Pen {
    /// The author's name.
    pub name: String,
    /// The author's address.
    pub email: String,
    /// Each is written as `***`.
    pub secrets: Vec<Secret>,
}

/// Where a checkout stands once it is settled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settled {
    /// Its latest commit, if the code host did not have that when it was last asked.
    pub unpushed: Option<CommitId>,
    /// The protected files as the code host then had them.
    pub protected: VaultFiles,
}

/// The vault's checkout in an agent's `work`, whose [writable](outstaff_core::vault::WRITABLE) files, `artifacts`, `work`
/// and `.git` must exist. The files are what counts: whatever a round or a crash has done to the repository, they are kept.
/// Only `follow` and `push` wait for the code host, and nothing else waits for them.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait VaultCheckout: Send + Sync {
    /// Changes a file that was `from` to `to`, durably, and keeps what was done to it meanwhile. That change alone is
    /// committed with this message, or else left to `settle`.
    async fn edit(&self, path: String, from: String, to: String, message: String, pen: Pen) -> PortResult<()>;

    /// Adds to the end of a file.
    async fn append(&self, path: String, text: String) -> PortResult<()>;

    /// Fetches what the code host has that the checkout lacks. The files stay as they are.
    async fn follow(&self, origin: &Origin) -> PortResult<()>;

    /// Commits the changes to the memory with this message and those to the journal by themselves, puts all that is
    /// not pushed on top of what was fetched, and brings the files in line.
    async fn settle(&self, message: String, pen: Pen) -> PortResult<Settled>;

    /// Pushes a commit, without force.
    async fn push(&self, origin: &Origin, commit: &CommitId) -> PortResult<()>;

    /// Whether any commit that is not pushed has one of these secrets, or a file that is too large to tell.
    async fn holds(&self, secrets: Vec<Secret>) -> PortResult<bool>;
}
