//! The state directory: where it is, and where in it is all that `ost up` stores.

mod claim;
mod holder;
mod sole_claim;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use outstaff_adapters::dashboard::DashboardKey;
use outstaff_adapters::host::{FileTranscripts, HostSecrets};
use outstaff_adapters::store::SqlStore;
use outstaff_agent::RoundClient;
use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_ports::random_token;
use sha2::{Digest, Sha256};

pub(crate) use self::claim::Claim;
pub(crate) use self::holder::{RemoteAccess, Running};
use crate::args::Globals;
use crate::databases::Databases;
use crate::output::cannot;
use crate::project::{TeamSource, variable};
use crate::team_repo::TeamRepo;

pub(crate) const STATE_VARIABLE: &str = "OUTSTAFF_STATE_DIR";

pub(crate) const SECRETS_VARIABLE: &str = "OUTSTAFF_SECRETS_DIR";

const REMEDY: &str = "Set OUTSTAFF_STATE_DIR to a folder that you can write to.";

const WRITE_REMEDY: &str = "Check the disk's free space, and the folder's permissions.";

#[derive(Clone)]
pub(crate) struct StateDir(PathBuf);

/// Where secrets are files, for a process with no state directory.
pub(crate) fn secrets_dir() -> PathBuf {
    variable(SECRETS_VARIABLE).unwrap_or_else(|| "/run/secrets/outstaff".into())
}

/// The secrets in a folder, and in this process's variables.
pub(crate) fn secrets_in(folder: PathBuf) -> HostSecrets {
    HostSecrets::new(Some(folder), std::env::vars_os())
}

/// The folder that holds this user's state directories.
pub(crate) fn user_states() -> Result<PathBuf, Failure> {
    let base = variable("XDG_STATE_HOME").filter(|path| path.is_absolute());
    let base = base.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    let base = base.ok_or_else(|| Failure::new("state.no_home", format!("This user has no home folder. {REMEDY}")))?;
    Ok(base.join("outstaff"))
}

impl StateDir {
    pub(crate) fn at(path: &Path) -> Result<Self, Failure> {
        std::path::absolute(path).map(Self).map_err(cannot(format_args!("find {}", path.display()), REMEDY))
    }

    /// The one that the environment names, or else the team file's own.
    pub(crate) fn find(globals: &Globals) -> Result<Self, Failure> {
        match variable(STATE_VARIABLE) {
            Some(path) => Self::at(&path),
            None if variable(RoundClient::SOCKET_VARIABLE).is_some() => Err(Failure::new(
                "command.not_in_a_round",
                "That command is a human's. In a round, see `ost work` and `ost team`.",
            )),
            None => match TeamRepo::named(globals.team.as_deref()) {
                Some(repo) => repo.state(),
                None => Self::of(&TeamSource::find(globals)?),
            },
        }
    }

    /// A team file's own, in the user's state directory. It goes by where the file is and not by what it says, so
    /// that an office can be reached while its team file is being edited.
    pub(crate) fn of(team: &TeamSource) -> Result<Self, Failure> {
        Self::named_after(&team.project_root().file_name().unwrap_or_default().to_string_lossy(), &team.path)
    }

    /// The one in the user's state directory for the project at this place.
    pub(crate) fn named_after(project: &str, place: &Path) -> Result<Self, Failure> {
        let project: String =
            project.chars().filter(|c| c.is_alphanumeric() || matches!(c, '-' | '_')).take(32).collect();
        let place = hex::encode(&Sha256::digest(place.as_os_str().as_encoded_bytes())[..5]);
        Ok(Self(user_states()?.join(format!("{project}-{place}"))))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// Where `ost setup` keeps secrets, unless they have another place.
    pub(crate) fn own_secrets(&self) -> PathBuf {
        self.0.join("secrets")
    }

    /// Where secrets are files.
    pub(crate) fn secrets(&self) -> PathBuf {
        let own = Some(self.own_secrets()).filter(|own| variable(SECRETS_VARIABLE).is_none() && own.is_dir());
        own.unwrap_or_else(secrets_dir)
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.0.join("office/office.db")
    }

    /// The office's store, for reading its history whether or not it is running.
    pub(crate) async fn open_store(&self) -> Result<SqlStore, Failure> {
        Databases::of(self)?.existing_store().await?.ok_or_else(|| {
            let message = format!("No office has a store in {}. `ost up` starts one.", self.0.display());
            Failure::new("state.not_found", message)
        })
    }

    pub(crate) fn transcripts(&self) -> FileTranscripts {
        FileTranscripts::new(self.0.join("transcripts"))
    }

    /// Whether a round has run. Its offer was committed first, so a first start that broke off has no such trace.
    pub(crate) fn has_worked(&self) -> bool {
        self.has_entries_in("transcripts")
    }

    pub(crate) fn has_entries_in(&self, folder: &str) -> bool {
        std::fs::read_dir(self.0.join(folder)).is_ok_and(|mut entries| entries.next().is_some())
    }

    /// The clone of `OUTSTAFF_TEAM_REPO`.
    pub(crate) fn team_clone(&self) -> PathBuf {
        self.0.join("team")
    }

    pub(crate) fn dashboard_key_file(&self) -> PathBuf {
        self.0.join("office/dashboard.key")
    }

    pub(crate) fn workplace(&self) -> PathBuf {
        self.0.join("workplace")
    }

    pub(crate) fn homes(&self) -> PathBuf {
        self.0.join("agents")
    }

    pub(crate) fn home(&self, agent: &Handle) -> PathBuf {
        self.homes().join(agent.as_str())
    }

    pub(crate) fn lock_file(&self) -> PathBuf {
        self.0.join("office/lock")
    }

    pub(crate) fn log(&self) -> PathBuf {
        self.0.join("office/up.log")
    }

    /// It is made when first needed, and kept, so that a browser stays signed in across restarts.
    pub(crate) fn dashboard_key(&self) -> Result<DashboardKey, Failure> {
        let path = self.dashboard_key_file();
        if let Some(kept) = std::fs::read_to_string(&path).ok().filter(|kept| kept.len() >= 64) {
            return Ok(DashboardKey::new(kept.into()));
        }
        let secret = random_token();
        std::fs::write(path, secret.expose()).map_err(cannot("write to the state directory", WRITE_REMEDY))?;
        Ok(DashboardKey::new(secret))
    }

    pub(crate) fn announcement(&self) -> PathBuf {
        self.0.join("running.json")
    }

    /// Makes its folders, for this user alone.
    pub(crate) fn create(&self) -> Result<(), Failure> {
        let create = || {
            let is_new = !self.0.exists();
            for folder in ["office", "workplace", "agents"] {
                DirBuilder::new().recursive(true).mode(0o700).create(self.0.join(folder))?;
            }
            // Someone may have pointed it into a repository.
            if is_new { std::fs::write(self.0.join(".gitignore"), "*\n") } else { Ok(()) }
        };
        create().map_err(cannot(format_args!("create the state directory {}", self.0.display()), REMEDY))
    }
}
