//! The keeper: a small process that starts a group's programs and outlives us just long enough to end them.
//!
//! Its standard input is a socket on which the launcher gives it one group after another. A group's own socket closes
//! when the group is ended or dropped or the launcher's process dies. The keeper holds its lock until nothing is left.

mod descendants;
pub(crate) mod lock;
mod programs;
pub(crate) mod wire;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;

use programs::Programs;
use tokio::signal::unix::{SignalKind, signal};
use wire::{Line, Report};

/// The command that runs [`keep`]: usually the program itself, with a hidden subcommand.
#[derive(Clone, Debug)]
pub struct Keeper {
    /// The program's absolute path.
    pub program: PathBuf,
    /// Its arguments.
    pub args: Vec<OsString>,
}

/// Is a keeper. It takes over the process: call it first thing in `main`, outside any tokio runtime, and exit with what
/// it returns.
pub fn keep() -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.and_then(|runtime| runtime.block_on(serve())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("Could not keep a group of processes: {error}. Only Outstaff itself runs this command.");
            ExitCode::FAILURE
        }
    }
}

async fn serve() -> io::Result<()> {
    let desk = wire::register(io::stdin().as_fd().try_clone_to_owned()?)?;
    detach()?;
    let mut terminated = signal(SignalKind::terminate())?;
    let mut programs = Programs::new()?;
    loop {
        let charge =
            tokio::select! { charge = wire::receive_descriptors(&desk) => charge.ok(), _ = terminated.recv() => None };
        let Some([control, lock, line]) = charge else { return Ok(()) };
        let (control, lock, mut line) = (wire::register(control)?, File::from(lock), Line::new(line)?);
        let lock_path: OsString = line.receive().await?;
        let goes_on = loop {
            tokio::select! {
                received = wire::receive_descriptors(&control) => match received {
                    Ok(descriptors) => _ = programs.start(descriptors).await,
                    Err(_) => break true,
                },
                () = programs.child_ended() => {
                    programs.reap().await;
                }
                _ = terminated.recv() => break false,
            }
        };
        programs.end().await;
        lock::remove(&lock, lock_path.as_ref());
        drop((lock, control));
        // What it was not allowed to kill must not pass for a part of the next group.
        if !goes_on || !programs.are_gone().await || line.send(&Report::Free).await.is_err() {
            return Ok(());
        }
    }
}

/// Leaves the terminal and the launcher's process group, so that what stops the launcher does not stop the keeper.
fn detach() -> io::Result<()> {
    rustix::process::setsid()?;
    // tokio never removes a handler, so these no longer end the process.
    for survived in [SignalKind::hangup(), SignalKind::interrupt(), SignalKind::pipe()] {
        drop(signal(survived)?);
    }
    #[cfg(target_os = "linux")]
    {
        // Orphans become our children, so that no daemon gets away.
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        // Under the launcher's name, a `killall -9` meant for it would leave nobody to end the programs.
        let _ = std::fs::write("/proc/self/comm", "keeper");
    }
    Ok(())
}
