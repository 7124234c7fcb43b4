//! The four ports' suites.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::ids::{Branch, CommitId, Login, RepoName};
use outstaff_ports::contract::vcs::CodeHost;
use outstaff_ports::contract::workplace::{Accounts, Seat};
use outstaff_ports::{Adapter, Chat, Knowledge, Tracker, Vcs};

use crate::site::{Site, shop};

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
