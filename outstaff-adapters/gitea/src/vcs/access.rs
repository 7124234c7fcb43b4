//! Who may do what. A token of Gitea's cannot be narrowed, and its scopes do not stop a push, so access is that of the
//! account whose token it is.

use std::time::Duration;

use outstaff_core::ids::{Login, RepoName};
use outstaff_core::repository::Access;
use outstaff_core::team::{Member, System};
use outstaff_core::time::Timestamp;
use outstaff_issues::read_all;
use outstaff_ports::{GitCredentials, PortError, PortResult, Secret};
use parking_lot::Mutex;
use serde::Deserialize;

use super::GiteaVcs;
use crate::api::auth;
use crate::{OFFICE_TOKEN, READER_TOKEN, wire};

/// So that cloning many repositories does not ask about all of them for each.
const VETTED_FOR: Duration = Duration::from_secs(60);

/// When the reader was last found to have no more than it should in any of the team's repositories.
#[derive(Default)]
pub(super) struct Vetted(Mutex<Option<Timestamp>>);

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
        let (user, own) = tokio::try_join!(self.api.user(), self.shown_to(&self.api.token, repo))?;
        let own = own.map(|shown| if shown.permissions.push { Access::Write } else { Access::Read });
        let login = &user.login;
        let password = match (access, own) {
            _ if own == Some(access) => self.run_tokens.lend(&self.api).await?,
            (Access::Read, Some(_)) if !matches!(member, Some(Member::Agent(_))) => self.api.token.clone(),
            (Access::Read, _) => self.reader(repo).await?,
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

    /// A repository as the account of a token sees it.
    async fn shown_to(&self, token: &Secret, repo: &RepoName) -> PortResult<Option<wire::Repository>> {
        self.api.get(repo, &[])?.auth(auth(token)).fetch_if_there().await
    }

    /// A token that is lent for reading: the reader's, or else the office's. A round can read it and use it on any
    /// repository, so its account must push to none of the team's, and see none that is not granted.
    async fn reader(&self, repo: &RepoName) -> PortResult<Secret> {
        let (context, team) = (&self.context, &self.api.team);
        let refusal = |why: String| {
            PortError::Forbidden(format!(
                "Reading {repo} takes an account that cannot push, and {why}. Put in {} the token of one with read \
                 access and no more, to the granted repositories alone.",
                context.own_secret_name(READER_TOKEN, System::Vcs)
            ))
        };
        let (token, whose) = match context.own_secret(READER_TOKEN, System::Vcs)? {
            Some(token) => (Some(token), "the reader's"),
            None => (context.secrets.get(OFFICE_TOKEN)?, "the office's"),
        };
        let token = token.ok_or_else(|| refusal("there is no token of one".into()))?;
        let vetted = || self.reader_vetted.0.lock();
        let now = context.clock.now();
        let is_vetted = vetted().is_some_and(|at| now < at + VETTED_FOR);
        let names: Vec<_> = team.repos.iter().map(|it| &it.name).filter(|&name| name == repo || !is_vetted).collect();
        let shown = read_all(names.iter().map(|name| self.shown_to(&token, name)).collect()).await?;
        for (name, shown) in names.into_iter().zip(shown) {
            let is_granted = match context.member() {
                Some(Member::Agent(person)) => team.access(person, name).is_some(),
                _ => true,
            };
            let fault = match shown {
                Some(it) if it.permissions.push => "can push to",
                Some(it) if (it.private || it.internal) && !is_granted => "can read, with no grant,",
                None if name == repo => "cannot read",
                _ => continue,
            };
            return Err(refusal(format!("{whose} {fault} {name}")));
        }
        if !is_vetted {
            *vetted() = Some(now);
        }
        Ok(token)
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
