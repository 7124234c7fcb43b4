//! The one place where the real `git` is started.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use base64::Engine;
use outstaff_core::ids::RepoName;
use outstaff_core::round::{Home, command_env};
use outstaff_core::sandbox::Confinement;
use outstaff_core::text::printable;
use outstaff_ports::{Launch, Launcher, Origin, ProcessGroup, Stop};
use tokio::io::AsyncReadExt;
use tokio::runtime::Handle;

use crate::Result;
use crate::tree::Tree;

const OUTPUT_KEPT: u64 = 4096;

/// Git ran to its end, and said that it failed.
#[derive(Debug)]
pub(crate) struct GitFailed(String);

impl fmt::Display for GitFailed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for GitFailed {}

/// Runs `git` in one clone, from a thread that may block.
pub(crate) struct Git {
    launcher: Arc<dyn Launcher>,
    home: Home,
    group: PathBuf,
    confinement: Confinement,
    runtime: Handle,
    abandoned: Stop,
    /// Settings for our own commands. They travel in the environment, so the token is on no disk or command line.
    settings: Vec<(String, String)>,
}

impl Git {
    pub(crate) fn new(launcher: Arc<dyn Launcher>, home: &Home, repo: &RepoName, abandoned: Stop) -> Self {
        let confinement = Confinement::upkeep(home, repo, &crate::clone::spares_dir(home, repo));
        Self::within(launcher, home, crate::clone::private_dir(home, repo).join("git"), confinement, abandoned)
    }

    /// Its processes are the launcher's group of this name.
    pub(crate) fn within(
        launcher: Arc<dyn Launcher>,
        home: &Home,
        group: PathBuf,
        confinement: Confinement,
        abandoned: Stop,
    ) -> Self {
        let settings = [
            // The clone's helper works only in a round.
            ("credential.helper", ""),
            ("core.hooksPath", "/dev/null"),
            ("core.fsmonitor", "false"),
            // A transfer that stalls for this many seconds is given up.
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", "120"),
        ];
        Self {
            launcher,
            home: home.clone(),
            group,
            confinement,
            runtime: Handle::current(),
            abandoned,
            settings: settings.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
        }
    }

    /// Lets the commands that follow reach the origin.
    pub(crate) fn sign_in(&mut self, origin: &Origin) {
        let pair = format!("{}:{}", origin.credentials.username, origin.credentials.password.expose());
        let header = format!("Authorization: Basic {}", base64::engine::general_purpose::STANDARD.encode(pair));
        if origin.repository.clone_url.starts_with("http") {
            self.settings.push((format!("http.{}.extraHeader", origin.repository.clone_url), header));
        }
    }

    /// Returns once no `git` that an earlier process started here is left.
    pub(crate) fn outwait_earlier(&self) -> Result<()> {
        self.in_group(None)
    }

    pub(crate) fn run(&self, tree: &Tree, args: &[&str]) -> Result<()> {
        let mut env = command_env(self.launcher.base_env(), &self.home);
        env.insert("GIT_DIR".into(), tree.admin.clone().into());
        env.insert("GIT_WORK_TREE".into(), tree.files.clone().into());
        env.insert("GIT_CONFIG_COUNT".into(), self.settings.len().to_string().into());
        for (at, (name, value)) in self.settings.iter().enumerate() {
            env.insert(format!("GIT_CONFIG_KEY_{at}").into(), name.into());
            env.insert(format!("GIT_CONFIG_VALUE_{at}").into(), value.into());
        }
        let launch = Launch {
            program: "git".into(),
            args: args.iter().map(OsString::from).collect(),
            cwd: tree.files.clone(),
            env,
            merge_output: true,
        };
        self.in_group(Some(launch))
    }

    /// In a task, since a keeper that this confined thread started would be confined with it.
    fn in_group(&self, launch: Option<Launch>) -> Result<()> {
        let (launcher, name, confinement) = (self.launcher.clone(), self.group.clone(), self.confinement.clone());
        let in_group = async move {
            let group = launcher.group(name, confinement).await?;
            let done = if let Some(launch) = launch { run_to_end(&*group, launch).await } else { Ok(()) };
            group.end().await;
            done
        };
        let abandoned = self.abandoned.clone();
        let task = self.runtime.spawn(async move { abandoned.unless_raised(in_group).await });
        self.runtime.block_on(task)?.ok_or("it was interrupted")?
    }
}

async fn run_to_end(group: &dyn ProcessGroup, launch: Launch) -> Result<()> {
    let command = launch.args.first().cloned().unwrap_or_default();
    let mut process = group.launch(launch).await?;
    drop(process.stdin);
    let mut output = Vec::new();
    (&mut process.stdout).take(OUTPUT_KEPT).read_to_end(&mut output).await?;
    tokio::io::copy(&mut process.stdout, &mut tokio::io::sink()).await?;
    let said = String::from_utf8_lossy(&output);
    match process.exit.await?.code() {
        Some(0) => Ok(()),
        Some(_) => Err(GitFailed(format!("`git {}` failed: {}", command.display(), printable(said.trim()))).into()),
        None => Err(format!("`git {}` was killed", command.display()).into()),
    }
}
