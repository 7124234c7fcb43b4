//! The state directory: all that `ost up` stores, and how other commands find the running office.

use std::collections::BTreeMap;
use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, BufReader};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use outstaff_adapters::dashboard::DashboardKey;
use outstaff_adapters::host::{FileTranscripts, HostSecrets};
use outstaff_adapters::store::{Lease, SqlStore};
use outstaff_adapters::web::ApiClient;
use outstaff_agent::RoundClient;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{Handle, RepoName};
use outstaff_ports::{ExposeSecret, random_token};
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::args::Globals;
use crate::databases::Databases;
use crate::output::cannot;
use crate::project::{TeamSource, variable};
use crate::sole_claim::SoleClaim;
use crate::team_repo::TeamRepo;

pub(crate) const STATE_VARIABLE: &str = "OUTSTAFF_STATE_DIR";

pub(crate) const SECRETS_VARIABLE: &str = "OUTSTAFF_SECRETS_DIR";

const REMEDY: &str = "Set OUTSTAFF_STATE_DIR to a folder that you can write to.";

const WRITE_REMEDY: &str = "Check the disk's free space, and the folder's permissions.";

#[derive(Clone)]
pub(crate) struct StateDir(PathBuf);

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

/// The one office's hold on a state directory. It ends with the process, however that ends.
pub(crate) struct Claim {
    state: StateDir,
    pub(crate) databases: Databases,
    // In this order: whoever waits for an announcement to go may start the next office at once.
    _lock: File,
    _sole: SoleClaim,
    lease: Option<Lease>,
    announcements: Vec<File>,
    embedded: bool,
}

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
        std::fs::write(path, secret.expose_secret()).map_err(cannot("write to the state directory", WRITE_REMEDY))?;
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

    /// Takes it, with its own databases.
    pub(crate) fn claim(&self) -> Result<Claim, Failure> {
        self.claim_with(Databases::own(self), None)
    }

    /// Offices with a lease share the lock: the lease keeps them apart, also when the earlier one hangs.
    pub(crate) fn claim_with(&self, databases: Databases, lease: Option<Lease>) -> Result<Claim, Failure> {
        self.create()?;
        let unusable = || cannot::<io::Error>(format!("lock the state directory {}", self.0.display()), REMEDY);
        let _sole = SoleClaim::on(self.0.canonicalize().map_err(unusable())?).ok_or_else(|| self.taken())?;
        let lock = File::options().read(true).append(true).create(true).open(self.0.join("office/lock"));
        let lock = lock.map_err(unusable())?;
        let (shared, exclusive) = (FlockOperation::NonBlockingLockShared, FlockOperation::NonBlockingLockExclusive);
        // Unlike `File::lock`, no child inherits this, not even between its fork and its exec, which can outlast us.
        // It ends when this process closes any descriptor of the file, so nothing else here may open that.
        match fcntl_lock(&lock, if lease.is_some() { shared } else { exclusive }) {
            Ok(()) => {
                let mut claim = Claim {
                    state: self.clone(),
                    databases,
                    _lock: lock,
                    _sole,
                    lease,
                    announcements: Vec::new(),
                    embedded: false,
                };
                claim.announce(None).map(|()| claim)
            }
            Err(Errno::AGAIN | Errno::ACCESS) => Err(self.taken()),
            Err(error) => Err(unusable()(error.into())),
        }
    }

    fn taken(&self) -> Failure {
        let at = self.running().map(|office| format!(" at {}", office.url));
        let message = format!(
            "Another `ost up` is already running{} on the state in {}. Use that one, or stop it with `ost down`.",
            at.unwrap_or_default(),
            self.0.display()
        );
        Failure::new("office.already_running", message)
    }

    /// The process that has the state, and the file whose lock it holds for as long as it does.
    pub(crate) fn holder(&self) -> Option<(Holder, File)> {
        let file = File::open(self.announcement()).ok()?;
        let held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        Some((serde_json::from_reader(BufReader::new(&file)).ok().filter(|_| held)?, file))
    }

    pub(crate) fn running(&self) -> Option<Running> {
        self.holder()?.0.office
    }

    pub(crate) fn require_running(&self) -> Result<Running, Failure> {
        let stopped =
            "The office is not running. Start it with `ost up`, or with `ost up --detach` to leave it running.";
        let (holder, _) = self.holder().ok_or_else(|| Failure::new("office.not_running", stopped))?;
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

impl Claim {
    /// Returns once another office has taken the database over.
    pub(crate) async fn lost(&self) -> Failure {
        let Some(lease) = &self.lease else { return std::future::pending().await };
        lease.lost().raised().await;
        let message = format!(
            "Another office has taken over {}, so this one has ended. Start it again to have it stand by.",
            self.databases.office
        );
        Failure::new("office.replaced", message)
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.lease.as_ref().is_some_and(|lease| lease.lost().is_raised())
    }

    /// Keeps `ost down` from ending this process.
    pub(crate) fn mark_embedded(&mut self) -> Result<(), Failure> {
        self.embedded = true;
        self.announce(None)
    }

    /// Tells other commands of this user where the office is.
    pub(crate) fn announce(&mut self, office: Option<Running>) -> Result<(), Failure> {
        let holder = Holder { pid: std::process::id(), embedded: self.embedded, office };
        let write = || {
            let draft = tempfile::NamedTempFile::new_in(self.state.path())?;
            draft.as_file().lock()?;
            std::fs::write(draft.path(), serde_json::to_vec_pretty(&holder)?)?;
            io::Result::Ok(draft.persist(self.state.announcement())?)
        };
        let file = write().map_err(cannot("write to the state directory", WRITE_REMEDY))?;
        self.announcements.push(file);
        Ok(())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // An office that took over has put its own there.
        let (path, ours) = (self.state.announcement(), self.announcements.last().and_then(|file| file.metadata().ok()));
        if path.metadata().ok().zip(ours).is_some_and(|(there, ours)| there.ino() == ours.ino()) {
            std::fs::remove_file(path).ok();
        }
    }
}
