//! Working in process among files that a round has had its hands on.
//!
//! A round can leave links, alternates, included settings and the like in its clone, and both libgit2 and our own
//! code would follow them. So the work is done on a thread that can reach only the agent's checkouts.

use std::path::PathBuf;
use std::sync::{Arc, Once};

use git2::ConfigLevel;
use outstaff_core::ids::RepoName;
use outstaff_core::round::Home;
use outstaff_core::sandbox::Confinement;
use outstaff_ports::Launcher;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::Result;
use crate::clone::private_dir;

/// Keeps libgit2, in this whole process, from the user's and the system's git settings, which that thread cannot read.
pub(crate) fn ignore_outside_settings() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        for level in [ConfigLevel::System, ConfigLevel::XDG, ConfigLevel::Global] {
            #[expect(unsafe_code, reason = "libgit2 has no lock for this; emptying a path in place frees nothing")]
            let _ = unsafe { git2::opts::set_search_path(level, "") };
        }
    });
}

/// Runs `job` on such a thread. What it starts would be confined with it, so it leaves starting a thread or a
/// process to a task on the runtime.
pub(crate) async fn run<T: Send + 'static>(
    launcher: &Arc<dyn Launcher>,
    home: &Home,
    repo: &RepoName,
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let write = vec![home.repos(), home.worktrees(repo), home.scratches(), private_dir(home, repo)];
    let confinement = Confinement { write: write.clone(), agent: Some(home.clone()), ..Confinement::default() };
    run_within(launcher, write, confinement, job).await
}

/// The same within any confinement, once these folders are made.
pub(crate) async fn run_within<T: Send + 'static>(
    launcher: &Arc<dyn Launcher>,
    folders: Vec<PathBuf>,
    confinement: Confinement,
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (launcher, runtime, (report, outcome)) = (launcher.clone(), Handle::current(), oneshot::channel());
    let confined = move || {
        folders.iter().try_for_each(std::fs::create_dir_all)?;
        launcher.confine_thread(&confinement)?;
        let _in_runtime = runtime.enter();
        job()
    };
    std::thread::Builder::new().name("checkouts".into()).spawn(move || _ = report.send(confined()))?;
    outcome.await.unwrap_or_else(|_| Err("its thread panicked".into()))
}
