//! Starting, reaping and ending a keeper's programs.

use std::collections::HashMap;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions, test_kill_process_group, wait};
use tokio::signal::unix::{self, SignalKind};
use tokio::time::timeout;

use super::descendants::{self, Target};
use super::wire::{Descriptors, Line, Order, Report};
use crate::sandbox::kernel;

/// How long a process has after SIGTERM, so that git, for one, can remove its lock files.
const GRACE: Duration = Duration::from_millis(500);

/// How long to wait for a killed process before looking again. Only our own children's deaths are announced.
const KILL_WAIT: Duration = Duration::from_millis(50);

pub(super) struct Programs {
    child_ended: unix::Signal,
    running: HashMap<Pid, Line>,
    /// The process groups that the programs were started in, while they have members.
    groups: Vec<Pid>,
}

impl Programs {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self { child_ended: unix::signal(SignalKind::child())?, running: HashMap::new(), groups: Vec::new() })
    }

    /// Returns when there may be something to reap. Safe to cancel.
    pub(super) async fn child_ended(&mut self) {
        self.child_ended.recv().await;
    }

    /// Fails only if the launcher no longer listens.
    pub(super) async fn start(&mut self, [stdin, stdout, stderr, line]: Descriptors) -> io::Result<()> {
        let mut line = Line::new(line)?;
        match spawn(line.receive().await?, [stdin, stdout, stderr]) {
            Ok(pid) => {
                self.groups.push(pid);
                line.send(&Report::Started { pid: pid.as_raw_pid() }).await?;
                self.running.insert(pid, line);
                Ok(())
            }
            Err(error) => line.send(&Report::NotStarted { reason: error.to_string() }).await,
        }
    }

    /// Collects the children that have ended, adopted ones too, and says whether any is left.
    pub(super) async fn reap(&mut self) -> bool {
        let any_left = loop {
            let (pid, status) = match wait(WaitOptions::NOHANG) {
                Ok(Some(ended)) => ended,
                other => break other.is_ok(),
            };
            if let Some(mut line) = self.running.remove(&pid) {
                let _ = line.send(&Report::Exited { wait_status: status.as_raw() }).await;
            }
        };
        self.groups.retain(|&group| test_kill_process_group(group).is_ok());
        any_left
    }

    pub(super) async fn are_gone(&mut self) -> bool {
        !self.reap().await && self.groups.is_empty()
    }

    /// Returns once nothing is left that this user is allowed to kill.
    pub(super) async fn end(&mut self) {
        if self.are_gone().await {
            return;
        }
        self.signal(Signal::TERM);
        let all_ended = async {
            while self.reap().await {
                self.child_ended().await;
            }
        };
        let _ = timeout(GRACE, all_ended).await;
        while self.signal(Signal::KILL) {
            let _ = timeout(KILL_WAIT, self.child_ended()).await;
            self.reap().await;
        }
    }

    /// Whether the signal reached anything.
    fn signal(&self, signal: Signal) -> bool {
        let targets = descendants::find().unwrap_or_else(|| self.groups.iter().copied().map(Target::Group).collect());
        targets.into_iter().filter(|target| target.signal(signal)).count() > 0
    }
}

/// Every program of a round or a check starts here.
fn spawn(order: Order, [stdin, stdout, stderr]: [OwnedFd; 3]) -> io::Result<Pid> {
    if !Path::new(&order.cwd).is_dir() {
        return Err(io::Error::other("there is no such directory"));
    }
    // Given a bare name and a changed `PATH`, std would fork in place of its quicker `posix_spawn`.
    let path = order.env.iter().find(|(name, _)| name == "PATH").map(|(_, path)| path);
    let program = which::which_in(&order.program, path, &order.cwd)
        .map_err(|_| io::Error::other("it is not installed, not on the `PATH` or not executable"))?;
    let mut command = match &order.rules {
        Some(rules) => kernel::command(&program, order.program, rules)?,
        None => {
            let mut command = Command::new(program);
            command.arg0(order.program);
            command
        }
    };
    if let Some(user) = order.user {
        // Only a pipe's owner can open it again as `/dev/stderr`.
        [&stdin, &stdout, &stderr].into_iter().try_for_each(|pipe| user.give_open(pipe))?;
        command.uid(user.0).gid(user.0);
    }
    command.args(order.args).current_dir(order.cwd).env_clear().envs(order.env);
    // In a group of its own, a script's `kill 0` does not reach the keeper.
    let child = command.stdin(stdin).stdout(stdout).stderr(stderr).process_group(0).spawn()?;
    Ok(Pid::from_child(&child))
}
