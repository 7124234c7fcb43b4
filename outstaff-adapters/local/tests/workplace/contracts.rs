//! The ports' suites.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::ids::{Branch, CommitId, Login, RepoName};
use outstaff_core::team::Person;
use outstaff_ports::contract::vaults::VaultHost;
use outstaff_ports::contract::vcs::CodeHost;
use outstaff_ports::contract::workplace::{Accounts, Seat};
use outstaff_ports::{Adapter, Chat, GitCredentials, Knowledge, Mailbox, Tracker, VaultAccess, VaultAdmin, Vcs};

use crate::site::{Site, shop};
use outstaff_fixtures::git::signed;

macro_rules! accounts {
    ($($port:ident: $make:ident),+) => {$(
        #[async_trait]
        impl Accounts<dyn $port> for Site {
            async fn port(&self, seat: Seat) -> Arc<dyn $port> {
                self.workplace.adapter().$make(&self.context(seat)).await.unwrap()
            }

            fn login(&self, seat: Seat) -> Login {
                self.context(seat).member().unwrap().identities().vcs.clone().unwrap()
            }
        }
    )+};
}

accounts!(Vcs: vcs, Tracker: tracker, Knowledge: knowledge, Chat: chat);

#[async_trait]
impl CodeHost for Site {
    fn repo(&self) -> RepoName {
        shop()
    }

    async fn push(&self, seat: Seat, branch: &Branch, parent: &CommitId, files: &[(&str, &str)]) -> CommitId {
        self.clock.advance(Duration::from_secs(1));
        let git = self.checkout(seat).await;
        git.run(&["checkout", "--detach", parent.as_str()]).await;
        let pushed = if files.is_empty() { parent.clone() } else { git.commit(files).await };
        git.run(&["push", "origin", &format!("HEAD:refs/heads/{branch}")]).await;
        pushed
    }

    async fn read(&self, branch: &Branch, path: &str) -> Option<String> {
        self.checkout(Seat::Human).await.attempt(&["show", &format!("origin/{branch}:{path}")]).await.ok()
    }
}

#[async_trait]
impl VaultHost for Site {
    async fn admin(&self) -> Arc<dyn VaultAdmin> {
        self.workplace.adapter().vault_admin(&self.context(Seat::Office)).await.unwrap()
    }

    async fn agent(&self, seat: Seat) -> (Person, Arc<dyn VaultAccess>) {
        let context = self.context(seat);
        let Some(outstaff_core::team::Member::Agent(person)) = context.member() else { panic!("no agent") };
        assert!(self.workplace.adapter().vault_admin(&context).await.is_err());
        (person.clone(), self.workplace.adapter().vault_access(&context).await.unwrap())
    }

    async fn push(&self, url: &str, credentials: &GitCredentials, line: &str) -> bool {
        let folder = tempfile::tempdir().unwrap();
        outstaff_fixtures::git::Git(folder.path().into()).try_in_clone(&signed(url, credentials), line).await
    }
}

#[async_trait]
impl Accounts<dyn Mailbox> for Site {
    async fn port(&self, seat: Seat) -> Arc<dyn Mailbox> {
        self.workplace.adapter().mailbox(&self.context(seat)).await.unwrap().unwrap()
    }

    fn login(&self, seat: Seat) -> Login {
        Accounts::<dyn Vcs>::login(self, seat)
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn all_of_them_hold_on_postgres() {
    outstaff_fixtures::postgres::repeat_tests("contracts::");
}

mod mail {
    outstaff_ports::mail_contract!(super::Site::new().await);
}

mod vaults {
    outstaff_ports::vaults_contract!(super::Site::new().await);
}

mod vcs {
    outstaff_ports::vcs_contract!(super::Site::new().await);
}

mod tracker {
    outstaff_ports::tracker_contract!(super::Site::new().await);
    outstaff_ports::tracker_extras_contract!(super::Site::new().await);
}

mod knowledge {
    outstaff_ports::knowledge_contract!(super::Site::new().await);
}

mod chat {
    outstaff_ports::chat_contract!(super::Site::new().await);
}
