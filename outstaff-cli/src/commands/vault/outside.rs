//! A vault on an outside code host. The human's own git keeps a copy of it in the state directory.

use std::path::PathBuf;

use outstaff_adapters::local::StoredVault;
use outstaff_core::adapter::PortKind;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{CommitId, Handle, RepoName};
use outstaff_core::team::MemoryStore;
use outstaff_core::text::{clip, first_line};
use outstaff_core::vault::{self, BRANCH};
use outstaff_core::verbs::lookup;
use outstaff_ports::{Acting, VaultRemote};

use super::git;
use crate::machine::Machine;
use crate::project::Project;
use crate::state::StateDir;

/// The token is in the environment, and on no command line.
const HELPER: &str = r#"credential.helper=!f() { echo "username=$VAULT_USER"; echo "password=$VAULT_TOKEN"; }; f"#;

/// How often a change starts over because the agent pushed meanwhile.
const ATTEMPTS: usize = 3;

pub(super) struct OutsideVault {
    remote: VaultRemote,
    name: RepoName,
    state: StateDir,
}

impl OutsideVault {
    /// `None` if the team has no vaults outside. That of someone who was fired is found too.
    pub(super) fn of(
        project: &Project,
        state: &StateDir,
        handle: &Handle,
        acting_as: Option<&str>,
    ) -> Result<Option<Self>, Failure> {
        let team = &project.team;
        if team.is_built_in(PortKind::Vcs) || team.memory_store() != MemoryStore::Vault {
            return Ok(None);
        }
        if !handle.as_str().chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')) {
            let message = format!("`{}` is no handle. `ost team` lists the agents.", clip(handle.as_str(), 80));
            return Err(Failure::new("vault.not_found", message));
        }
        // With no human to sign in as, that is left to git.
        let human = if acting_as.is_some() { lookup::human(team, acting_as)? } else { 0 };
        let context = Machine::of(state)?.usable_context(project)?.acting_as(Acting::Human(human));
        let remote = project.registry().vault_remote(&context, handle)?;
        Ok(Some(Self { remote, name: vault::name(team, handle), state: state.clone() }))
    }

    pub(super) fn url(&self) -> &str {
        &self.remote.url
    }

    fn copies(&self) -> PathBuf {
        self.state.path().join("copies")
    }

    /// The copy, as the code host has the vault now.
    pub(super) fn fetch(&self) -> Result<StoredVault, Failure> {
        self.state.create()?;
        let copy = StoredVault::make(&self.copies(), &self.name)?;
        self.exchange(&copy, "fetch", &format!("+refs/heads/{BRANCH}:refs/heads/{BRANCH}"))?;
        Ok(copy)
    }

    /// Pushes the commit that `make` adds to the copy, if it adds one.
    pub(super) fn change(
        &self,
        make: impl Fn(&StoredVault) -> Result<Option<CommitId>, Failure>,
    ) -> Result<Option<CommitId>, Failure> {
        let mut attempts = 1..ATTEMPTS;
        loop {
            let copy = self.fetch()?;
            let Some(commit) = make(&copy)? else { return Ok(None) };
            match self.exchange(&copy, "push", &format!("{commit}:refs/heads/{BRANCH}")) {
                Err(_) if attempts.next().is_some() => {}
                pushed => return pushed.map(|()| Some(commit)),
            }
        }
    }

    fn exchange(&self, copy: &StoredVault, verb: &str, refs: &str) -> Result<(), Failure> {
        let mut git = git(copy.path());
        if let Some((user, token)) = &self.remote.sign_in {
            git.args(["-c", "credential.helper=", "-c", HELPER]);
            git.env("VAULT_USER", user).env("VAULT_TOKEN", token.expose());
        }
        crate::git::run(git.args([verb, "--quiet", "--", self.url(), refs])).map(drop).map_err(|failure| {
            let message = format!(
                "Could not {verb} {}: {}. Check the handle, that `ost up` has made the vault, and that git can sign in there.",
                self.url(),
                first_line(&failure.message, 300).trim_end_matches('.')
            );
            Failure::new("vault.out_of_reach", message)
        })
    }
}
