//! The launcher's side of one group.

use std::fs::File;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::sandbox::Confinement;
use outstaff_ports::{Launch, PortError, PortResult, Process, ProcessGroup, Stop};
use rustix::net::{Shutdown, shutdown};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;

use super::keepers::Keepers;
use super::output;
use crate::keeper::wire::{self, Line, Order, Report, socket_pair};
use crate::sandbox::Sandbox;
use crate::users::{self, User};

pub(super) struct KeptGroup {
    /// Closing it is what ends the group.
    control: UnixStream,
    ended: Stop,
    sandbox: Option<Arc<Sandbox>>,
    confinement: Confinement,
    user: Option<User>,
}

impl KeptGroup {
    /// Does not wait for the keeper to be ready: it gets there while the caller prepares its first program.
    pub(super) async fn start(
        keepers: &Keepers,
        lock: File,
        lock_path: &Path,
        sandbox: Option<Arc<Sandbox>>,
        confinement: Confinement,
        user: Option<User>,
    ) -> io::Result<Self> {
        let (ours, theirs) = socket_pair()?;
        let ended = keepers.hand_over(theirs, lock, lock_path).await?;
        Ok(Self { control: wire::register(ours)?, ended, sandbox, confinement, user })
    }

    /// The inner error is the keeper's reason for not starting the program.
    async fn order(&self, order: Order, merge_output: bool) -> io::Result<Result<Process, String>> {
        let (their_stdin, stdin) = io::pipe()?;
        let (stdout, their_stdout) = io::pipe()?;
        let (stderr, their_stderr) = io::pipe()?;
        let their_stderr = if merge_output { their_stdout.try_clone()? } else { their_stderr };
        let (line, their_line) = socket_pair()?;
        let theirs = [their_stdin.into(), their_stdout.into(), their_stderr.into(), their_line];
        wire::send_descriptors(&self.control, theirs).await?;
        let mut line = Line::new(line)?;
        line.send(&order).await?;
        let pid = match line.receive().await? {
            Report::Started { pid } => Pid::from_raw(pid),
            Report::NotStarted { reason } => return Ok(Err(reason)),
            Report::Exited { .. } | Report::Free => return Err(io::ErrorKind::InvalidData.into()),
        };
        let exited = Stop::new();
        let exit = tokio::spawn(await_exit(line, pid, exited.clone()));
        Ok(Ok(Process {
            stdin: Box::new(pipe::Sender::from_owned_fd(stdin.into())?),
            stdout: Box::new(output::until_exit(stdout, exited.clone())?),
            stderr: Box::new(output::until_exit(stderr, exited)?),
            exit: Box::pin(async { exit.await.map_err(|error| PortError::unavailable("wait for a program", error))? }),
        }))
    }
}

#[async_trait]
impl ProcessGroup for KeptGroup {
    async fn launch(&self, launch: Launch) -> PortResult<Process> {
        let Launch { program, args, cwd, mut env, merge_output } = launch;
        let doing = format!("start `{}` in {}", program.display(), cwd.display());
        let rules = self.sandbox.as_ref().map(|sandbox| sandbox.rules(&self.confinement, program.as_ref()));
        if let Some(home) = self.confinement.agent.as_ref().filter(|_| self.user.is_some()) {
            users::seat(true, &self.confinement)?;
            users::require(&Vec::from_iter([Path::new(&program)].into_iter().filter(|path| path.is_absolute())))?;
            // Programs go by these when the user has no name.
            let name = home.root().file_name().unwrap_or_default();
            env.extend(["USER", "LOGNAME"].map(|variable| (variable.into(), name.into())));
        }
        let order = Order { program, args, cwd: cwd.into(), env: env.into_iter().collect(), rules, user: self.user };
        match self.order(order, merge_output).await {
            Ok(Ok(process)) => Ok(process),
            Ok(Err(reason)) => Err(PortError::NotSetUp(format!("Could not {doing}: {reason}."))),
            Err(error) => Err(PortError::unavailable(doing, format_args!("its keeper does not answer ({error})."))),
        }
    }

    async fn end(&self) {
        let _ = shutdown(&self.control, Shutdown::Both);
        self.ended.raised().await;
    }
}

async fn await_exit(mut line: Line, pid: Option<Pid>, exited: Stop) -> PortResult<ExitStatus> {
    let report = line.receive().await;
    exited.raise();
    if let Ok(Report::Exited { wait_status }) = report {
        return Ok(ExitStatus::from_raw(wait_status));
    }
    // The keeper was killed while the program ran, so nobody else will end it.
    let _ = pid.map(|group| kill_process_group(group, Signal::KILL));
    Err(PortError::Unavailable("The process that kept the program was killed, so the program was ended.".into()))
}
