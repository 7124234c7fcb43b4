//! The organization's team through which every agent may write the issues of every vault, and read none of its files.

use outstaff_core::ids::{Login, RepoName};
use outstaff_core::team::System;
use outstaff_http::Method;
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;
use serde_json::json;

use crate::api::Api;
use crate::wire::User;

pub(super) struct MailTeam<'a> {
    pub(super) api: &'a Api,
    pub(super) organization: &'a str,
}

#[derive(Deserialize)]
struct Listed {
    id: u64,
    name: String,
}

impl MailTeam<'_> {
    /// Has the vaults' prefix, so that teams of Outstaff can share an organization.
    fn name(&self) -> String {
        format!("{}mail", self.api.team.memory.repo_prefix)
    }

    async fn find(&self) -> PortResult<Option<u64>> {
        let teams: Vec<Listed> = self.api.all(self.api.at(&["orgs", self.organization, "teams"])).await?;
        Ok(teams.iter().find(|team| team.name.eq_ignore_ascii_case(&self.name())).map(|team| team.id))
    }

    async fn make(&self) -> PortResult<u64> {
        let new = json!({
            "name": self.name(), "description": "Outstaff's agents, who mail each other", "permission": "read",
            "includes_all_repositories": false, "units_map": { "repo.issues": "write" },
        });
        let request = self.api.service.request(Method::POST, &["orgs", self.organization, "teams"]);
        Ok(request.json(&new).fetch::<Listed>().await?.id)
    }

    async fn change(&self, method: Method, team: u64, path: &[&str]) -> PortResult<()> {
        let team = team.to_string();
        let request = self.api.service.request(method, &[&["teams", &team], path].concat());
        request.repeatable().send().await?.accepted().map(drop)
    }

    /// Sees to it that the team has this vault, and all the agents.
    pub(super) async fn admit_to(&self, vault: &RepoName) -> PortResult<()> {
        let team = match self.find().await? {
            Some(team) => team,
            None => self.make().await?,
        };
        self.change(Method::PUT, team, &["repos", self.organization, vault.as_str()]).await?;
        let members: Vec<User> = self.api.all(self.api.at(&["teams", &team.to_string(), "members"])).await?;
        let agents = self.api.team.people.iter().filter_map(|person| person.identities.on(System::Vcs));
        for login in agents.filter(|&login| members.iter().all(|member| member.login != *login)) {
            match self.change(Method::PUT, team, &["members", login.as_str()]).await {
                Err(PortError::NotFound(_)) => tracing::warn!("Gitea has no user {login}, who so can send no mail."),
                added => added?,
            }
        }
        Ok(())
    }

    pub(super) async fn dismiss(&self, login: &Login) -> PortResult<()> {
        let removed = async {
            let Some(team) = self.find().await? else { return Ok(()) };
            self.change(Method::DELETE, team, &["members", login.as_str()]).await
        };
        match removed.await {
            Err(PortError::NotFound(_)) => Ok(()),
            removed => removed,
        }
    }
}
