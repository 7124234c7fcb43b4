//! The code host and the tracker on GitHub, be it github.com or an Enterprise Server.

mod access;
mod apps;
mod call;
mod client;
mod comments;
mod identities;
mod issues;
mod settings;
mod signature;
mod vaults;
mod vcs;
mod webhook;
mod wire;

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::{Capability, CommandPack, Descriptor, PortDescriptor, PortKind};
use outstaff_core::ids::Handle;
use outstaff_issues::{IssueTracker, PROJECT, Project, REPO, label_maker};
use outstaff_ports::{
    Adapter, AdapterContext, Mailbox, Need, PortResult, Tracker, VaultAccess, VaultAdmin, VaultRemote, Vcs,
};

pub use crate::apps::{MadeApp, WantedApp, wanted_apps};
use crate::issues::GitHubIssues;
pub use crate::settings::Addresses;
use crate::settings::{SHARED_LOGIN, URL, VAULT_ORG};
use crate::vaults::{GitHubVault, GitHubVaults};
use crate::vcs::GitHubVcs;

const NAME: &str = "github";

const OWN_CLIENT: CommandPack = CommandPack {
    rule: "github.client",
    advice: "GitHub's own client would need a token. Use `ost pr` and `ost ticket`.",
    programs: &["gh", "hub"],
    subcommands: &[""],
};

/// The adapter `github`. Making a port asks nothing of GitHub, so an outage there holds up no start.
#[derive(Clone, Copy, Debug, Default)]
pub struct GitHubAdapter;

#[async_trait]
impl Adapter for GitHubAdapter {
    fn descriptor(&self) -> Descriptor {
        let port = |kind, options, capabilities| PortDescriptor {
            kind,
            options,
            secrets: access::SECRETS,
            capabilities,
            identity_checks: identities::CHECKS,
            rules: &[OWN_CLIENT],
        };
        let tracks = &[Capability::TrackerInitiatives, Capability::TrackerOpenToStrangers];
        let ports = vec![
            port(PortKind::Vcs, &[URL, SHARED_LOGIN, VAULT_ORG], &[]),
            port(PortKind::Tracker, &[URL, SHARED_LOGIN, REPO, PROJECT], tracks),
        ];
        Descriptor { name: NAME.into(), ports }
    }

    /// The Apps are not among them: see [`wanted_apps`].
    fn needs(&self, context: &AdapterContext, port: PortKind) -> Vec<Need> {
        let shared = settings::shared_login(&context.team).map(|login| {
            let how = format!(
                "As {login}, make a fine-grained personal token for the team's repositories: Contents, Pull requests \
                 and Issues read and write, Commit statuses and Actions read."
            );
            Need::new(access::TOKEN, how)
        });
        shared.into_iter().chain(context.webhook_need(access::WEBHOOK_SECRET, port, "the office's App")).collect()
    }

    async fn derive(&self, context: &AdapterContext) -> PortResult<Vec<String>> {
        let made = GitHubIssues::of(&label_maker(context), &Project::of(context)?)?.make_labels().await?;
        Ok(made.iter().map(|name| format!("label {name}")).collect())
    }

    async fn vcs(&self, context: &AdapterContext) -> PortResult<Arc<dyn Vcs>> {
        Ok(Arc::new(GitHubVcs::new(context)?))
    }

    async fn vault_admin(&self, context: &AdapterContext) -> PortResult<Arc<dyn VaultAdmin>> {
        Ok(Arc::new(GitHubVaults::new(context)?))
    }

    async fn vault_access(&self, context: &AdapterContext) -> PortResult<Arc<dyn VaultAccess>> {
        Ok(Arc::new(GitHubVault::new(context)?))
    }

    fn vault_remote(&self, context: &AdapterContext, owner: &Handle) -> PortResult<VaultRemote> {
        vaults::remote(context, owner)
    }

    async fn mailbox(&self, context: &AdapterContext) -> PortResult<Option<Arc<dyn Mailbox>>> {
        Ok(vaults::mailbox(context)?.map(|mailbox| Arc::new(mailbox) as _))
    }

    async fn tracker(&self, context: &AdapterContext) -> PortResult<Arc<dyn Tracker>> {
        let project = Project::of(context)?;
        Ok(Arc::new(IssueTracker::new(GitHubIssues::of(context, &project)?, project, context.team.clone())))
    }
}
