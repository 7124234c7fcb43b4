//! What a team is given of the machine that it runs on.

use std::path::PathBuf;
use std::sync::Arc;

use outstaff_adapters::host::{HostLauncher, Keeper, SandboxSettings, SystemClock};
use outstaff_core::failure::Failure;
use outstaff_ports::{Acting, AdapterContext, Clock, Secrets};

use crate::project::Project;
use crate::state::{StateDir, secrets_in};
use crate::up::this_program;

#[derive(Clone)]
pub(crate) struct Machine {
    /// What rounds run as `ost`, and what keeps their processes.
    pub(crate) ost: PathBuf,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) secrets: Arc<dyn Secrets>,
    /// The folders that rounds and checks never reach.
    pub(crate) private: Vec<PathBuf>,
}

impl Machine {
    /// As a command of `ost` finds it.
    pub(crate) fn of(state: &StateDir) -> Result<Self, Failure> {
        Ok(Self::with_ost(this_program()?, state))
    }

    pub(crate) fn with_ost(ost: PathBuf, state: &StateDir) -> Self {
        Self {
            ost,
            clock: Arc::new(SystemClock),
            secrets: Arc::new(secrets_in(state.secrets())),
            private: vec![state.path().to_owned(), state.secrets()],
        }
    }

    /// The launcher for a project's rounds and checks, which keeps its checkout from them too.
    pub(crate) fn launcher(&self, project: &Project) -> HostLauncher {
        let settings = SandboxSettings {
            team: project.team.sandbox.clone(),
            private: self.private.clone(),
            project: Some(project.source.project_root().to_owned()),
            ..SandboxSettings::default()
        };
        launcher_with(self.ost.clone(), &settings)
    }

    /// The same, unless its sandbox cannot be had.
    pub(crate) fn usable_launcher(&self, project: &Project) -> Result<HostLauncher, Failure> {
        let launcher = self.launcher(project);
        launcher.sandbox_gaps()?.iter().for_each(|gap| tracing::warn!("{gap}"));
        Ok(launcher)
    }

    /// The office's.
    pub(crate) fn context(&self, project: &Project, launcher: HostLauncher) -> AdapterContext {
        AdapterContext {
            team: project.team.clone(),
            acting: Acting::Office,
            team_dir: project.source.folder().to_owned(),
            secrets: self.secrets.clone(),
            clock: self.clock.clone(),
            launcher: Arc::new(launcher),
        }
    }

    pub(crate) fn usable_context(&self, project: &Project) -> Result<AdapterContext, Failure> {
        Ok(self.context(project, self.usable_launcher(project)?))
    }
}

pub(crate) fn launcher_with(ost: PathBuf, settings: &SandboxSettings) -> HostLauncher {
    HostLauncher::with_sandbox(Keeper { program: ost, args: vec![crate::KEEP.into()] }, std::env::vars_os(), settings)
}
