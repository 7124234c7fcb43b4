//! Starting the real git.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use outstaff_core::text::{clip, printable};
use tokio::process::Command;

use crate::fault::{Outcome, not_set_up};

/// Variables that would point git at another repository than the one meant. Git sets them for its hooks.
const REPOSITORY_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
];

#[derive(Clone)]
pub(in crate::forge) struct Program {
    path: Arc<PathBuf>,
    search_path: Arc<OsString>,
}

impl Program {
    pub(in crate::forge) fn find(mut env: BTreeMap<OsString, OsString>) -> Outcome<Self> {
        let search_path = env.remove(OsStr::new("PATH")).unwrap_or_default();
        let path = which::which_in("git", Some(&search_path), "/")
            .map_err(|_| not_set_up("The built-in forge needs git, and there is none on the PATH. Install it."))?;
        Ok(Self { path: path.into(), search_path: search_path.into() })
    }

    /// Git with nothing of the user's configuration or environment.
    pub(in crate::forge) fn sealed(&self) -> Command {
        let mut git = self.command();
        git.env_clear().env("PATH", &*self.search_path).envs([
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_ATTR_NOSYSTEM", "1"),
            ("GIT_DEFAULT_REF_FORMAT", "files"),
        ]);
        git
    }

    /// Git as the user has it, for reading their repository: their settings say whose repositories they trust. It
    /// never fetches what a partial clone lacks, which would change that clone.
    pub(in crate::forge) fn users(&self) -> Command {
        let mut git = self.command();
        for name in REPOSITORY_VARIABLES {
            git.env_remove(name);
        }
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_TERMINAL_PROMPT", "0");
        git
    }

    fn command(&self) -> Command {
        let mut git = Command::new(&*self.path);
        git.stdin(Stdio::null()).kill_on_drop(true);
        git
    }
}

/// What a git command printed, or why it failed.
pub(in crate::forge) async fn output(git: &mut Command) -> Result<String, String> {
    let output = git.output().await.map_err(|error| error.to_string())?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    } else {
        Err(printable(&clip(String::from_utf8_lossy(&output.stderr).trim(), 1000)).into_owned())
    }
}
