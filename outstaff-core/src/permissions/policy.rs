//! One round's policy: who runs it, where, and under which rules.

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use super::files::Change;
use super::packs::ProgramRules;
use super::paths::absolute;
use super::rules::{self, Judged};
use super::{Profile, ToolCall, Verdict, shell};
use crate::adapter::Descriptor;
use crate::ids::{Branch, RepoName};
use crate::repository::Access;
use crate::team::{McpServer, MemoryStore, Person, Team};

/// Where a round runs. Every path is absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Places {
    /// The agent's home and `$HOME`. It holds `work`, `repos/<repo>`, `worktrees/<repo>/<item>`, `scratch/<item>` and
    /// `memory`.
    pub home: PathBuf,
    /// The round's `$TMPDIR`.
    pub temp_dir: PathBuf,
    /// Where secrets are kept as files.
    pub secrets_dir: Option<PathBuf>,
    /// The default branches that the code host reports. For a repository left out, the team file's is used.
    pub default_branches: BTreeMap<RepoName, Branch>,
}

/// What the policy knows of one of the team's repositories.
#[derive(Clone, Debug)]
pub(super) struct RepoFacts {
    pub(super) access: Option<Access>,
    pub(super) default_branch: Option<Branch>,
}

/// Judges the tool calls of one round.
#[derive(Clone, Debug)]
pub struct PermissionPolicy {
    pub(super) profile: Profile,
    pub(super) home: String,
    pub(super) temp_dir: String,
    pub(super) secrets_dir: Option<String>,
    /// The temporary directory and `sandbox.write`.
    pub(super) open_dirs: Vec<String>,
    open_in_user_home: Vec<PathBuf>,
    pub(super) has_vault: bool,
    pub(super) repos: HashMap<String, RepoFacts>,
    pub(super) programs: ProgramRules,
    /// Those that the person is granted.
    pub(super) servers: HashMap<String, McpServer>,
}

impl PermissionPolicy {
    /// The policy for a round of `person`. `profile` is that of their role, or [`Profile::Chat`] in a chat session.
    pub fn new(team: &Team, person: &Person, profile: Profile, places: Places) -> Self {
        let repos = team.repos.iter().map(|repo| {
            let default_branch = places.default_branches.get(&repo.name).or(repo.default_branch.as_ref()).cloned();
            (repo.name.to_string(), RepoFacts { access: team.access(person, &repo.name), default_branch })
        });
        let opened = team.sandbox.write.iter();
        // A chat session keeps the rule packs of the person's role.
        let role_profile = if profile == Profile::Chat { team.profile(person) } else { profile };
        let temp_dir = absolute(&places.temp_dir);
        Self {
            profile,
            home: absolute(&places.home),
            secrets_dir: places.secrets_dir.as_deref().map(absolute),
            open_dirs: opened
                .clone()
                .filter(|dir| dir.is_absolute())
                .map(|dir| absolute(dir))
                .chain([temp_dir.clone()])
                .collect(),
            open_in_user_home: opened.filter_map(|dir| Some(dir.strip_prefix("~").ok()?.to_owned())).collect(),
            temp_dir,
            has_vault: team.memory_store() == MemoryStore::Vault,
            repos: repos.collect(),
            programs: ProgramRules::new(&team.policies.commands, role_profile),
            servers: team.servers_of(person).map(|(name, server)| (name.to_owned(), server.clone())).collect(),
        }
    }

    /// Adds the rule packs of those of `adapters` that the team has chosen.
    #[must_use]
    pub fn with_adapters(mut self, team: &Team, adapters: &[Descriptor]) -> Self {
        for adapter in adapters {
            let is_chosen = |port| team.integration(port, None).is_some_and(|chosen| chosen.adapter == adapter.name);
            let packs = adapter.ports.iter().filter(|port| is_chosen(port.kind)).flat_map(|port| port.rules);
            packs.for_each(|pack| self.programs.add_pack(pack));
        }
        self
    }

    /// Says what `~` means in `sandbox.write`: the home of the user who runs the team, not the agent's. Without it,
    /// such paths stay closed to the runtime's file tools.
    #[must_use]
    pub fn with_user_home(mut self, user_home: &Path) -> Self {
        self.open_dirs.extend(self.open_in_user_home.iter().map(|dir| absolute(&user_home.join(dir))));
        self
    }

    /// Whether the call may run. It runs nothing and never panics: a judgement that fails is a denial.
    pub fn judge(&self, call: &ToolCall) -> Verdict {
        let judge = AssertUnwindSafe(|| match call {
            ToolCall::Shell { line, cwd } => shell::judge(self, line, absolute(cwd)),
            ToolCall::Read(path) => self.judge_read(&absolute(path)),
            ToolCall::Write(path) => self.judge_change(&absolute(path), Change::Tool),
            ToolCall::Verb(tool_name) => self.judge_verb(tool_name),
            ToolCall::Served { server, tool, only_reads } => self.judge_served(server, tool, *only_reads),
            ToolCall::Other(_) => Ok(()),
        });
        let judged = catch_unwind(judge).unwrap_or_else(|_| rules::FAILED.deny("the call"));
        judged.map_or_else(Verdict::from, |()| Verdict::Allow)
    }

    pub(super) fn judge_verb(&self, tool_name: &str) -> Judged {
        if self.profile.allows_verb(tool_name) {
            return Ok(());
        }
        rules::CHAT_VERB.deny(&format!("ost {}", tool_name.replace('_', " ")))
    }
}
