//! Making, protecting and writing vaults through the API.

use std::sync::Arc;

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use outstaff_core::ids::{CommitId, Handle, Login, RepoName};
use outstaff_core::team::{Person, System, Team};
use outstaff_core::vault::{self, ARTIFACTS, BRANCH, JOURNAL, MEMORY, NOTES, VaultChanges, VaultFiles};
use outstaff_http::{Method, Request};
use outstaff_ports::{Acting, AdapterContext, PortError, PortResult, VaultAdmin};
use serde::Deserialize;
use serde_json::{Value, json};

use super::mail_team::MailTeam;
use super::{VAULT_TOKEN, head, organization, vault_user};
use crate::api::Api;

pub(crate) struct GiteaVaults {
    api: Api,
    user: String,
    organization: Option<String>,
    team: Arc<Team>,
    /// Each change takes several calls.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    path: String,
    sha: String,
    /// A listing has none, and neither has a link.
    content: Option<String>,
}

impl Entry {
    fn content(&self) -> Vec<u8> {
        BASE64_STANDARD.decode(self.content.as_deref().unwrap_or_default()).unwrap_or_default()
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Contents {
    Folder(Vec<Entry>),
    File(Entry),
}

impl GiteaVaults {
    /// An agent gets it under its own token, which the server does not let administer anything.
    pub(crate) fn new(context: &AdapterContext) -> PortResult<Self> {
        if let Acting::Human(_) = context.acting {
            return Err(PortError::Forbidden("Only the office administers the vaults.".into()));
        }
        Ok(Self {
            api: Api::for_vaults(context)?,
            user: vault_user(context)?.to_owned(),
            organization: organization(context).map(str::to_owned),
            team: context.team.clone(),
            turn: tokio::sync::Mutex::default(),
        })
    }

    fn owner(&self) -> &str {
        self.organization.as_ref().unwrap_or(&self.user)
    }

    fn mail_team(&self) -> Option<MailTeam<'_>> {
        self.organization.as_ref().map(|organization| MailTeam { api: &self.api, organization })
    }

    fn request(&self, method: Method, repo: &RepoName, path: &[&str]) -> Request<'_> {
        self.api.service.request(method, &[&["repos", self.owner(), repo.as_str()], path].concat())
    }

    async fn head(&self, repo: &RepoName) -> PortResult<CommitId> {
        head(self.request(Method::GET, repo, &["branches", BRANCH]), repo).await
    }

    /// The name of a vault that has a commit.
    async fn existing(&self, owner: &Handle) -> PortResult<RepoName> {
        let name = vault::name(&self.team, owner);
        self.head(&name).await.map(|_| name)
    }

    async fn contents(&self, repo: &RepoName, path: &str) -> PortResult<Option<Contents>> {
        let path = Vec::from_iter(["contents"].into_iter().chain(path.split('/').filter(|part| !part.is_empty())));
        self.request(Method::GET, repo, &path).fetch_if_there().await
    }

    async fn files(&self, repo: &RepoName, mut paths: Vec<String>) -> PortResult<VaultFiles> {
        let mut files = VaultFiles::new();
        while let Some(path) = paths.pop() {
            match self.contents(repo, &path).await? {
                Some(Contents::Folder(entries)) => paths.extend(entries.into_iter().map(|entry| entry.path)),
                Some(Contents::File(entry)) => _ = files.insert(path, entry.content()),
                None => {}
            }
        }
        Ok(files)
    }

    async fn commit(&self, repo: &RepoName, operations: Vec<Value>, message: &str) -> PortResult<CommitId> {
        let commit = json!({ "branch": BRANCH, "message": message, "files": operations });
        let made: Value = self.request(Method::POST, repo, &["contents"]).json(&commit).fetch().await?;
        Ok(made["commit"]["sha"].as_str().unwrap_or_default().into())
    }

    async fn admit(&self, repo: &RepoName, login: &Login) -> PortResult<()> {
        let admit = self.request(Method::PUT, repo, &["collaborators", login.as_str()]);
        admit.json(&json!({ "permission": "write" })).send().await?.accepted().map(drop)
    }

    /// Gitea's protected files stop their owner too. So only the owner and the humans may push, but for the agent's paths.
    async fn protect(&self, repo: &RepoName) -> PortResult<()> {
        let mut pushers = vec![self.user.as_str()];
        for login in self.team.humans().iter().filter_map(|human| human.identities.on(System::Vcs)) {
            match self.admit(repo, login).await {
                Ok(()) => pushers.push(login.as_str()),
                Err(error) if error.is_outage() => return Err(error),
                Err(error) => tracing::warn!("Could not give {login} access to {repo}. {error}"),
            }
        }
        let rule = json!({
            "rule_name": BRANCH, "enable_push": true, "enable_push_whitelist": true, "enable_force_push": false,
            "push_whitelist_usernames": pushers, "enable_merge_whitelist": true, "merge_whitelist_usernames": pushers,
            "unprotected_file_patterns": format!("{MEMORY};{NOTES}/**;{JOURNAL}/**"),
        });
        let changed = self.request(Method::PATCH, repo, &["branch_protections", BRANCH]).json(&rule);
        if changed.fetch_if_there::<Value>().await?.is_none() {
            self.request(Method::POST, repo, &["branch_protections"]).json(&rule).fetch::<Value>().await?;
        }
        Ok(())
    }

