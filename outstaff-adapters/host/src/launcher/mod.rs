//! Starting processes under a keeper.

mod group;
mod output;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use async_trait::async_trait;
use group::KeptGroup;
use outstaff_core::sandbox::Confinement;
use outstaff_ports::{Launcher, PortError, PortResult, ProcessGroup};

use crate::keeper::lock;
use crate::{Keeper, environment};

/// Starts processes on this machine, each group under a keeper that ends all of it. On Linux that includes daemons;
/// elsewhere, what stays in its program's process group.
///
/// A program's output ends when the program does, even if something that it left running still has the pipe.
#[derive(Clone)]
pub struct HostLauncher {
    keeper: Keeper,
    base_env: BTreeMap<OsString, OsString>,
}

impl HostLauncher {
    /// A launcher that passes on a chosen few of `env`, the host's variables, such as `std::env::vars_os()`.
    pub fn new(keeper: Keeper, env: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) -> Self {
        let host = env.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { keeper, base_env: environment::choose(host) }
    }
}

#[async_trait]
impl Launcher for HostLauncher {
    fn base_env(&self) -> BTreeMap<OsString, OsString> {
        self.base_env.clone()
    }

    fn user_home(&self) -> Option<PathBuf> {
        None
    }

    fn confine_thread(&self, _: &Confinement) -> PortResult<()> {
        Ok(())
    }

    /// While the group lives there is a file at `name` with `.lock` added.
    async fn group(&self, name: PathBuf, _: Confinement) -> PortResult<Box<dyn ProcessGroup>> {
        let lock_path = name.with_added_extension("lock");
        let lock = lock::acquire(&lock_path)
            .await
            .map_err(|error| PortError::unavailable(format_args!("lock {}", lock_path.display()), error))?;
        let group = KeptGroup::start(&self.keeper, lock, &lock_path)
            .map_err(|error| PortError::unavailable(format_args!("start {}", self.keeper.program.display()), error))?;
        Ok(Box::new(group))
    }
}
