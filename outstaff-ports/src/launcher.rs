//! Starting processes that reach only what they are given, and cannot outlive what they were started for.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use async_trait::async_trait;
use outstaff_core::sandbox::Confinement;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::PortResult;

/// A program to start for a round or a check.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The program: a name on the `PATH` of `env`, or an absolute path, which the sandbox then lets it read.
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

    /// The home of the user who runs the team: what `~` means in `sandbox.read` and `sandbox.write`.
    fn user_home(&self) -> Option<PathBuf>;

    /// Confines the calling thread's use of files for good, where the system can, so that it may work among files
    /// that a round has had its hands on. The thread must be one made for that, and start no thread or process.
    fn confine_thread(&self, confinement: &Confinement) -> PortResult<()>;

    /// A new group of confined processes, under a name that outlasts this process: a path for the launcher's own files.
    /// Returns once nothing is left of any earlier group of that name, even one whose starter was killed.
    async fn group(&self, name: PathBuf, confinement: Confinement) -> PortResult<Box<dyn ProcessGroup>>;

    /// [Removes](crate::remove_tree) a directory that an ended group worked in, without holding up other tasks.
    async fn remove_tree(&self, dir: &Path) -> io::Result<()> {
        let dir = dir.to_owned();
        tokio::task::spawn_blocking(move || crate::remove_tree(&dir)).await?
    }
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

/// Where `env` names a proxy, adds loopback to the hosts that are reached without it: the built-in forge and a
/// runtime's way to its model are there.
pub fn exempt_loopback_from_proxies(env: &mut BTreeMap<OsString, OsString>) {
    let is_proxy =
        |name: &OsString| ["all_proxy", "http_proxy", "https_proxy"].iter().any(|p| name.eq_ignore_ascii_case(p));
    if !env.keys().any(is_proxy) {
        return;
    }
    let spellings = ["no_proxy", "NO_PROXY"].map(OsString::from);
    let given = spellings.iter().filter_map(|name| env.get(name)?.to_str()).flat_map(|hosts| hosts.split(','));
    let mut hosts: BTreeSet<_> = given.map(str::trim).chain(["127.0.0.1", "::1", "localhost"]).collect();
    hosts.remove("");
    // Most programs take `*` to mean every host only when it stands alone.
    let hosts = if hosts.contains("*") { "*".to_owned() } else { Vec::from_iter(hosts).join(",") };
    env.extend(spellings.map(|name| (name, hosts.clone().into())));
}
