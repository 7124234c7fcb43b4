//! Starting processes under a keeper.

mod group;
mod keepers;
mod output;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use group::KeptGroup;
use keepers::Keepers;
use outstaff_core::round::Env;
use outstaff_core::sandbox::Confinement;
use outstaff_ports::{Launcher, PortError, PortResult, ProcessGroup};

use crate::keeper::lock;
use crate::sandbox::{Sandbox, kernel};
use crate::{Keeper, SandboxGap, SandboxSettings, environment, users};

/// Starts processes on this machine in a sandbox, each group under a keeper that ends all of it. On Linux that includes daemons;
/// elsewhere, what stays in its program's process group.
///
/// A program's output ends when the program does, even if something that it left running still has the pipe.
#[derive(Clone)]
pub struct HostLauncher {
    keepers: Keepers,
    base_env: Env,
    user_home: Option<PathBuf>,
    sandbox: Option<Arc<Sandbox>>,
    has_users: bool,
}

impl HostLauncher {
    /// A launcher that passes on a chosen few of `env`, the host's variables, such as `std::env::vars_os()`,
    /// with the sandbox as it is by default.
    pub fn new(keeper: Keeper, env: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) -> Self {
        Self::with_sandbox(keeper, env, &SandboxSettings::default())
    }

    /// As [`new`](Self::new), with these settings for the sandbox. It looks for the installed toolchains once, now.
    pub fn with_sandbox(
        keeper: Keeper,
        env: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
        settings: &SandboxSettings,
    ) -> Self {
        let host = env.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        let mut base_env = environment::choose(&host);
        let sandbox =
            (!settings.team.off).then(|| Arc::new(Sandbox::survey(settings, &host, &base_env, &keeper.program)));
        sandbox.iter().for_each(|sandbox| sandbox.adjust(&mut base_env));
        let (user_home, has_users) = (environment::user_home(&host).map(Path::to_owned), settings.team.users);
        Self { keepers: Keepers::new(keeper), base_env, user_home, sandbox, has_users }
    }

    /// Fails unless this process can give agents OS users of their own, and those can get to these paths.
    pub fn require_users(paths: &[&Path]) -> PortResult<()> {
        users::require(paths)
    }

    /// What the sandbox lacks on this machine. An error means that it cannot be had, so that nothing will start.
    pub fn sandbox_gaps(&self) -> PortResult<Vec<SandboxGap>> {
        self.sandbox.as_ref().map_or_else(|| Ok(vec![SandboxGap::Off]), |sandbox| sandbox.gaps())
    }

    fn usable_sandbox(&self) -> PortResult<Option<Arc<Sandbox>>> {
        self.sandbox.as_ref().map(|sandbox| sandbox.require_file_rules().map(|()| sandbox.clone())).transpose()
    }
}

#[async_trait]
impl Launcher for HostLauncher {
    fn base_env(&self) -> Env {
        self.base_env.clone()
    }

    fn user_home(&self) -> Option<PathBuf> {
        self.user_home.clone()
    }

    fn confine_thread(&self, confinement: &Confinement) -> PortResult<()> {
        let user = users::seat(self.has_users, confinement)?;
        let Some(sandbox) = self.usable_sandbox()? else { return Ok(()) };
        kernel::confine_thread(&sandbox.rules_for_thread(confinement), user)
            .map_err(|error| PortError::unavailable("enter the sandbox", error))
    }

    /// While the group lives there is a file at `name` with `.lock` added.
    async fn group(&self, name: PathBuf, confinement: Confinement) -> PortResult<Box<dyn ProcessGroup>> {
        let sandbox = self.usable_sandbox()?;
        let lock_path = name.with_added_extension("lock");
        let lock = lock::acquire(&lock_path)
            .await
            .map_err(|error| PortError::unavailable(format_args!("lock {}", lock_path.display()), error))?;
        let user = users::seat(self.has_users, &confinement)?;
        let group =
            KeptGroup::start(&self.keepers, lock, &lock_path, sandbox, confinement, user).await.map_err(|error| {
                PortError::unavailable(format_args!("start {}", self.keepers.command.program.display()), error)
            })?;
        Ok(Box::new(group))
    }
}
