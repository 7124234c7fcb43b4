//! Each probe of the code host fails when its protection is taken away, and no other does.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_agent::Probes;
use outstaff_core::adapter::Descriptor;
use outstaff_core::promises::{Promise, Trial};
use outstaff_core::repository::{Access, Repository};
use outstaff_core::team::Member;
use outstaff_ports::{
    Acting, Adapter, AdapterContext, Chat, GitCredentials, PortResult, Registry, Tracker, VaultAccess, VaultAdmin, Vcs,
};

use crate::harness::World;

/// The built-in workplace, without what keeps one promise.
#[derive(Clone)]
struct Lax {
    sound: Registry,
    without: Promise,
    vaults: std::path::PathBuf,
}

#[async_trait]
impl Adapter for Lax {
    fn descriptor(&self) -> Descriptor {
        outstaff_local::LocalAdapter::default().descriptor()
    }

    async fn vcs(&self, context: &AdapterContext) -> PortResult<Arc<dyn Vcs>> {
        let acting =
            if self.without == Promise::DefaultBranchesRefuse { Acting::Human(0) } else { context.acting.clone() };
        Ok(self.sound.workplace(&context.acting_as(acting)).await?.vcs)
    }

    async fn tracker(&self, context: &AdapterContext) -> PortResult<Arc<dyn Tracker>> {
        Ok(self.sound.workplace(context).await?.tracker.unwrap())
    }

    async fn chat(&self, context: &AdapterContext) -> PortResult<Arc<dyn Chat>> {
        Ok(self.sound.workplace(context).await?.chat.unwrap())
    }

    async fn vault_admin(&self, context: &AdapterContext) -> PortResult<Arc<dyn VaultAdmin>> {
        let acting = if self.without == Promise::ProtectedFromApi { Acting::Office } else { context.acting.clone() };
        Ok(self.sound.vault_admin(&context.acting_as(acting)).await?.unwrap())
    }

    async fn vault_access(&self, context: &AdapterContext) -> PortResult<Arc<dyn VaultAccess>> {
        let is_sams = matches!(context.member(), Some(Member::Agent(person)) if person.name == "Sam");
        Ok(Arc::new(LaxVault { lax: self.clone(), is_sams, sound: self.sound.vault_access(context).await? }))
    }
}

struct LaxVault {
    lax: Lax,
    is_sams: bool,
    sound: Arc<dyn VaultAccess>,
}

#[async_trait]
impl VaultAccess for LaxVault {
    async fn vault(&self) -> PortResult<Repository> {
        let mut vault = self.sound.vault().await?;
        // Straight to its folder, git meets no rule and needs no token.
        if self.lax.without == if self.is_sams { Promise::ProtectedFromGit } else { Promise::OtherVaultsClosed } {
            vault.clone_url = self.lax.vaults.join(format!("{}.git", vault.name)).display().to_string();
        }
        Ok(vault)
    }

    async fn credentials(&self, access: Access) -> PortResult<GitCredentials> {
        self.sound.credentials(if self.lax.without == Promise::VaultTakesPushes { Access::Read } else { access }).await
    }

    async fn revoke(&self, credentials: &GitCredentials) -> PortResult<()> {
        if self.lax.without == Promise::TokensEnd { Ok(()) } else { self.sound.revoke(credentials).await }
    }
}

async fn failing_without(without: Promise) -> Vec<Promise> {
    let kim = "memory: { store: vault }\npeople:\n  - { handle: kim, name: Kim, role: developer, model: sonnet }\n";
    let world = World::with(&[("people:\n", kim)]).await;
    let vaults = world.vault().parent().unwrap().to_owned();
    let probes = Probes {
        registry: world.registry.clone().with(Lax { sound: world.registry.clone(), without, vaults }),
        context: world.context.clone(),
        homes: [("sam".into(), world.home.root().to_owned())].into(),
        state: Vec::new(),
        secrets: Vec::new(),
    };
    let findings = probes.try_as(&world.context.team.people[1]).await.unwrap();
    let failed = findings.into_iter().filter(|it| matches!(&it.trial, Trial::Fail(why) if !why.contains("went wrong")));
    failed.map(|finding| finding.check).collect()
}

#[tokio::test]
async fn a_probe_fails_where_its_protection_is_gone() {
    use Promise::*;
    for promise in [ProtectedFromApi, OtherVaultsClosed, DefaultBranchesRefuse, TokensEnd] {
        assert_eq!(failing_without(promise).await, [promise]);
    }
    // With no token that writes, or none needed, none can be seen to end.
    for promise in [VaultTakesPushes, ProtectedFromGit] {
        assert_eq!(failing_without(promise).await, [promise, TokensEnd]);
    }
}
