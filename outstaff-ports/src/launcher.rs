//! Starting processes that cannot outlive what they were started for.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitStatus;

use async_trait::async_trait;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::PortResult;

/// A program to start for a round or a check.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The program: a path, or a name on the `PATH` of `env`.
    pub program: OsString,
    /// Its arguments.
    pub args: Vec<OsString>,
    /// The directory that it starts in.
    pub cwd: PathBuf,
    /// Its whole environment. It inherits nothing.
    pub env: BTreeMap<OsString, OsString>,
    /// Whether what it writes to standard error goes to standard output, in order.
    pub merge_output: bool,
}

/// Starts the processes of rounds and checks.
#[async_trait]
pub trait Launcher: Send + Sync {
    /// The variables that every such process should get from this machine: `PATH`, the locale, proxy and certificate
    /// settings, and the homes of installed toolchains. Never a secret.
    fn base_env(&self) -> BTreeMap<OsString, OsString>;

    /// A new group of processes, under a name that outlasts this process: a path for the launcher's own files.
    /// Returns once nothing is left of any earlier group of that name, even one whose starter was killed.
    async fn group(&self, name: PathBuf) -> PortResult<Box<dyn ProcessGroup>>;
}

/// The processes of one round or check, with all that they start in turn. They are ended when the group is ended or
/// dropped, or when this process dies, however it dies.
#[async_trait]
pub trait ProcessGroup: Send + Sync {
    /// Starts a program in the group.
    async fn launch(&self, launch: Launch) -> PortResult<Process>;

    /// Ends every process in the group, and returns once they are gone.
    async fn end(&self);
}

/// A program that was started.
pub struct Process {
    /// Its standard input. Dropping it closes it.
    pub stdin: Box<dyn AsyncWrite + Send + Unpin>,
    /// Its standard output.
    pub stdout: Box<dyn AsyncRead + Send + Unpin>,
    /// Its standard error.
    pub stderr: Box<dyn AsyncRead + Send + Unpin>,
    /// Resolves when the program itself has ended. What it left running goes on until the group ends.
    pub exit: std::pin::Pin<Box<dyn Future<Output = PortResult<ExitStatus>> + Send>>,
}
