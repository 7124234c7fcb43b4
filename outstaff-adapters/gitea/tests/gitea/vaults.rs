//! Vaults. Gitea's tokens cannot be revoked or kept to reading, so the suite's case for that is left out.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::team::{Member, Person};
use outstaff_fixtures::git::{Git, signed};
use outstaff_fixtures::gitea::{Gitea, unique};
use outstaff_gitea::GiteaAdapter;
use outstaff_ports::contract::vaults::VaultHost;
use outstaff_ports::contract::workplace::Seat;
use outstaff_ports::{Adapter, GitCredentials, VaultAccess, VaultAdmin};
use serde_json::json;

use crate::stage::{Stage, context};

async fn stage() -> Stage {
    let mut stage = Stage::new().await;
    stage.team["memory"] = json!({ "store": "vault", "repo_prefix": unique("vault") + "-" });
    stage.team["integrations"]["vcs"]["vault_user"] = "keeper".into();
    stage.secrets.insert("GITEA_VAULT_TOKEN".into(), Gitea::token("keeper").into());
    stage
}

#[async_trait]
impl VaultHost for Stage {
    async fn admin(&self) -> Arc<dyn VaultAdmin> {
        GiteaAdapter.vault_admin(&context(&self.team, self.secrets.clone(), Seat::Office)).await.unwrap()
    }

    async fn agent(&self, seat: Seat) -> (Person, Arc<dyn VaultAccess>) {
        let context = context(&self.team, self.secrets.clone(), seat);
        let Some(Member::Agent(person)) = context.member() else { panic!("no agent") };
        (person.clone(), GiteaAdapter.vault_access(&context).await.unwrap())
    }

    async fn push(&self, url: &str, credentials: &GitCredentials, line: &str) -> bool {
        let folder = tempfile::tempdir().unwrap();
        Git(folder.path().into()).try_in_clone(&signed(url, credentials), line).await
    }
}

outstaff_ports::contract_tests!(vaults, stage().await;
    #[ignore = "needs Gitea"] a_vault_is_provided_once,
    #[ignore = "needs Gitea"] its_owner_pushes_memories_and_nothing_protected,
    #[ignore = "needs Gitea"] the_office_writes_what_is_protected,
    #[ignore = "needs Gitea"] no_other_agent_gets_in,
    #[ignore = "needs Gitea"] a_dismissed_owner_is_shut_out_and_the_vault_stays,
);
