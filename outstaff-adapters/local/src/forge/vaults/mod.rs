//! The agents' vaults: bare repositories beside the team's, which the forge opens when they are first needed.

mod mail;
mod stored;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use async_trait::async_trait;
pub(crate) use mail::LocalMailbox;
use outstaff_core::ids::{CommitId, Handle, RepoName};
use outstaff_core::repository::{Access, Repository};
use outstaff_core::team::{Person, Team};
use outstaff_core::vault::{self, BRANCH, VaultChanges, VaultFiles, is_within};
use outstaff_ports::{GitCredentials, PortResult, VaultAccess, VaultAdmin};
use parking_lot::{Mutex, MutexGuard};
pub use stored::StoredVault;

use super::git::{Author, Graph, Program};
use super::{Forge, Hosted};
use crate::account::Account;
use crate::fault::{Outcome, forbidden, not_found};

#[derive(Default)]
pub(super) struct Vaults(Mutex<Opened>);

#[derive(Default)]
struct Opened {
    hosted: HashMap<RepoName, Arc<Hosted>>,
    /// Those that their owners may no longer reach.
    closed: HashSet<RepoName>,
}

impl Forge {
    fn opened(&self) -> MutexGuard<'_, Opened> {
        self.vaults.0.lock()
    }

    /// A vault, which may not exist yet.
    fn vault_place(&self, name: &RepoName) -> Outcome<Arc<Hosted>> {
        if let Some(hosted) = self.opened().hosted.get(name) {
            return Ok(hosted.clone());
        }
        let program = Program::find(self.settings.launcher.base_env())?;
        let hosted = Hosted::of_vault(name, stored::path(&self.settings.dir, name), program)?;
        Ok(self.opened().hosted.entry(name.clone()).or_insert_with(|| Arc::new(hosted)).clone())
    }

    pub(super) fn vault(&self, name: &RepoName) -> Outcome<Arc<Hosted>> {
        StoredVault::find(&self.settings.dir, name).ok_or_else(|| missing(name))?;
        self.vault_place(name)
    }
}

fn missing(name: &RepoName) -> crate::fault::Fault {
    not_found(format!("There is no vault `{name}` yet. `ost up` makes one for each agent."))
}

/// The identity that administers vaults. It needs no token, since it never leaves this process.
pub(crate) struct LocalVaultAdmin {
    pub(crate) forge: Arc<Forge>,
    pub(crate) team: Arc<Team>,
}

impl LocalVaultAdmin {
    fn author(&self) -> Author {
        Author { name: "Outstaff office".into(), email: format!("office@{}.outstaff.invalid", self.team.team.name) }
    }
}

#[async_trait]
impl VaultAdmin for LocalVaultAdmin {
    async fn template(&self) -> PortResult<VaultFiles> {
        let Some(repo) = self.forge.repo(&vault::template_name(&self.team)).ok() else { return Ok(VaultFiles::new()) };
        let Some(tip) = repo.tip(&repo.default_branch).await? else { return Ok(VaultFiles::new()) };
        Ok(repo.with_graph(move |graph| graph.files(&tip, |_| true)).await?)
    }

    async fn provide(&self, owner: &Person, first_files: &VaultFiles) -> PortResult<bool> {
        let name = vault::name(&self.team, &owner.handle);
        self.forge.opened().closed.remove(&name);
        let (vault, author, now) = (self.forge.vault_place(&name)?, self.author(), self.forge.settings.clock.now());
        let files = VaultChanges::from_iter(first_files.iter().map(|(path, it)| (path.clone(), Some(it.clone()))));
        let turn = vault.turn.clone().lock_owned().await;
        // It is made elsewhere and moved into place, so that there is never half of one.
        let create = move || {
            let (_turn, is_new, draft) = (turn, !vault.path.is_dir(), vault.path.with_added_extension("new"));
            if is_new {
                outstaff_ports::remove_tree(&draft)?;
                std::fs::create_dir_all(&draft)?;
            }
            let graph = if is_new { Graph::init(&draft, &vault.default_branch) } else { Graph::open(&vault.path) }?;
            let first = |tip: Option<&_>| Ok(if tip.is_none() { files.clone() } else { VaultChanges::new() });
            let commit = graph.commit_on(&vault.default_branch, (&author, now), vault::FIRST_COMMIT, first)?;
            if is_new {
                std::fs::rename(draft, &vault.path)?;
            }
            Ok(commit.is_some())
        };
        Ok(self.forge.whole(async { tokio::task::spawn_blocking(create).await? }).await?)
    }

