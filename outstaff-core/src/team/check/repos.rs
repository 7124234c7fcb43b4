//! `repos`, and the variables that commands are given.

use std::collections::BTreeMap;

use super::Checker;
use super::names::{REPO_NAME, Taken, VARIABLE, is_branch, not_blank, one_line, stays_inside};
use crate::adapter::{Capability, PortKind};
use crate::team::resolve::described;
use crate::team::{EnvValue, MemoryStore, Repo, RepoKind};
use crate::yaml::{Spot, quoted};

/// Outstaff sets such variables itself, and keeps its own tokens in such secrets.
const OWN_PREFIX: &str = "OUTSTAFF_";

impl Checker<'_> {
    pub(super) fn repos(&self) {
        let repos = self.root.key("repos");
        if self.team.repos.is_empty() && repos.is_whole() {
            repos.warning("repos.none", || "the team has no repository to work on; add one".into());
        }
        let (mut names, mut primary) = (Taken::new(), Taken::new());
        for (repo, at) in repos.each(&self.team.repos) {
            self.repo_name(repo, at.key("name"));
            names.claim(repo.name.as_str().to_ascii_lowercase(), at.key("name"), "repos.duplicate_name", |line| {
                format!("{} is already the name of the repository on line {line}; rename one", quoted(&repo.name))
            });
            if repo.kind == RepoKind::Primary {
                primary.claim((), at.key("kind"), "repos.several_primary", |line| {
                    format!("the repository on line {line} is already the primary one; give this one another kind")
                });
            }
            self.url(repo, at.key("url"));
            if let Some(branch) = repo.default_branch.as_ref().filter(|branch| !is_branch(branch.as_str())) {
                let message = || format!("git allows no branch named {}", quoted(branch));
                at.key("default_branch").error("repos.invalid_branch", message);
            }
            self.variables(&repo.env, at.key("env"));
            checks(repo, at.key("checks"));
            for (path, at) in at.key("instructions").each(&repo.instructions).filter(|(path, _)| !stays_inside(path)) {
                at.error("repos.invalid_instructions", || {
                    format!("{} is not inside the repository; write a path from its root", quoted(path))
                });
            }
            for (pattern, at) in at.key("ticket_link").each(&repo.ticket_link) {
                if pattern.matches("{key}").count() != 1 {
                    at.error("repos.invalid_ticket_link", || {
                        "a `ticket_link` holds `{key}` exactly once, as in `Ticket: {key}`".into()
                    });
                }
            }
        }
    }

    fn repo_name(&self, repo: &Repo, at: Spot<'_>) {
        REPO_NAME.check(&repo.name, "a repository's name", "repos.invalid_name", at);
        let name = repo.name.as_str().to_ascii_lowercase();
        if name.ends_with(".git") {
            at.error("repos.invalid_name", || "leave `.git` out of a repository's name".into());
        }
        let owner = name.strip_prefix(&self.team.memory.repo_prefix.to_ascii_lowercase());
        if let Some(owner) = owner.and_then(|handle| self.team.person(&handle.into()))
            && self.team.memory_store() == MemoryStore::Vault
        {
            at.error("repos.duplicate_name", || {
                format!(
                    "this is the name of the vault of {}; change it, or `memory.repo_prefix`",
                    quoted(&owner.handle)
                )
            });
        }
    }

    fn url(&self, repo: &Repo, at: Spot<'_>) {
        one_line(&repo.url, "url", at);
        let authority = repo.url.split_once("://").and_then(|(_, rest)| rest.split('/').next());
        if authority.and_then(|authority| authority.rsplit_once('@')).is_some_and(|(user, _)| user.contains(':')) {
            at.error("repos.credential_in_url", || {
                "every agent can read this file; take the password out of `url`".into()
            });
        } else if repo.url.starts_with('-') {
            at.error("repos.invalid_url", || "git would take this for an option; start a path with `./`".into());
        } else if repo.is_path() && self.lacks(PortKind::Vcs, Capability::BuiltIn) {
            at.error("repos.path_on_hosted_forge", || {
                let (url, adapter) = (quoted(&repo.url), quoted(&self.team.integrations.vcs.adapter));
                format!("{url} is a path, which only the built-in forge takes; for {adapter}, write `host/owner/repo`")
            });
        } else if repo.hosted().is_none() && self.lacks(PortKind::Vcs, Capability::BuiltIn) {
            at.error("repos.invalid_url", || {
                format!("{} names no repository on a code host; write `host/owner/repo`", quoted(&repo.url))
            });
        }
    }

    pub(super) fn variables(&self, variables: &BTreeMap<String, EnvValue>, at: Spot<'_>) {
        for (name, key, value) in at.entries() {
            VARIABLE.check(name, "a variable's name", "env.invalid_name", key);
            if name.starts_with(OWN_PREFIX) {
                key.error("env.invalid_name", || format!("names that start with `{OWN_PREFIX}` are Outstaff's own"));
            }
            self.value(variables.get(name), value);
        }
    }

    pub(super) fn value(&self, value: Option<&EnvValue>, at: Spot<'_>) {
        match value {
            Some(EnvValue::Secret { secret }) => self.secret(secret, at.key("secret")),
            Some(EnvValue::Text(text)) if text.contains('\0') => {
                at.error("schema.invalid_value", || "a variable cannot hold a NUL character".into());
            }
            _ => {}
        }
    }

    /// Checks the name of a secret that is handed to something other than Outstaff.
    pub(super) fn secret(&self, name: &str, at: Spot<'_>) {
        VARIABLE.check(name, "a secret's name", "env.invalid_secret", at);
        // A project may well have a key for a model vendor that none of its agents runs on.
        let ports = self.adapters.iter().flat_map(|adapter| &adapter.ports).filter(|it| it.kind != PortKind::Runtime);
        let runtimes = self.team.runtimes().filter_map(|it| described(self.adapters, PortKind::Runtime, it));
        let named = self.team.runtimes().filter_map(|runtime| runtime.options.get("secret")?.as_str());
        let mut adapters_own = ports.chain(runtimes).flat_map(|port| port.secrets).copied().chain(named);
        // An agent's own is the same name with its handle at the end.
        let is_or_extends =
            |own: &str| name.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'));
        if name.starts_with(OWN_PREFIX) || adapters_own.any(is_or_extends) {
            at.error("env.reserved_secret", || {
                format!("{} is a credential that Outstaff never hands on; use a secret of another name", quoted(name))
            });
        }
    }
}

fn checks(repo: &Repo, at: Spot<'_>) {
    let mut names = Taken::new();
    for (check, at) in at.each(&repo.checks) {
        not_blank(&check.run, "run", at.key(if at.key("command").is_written() { "command" } else { "run" }));
        super::settings::above_zero(check.timeout_minutes.duration().is_zero(), at, "timeout_minutes");
        if at.key("name").is_written() {
            one_line(&check.name, "name", at.key("name"));
            names.claim(&check.name, at.key("name"), "repos.duplicate_check", |line| {
                format!("{} is already the name of the check on line {line}; rename one", quoted(&check.name))
            });
        }
    }
}
