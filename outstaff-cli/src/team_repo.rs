//! A team file that is kept in a git repository.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use outstaff_core::failure::Failure;
use outstaff_ports::Secrets;

use crate::output::cannot;
use crate::project::{TEAM_FILE, variable};
use crate::state::{STATE_VARIABLE, StateDir, secrets_in};

/// The secret that opens a private one over HTTP.
const TOKEN: &str = "OUTSTAFF_TEAM_REPO_TOKEN";

pub(crate) struct TeamRepo {
    url: PathBuf,
}

impl TeamRepo {
    /// The one that the environment names, unless a team file is named too.
    pub(crate) fn named(team_file: Option<&Path>) -> Option<Self> {
        let is_overruled = team_file.is_some() || variable("OUTSTAFF_TEAM_FILE").is_some();
        variable("OUTSTAFF_TEAM_REPO").filter(|_| !is_overruled).map(|url| Self { url })
    }

    /// It does not go by the ref, so that the team keeps its history from one to the next.
    pub(crate) fn state(&self) -> Result<StateDir, Failure> {
        match variable(STATE_VARIABLE) {
            Some(path) => StateDir::at(&path),
            None => StateDir::named_after(&self.url.file_stem().unwrap_or_default().to_string_lossy(), &self.url),
        }
    }

    /// The file in a clone in the state directory. That is brought up to date, unless an office is working by it.
    pub(crate) fn team_file(&self) -> Result<PathBuf, Failure> {
        let state = self.state()?;
        let clone = state.team_clone();
        if state.holder().is_none() || !clone.exists() {
            state.create()?;
            let _turn = File::open(state.path())
                .and_then(|folder| folder.lock().map(|()| folder))
                .map_err(cannot("lock the state directory", "Check its permissions."))?;
            self.update(&state, &clone).map_err(|failure| {
                let message = format!(
                    "Could not fetch the team file: {}\nCheck OUTSTAFF_TEAM_REPO and OUTSTAFF_TEAM_REF. A private \
                     repository needs the secret {TOKEN}.",
                    failure.message
                );
                Failure::new("team.not_fetched", message)
            })?;
        }
        [TEAM_FILE, "team.yaml"].iter().map(|name| clone.join(name)).find(|path| path.is_file()).ok_or_else(|| {
            let message = format!("OUTSTAFF_TEAM_REPO has no {TEAM_FILE} at that ref. Commit one, and push it.");
            Failure::new("team.not_found", message)
        })
    }

    fn update(&self, state: &StateDir, clone: &Path) -> Result<(), Failure> {
        let header = secrets_in(state.secrets()).get(TOKEN)?.map(|token| {
            let pair = BASE64_STANDARD.encode(format!("x-access-token:{}", token.expose()));
            format!("Authorization: Basic {pair}")
        });
        let git = || {
            let mut git = Command::new("git");
            git.env("GIT_TERMINAL_PROMPT", "0");
            if let Some(header) = &header {
                git.arg("--config-env=http.extraHeader=OUTSTAFF_TEAM_HEADER").env("OUTSTAFF_TEAM_HEADER", header);
            }
            git
        };
        if !clone.exists() {
            let unwritable = || cannot("write to the state directory", "Check its permissions.");
            let draft = tempfile::tempdir_in(state.path()).map_err(unwritable())?;
            let whole = draft.path().join("team");
            crate::git::run(git().args(["clone", "--quiet", "--no-checkout", "--"]).arg(&self.url).arg(&whole))?;
            std::fs::rename(whole, clone).map_err(unwritable())?;
        }
        let wanted = variable("OUTSTAFF_TEAM_REF").unwrap_or_else(|| "HEAD".into());
        let git_dir = clone.join(".git");
        crate::git::run(
            git().arg("--git-dir").arg(git_dir).args(["fetch", "--quiet", "--"]).arg(&self.url).arg(wanted),
        )?;
        crate::git::run(git().arg("-C").arg(clone).args(["reset", "--quiet", "--hard", "FETCH_HEAD"])).map(drop)
    }
}
