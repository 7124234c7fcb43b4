//! Who may do what. A token of Gitea's cannot be narrowed, and its scopes do not stop a push, so access is that of the
//! account whose token it is.

use outstaff_core::ids::{Login, RepoName};
use outstaff_core::repository::Access;
use outstaff_core::team::{Member, System};
use outstaff_ports::{Acting, GitCredentials, PortError, PortResult};
use serde::Deserialize;

use super::GiteaVcs;
use crate::api::Api;
use crate::{OFFICE_TOKEN, wire};

#[derive(Deserialize)]
#[serde(tag = "permission", rename_all = "lowercase")]
enum Permission {
    Owner,
    Admin,
    Write,
    Read,
    #[serde(other)]
    None,
}

/// What the account of a token may do.
async fn own_access(api: &Api, repo: &RepoName) -> PortResult<Option<Access>> {
    let shown = api.get(repo, &[])?.fetch_if_there::<wire::Repository>().await?;
    Ok(shown.map(|shown| if shown.permissions.push { Access::Write } else { Access::Read }))
}

impl GiteaVcs {
    pub(super) async fn credentials(&self, repo: &RepoName, access: Access) -> PortResult<GitCredentials> {
        let (team, member) = (&self.api.team, self.context.member());
        let granted = match member {
            Some(Member::Agent(person)) => team.access(person, repo),
            Some(Member::Human(_)) => Some(Access::Write),
            None => Some(Access::Read),
        };
        if granted.is_none() || (access == Access::Write && granted != Some(access)) {
            return Err(PortError::Forbidden(format!(
                "The team file gives this account no {access} access to {repo}."
            )));
        }
        if access == Access::Write {
            self.api.writer().await?;
        }
        let (user, own) = tokio::try_join!(self.api.user(), own_access(&self.api, repo))?;
        let login = &user.login;
        let password = match (access, own) {
            _ if own == Some(access) => self.api.token.clone(),
            // Only agents are handed a token that is not their own.
            (Access::Read, Some(_)) if !matches!(member, Some(Member::Agent(_))) => self.api.token.clone(),
            (Access::Read, _) => self.reader(repo).await?.map(|office| office.token).ok_or_else(|| {
                PortError::Forbidden(format!(
                    "Reading {repo} takes an account that cannot push to it. On Gitea, give {login}, or the account of \
                     {OFFICE_TOKEN}, read access and no more."
                ))
            })?,
            (Access::Write, _) => {
                return Err(PortError::Forbidden(format!(
                    "{login} cannot push to {repo}. Give them write access on Gitea."
                )));
            }
        };
        let email = member.and_then(|member| member.identities().email.clone());
        Ok(GitCredentials {
            username: login.to_string(),
            password,
            author_name: member.map_or(login.as_str(), Member::name).to_owned(),
            author_email: email.unwrap_or_else(|| user.email.clone()),
        })
    }

    /// The office's account, if this process has its token and it can do no more than read the repository.
    async fn reader(&self, repo: &RepoName) -> PortResult<Option<Api>> {
        let Ok(office) = Api::new(&self.context.acting_as(Acting::Office), System::Vcs) else { return Ok(None) };
        Ok((own_access(&office, repo).await? == Some(Access::Read)).then_some(office))
    }

    pub(super) async fn access_of(&self, repo: &RepoName, login: &Login) -> PortResult<Option<Access>> {
        match self.api.get(repo, &["collaborators", login.as_str(), "permission"])?.fetch_if_there().await {
            Ok(Some(Permission::Owner | Permission::Admin | Permission::Write)) => Ok(Some(Access::Write)),
            Ok(Some(Permission::Read)) => Ok(Some(Access::Read)),
            Ok(Some(Permission::None) | None) => Ok(None),
            Err(PortError::Forbidden(_)) => {
                tracing::warn!(
                    "Gitea tells only an admin of {repo} what {login} may do, so they are not trusted. List the team's \
                     `humans`."
                );
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}
