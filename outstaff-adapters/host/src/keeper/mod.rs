//! The keeper: a small process that starts a group's programs and outlives us just long enough to end them.
//!
//! Its standard input is a socket to the launcher, which closes when the group is ended or dropped or the launcher's
//! process dies. Its standard output is the group's lock file, already locked, so the lock goes when it does.

mod descendants;
pub(crate) mod lock;
mod programs;
pub(crate) mod wire;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use programs::Programs;
use tokio::signal::unix::{SignalKind, signal};

/// The command that runs [`keep`]: usually the program itself, with a hidden subcommand.
#[derive(Clone, Debug)]
pub struct Keeper {
    /// The program's absolute path.
    pub program: PathBuf,
    /// Its first arguments. The launcher adds those for [`keep`].
    pub args: Vec<OsString>,
}

/// Is the keeper of one group of processes, given the arguments that follow [`Keeper::args`]. It takes over the
/// process: call it first thing in `main`, outside any tokio runtime, and exit with what it returns.
pub fn keep(args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let lock_path = args.into_iter().last().map(Into::into).unwrap_or_default();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.and_then(|runtime| runtime.block_on(serve(Path::new(&lock_path)))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("Could not keep a group of processes: {error}. Only Outstaff itself runs this command.");
            ExitCode::FAILURE
        }
    }
}

async fn serve(lock_path: &Path) -> io::Result<()> {
    let control = wire::register(io::stdin().as_fd().try_clone_to_owned()?)?;
    let lock = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    detach()?;
    let mut terminated = signal(SignalKind::terminate())?;
    let mut programs = Programs::new()?;
    loop {
        tokio::select! {
            received = wire::receive_descriptors(&control) => match received {
                Ok(descriptors) => _ = programs.start(descriptors).await,
                Err(_) => break,
            },
            () = programs.child_ended() => {
                programs.reap().await;
            }
            _ = terminated.recv() => break,
        }
    }
    programs.end().await;
    lock::remove(&lock, lock_path);
    Ok(())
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
