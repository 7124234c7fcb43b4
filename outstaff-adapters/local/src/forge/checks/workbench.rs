//! A throwaway checkout of one commit, and the commands that run in it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use outstaff_core::ids::CommitId;
use outstaff_core::sandbox::Confinement;
use outstaff_core::team::{EnvValue, RepoCheck};
use outstaff_ports::{Launch, PortError, ProcessGroup, Secret, is_disk_full, until_disk_has_room};

use super::output::Output;
use crate::fault::{Outcome, not_set_up};
use crate::forge::Hosted;
use crate::forge::git::output;
use crate::workplace::Settings;

const HOME: &str = "home";

const SETUP_TIME: Duration = Duration::from_secs(30 * 60);

#[derive(Clone)]
pub(super) struct Ending {
    pub(super) passed: bool,
    pub(super) summary: String,
    pub(super) log: String,
}

pub(super) struct Workbench<'a> {
    settings: &'a Settings,
    repo: &'a Hosted,
    commit: &'a CommitId,
    folder: PathBuf,
    env: BTreeMap<OsString, OsString>,
    secrets: Vec<Secret>,
    /// How getting ready went, once it was tried.
    prepared: Option<Ending>,
    running: Option<Box<dyn ProcessGroup>>,
}

impl<'a> Workbench<'a> {
    pub(super) fn new(settings: &'a Settings, repo: &'a Hosted, commit: &'a CommitId, folder: PathBuf) -> Self {
        let env = settings.launcher.base_env();
        Self { settings, repo, commit, folder, env, secrets: Vec::new(), prepared: None, running: None }
    }

    /// A check that fails on a full disk runs again once there is room, unless its own files were what filled it.
    pub(super) async fn run(&mut self, check: &RepoCheck) -> Ending {
        let Settings { dir, clock, .. } = self.settings;
        loop {
            let ending = self.attempt(check).await;
            if ending.passed || !is_disk_full(dir) {
                return ending;
            }
            self.clear().await;
            self.prepared = None;
            if !is_disk_full(dir) {
                return ending;
            }
            tracing::warn!(check = %check.name, "The disk is full, so a check runs again once there is room");
            until_disk_has_room(dir, &**clock).await;
        }
    }

    /// If the checkout cannot be made ready, every check fails with the reason.
    async fn attempt(&mut self, check: &RepoCheck) -> Ending {
        if self.prepared.is_none() {
            self.prepared = Some(self.prepare().await.unwrap_or_else(|fault| could_not_run(fault.0)));
        }
        if let Some(failure) = self.prepared.as_ref().filter(|prepared| !prepared.passed) {
            return failure.clone();
        }
        let ending = self.shell("It", &check.run, check.timeout_minutes.duration()).await;
        ending.unwrap_or_else(|fault| could_not_run(fault.0))
    }

    /// Ends what is running, and removes the checkout.
    pub(super) async fn clear(&mut self) {
        self.end_processes().await;
        if let Err(error) = self.remove_folder().await {
            tracing::warn!(%error, folder = %self.folder.display(), "A check's checkout could not be removed");
        }
    }

    async fn prepare(&mut self) -> Outcome<Ending> {
        self.new_group().await?;
        self.remove_folder().await?;
        for (variable, name) in [("HOME", HOME), ("TMPDIR", "tmp")] {
            let folder = self.folder.join(name);
            tokio::fs::create_dir_all(&folder).await?;
            self.env.insert(variable.into(), folder.into());
        }
        self.env.insert("CI".into(), "true".into());
        self.add_repository_env()?;
        self.check_out().await.map_err(|why| PortError::unavailable("check the commit out", why))?;
        match &self.repo.config.setup {
            Some(setup) => self.shell("The repository's `setup`", setup, SETUP_TIME).await,
            None => Ok(Ending { passed: true, summary: String::new(), log: String::new() }),
        }
    }

    fn add_repository_env(&mut self) -> Outcome<()> {
        for (variable, value) in &self.repo.config.env {
            let value = match value {
                EnvValue::Text(text) => text.into(),
                EnvValue::Secret { secret } => {
                    let missing =
                        || not_set_up(format!("The secret `{secret}` is not set. Set it, or take it out of `env`."));
                    let found = self.secrets.push_mut(self.settings.secrets.get(secret)?.ok_or_else(missing)?);
                    found.expose().into()
                }
            };
            self.env.insert(variable.into(), value);
        }
        Ok(())
    }

    /// The clone borrows the forge's objects, and has nowhere to push to.
    async fn check_out(&self) -> Result<String, String> {
        let mut clone = self.repo.program.sealed();
        clone.args(["clone", "--quiet", "--shared", "--no-checkout", "--template="]);
        output(clone.arg("--config=remote.origin.pushurl=/dev/null").arg(&self.repo.path).arg(self.checkout())).await?;
        let mut switch = self.repo.program.sealed();
        output(switch.current_dir(self.checkout()).args(["checkout", "--quiet", "--detach", self.commit.as_str()]))
            .await
    }

    async fn shell(&mut self, what: &str, line: &str, limit: Duration) -> Outcome<Ending> {
        let (clock, args) = (&self.settings.clock, vec!["-c".into(), line.into()]);
        let launch =
            Launch { program: "sh".into(), args, cwd: self.checkout(), env: self.env.clone(), merge_output: true };
        let mut output = Output::new(&self.secrets);
        let group = self.new_group().await?;
        let out_of_time = clock.sleep(limit);
        let process = group.launch(launch).await?;
        drop(process.stdin);
        let wait = async {
            let status = tokio::select! {
                status = process.exit => Some(status),
                () = out_of_time => None,
            };
            group.end().await;
            status
        };
        let (status, ()) = tokio::join!(wait, output.read(process.stdout));
        let (passed, summary) = match status.transpose()? {
            Some(status) if status.success() => (true, String::new()),
            Some(status) => (false, format!("{what} ended with {status}.")),
            None => (false, format!("{what} was stopped at its time limit of {} minutes.", limit.as_secs_f64() / 60.0)),
        };
        Ok(Ending { passed, summary, log: output.into_log() })
    }

    /// Once it returns, nothing runs here that an earlier command or an earlier process started.
    async fn new_group(&mut self) -> Outcome<&dyn ProcessGroup> {
        self.end_processes().await;
        let confinement = Confinement::check(&self.folder, &self.folder.join(HOME), &self.repo.path.join("objects"));
        let group = self.settings.launcher.group(self.folder.clone(), confinement).await?;
        Ok(&**self.running.insert(group))
    }

    async fn end_processes(&mut self) {
        if let Some(group) = self.running.take() {
            group.end().await;
        }
    }

    async fn remove_folder(&self) -> std::io::Result<()> {
        if tokio::fs::remove_dir_all(&self.folder).await.is_ok() || !tokio::fs::try_exists(&self.folder).await? {
            return Ok(());
        }
        // Some tools, Go's among them, leave folders that cannot be written to.
        tokio::process::Command::new("chmod").args(["-R", "u+rwX"]).arg(&self.folder).output().await?;
        tokio::fs::remove_dir_all(&self.folder).await
    }

    fn checkout(&self) -> PathBuf {
        self.folder.join(format!("work/{}", self.repo.name()))
    }
}

fn could_not_run(error: PortError) -> Ending {
    let log = error.to_string();
    Ending { passed: false, summary: outstaff_core::text::first_line(&log, 300).into_owned(), log }
}
