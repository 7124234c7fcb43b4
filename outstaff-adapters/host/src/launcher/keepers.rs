//! Finding a keeper for a group. Starting one is the dearest part of a short round, so one that has just ended a group
//! stays a moment for the next.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use outstaff_ports::Stop;
use parking_lot::{Mutex, MutexGuard};
use tokio::process::Command;
use tokio::time::{Instant, sleep_until};

use crate::Keeper;
use crate::keeper::wire::{self, Line, Report, socket_pair};

/// How long a keeper waits for another group.
const LINGER: Duration = Duration::from_secs(1);

/// Our end of a keeper's standard input. It exits once that is closed and its group has ended.
type Desk = OwnedFd;

#[derive(Clone)]
pub(super) struct Keepers {
    pub(super) command: Keeper,
    /// Each with the time until which it is kept.
    idle: Arc<Mutex<Vec<(Desk, Instant)>>>,
}

impl Keepers {
    pub(super) fn new(command: Keeper) -> Self {
        Self { command, idle: Arc::default() }
    }

    /// Has a keeper take a group over, without waiting for it to be ready. The signal is raised once nothing is left of
    /// the group, or of the keeper.
    pub(super) async fn hand_over(&self, control: OwnedFd, lock: File, lock_path: &Path) -> io::Result<Stop> {
        let (line, their_line) = socket_pair()?;
        let charge = [control, lock.into(), their_line];
        let waiting = std::iter::from_fn(|| Some(self.idle().pop()?.0)).find(|desk| wire::pass(desk, &charge).is_ok());
        let desk = waiting.map_or_else(|| self.start(&charge), Ok)?;
        drop(charge);
        let (mut line, ended) = (Line::new(line)?, Stop::new());
        line.send(&std::path::absolute(lock_path)?.into_os_string()).await?;
        tokio::spawn(self.clone().take_back(desk, line, ended.clone()));
        Ok(ended)
    }

    fn start(&self, charge: &wire::Charge) -> io::Result<Desk> {
        let (desk, theirs) = socket_pair()?;
        wire::pass(&desk, charge)?;
        let mut command = Command::new(&self.command.program);
        command.args(&self.command.args).env_clear().stdin(theirs).stdout(Stdio::null()).stderr(Stdio::null());
        let mut process = command.spawn()?;
        tokio::spawn(async move { process.wait().await });
        Ok(desk)
    }

    async fn take_back(self, desk: Desk, mut line: Line, ended: Stop) {
        let is_free = matches!(line.receive().await, Ok(Report::Free));
        let until = Instant::now() + LINGER;
        self.idle().extend(is_free.then_some((desk, until)));
        ended.raise();
        drop(line);
        sleep_until(until).await;
        self.idle().retain(|(_, kept)| *kept > until);
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Desk, Instant)>> {
        self.idle.lock()
    }
}