    async fn read(&self, owner: &Handle, tops: &[&'static str]) -> PortResult<VaultFiles> {
        let (name, tops) = (vault::name(&self.team, owner), tops.to_vec());
        let vault = self.forge.vault(&name)?;
        let read = move |graph: &Graph| {
            graph.files(&graph.tip(&BRANCH.into())?.ok_or_else(|| missing(&name))?, |path| is_within(path, &tops))
        };
        Ok(vault.with_graph(read).await?)
    }

    async fn file(&self, owner: &Handle, path: &str) -> PortResult<Option<Vec<u8>>> {
        let (vault, path) = (self.forge.vault(&vault::name(&self.team, owner))?, path.to_owned());
        let read = move |graph: &Graph| {
            Ok(graph.object_at(&BRANCH.into(), &path)?.and_then(|it| Some(it.as_blob()?.content().into())))
        };
        Ok(vault.with_graph(read).await?)
    }

    async fn names(&self, owner: &Handle, folder: &str) -> PortResult<Vec<String>> {
        let (vault, folder) = (self.forge.vault(&vault::name(&self.team, owner))?, folder.to_owned());
        let read = move |graph: &Graph| {
            let tree = graph.object_at(&BRANCH.into(), &folder)?.and_then(|it| it.into_tree().ok());
            Ok(tree.iter().flatten().map(|entry| String::from_utf8_lossy(entry.name_bytes()).into_owned()).collect())
        };
        Ok(vault.with_graph(read).await?)
    }

    async fn history(&self, owner: &Handle, limit: usize) -> PortResult<Vec<vault::Revision>> {
        let vault = self.forge.vault(&vault::name(&self.team, owner))?;
        Ok(vault.with_graph(move |graph| graph.history(&BRANCH.into(), limit)).await?)
    }

    async fn patch(&self, owner: &Handle, commit: &CommitId) -> PortResult<String> {
        let (vault, name) = (self.forge.vault(&vault::name(&self.team, owner))?, commit.clone());
        let read = move |graph: &Graph| {
            let (commit, parent, _) = graph.look_up(name.as_str())?;
            graph.patch(parent.as_ref(), &commit)
        };
        Ok(vault.with_graph(read).await?)
    }

    /// The forge has no pages, so this is the API's route.
    fn link(&self, owner: &Handle, artifact: &str) -> String {
        format!("{}/api/artifacts/{owner}/{artifact}", self.forge.settings.base_url.trim_end_matches('/'))
    }

    async fn write(&self, owner: &Handle, changes: &VaultChanges, message: &str) -> PortResult<Option<CommitId>> {
        let vault = self.forge.vault(&vault::name(&self.team, owner))?;
        let (author, now, changes, message) =
            (self.author(), self.forge.settings.clock.now(), changes.clone(), message.to_owned());
        let write =
            move |graph: &Graph| graph.commit_on(&BRANCH.into(), (&author, now), &message, |_| Ok(changes.clone()));
        let in_turn = async move {
            let _turn = vault.turn.lock().await;
            vault.with_graph(write).await
        };
        Ok(self.forge.whole(in_turn).await?)
    }

    async fn dismiss(&self, owner: &Person) -> PortResult<()> {
        let name = vault::name(&self.team, &owner.handle);
        self.forge.opened().closed.insert(name.clone());
        self.forge.revoke_all(|grant| grant.repo == name);
        Ok(())
    }
}

pub(crate) struct LocalVaultAccess {
    pub(crate) forge: Arc<Forge>,
    pub(crate) account: Account,
    pub(crate) name: RepoName,
}

#[async_trait]
impl VaultAccess for LocalVaultAccess {
    async fn vault(&self) -> PortResult<Repository> {
        let vault = self.forge.vault(&self.name)?;
        Ok(Repository {
            name: self.name.clone(),
            clone_url: self.forge.clone_url(&self.name),
            default_branch: vault.default_branch.clone(),
            head: Some(vault.tip(&vault.default_branch).await?.ok_or_else(|| missing(&self.name))?),
        })
    }

    async fn credentials(&self, access: Access) -> PortResult<GitCredentials> {
        if self.forge.opened().closed.contains(&self.name) {
            return Err(forbidden(format!("The owner of `{}` is no longer on the team.", self.name)).into());
        }
        Ok(self.forge.issue(&self.account, &self.name, access))
    }

    async fn revoke(&self, credentials: &GitCredentials) -> PortResult<()> {
        self.forge.revoke(credentials);
        Ok(())
    }
}
