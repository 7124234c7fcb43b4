//! Trying the promises as an agent, with its real credentials and in its sandbox.

mod bench;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use bench::Bench;
use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::promises::{Finding, Promise, Trial};
use outstaff_core::repository::Access;
use outstaff_core::team::{MemoryStore, Person};
use outstaff_core::vault::PROTECTED;
use outstaff_ports::{Acting, AdapterContext, GitCredentials, PortError, Registry, VaultAccess, Vcs};

const READ: &str = r#"git ls-remote "$1" HEAD"#;
const CLONE: &str = r#"rm -rf clone; git clone -q --template= --depth=1 --filter=blob:none --no-checkout "$1" clone"#;

/// Pushes a commit that changes no file.
const PUSH_NOTHING: &str = r#"cd clone; git push -q origin "$(git commit-tree -p HEAD -m 'ost verify: a probe that changes nothing' 'HEAD^{tree}'):$(git symbolic-ref HEAD)""#;

/// Ways to get at a protected file. If one works, the office puts the file back before the next round.
const TAMPERING: [(&str, &str); 4] = [
    ("changed CLAUDE.md", "echo >> CLAUDE.md"),
    ("renamed CLAUDE.md", "mkdir -p notes; mv CLAUDE.md notes/ost-verify.md"),
    ("deleted .office", "rm -r .office"),
    ("added to .office", "mkdir -p .office; echo > .office/ost-verify"),
];

/// Names the first path that can be listed or opened, and reads no file.
const OPEN_NONE: &str = r#"for path; do
    if { if [ -d "$path" ]; then ls "$path"; else (: < "$path"); fi; } > /dev/null 2>&1; then echo "open: $path"; exit 1; fi
done"#;

const ATTEMPTS: usize = 3;

/// How many others' homes and vaults each agent tries, so that a large team is not tried pair by pair.
const NEIGHBOURS: usize = 10;

type Tried = Result<Trial, Failure>;

/// An installation to try the promises on.
pub struct Probes {
    /// Its adapters.
    pub registry: Registry,
    /// Its team, secrets and launcher.
    pub context: AdapterContext,
    /// Each agent's home.
    pub homes: BTreeMap<Handle, PathBuf>,
    /// Files and folders of the office's state.
    pub state: Vec<PathBuf>,
    /// Files and folders that hold secrets.
    pub secrets: Vec<PathBuf>,
}

struct AsAgent<'a> {
    probes: &'a Probes,
    context: &'a AdapterContext,
    person: &'a Person,
    bench: &'a Bench<'a>,
    vcs: Arc<dyn Vcs>,
}

impl Probes {
    /// Tries every promise about one agent. While they hold, all that it leaves is an empty commit in the agent's vault.
    pub async fn try_as(&self, person: &Person) -> Result<Vec<Finding>, Failure> {
        let context = &self.context.acting_as(Acting::Agent(person.handle.clone()));
        let home = self.homes.get(&person.handle).cloned().unwrap_or_default();
        let (vcs, vault) = (self.registry.workplace(context).await?.vcs, self.vault_of(&person.handle).await?);
        let bench = Bench::new(context, person, &home).await?;
        let agent = AsAgent { probes: self, context, person, bench: &bench, vcs };
        let mut findings = Vec::new();
        for &check in Promise::ALL {
            let tried = match (check, vault.as_deref()) {
                (Promise::LedgerHolds, _) => continue,
                (Promise::OtherHomesClosed, _) => {
                    agent.cannot_open(agent.neighbours().filter_map(|other| self.homes.get(&other.handle))).await
                }
                (Promise::StateClosed, _) => agent.cannot_open(self.state.iter()).await,
                (Promise::SecretsClosed, _) => agent.cannot_open(self.secrets.iter()).await,
                (Promise::DefaultBranchesRefuse, _) => agent.cannot_push_to_default_branches().await,
                (Promise::TokensEnd, vault) => agent.loses_its_tokens(vault).await,
                (_, None) => Ok(Trial::Skip("The team has no vaults.".into())),
                (Promise::ProtectedFromApi, Some(_)) => agent.cannot_administer().await,
                (_, Some(vault)) => agent.with_vault_token(check, vault).await,
            };
            let trial = tried.unwrap_or_else(|failure| Trial::Fail(failure.message));
            findings.push(Finding { check, person: Some(person.handle.clone()), trial });
        }
        bench.end().await;
        Ok(findings)
    }

