//! The real git, sealed from this machine's settings.

use std::path::{Path, PathBuf};

use outstaff_core::ids::CommitId;
use outstaff_ports::{ExposeSecret, GitCredentials};
use tokio::process::Command;

/// A folder to run git in.
#[derive(Clone)]
pub(crate) struct Git(pub(crate) PathBuf);

impl Git {
    /// A repository with no commits.
    pub(crate) async fn init(path: &Path, branch: &str) -> Self {
        std::fs::create_dir_all(path).unwrap();
        let git = Self(path.to_owned());
        git.run(&["init", "--template=", "--initial-branch", branch]).await;
        git
    }

    /// What it printed, or what it complained of.
    pub(crate) async fn attempt(&self, args: &[&str]) -> Result<String, String> {
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).envs([
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_TERMINAL_PROMPT", "0"),
        ]);
        git.args(["-c", "user.name=Tester", "-c", "user.email=tester@example.com", "-c", "maintenance.auto=false"]);
        let output = git.current_dir(&self.0).args(args).kill_on_drop(true).output().await.unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    pub(crate) async fn run(&self, args: &[&str]) -> String {
        let printed = self.attempt(args).await.unwrap_or_else(|why| panic!("git {args:?} failed: {why}"));
        printed.trim_end().to_owned()
    }

    pub(crate) async fn head(&self) -> CommitId {
        self.run(&["rev-parse", "HEAD"]).await.into()
    }

    pub(crate) async fn commit(&self, files: &[(&str, &str)]) -> CommitId {
        for (path, content) in files {
            let path = self.0.join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        self.run(&["add", "--all"]).await;
        self.run(&["commit", "--message", &format!("Write {}", files[0].0)]).await;
        self.head().await
    }
}

/// An address with credentials in it, which git sends when it is asked for them.
pub(crate) fn signed(url: &str, credentials: &GitCredentials) -> String {
    url.replacen("://", &format!("://{}:{}@", credentials.username, credentials.password.expose_secret()), 1)
}
