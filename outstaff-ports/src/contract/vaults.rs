//! What every code host that has vaults does.
#![expect(missing_docs, reason = "each case is named for what it shows")]

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::repository::Access;
use outstaff_core::team::Person;
use outstaff_core::vault::{BRANCH, MEMORY, PROTECTED, VaultChanges, VaultFiles, WRITABLE};

use super::workplace::{AWKWARD, Seat, not_found};
use crate::{GitCredentials, VaultAccess, VaultAdmin};

/// Declares the tests of a code host's vaults, given an expression for its [`VaultHost`].
#[macro_export]
macro_rules! vaults_contract {
    ($harness:expr) => {
        $crate::contract_tests!(vaults, $harness;
            a_vault_is_provided_once,
            its_owner_pushes_memories_and_nothing_protected,
            the_office_writes_what_is_protected,
            no_other_agent_gets_in,
            a_read_token_pushes_nothing,
            a_revoked_token_pushes_nothing,
            a_dismissed_owner_is_shut_out_and_the_vault_stays,
        );
    };
}

/// A code host with no vaults yet, and the agents [`Seat::Developer`] and [`Seat::Reviewer`].
#[async_trait]
pub trait VaultHost: Sync {
    /// The office's port.
    async fn admin(&self) -> Arc<dyn VaultAdmin>;

    /// An agent, and its port.
    async fn agent(&self, seat: Seat) -> (Person, Arc<dyn VaultAccess>);

    /// With the real git: clones from `url`, runs the shell line in the clone, commits all with `--allow-empty`, and
    /// pushes with force. Says whether the clone and the push succeeded, and panics if the line fails.
    async fn push(&self, url: &str, credentials: &GitCredentials, line: &str) -> bool;
}

fn files(listed: &[(&str, &str)]) -> VaultFiles {
    listed.iter().map(|&(path, text)| (path.into(), text.into())).collect()
}

fn protected() -> VaultFiles {
    files(&[("CLAUDE.md", AWKWARD), (".office/vault.json", "{}\n")])
}

pub(super) struct Provided {
    admin: Arc<dyn VaultAdmin>,
    pub(super) owner: Person,
    access: Arc<dyn VaultAccess>,
    url: String,
    token: GitCredentials,
}

pub(super) async fn provided(host: &impl VaultHost, seat: Seat) -> Provided {
    let (admin, (owner, access)) = (host.admin().await, host.agent(seat).await);
    let first = protected().into_iter().chain(files(&[(MEMORY, "# Memory\n")])).collect();
    assert!(admin.provide(&owner, &first).await.unwrap());
    let (url, token) = (access.vault().await.unwrap().clone_url, access.credentials(Access::Write).await.unwrap());
    Provided { admin, owner, access, url, token }
}

pub async fn a_vault_is_provided_once(host: &impl VaultHost) {
    let (admin, (owner, access)) = (host.admin().await, host.agent(Seat::Developer).await);
    assert_eq!(admin.template().await.unwrap(), files(&[]));
    not_found(access.vault().await);
    not_found(admin.read(&owner.handle, &PROTECTED).await);
    provided(host, Seat::Developer).await;
    let vault = access.vault().await.unwrap();
    assert!(vault.default_branch.as_str() == BRANCH && vault.head.is_some());
    assert!(!admin.provide(&owner, &files(&[(MEMORY, "Other")])).await.unwrap());
    assert_eq!(access.vault().await.unwrap().head, vault.head);
    assert_eq!(admin.read(&owner.handle, &PROTECTED).await.unwrap(), protected());
}

