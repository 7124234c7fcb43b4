//! Asking the user's own git about the user's own repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use outstaff_core::failure::Failure;

use crate::output::cannot;

/// A repository with a working tree.
pub(crate) struct Checkout {
    pub(crate) top: PathBuf,
}

impl Checkout {
    /// The one that a folder is in.
    pub(crate) fn around(folder: &Path) -> Result<Self, Failure> {
        let top = run(git_in(folder).args(["rev-parse", "--show-toplevel"])).map_err(|failure| match &*failure.code {
            "git.failed" => Failure::new(
                "project.no_repository",
                format!(
                    "{} is not in a git repository ({}). Go to your project, or run `git init` and make a first commit.",
                    folder.display(),
                    failure.message
                ),
            ),
            _ => failure,
        })?;
        Ok(Self { top: top.into() })
    }

    pub(crate) fn git(&self, args: &[&str]) -> Result<String, Failure> {
        run(git_in(&self.top).args(args))
    }

    pub(crate) fn setting(&self, key: &str) -> Option<String> {
        self.git(&["config", "--get", key]).ok().filter(|value| !value.is_empty())
    }
}

fn git_in(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder);
    git
}

/// What a git command prints, without the last line's end.
pub(crate) fn run(git: &mut Command) -> Result<String, Failure> {
    let output = git.output().map_err(cannot("run git", "Install git, and put it on the PATH."))?;
    if !output.status.success() {
        return Err(Failure::new(
            "git.failed",
            String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: "),
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}
