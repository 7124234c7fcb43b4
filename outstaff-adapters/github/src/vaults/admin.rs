//! Making, protecting and writing vaults.

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use outstaff_core::ids::{CommitId, Handle, RepoName};
use outstaff_core::team::Person;
use outstaff_core::vault::{self, ARTIFACTS, BRANCH, VaultChanges, VaultFiles};
use outstaff_http::{Auth, Method, Request};
use outstaff_ports::{Acting, AdapterContext, PortError, PortResult, VaultAdmin};
use serde::Deserialize;
use serde_json::json;

use super::no_vault;
use super::objects::{Entry, Tip};
use crate::access::{App, Credential, Purpose};
use crate::client::{Client, Repo};

/// Git's objects can be made only in a repository that has a commit. One with this file alone counts as having none.
const PLACEHOLDER: &str = ".outstaff-placeholder";

/// How often a write starts over because the agent pushed meanwhile.
const ATTEMPTS: usize = 4;

pub(crate) struct GitHubVaults {
    client: Client,
    /// Each change takes several calls.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Deserialize)]
struct Settings {
    private: bool,
    archived: bool,
}

impl Repo<'_> {
    /// `None` if there is no such repository, for which an App gets no token either.
    async fn settings(&self) -> PortResult<Option<Settings>> {
        match self.get(&[]).fetch().await {
            Err(PortError::NotFound(_)) => Ok(None),
            found => found.map(Some),
        }
    }

    async fn archive(&self, archived: bool) -> PortResult<()> {
        let call = self.call(Purpose::Administer, Method::PATCH, &[]).json(json!({ "archived": archived }));
        call.with(Request::repeatable).send().await.map(drop)
    }

    async fn main(&self) -> PortResult<Tip> {
        self.tip(&BRANCH.into()).await?.ok_or_else(|| no_vault(self.name))
    }

    /// Says whether it had to.
    async fn begin(&self, first_files: &VaultFiles) -> PortResult<bool> {
        if self.branch_head(&BRANCH.into()).await?.is_none() {
            let file =
                json!({ "message": "Make the vault", "branch": BRANCH, "content": BASE64_STANDARD.encode("\n") });
            self.call(Purpose::Administer, Method::PUT, &[&"contents", &PLACEHOLDER]).json(file).send().await?;
        }
        let tip = self.main().await?;
        if !is_placeholder(&self.entries(&tip.top).await?) {
            return Ok(false);
        }
        let files = first_files.iter().map(|(path, content)| (path.clone(), Some(content.clone())));
        let changes = files.chain([(PLACEHOLDER.to_owned(), None)]).collect();
        self.commit(&tip, &changes, vault::FIRST_COMMIT).await.map(|_| true)
    }
}

fn is_placeholder(top: &[Entry]) -> bool {
    matches!(top, [only] if only.name == PLACEHOLDER)
}

impl GitHubVaults {
    /// An agent gets it under its own App, which GitHub does not let past the protection.
    pub(crate) fn new(context: &AdapterContext) -> PortResult<Self> {
        if let Acting::Human(_) = context.acting {
            return Err(PortError::Forbidden("Only the office administers the vaults.".into()));
        }
        Ok(Self { client: Client::for_vaults(context)?, turn: tokio::sync::Mutex::default() })
    }

    fn name(&self, owner: &Handle) -> RepoName {
        vault::name(&self.client.context.team, owner)
    }

    fn app(&self) -> PortResult<&App> {
        match &self.client.credentials.reader {
            Credential::App(app) => Ok(app),
            Credential::Personal(_) => Err(PortError::Forbidden("Only an App administers the vaults.".into())),
        }
    }

    async fn create(&self, repo: &Repo<'_>) -> PortResult<()> {
        let (Client { rest, context, .. }, organization) = (&self.client, &repo.hosted.owner);
        let token = self.app()?.mint(rest, organization, None, Purpose::Administer, context.clock.now()).await?.secret;
        let new =
            json!({ "name": repo.name, "private": true, "has_issues": true, "has_wiki": false, "has_projects": false });
        let request = rest.request(Method::POST, &["orgs", organization, "repos"]).auth(Auth::Bearer(token));
        request.json(&new).send().await?.accepted().map(drop)
    }
}