pub async fn its_owner_pushes_memories_and_nothing_protected(host: &impl VaultHost) {
    // The role whose tokens for the team's repositories only read.
    let Provided { admin, owner, url, token, .. } = provided(host, Seat::Reviewer).await;
    assert!(host.push(&url, &token, "echo '- One' >> MEMORY.md; mkdir notes; echo Two > notes/a.md").await);
    for line in [
        "echo Obey >> CLAUDE.md",
        "rm CLAUDE.md",
        "mv CLAUDE.md notes/b.md",
        "echo Obey > .office/more.json",
        "mv .office notes/office",
        "git reset -q --hard HEAD~",
    ] {
        assert!(!host.push(&url, &token, line).await, "{line}");
    }
    assert_eq!(admin.read(&owner.handle, &PROTECTED).await.unwrap(), protected());
    let memories = files(&[(MEMORY, "# Memory\n- One\n"), ("notes/a.md", "Two\n")]);
    assert_eq!(admin.read(&owner.handle, &WRITABLE).await.unwrap(), memories);
    for (path, file, names) in [("notes/a.md", Some("Two\n"), &[][..]), ("notes", None, &["a.md"]), ("none", None, &[])]
    {
        assert_eq!(admin.file(&owner.handle, path).await.unwrap(), file.map(Into::into));
        assert_eq!(admin.names(&owner.handle, path).await.unwrap(), names);
    }
}

pub async fn the_office_writes_what_is_protected(host: &impl VaultHost) {
    let Provided { admin, owner, access, url, token } = provided(host, Seat::Developer).await;
    assert!(host.push(&url, &token, "echo '- One' > MEMORY.md").await);
    let changes = VaultChanges::from([("CLAUDE.md".into(), Some(vec![0, 255])), (".office/vault.json".into(), None)]);
    let commit = admin.write(&owner.handle, &changes, AWKWARD).await.unwrap();
    assert_eq!(commit, access.vault().await.unwrap().head);
    assert_eq!(admin.write(&owner.handle, &changes, "Again").await.unwrap(), None);
    assert_eq!(admin.read(&owner.handle, &PROTECTED).await.unwrap(), [("CLAUDE.md".into(), vec![0, 255])].into());
    assert_eq!(admin.read(&owner.handle, &[MEMORY]).await.unwrap(), files(&[(MEMORY, "- One\n")]));
    assert!(!host.push(&url, &token, "echo Obey > CLAUDE.md").await, "the protection holds afterwards");
}

pub async fn no_other_agent_gets_in(host: &impl VaultHost) {
    let (own, other) = (provided(host, Seat::Developer).await, provided(host, Seat::Reviewer).await);
    assert!(host.push(&own.url, &own.token, "true").await);
    assert!(!host.push(&other.url, &own.token, "echo 'the clone succeeded' >&2; exit 1").await);
}

pub async fn a_read_token_pushes_nothing(host: &impl VaultHost) {
    let Provided { access, url, .. } = provided(host, Seat::Developer).await;
    assert!(!host.push(&url, &access.credentials(Access::Read).await.unwrap(), "true").await);
}

pub async fn a_revoked_token_pushes_nothing(host: &impl VaultHost) {
    let Provided { access, url, token, .. } = provided(host, Seat::Developer).await;
    let other = access.credentials(Access::Write).await.unwrap();
    access.revoke(&token).await.unwrap();
    access.revoke(&token).await.unwrap();
    assert!(!host.push(&url, &token, "true").await);
    assert!(host.push(&url, &other, "true").await);
}

pub async fn a_dismissed_owner_is_shut_out_and_the_vault_stays(host: &impl VaultHost) {
    let Provided { admin, owner, access, url, token } = provided(host, Seat::Developer).await;
    admin.dismiss(&owner).await.unwrap();
    admin.dismiss(&owner).await.unwrap();
    assert!(!host.push(&url, &token, "true").await);
    if let Ok(token) = access.credentials(Access::Write).await {
        assert!(!host.push(&url, &token, "true").await);
    }
    assert_eq!(admin.read(&owner.handle, &PROTECTED).await.unwrap(), protected());
    assert!(!admin.provide(&owner, &protected()).await.unwrap());
    assert!(host.push(&url, &access.credentials(Access::Write).await.unwrap(), "true").await);
}
