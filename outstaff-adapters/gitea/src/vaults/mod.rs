//! Vaults: private repositories of a user that only the office acts as.

mod admin;

use async_trait::async_trait;
use outstaff_core::adapter::{AdapterOption, OptionShape, PortKind};
use outstaff_core::ids::{CommitId, RepoName};
use outstaff_core::repository::{Access, Repository};
use outstaff_core::team::{Member, System};
use outstaff_core::vault::{self, BRANCH};
use outstaff_http::Request;
use outstaff_ports::{AdapterContext, GitCredentials, PortError, PortResult, VaultAccess};
use serde::Deserialize;

pub(crate) use self::admin::GiteaVaults;
use crate::api::Api;

pub(crate) const VAULT_TOKEN: &str = "GITEA_VAULT_TOKEN";

pub(crate) const VAULT_USER: AdapterOption = AdapterOption {
    name: "vault_user",
    about: "the user who owns and administers the agents' vaults",
    required: false,
    shape: OptionShape::Matching("^[A-Za-z0-9][A-Za-z0-9._-]*$", "a user name"),
};

fn vault_user(context: &AdapterContext) -> PortResult<String> {
    let named = context.text_option(PortKind::Vcs, VAULT_USER.name).map(str::to_owned);
    named.ok_or_else(|| PortError::Unsupported("Vaults on Gitea need `vault_user` in `integrations.vcs`.".into()))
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

/// An agent's vault, under the one token that it has.
pub(crate) struct GiteaVault {
    api: Api,
    user: String,
    name: RepoName,
    author: String,
}

impl GiteaVault {
    pub(crate) fn new(context: &AdapterContext) -> PortResult<Self> {
        let Some(Member::Agent(person)) = context.member() else {
            return Err(PortError::Forbidden("Only an agent has a vault.".into()));
        };
        let (user, name) = (vault_user(context)?, vault::name(&context.team, &person.handle));
        Ok(Self { api: Api::new(context, System::Vcs)?, user, name, author: person.name.clone() })
    }
}

#[async_trait]
impl VaultAccess for GiteaVault {
    async fn vault(&self) -> PortResult<Repository> {
        let Self { api, user, name, .. } = self;
        Ok(Repository {
            name: name.clone(),
            clone_url: format!("{}/{user}/{name}.git", api.site),
            default_branch: BRANCH.into(),
            head: Some(head(api.at(&["repos", user, name.as_str(), "branches", BRANCH]), name).await?),
        })
    }

    async fn credentials(&self, access: Access) -> PortResult<GitCredentials> {
        if access == Access::Read {
            return Err(PortError::Forbidden("Gitea has no token that only reads a vault. Read its checkout.".into()));
        }
        let user = self.api.user().await?;
        Ok(GitCredentials {
            username: user.login.to_string(),
            password: self.api.token.clone(),
            author_name: self.author.clone(),
            author_email: user.email.clone(),
        })
    }

    /// Only a password can make or delete a token of Gitea's, and an agent has none.
    async fn revoke(&self, _: &GitCredentials) -> PortResult<()> {
        Ok(())
    }
}
