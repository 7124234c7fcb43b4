//! An origin, a human's checkout of it and an agent's home, under a path that needs quoting.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use outstaff_checkouts::GitCheckouts;
use outstaff_core::ids::ItemId;
use outstaff_core::repository::{Access, Repository};
use outstaff_core::round::Home;
use outstaff_fixtures::processes::sandboxed_launcher;
use outstaff_ports::{Checkouts, GitCredentials, Origin, Tip, Worktree};

pub(crate) const TOKEN: &str = "made-up-token-5f1c";

pub(crate) struct World {
    pub(crate) root: PathBuf,
    pub(crate) home: Home,
    pub(crate) checkouts: GitCheckouts,
    _dir: tempfile::TempDir,
}

fn checkouts(root: &Path, home: &Home) -> GitCheckouts {
    GitCheckouts::new(home.root(), Arc::new(sandboxed_launcher([root.join("shop.git")])))
}

impl World {
    pub(crate) fn new() -> Self {
        Self::made_with("")
    }

    /// A world whose repositories are made with these options of `git init`.
    pub(crate) fn made_with(options: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap().join("Ada's \"side\" projects");
        let home = Home::new(root.join("sam"));
        std::fs::create_dir_all(home.root()).unwrap();
        let world = Self { checkouts: checkouts(&root, &home), root, home, _dir: dir };
        world.sh(
            &world.root,
            &format!("git init -q {options} --bare -b stable shop.git && git init -q {options} -b stable ada"),
        );
        world.human(
            "git remote add origin ../shop.git && git config user.name Ada && git config user.email ada@example.com
             mkdir src && echo one > src/a.txt && echo build/ > .gitignore && git add . && git commit -qm One
             git push -q origin stable",
        );
        world
    }

    /// Forgets all that the process knew.
    pub(crate) fn restart(&mut self) {
        self.checkouts = checkouts(&self.root, &self.home);
    }

    /// What a script prints, or what it complains of when it fails.
    pub(crate) fn try_sh(&self, dir: &Path, script: &str) -> Result<String, String> {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(dir).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.home.root()).env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_TERMINAL_PROMPT", "0");
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    #[track_caller]
    pub(crate) fn sh(&self, dir: &Path, script: &str) -> String {
        self.try_sh(dir, script).unwrap()
    }

    #[track_caller]
    pub(crate) fn human(&self, script: &str) -> String {
        self.sh(&self.root.join("ada"), script)
    }

    #[track_caller]
    pub(crate) fn in_clone(&self, script: &str) -> String {
        self.sh(&self.home.repo(&"shop".into()), script)
    }

    #[track_caller]
    pub(crate) fn round(&self, item: u64, script: &str) -> String {
        self.sh(&self.dir(item), script)
    }

    pub(crate) fn dir(&self, item: u64) -> PathBuf {
        self.home.worktree(&"shop".into(), ItemId(item))
    }

    pub(crate) fn tip(&self, branch: &str) -> Tip {
        let commit = self.sh(&self.root.join("shop.git"), &format!("git rev-parse {branch}"));
        Tip { branch: branch.into(), commit: commit.into() }
    }

    pub(crate) fn origin(&self) -> Origin {
        Origin {
            repository: Repository {
                name: "shop".into(),
                clone_url: self.root.join("shop.git").to_str().unwrap().to_owned(),
                default_branch: "stable".into(),
                head: Some(self.tip("stable").commit),
            },
            access: Access::Write,
            credentials: GitCredentials {
                username: "sam".into(),
                password: TOKEN.into(),
                author_name: "Sam O'Neil".into(),
                author_email: "sam@example.com".into(),
            },
        }
    }

    pub(crate) async fn worktree(&self, item: u64, branch: Option<&str>) -> Worktree {
        self.checkouts.worktree(&self.origin(), ItemId(item), branch.map(|name| self.tip(name))).await.unwrap()
    }

    /// Removes an item's worktree, and gives the refs with its work.
    pub(crate) async fn remove(&self, item: u64) -> Vec<String> {
        self.checkouts.remove(ItemId(item)).await.unwrap();
        let saved = self.checkouts.saved(ItemId(item)).await.unwrap();
        assert!(!self.dir(item).exists());
        saved.into_iter().map(|saved| saved.reference).collect()
    }

    /// Checks that an item's worktree is just what a fresh checkout of the default branch would be.
    #[track_caller]
    pub(crate) fn assert_fresh(&self, item: u64) {
        let describe = "git rev-parse HEAD; git ls-files -sv; git status --porcelain --ignored
            find . -name .git -prune -o -print | sort; find . -name .git -prune -o -type f -perm -100 -print
            git ls-files -z | xargs -0 cksum";
        let fresh = self.sh(&self.root, &format!("rm -rf fresh; git clone -q shop.git fresh; cd fresh; {describe}"));
        assert_eq!(self.round(item, describe), fresh);
        assert_eq!(self.round(item, "git branch --show-current"), "");
    }
}
