//! Vaults: private repositories of a user that only the office acts as, or of that user's organization.

mod admin;
mod mail_team;

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::{AdapterOption, OptionShape, PortKind};
use outstaff_core::ids::{CommitId, Handle, RepoName};
use outstaff_core::repository::{Access, Repository};
use outstaff_core::team::{Member, MemoryStore, System};
use outstaff_core::vault::{self, BRANCH};
use outstaff_http::Request;
use outstaff_issues::IssueMailbox;
use outstaff_ports::{AdapterContext, GitCredentials, PortError, PortResult, VaultAccess, VaultRemote};
use serde::Deserialize;

pub(crate) use self::admin::GiteaVaults;
use crate::TOKEN;
use crate::api::{Api, site};
use crate::issues::GiteaIssues;
use crate::run_tokens::RunTokens;

pub(crate) const VAULT_TOKEN: &str = "GITEA_VAULT_TOKEN";

pub(crate) const VAULT_USER: AdapterOption = AdapterOption {
    name: "vault_user",
    about: "the user who owns and administers the agents' vaults",
    required: false,
    shape: OptionShape::Matching("^[A-Za-z0-9][A-Za-z0-9._-]*$", "a user name"),
};

pub(crate) const VAULT_ORG: AdapterOption = AdapterOption {
    name: "vault_org",
    about: "an organization of `vault_user` to keep the vaults in, which gives them mail",
    shape: OptionShape::Matching("^[A-Za-z0-9][A-Za-z0-9._-]*$", "an organization's name"),
    ..VAULT_USER
};

fn vault_user(context: &AdapterContext) -> PortResult<&str> {
    let named = context.text_option(PortKind::Vcs, VAULT_USER.name);
    named.ok_or_else(|| PortError::Unsupported("Vaults on Gitea need `vault_user` in `integrations.vcs`.".into()))
}

fn organization(context: &AdapterContext) -> Option<&str> {
    vault_user(context).ok().and(context.text_option(PortKind::Vcs, VAULT_ORG.name))
}

/// Whose repositories the vaults are.
pub(crate) fn owner(context: &AdapterContext) -> PortResult<&str> {
    organization(context).map_or_else(|| vault_user(context), Ok)
}

fn clone_url(context: &AdapterContext, handle: &Handle) -> PortResult<String> {
    Ok(format!("{}/{}/{}.git", site(context)?, owner(context)?, vault::name(&context.team, handle)))
}

pub(crate) fn remote(context: &AdapterContext, handle: &Handle) -> PortResult<VaultRemote> {
    let user = context.login(System::Vcs).map(ToString::to_string);
    Ok(VaultRemote { url: clone_url(context, handle)?, sign_in: user.zip(context.own_secret(TOKEN, System::Vcs)?) })
}

/// Only an organization can let someone write a repository's issues and not read its files.
pub(crate) fn mailbox(context: &AdapterContext) -> PortResult<Option<IssueMailbox<GiteaIssues>>> {
    if context.team.memory_store() != MemoryStore::Vault || organization(context).is_none() {
        return Ok(None);
    }
    let api = Arc::new(Api::for_vaults(context)?);
    Ok(Some(IssueMailbox::new(context, move |repo| GiteaIssues { api: api.clone(), repo })))
}

/// The commit that a request for a vault's branch shows.
async fn head(branch: Request<'_>, name: &RepoName) -> PortResult<CommitId> {
    #[derive(Deserialize)]
    struct Branch {
        commit: Commit,
    }
    #[derive(Deserialize)]
    struct Commit {
        id: CommitId,
    }
    let found = branch.fetch_if_there::<Branch>().await?.map(|branch| branch.commit.id);
    found.ok_or_else(|| PortError::NotFound(format!("There is no vault `{name}` yet. The office makes it.")))
}

/// An agent's vault, under its own account.
pub(crate) struct GiteaVault {
    api: Api,
    run_tokens: RunTokens,
    clone_url: String,
    name: RepoName,
    author: String,
}

impl GiteaVault {
    pub(crate) fn new(context: &AdapterContext) -> PortResult<Self> {
        let Some(Member::Agent(person)) = context.member() else {
            return Err(PortError::Forbidden("Only an agent has a vault.".into()));
        };
        Ok(Self {
            api: Api::for_vaults(context)?,
            run_tokens: RunTokens::of(context)?,
            clone_url: clone_url(context, &person.handle)?,
            name: vault::name(&context.team, &person.handle),
            author: person.name.clone(),
        })
    }
}

#[async_trait]
impl VaultAccess for GiteaVault {
    async fn vault(&self) -> PortResult<Repository> {
        let Self { api, name, .. } = self;
        Ok(Repository {
            name: name.clone(),
            clone_url: self.clone_url.clone(),
            default_branch: BRANCH.into(),
            head: Some(head(api.get(name, &["branches", BRANCH])?, name).await?),
        })
    }

    async fn credentials(&self, access: Access) -> PortResult<GitCredentials> {
        if access == Access::Read {
            return Err(PortError::Forbidden("Gitea has no token that only reads a vault. Read its checkout.".into()));
        }
        let user = self.api.user().await?;
        Ok(GitCredentials {
            username: user.login.to_string(),
            password: self.run_tokens.lend(&self.api).await?,
            author_name: self.author.clone(),
            author_email: user.email.clone(),
        })
    }

    async fn revoke(&self, credentials: &GitCredentials) -> PortResult<()> {
        self.run_tokens.revoke(&self.api, &credentials.password).await
    }
}
