//! What a round, a `setup` or a check may read and write, as data for a launcher to enforce.

mod seatbelt;

use std::path::{Path, PathBuf};

pub use seatbelt::seatbelt_profile;

use crate::ids::{ItemId, RepoName};
use crate::permissions::Profile;
use crate::repository::Access;
use crate::round::Home;
use crate::team::{MemoryStore, Person, Team};
use crate::vault;

/// Where tools and runtimes keep caches, packages and sessions in a home. The home itself is not writable, since
/// that would open all that is in it.
pub const TOOL_DIRS: &[&str] = &[
    ".bun", ".bundle", ".cache", ".cargo", ".claude", ".codex", ".config", ".dotnet", ".gem", ".gradle", ".local",
    ".m2", ".npm", ".nuget", ".yarn", "Library", "go",
];

/// What some processes may reach besides the system, its toolchains and the team's `sandbox` paths.
///
/// Each path is absolute and covers all that is below it. It is looked up when a program starts: one that is missing
/// then, or is a symbolic link, gives that program nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Confinement {
    /// Their `HOME`. They may read it, and change its [`TOOL_DIRS`], which the launcher makes.
    pub home: Option<PathBuf>,
    /// What they may read and run.
    pub read: Vec<PathBuf>,
    /// What they may also change, and where they may use sockets.
    pub write: Vec<PathBuf>,
    /// The agent that they work for. Where each has an OS user, they run as that, and these paths are given to it.
    pub agent: Option<Home>,
}

impl Confinement {
    /// For a round on an item, and for the `setup` of its checkouts.
    pub fn round(team: &Team, person: &Person, profile: Profile, home: &Home, item: ItemId, temp_dir: &Path) -> Self {
        let repos = team.repos.iter().map(|repo| &repo.name);
        let writable =
            repos.filter(|repo| profile.honours_write_grants() && team.access(person, repo) == Some(Access::Write));
        // All of a repository's worktrees, because a round may ask for one after it has started.
        let checkouts = writable.flat_map(|repo| [home.worktrees(repo), home.repo(repo).join(".git")]);
        // What a chat round planted in `.git` would run with the rights of a work round.
        let in_vault = vault::WRITABLE.into_iter().chain((profile != Profile::Chat).then_some(".git"));
        let in_vault = in_vault.filter(|_| team.memory_store() == MemoryStore::Vault).map(|it| home.work().join(it));
        let write = checkouts.chain([home.scratch(item), temp_dir.to_owned()]).chain(in_vault).collect();
        Self { write, ..Self::within(home) }
    }

    /// For our own work on a repository's checkouts, which may run or follow what a round planted there.
    /// `workshop` is where spare and discarded ones are kept.
    pub fn upkeep(home: &Home, repo: &RepoName, workshop: &Path) -> Self {
        let write = vec![home.repo(repo), home.worktrees(repo), home.scratches(), workshop.to_owned()];
        Self { write, ..Self::within(home) }
    }

    /// For our own work on the vault's checkout, which may likewise run or follow what a round planted there.
    pub fn vault_upkeep(home: &Home) -> Self {
        let write = vault::WRITABLE.into_iter().chain([vault::ARTIFACTS, ".git"]).map(|it| home.work().join(it));
        Self { read: vec![home.work()], write: write.collect(), ..Self::within(home) }
    }

    /// For one of the team's `mcp_servers`. It has secrets, so it gets nothing that a round could have planted.
    pub fn server(home: &Home, name: &str) -> Self {
        Self { home: Some(home.server(name)), write: vec![home.server(name)], ..Self::within(home) }
    }

    /// For a check and its `setup`. `folder` holds its checkout, `TMPDIR` and `home`; the checkout borrows `objects`.
    pub fn check(folder: &Path, home: &Path, objects: &Path) -> Self {
        Self {
            home: Some(home.to_owned()),
            read: vec![objects.to_owned()],
            write: vec![folder.to_owned()],
            agent: None,
        }
    }

    fn within(home: &Home) -> Self {
        Self { home: Some(home.root().to_owned()), agent: Some(home.clone()), ..Self::default() }
    }
}