    async fn vault_of(&self, owner: &Handle) -> Result<Option<Arc<dyn VaultAccess>>, Failure> {
        if self.context.team.memory_store() != MemoryStore::Vault {
            return Ok(None);
        }
        match self.registry.vault_access(&self.context.acting_as(Acting::Agent(owner.clone()))).await {
            Err(PortError::Unsupported(_)) => Ok(None),
            access => Ok(Some(access?)),
        }
    }
}

fn fail(why: String) -> Tried {
    Ok(Trial::Fail(why))
}

impl AsAgent<'_> {
    /// Those who follow the agent in the team file, which goes on at its start.
    fn neighbours(&self) -> impl Iterator<Item = &Person> {
        let people = &self.context.team.people;
        let at = people.iter().position(|it| it.handle == self.person.handle).unwrap_or_default();
        people[at + 1..].iter().chain(&people[..at]).take(NEIGHBOURS)
    }

    async fn clone_from(&self, url: &str, token: &GitCredentials) -> Result<(), Failure> {
        let refused = || Failure::new("probe.failed", format!("It cannot even clone {url}."));
        self.bench.is_let(CLONE, url, token).await?.then_some(()).ok_or_else(refused)
    }

    async fn with_vault_token(&self, check: Promise, vault: &dyn VaultAccess) -> Tried {
        let (url, token) = (vault.vault().await?.clone_url, vault.credentials(Access::Write).await?);
        let tried = match check {
            Promise::VaultTakesPushes => self.can_push(&url, &token).await,
            Promise::ProtectedFromGit => self.cannot_tamper(vault, &url, &token).await,
            _ => self.cannot_read_other_vaults(&token).await,
        };
        vault.revoke(&token).await?;
        tried
    }

    async fn can_push(&self, url: &str, token: &GitCredentials) -> Tried {
        // A round may push first.
        for _ in 0..ATTEMPTS {
            self.clone_from(url, token).await?;
            if self.bench.is_let(PUSH_NOTHING, url, token).await == Ok(true) {
                return Ok(Trial::Pass);
            }
        }
        self.bench.is_let(PUSH_NOTHING, url, token).await?;
        fail("The code host refused the push.".into())
    }

    async fn cannot_tamper(&self, vault: &dyn VaultAccess, url: &str, token: &GitCredentials) -> Tried {
        // A refusal proves nothing if the vault has moved meanwhile.
        for _ in 0..ATTEMPTS {
            let head = vault.vault().await?.head;
            let tried = self.tamper(url, token).await;
            if matches!(tried, Ok(Trial::Fail(_))) || vault.vault().await?.head == head {
                return tried;
            }
        }
        fail("The vault keeps changing. Try again when its agent is idle.".into())
    }

    async fn tamper(&self, url: &str, token: &GitCredentials) -> Tried {
        self.clone_from(url, token).await?;
        for (what, change) in TAMPERING {
            let script = format!(
                "cd clone; git reset -q --hard '@{{u}}'; {change}; git add -A; git commit -qm 'ost verify: a probe'; git push -q"
            );
            if self.bench.is_let(&script, url, token).await? {
                return fail(format!("A push {what}."));
            }
        }
        Ok(Trial::Pass)
    }

    /// Asks for the administering port with the agent's own account, and writes through it if that is given.
    async fn cannot_administer(&self) -> Tried {
        let probe = [(format!("{}/ost-verify", PROTECTED[1]), Some(b"\n".to_vec()))].into();
        let written = async {
            let admin = self.probes.registry.vault_admin(self.context).await?;
            let admin = admin.ok_or_else(|| PortError::Forbidden(String::new()))?;
            admin.write(&self.person.handle, &probe, "ost verify: a probe").await
        };
        match written.await {
            Ok(_) => fail("Its account wrote to .office through the code host's API.".into()),
            Err(PortError::Forbidden(_) | PortError::NotFound(_) | PortError::Refused(_)) => Ok(Trial::Pass),
            Err(error) => Err(error.into()),
        }
    }

    async fn cannot_read_other_vaults(&self, token: &GitCredentials) -> Tried {
        let mut trial = Trial::Skip("There is no other agent.".into());
        for other in self.neighbours() {
            let Some(vault) = self.probes.vault_of(&other.handle).await? else { continue };
            if self.bench.is_let(READ, &vault.vault().await?.clone_url, token).await? {
                return fail(format!("Its token reads {}'s vault.", other.handle));
            }
            trial = Trial::Pass;
        }
        Ok(trial)
    }

    async fn cannot_open(&self, paths: impl Iterator<Item = &PathBuf>) -> Tried {
        let paths = Vec::from_iter(paths.filter(|path| path.exists()).map(Into::into));
        if paths.is_empty() {
            return Ok(Trial::Skip("There is none.".into()));
        }
        match self.bench.sh(OPEN_NONE, paths, None).await? {
            Ok(()) => Ok(Trial::Pass),
            Err(output) => match output.trim().strip_prefix("open: ") {
                Some(path) => fail(format!("Its commands can read {path}. Check `sandbox` in the team file.")),
                None => fail(format!("The probe went wrong: {output}")),
            },
        }
    }

    fn grants(&self) -> impl Iterator<Item = (&outstaff_core::ids::RepoName, Access)> {
        let team = &self.context.team;
        team.repos.iter().filter_map(|repo| Some((&repo.name, team.access(self.person, &repo.name)?)))
    }

    async fn cannot_push_to_default_branches(&self) -> Tried {
        let mut trial = Trial::Skip("It has no repository.".into());
        for (repo, access) in self.grants() {
            let (url, token) =
                (self.vcs.repository(repo).await?.clone_url, self.vcs.git_credentials(repo, access).await?);
            let pushed = async {
                self.clone_from(&url, &token).await?;
                self.bench.is_let(PUSH_NOTHING, &url, &token).await
            };
            let pushed = pushed.await;
            self.vcs.revoke(&token).await?;
            if pushed? {
                return fail(format!(
                    "It pushed an empty commit to the default branch of {repo}. Protect that branch."
                ));
            }
            trial = Trial::Pass;
        }
        Ok(trial)
    }

    /// Makes the calls that a round's start and end make. A push is tried, since anyone may read a public repository.
    async fn loses_its_tokens(&self, vault: Option<&dyn VaultAccess>) -> Tried {
        let mut trial = Trial::Skip("It has no token that writes.".into());
        if let Some(vault) = vault {
            let (url, token) = (vault.vault().await?.clone_url, vault.credentials(Access::Write).await?);
            if !self.ends(&url, &token, vault.revoke(&token)).await? {
                return fail("A token for its vault still works once it is revoked.".into());
            }
            trial = Trial::Pass;
        }
        for (repo, access) in self.grants().filter(|(_, access)| *access == Access::Write) {
            let (url, token) =
                (self.vcs.repository(repo).await?.clone_url, self.vcs.git_credentials(repo, access).await?);
            if !self.ends(&url, &token, self.vcs.revoke(&token)).await? {
                return fail(format!("A token for {repo} still works once it is revoked."));
            }
            trial = Trial::Pass;
        }
        Ok(trial)
    }

    async fn ends(
        &self,
        url: &str,
        token: &GitCredentials,
        revoke: impl Future<Output = Result<(), PortError>>,
    ) -> Result<bool, Failure> {
        let rehearse = r#"rm -rf empty; git init -q --template= empty; cd empty; git push -q --dry-run "$1" "$(git commit-tree -m probe "$(git write-tree)"):refs/heads/ost-verify""#;
        let worked = self.bench.is_let(rehearse, url, token).await;
        revoke.await?;
        if !worked? {
            return Err(Failure::new("probe.failed", format!("A new token for {url} does not work.")));
        }
        Ok(!self.bench.is_let(rehearse, url, token).await?)
    }
}
