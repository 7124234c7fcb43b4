//! Vaults: private repositories of an organization, on which an App that only the office holds and each agent's own App
//! are installed.

mod admin;
mod objects;
mod rulesets;

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::ids::{Handle, RepoName};
use outstaff_core::repository::{Access, Repository};
use outstaff_core::team::{MemoryStore, System};
use outstaff_core::vault::{self, BRANCH};
use outstaff_issues::IssueMailbox;
use outstaff_ports::{Acting, AdapterContext, GitCredentials, PortError, PortResult, VaultAccess, VaultRemote};

pub(crate) use self::admin::GitHubVaults;
use crate::access::TOKEN;
use crate::client::{Client, GIT_USER};
use crate::issues::GitHubIssues;
use crate::settings::{self, Addresses};

pub(crate) fn remote(context: &AdapterContext, owner: &Handle) -> PortResult<VaultRemote> {
    let team = &context.team;
    let (organization, site) = (settings::vault_org(team)?, Addresses::of(team, &settings::home(team))?.site);
    let sign_in = context.own_secret(TOKEN, System::Vcs)?.map(|token| (GIT_USER.into(), token));
    Ok(VaultRemote { url: format!("{site}/{organization}/{}.git", vault::name(team, owner)), sign_in })
}

pub(crate) fn mailbox(context: &AdapterContext) -> PortResult<Option<IssueMailbox<GitHubIssues>>> {
    if context.team.memory_store() != MemoryStore::Vault || settings::vault_org(&context.team).is_err() {
        return Ok(None);
    }
    let client = Arc::new(Client::for_vaults(context)?);
    Ok(Some(IssueMailbox::new(context, move |name| GitHubIssues { client: client.clone(), name })))
}

fn no_vault(name: &RepoName) -> PortError {
    PortError::NotFound(format!("There is no vault `{name}` yet. The office makes it."))
}

/// An agent's vault, under its own App.
pub(crate) struct GitHubVault {
    client: Client,
    name: RepoName,
}

impl GitHubVault {
    pub(crate) fn new(context: &AdapterContext) -> PortResult<Self> {
        let Acting::Agent(handle) = &context.acting else {
            return Err(PortError::Forbidden("Only an agent has a vault.".into()));
        };
        Ok(Self { client: Client::for_vaults(context)?, name: vault::name(&context.team, handle) })
    }
}

#[async_trait]
impl VaultAccess for GitHubVault {
    async fn vault(&self) -> PortResult<Repository> {
        let (repo, default_branch) = (self.client.repo(&self.name)?, BRANCH.into());
        let head = Some(repo.branch_head(&default_branch).await?.ok_or_else(|| no_vault(&self.name))?);
        Ok(Repository { name: self.name.clone(), clone_url: repo.clone_url(), default_branch, head })
    }

    async fn credentials(&self, access: Access) -> PortResult<GitCredentials> {
        self.client.repo(&self.name)?.git_credentials(access).await
    }

    async fn revoke(&self, credentials: &GitCredentials) -> PortResult<()> {
        self.client.revoke(&credentials.password).await
    }
}