    async fn create(&self, repo: &RepoName) -> PortResult<()> {
        if !self.api.user().await?.login.as_str().eq_ignore_ascii_case(&self.user) {
            return Err(PortError::NotSetUp(format!(
                "{VAULT_TOKEN} is no token of {}. Correct `vault_user`.",
                self.user
            )));
        }
        let new = json!({ "name": repo, "private": true, "default_branch": BRANCH });
        let path = self.organization.as_ref().map_or(vec!["user", "repos"], |name| vec!["orgs", name, "repos"]);
        let made = self.api.service.request(Method::POST, &path).json(&new).fetch_if_there::<Value>().await?;
        made.map(drop).ok_or_else(|| {
            let (user, organization) = (&self.user, self.owner());
            PortError::NotSetUp(format!("{user} has no organization {organization}. Make it, or correct `vault_org`."))
        })
    }
}

fn login(person: &Person) -> PortResult<&Login> {
    let missing =
        || PortError::NotSetUp(format!("{} has no `identities.vcs` in the team file. Add one.", person.handle));
    person.identities.on(System::Vcs).ok_or_else(missing)
}

#[async_trait]
impl VaultAdmin for GiteaVaults {
    async fn template(&self) -> PortResult<VaultFiles> {
        let name = vault::template_name(&self.team);
        if self.team.people.iter().any(|person| vault::name(&self.team, &person.handle) == name) {
            return Ok(VaultFiles::new());
        }
        self.files(&name, vec![String::new()]).await
    }

    /// The agent is let in last, so that it never finds its vault unprotected.
    async fn provide(&self, owner: &Person, first_files: &VaultFiles) -> PortResult<bool> {
        let (_turn, repo) = (self.turn.lock().await, &vault::name(&self.team, &owner.handle));
        if self.request(Method::GET, repo, &[]).fetch_if_there::<Value>().await?.is_none() {
            self.create(repo).await?;
        }
        let is_new = match self.head(repo).await {
            Err(PortError::NotFound(_)) => true,
            head => head.map(|_| false)?,
        };
        if is_new {
            let create =
                |(path, it)| json!({ "operation": "create", "path": path, "content": BASE64_STANDARD.encode(it) });
            self.commit(repo, first_files.iter().map(create).collect(), vault::FIRST_COMMIT).await?;
        }
        self.protect(repo).await?;
        if let Some(mail_team) = self.mail_team() {
            mail_team.admit_to(repo).await?;
        }
        self.admit(repo, login(owner)?).await.map(|()| is_new)
    }

    async fn read(&self, owner: &Handle, tops: &[&'static str]) -> PortResult<VaultFiles> {
        self.files(&self.existing(owner).await?, tops.iter().map(|&top| top.into()).collect()).await
    }

    async fn file(&self, owner: &Handle, path: &str) -> PortResult<Option<Vec<u8>>> {
        let found = self.contents(&vault::name(&self.team, owner), path).await?;
        Ok(if let Some(Contents::File(entry)) = found { Some(entry.content()) } else { None })
    }

    async fn names(&self, owner: &Handle, folder: &str) -> PortResult<Vec<String>> {
        let found = self.contents(&vault::name(&self.team, owner), folder).await?;
        let entries = if let Some(Contents::Folder(entries)) = found { entries } else { Vec::new() };
        Ok(entries.into_iter().map(|entry| entry.name).collect())
    }

    fn link(&self, owner: &Handle, artifact: &str) -> String {
        let repo = vault::name(&self.team, owner);
        format!("{}/{}/{repo}/src/branch/{BRANCH}/{ARTIFACTS}/{artifact}", self.api.site, self.owner())
    }

    async fn write(&self, owner: &Handle, changes: &VaultChanges, message: &str) -> PortResult<Option<CommitId>> {
        let (_turn, repo, mut operations) = (self.turn.lock().await, self.existing(owner).await?, Vec::new());
        for (path, wanted) in changes {
            let found =
                if let Some(Contents::File(entry)) = self.contents(&repo, path).await? { Some(entry) } else { None };
            let operation = match (&found, wanted) {
                _ if found.as_ref().map(Entry::content) == *wanted => continue,
                (None, _) => "create",
                (_, None) => "delete",
                _ => "update",
            };
            let (sha, content) = (found.map(|entry| entry.sha), wanted.as_ref().map(|it| BASE64_STANDARD.encode(it)));
            operations.push(json!({ "operation": operation, "path": path, "sha": sha, "content": content }));
        }
        if operations.is_empty() {
            return Ok(None);
        }
        self.commit(&repo, operations, message).await.map(Some)
    }

    async fn dismiss(&self, owner: &Person) -> PortResult<()> {
        let repo = vault::name(&self.team, &owner.handle);
        if let Some(mail_team) = self.mail_team() {
            mail_team.dismiss(login(owner)?).await?;
        }
        match self.request(Method::DELETE, &repo, &["collaborators", login(owner)?.as_str()]).send().await?.accepted() {
            Err(PortError::NotFound(_)) => Ok(()),
            dismissed => dismissed.map(drop),
        }
    }
}
