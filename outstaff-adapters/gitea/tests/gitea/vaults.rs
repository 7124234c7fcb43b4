//! Vaults and mail. Gitea's tokens cannot be kept to reading, so the suite's case for that is left out.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::team::{Member, Person};
use outstaff_fixtures::git::{Git, signed};
use outstaff_fixtures::gitea::{Gitea, PASSWORD, unique};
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

/// With mail, and a token for each run.
async fn in_an_organization() -> Stage {
    let mut stage = stage().await;
    stage.team["integrations"]["vcs"]["vault_user"] = "postmaster".into();
    stage.team["integrations"]["vcs"]["vault_org"] = Gitea::new_organization().into();
    stage.secrets.insert("GITEA_VAULT_TOKEN".into(), Gitea::token("postmaster").into());
    stage.secrets.insert("GITEA_PASSWORD".into(), PASSWORD.into());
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
    #[ignore = "needs Gitea"] no_other_agent_gets_in,
    #[ignore = "needs Gitea"] a_dismissed_owner_is_shut_out_and_the_vault_stays,
);

mod of_an_organization {
    use outstaff_ports::contract::vaults::VaultHost;
    use outstaff_ports::contract::workplace::{Seat, forbidden, not_found};

    use super::in_an_organization;

    outstaff_ports::contract_tests!(vaults, in_an_organization().await;
        #[ignore = "needs Gitea"] a_vault_is_provided_once,
        #[ignore = "needs Gitea"] its_owner_pushes_memories_and_nothing_protected,
        #[ignore = "needs Gitea"] the_office_writes_what_is_protected,
        #[ignore = "needs Gitea"] no_other_agent_gets_in,
        #[ignore = "needs Gitea"] a_revoked_token_pushes_nothing,
        #[ignore = "needs Gitea"] a_dismissed_owner_is_shut_out_and_the_vault_stays,
    );

    outstaff_ports::contract_tests!(mail, in_an_organization().await;
        #[ignore = "needs Gitea"] a_mail_is_sent_once_and_moves_through_its_states,
        #[ignore = "needs Gitea"] an_agent_sees_only_what_it_got_or_sent,
    );

    #[tokio::test]
    #[ignore = "needs Gitea"]
    async fn the_right_to_mail_opens_no_file_and_ends_with_a_dismissal() {
        let mut stage = in_an_organization().await;
        let (admin, (sam, _), (rae, _)) =
            (stage.admin().await, stage.agent(Seat::Developer).await, stage.agent(Seat::Reviewer).await);
        admin.provide(&sam, &[("MEMORY.md".into(), b"Mine".into())].into()).await.unwrap();
        let raes = stage.mailbox(Seat::Reviewer).await;
        let mail = raes.send(&sam.handle, "Hello", "Hello.", None).await.unwrap();
        let (organization, prefix) =
            (&stage.team["integrations"]["vcs"]["vault_org"], &stage.team["memory"]["repo_prefix"]);
        let vault = format!("/repos/{}/{}sam", organization.as_str().unwrap(), prefix.as_str().unwrap());
        let reads = |user, path| stage.gitea.attempt(user, "GET", &format!("{vault}/{path}"), ().into()).is_ok();
        assert!(reads("sam", "contents/MEMORY.md") && !reads("rae", "contents/MEMORY.md"));
        assert!(!reads("office", "issues"), "the office's token is lent to agents");

        admin.dismiss(&rae).await.unwrap();
        assert!(
            raes.send(&sam.handle, "Again", "Hello.", None).await.unwrap_err().to_string().contains("out of reach")
        );

        stage.secrets.remove("GITEA_TOKEN_ADA");
        let adas = stage.mailbox(Seat::Human).await;
        assert_eq!(adas.read(&mail.id).await.unwrap().0, mail);
        assert!(forbidden(adas.reply(&mail.id, "Hi.", None).await).contains("GITEA_TOKEN_ADA"));
        not_found(adas.read(&"sam#9".parse().unwrap()).await);
    }
}
