//! How other commands find the running office.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::BufReader;

use outstaff_adapters::web::ApiClient;
use outstaff_core::failure::Failure;
use outstaff_core::ids::RepoName;
use rustix::process::{FlockType, fcntl_getlk};
use serde::{Deserialize, Serialize};

use super::StateDir;
use super::sole_claim::SoleClaim;

/// Which process has the state. The file counts only while that process holds its lock, so a stale one, whose port
/// and process id may be someone else's by now, is never followed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Holder {
    pub(crate) pid: u32,
    /// Whether that is a program with more to do than this team.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) embedded: bool,
    /// `None` while it is starting.
    #[serde(flatten)]
    pub(crate) office: Option<Running>,
}

/// How to reach a running office.
#[derive(Serialize, Deserialize)]
pub(crate) struct Running {
    pub(crate) url: String,
    pub(crate) token: String,
    pub(crate) team: String,
    pub(crate) primary_repo: Option<RepoName>,
    /// What the `outstaff` remote uses, for each repository on the built-in forge.
    pub(crate) remotes: BTreeMap<RepoName, RemoteAccess>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RemoteAccess {
    pub(crate) url: String,
    pub(crate) username: String,
    pub(crate) password: String,
}

impl StateDir {
    /// The process that has the state, and the file whose lock it holds for as long as it does.
    pub(crate) fn holder(&self) -> Option<(Holder, File)> {
        let file = File::open(self.announcement()).ok()?;
        let held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        Some((serde_json::from_reader(BufReader::new(&file)).ok().filter(|_| held)?, file))
    }

    /// Why no command reaches the office, if another process has the state and its announcement was deleted.
    pub(crate) fn unannounced(&self) -> Option<Failure> {
        // Closing the file would end a lock of this process's own.
        let _sole = SoleClaim::on(self.path().canonicalize().ok()?)?;
        let message = self.unannounced_holder_of(&File::open(self.lock_file()).ok()?)?;
        Some(Failure::new("office.unreachable", message))
    }

    /// It is not signalled for the user: only the announcement says whether it has more to do than this team.
    pub(super) fn unannounced_holder_of(&self, lock: &File) -> Option<String> {
        let held = fcntl_getlk(lock, &FlockType::WriteLock.into()).ok()??;
        let stop = match held.pid {
            Some(pid) => format!("Stop its process with `kill {}`", pid.as_raw_nonzero()),
            None => "Stop it in the container or on the machine where it runs".to_owned(),
        };
        let file = Some(self.announcement()).filter(|file| !file.exists())?;
        Some(format!(
            "An office is running, but {} is missing, so no command can reach it. {stop}, and start it again.",
            file.display()
        ))
    }

    pub(crate) fn running(&self) -> Option<Running> {
        self.holder()?.0.office
    }

    pub(crate) fn require_running(&self) -> Result<Running, Failure> {
        let stopped =
            "The office is not running. Start it with `ost up`, or with `ost up --detach` to leave it running.";
        let absent = || self.unannounced().unwrap_or_else(|| Failure::new("office.not_running", stopped));
        let (holder, _) = self.holder().ok_or_else(absent)?;
        holder
            .office
            .ok_or_else(|| Failure::new("office.starting", "The office is still starting. Try again in a moment."))
    }

    pub(crate) fn office(&self) -> Result<ApiClient, Failure> {
        self.require_running()?.client()
    }
}

impl Running {
    pub(crate) fn client(&self) -> Result<ApiClient, Failure> {
        ApiClient::new(&self.url, self.token.as_str().into())
    }
}