#[async_trait]
impl VaultAdmin for GitHubVaults {
    async fn template(&self) -> PortResult<VaultFiles> {
        let team = &self.client.context.team;
        let name = vault::template_name(team);
        let repo = self.client.repo(&name)?;
        if team.people.iter().any(|person| self.name(&person.handle) == name) || repo.settings().await?.is_none() {
            return Ok(VaultFiles::new());
        }
        match repo.tip(&repo.default_branch().await?).await? {
            Some(tip) => repo.files(repo.entries(&tip.top).await?).await,
            None => Ok(VaultFiles::new()),
        }
    }

    /// The agent's App sees the repository at once, so it is protected before it has a commit.
    async fn provide(&self, owner: &Person, first_files: &VaultFiles) -> PortResult<bool> {
        let (_turn, name) = (self.turn.lock().await, self.name(&owner.handle));
        let (repo, Client { rest, context, .. }) = (self.client.repo(&name)?, &self.client);
        match repo.settings().await? {
            None => self.create(&repo).await?,
            Some(Settings { private: false, .. }) => {
                return Err(PortError::NotSetUp(format!(
                    "The repository {name} is public. Make it private, or choose another `memory.repo_prefix`."
                )));
            }
            Some(Settings { archived: true, .. }) => repo.archive(false).await?,
            Some(_) => {}
        }
        let token = self.app()?.token(rest, (&repo.hosted, Purpose::Administer), context.clock.now(), None).await?;
        repo.protect(token.app_id).await?;
        repo.begin(first_files).await
    }

    async fn read(&self, owner: &Handle, tops: &[&'static str]) -> PortResult<VaultFiles> {
        let name = self.name(owner);
        let repo = self.client.repo(&name)?;
        let mut entries = repo.entries(&repo.main().await?.top).await?;
        if is_placeholder(&entries) {
            return Err(no_vault(&name));
        }
        entries.retain(|entry| tops.contains(&entry.name.as_str()));
        repo.files(entries).await
    }

    async fn file(&self, owner: &Handle, path: &str) -> PortResult<Option<Vec<u8>>> {
        let name = self.name(owner);
        let repo = self.client.repo(&name)?;
        match repo.entry(&repo.main().await?, path).await?.filter(|entry| !entry.is_folder()) {
            Some(file) => repo.content(&file).await.map(Some),
            None => Ok(None),
        }
    }

    async fn names(&self, owner: &Handle, folder: &str) -> PortResult<Vec<String>> {
        let name = self.name(owner);
        let repo = self.client.repo(&name)?;
        let Some(folder) = repo.entry(&repo.main().await?, folder).await? else { return Ok(Vec::new()) };
        let mut names = Vec::from_iter(repo.entries(&folder).await?.into_iter().map(|entry| entry.name));
        names.sort();
        Ok(names)
    }

    fn link(&self, owner: &Handle, artifact: &str) -> String {
        let (site, name) = (&self.client.addresses.site, self.name(owner));
        let organization = self.client.vault_org.as_deref().unwrap_or_default();
        format!("{site}/{organization}/{name}/tree/{BRANCH}/{ARTIFACTS}/{artifact}")
    }

    async fn write(&self, owner: &Handle, changes: &VaultChanges, message: &str) -> PortResult<Option<CommitId>> {
        let (_turn, name) = (self.turn.lock().await, self.name(owner));
        let repo = self.client.repo(&name)?;
        let mut tip = repo.main().await?;
        for _ in 0..ATTEMPTS {
            let refusal = match repo.commit(&tip, changes, message).await {
                Err(refusal @ PortError::Refused(_)) => refusal,
                outcome => return outcome,
            };
            if std::mem::replace(&mut tip, repo.main().await?).commit == tip.commit {
                return Err(refusal);
            }
        }
        Err(PortError::Unavailable("The vault keeps changing on GitHub.".into()))
    }

    /// No App can take a repository from another's installation. But nobody can push to one that is archived.
    async fn dismiss(&self, owner: &Person) -> PortResult<()> {
        let (_turn, name) = (self.turn.lock().await, self.name(&owner.handle));
        let repo = self.client.repo(&name)?;
        match repo.settings().await? {
            Some(Settings { private: true, archived: false }) => repo.archive(true).await,
            _ => Ok(()),
        }
    }
}
