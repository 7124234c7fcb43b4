//! Where a team's tables are: in the state directory, or where `OUTSTAFF_STORE_URL` says.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use outstaff_adapters::local::{LocalWorkplace, WorkplaceTables};
use outstaff_adapters::store::{Lease, Location, OfficeTables, SqlStore, is_filled};
use outstaff_core::failure::Failure;
use outstaff_ports::Secrets;

use crate::embedding::host_store;
use crate::output::cannot;
use crate::state::{Claim, StateDir, secrets_in};

pub(crate) const STORE_VARIABLE: &str = "OUTSTAFF_STORE_URL";

/// In place of a URL: the state directory's own files.
const OWN: &str = "sqlite";

pub(crate) const STANDING_BY: &str =
    "Another office is running on this database. This one stands by, and takes over when that ends.";

/// For [`Databases::claim`], by a command that does not wait.
pub(crate) const NO_STANDBY: Option<fn()> = None;

#[derive(Clone)]
pub(crate) struct Databases {
    pub(crate) office: Location,
    pub(crate) workplace: Location,
}

/// The file that says that a state's tables were last somewhere else. Without it, a forgotten variable would start
/// the team on an old store, or an empty one, beside repositories that have moved on.
pub(crate) fn signpost(state: &StateDir) -> PathBuf {
    state.path().join("office/store-elsewhere")
}

/// The code of [`incomplete`].
pub(crate) const INCOMPLETE: &str = "store.incomplete";

/// Refuses a state of which a part is lost. `lack` says which.
pub(crate) fn incomplete(lack: impl Display) -> Failure {
    let message = format!(
        "The team has a history, but {lack}. Put the latest one back, or move the state directory away, and then use \
         `ost restore` or start a new team."
    );
    Failure::new(INCOMPLETE, message)
}

impl Databases {
    pub(crate) fn own(state: &StateDir) -> Self {
        let workplace = state.workplace().join(LocalWorkplace::DATABASE);
        Self { office: Location::File(state.store()), workplace: Location::File(workplace) }
    }

    pub(crate) fn at(url: &str, state: &StateDir) -> Result<Self, Failure> {
        if url == OWN {
            return Ok(Self::own(state));
        }
        Ok(match url.parse()? {
            Location::File(path) => {
                let path = std::path::absolute(path).map_err(cannot("find the database", "Give its whole path."))?;
                Self::around(path, state)?
            }
            office => Self { workplace: office.clone(), office },
        })
    }

    /// The office's file and the workplace's. That is beside it, except in a state directory or a backup.
    fn around(office: PathBuf, state: &StateDir) -> Result<Self, Failure> {
        if office == state.store() {
            return Ok(Self::own(state));
        }
        let other = StateDir::at(office.ancestors().nth(2).unwrap_or(&office))?;
        if office == other.store() && Self::own(&other).files().all(Path::is_file) {
            return Ok(Self::own(&other));
        }
        Ok(Self { workplace: Location::File(office.with_extension("workplace.db")), office: Location::File(office) })
    }

    /// Those that the environment names, or else the state directory's own.
    pub(crate) fn of(state: &StateDir) -> Result<Self, Failure> {
        host_store::refuse_if_used_by(state)?;
        if let Some(url) = secrets_in(state.secrets()).get(STORE_VARIABLE)? {
            return Self::at(url.expose(), state)
                .map_err(|failure| Failure::new("env.store_url", format!("{STORE_VARIABLE}: {}", failure.message)));
        }
        Self::own_unless_moved(state, &format!("Set {STORE_VARIABLE} to"))
    }

    /// `name_it` is how the remedy starts.
    pub(crate) fn own_unless_moved(state: &StateDir, name_it: &str) -> Result<Self, Failure> {
        let Ok(elsewhere) = std::fs::read_to_string(signpost(state)) else { return Ok(Self::own(state)) };
        let message = format!(
            "This team's store is {elsewhere}. {name_it} its URL, or `{OWN}` for the state \
             directory's own files, which may be out of date."
        );
        Err(Failure::new("store.elsewhere", message))
    }

    /// The SQLite files among them.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.office, &self.workplace].into_iter().filter_map(|location| match location {
            Location::File(path) => Some(path.as_path()),
            _ => None,
        })
    }

    pub(crate) fn are_own(&self, state: &StateDir) -> bool {
        self.files().next() == Some(&state.store())
    }

    /// Whether they hold a team. It changes nothing, and fails if a newer version wrote them.
    pub(crate) async fn are_filled(&self) -> Result<bool, Failure> {
        Ok(is_filled::<OfficeTables>(&self.office).await? | is_filled::<WorkplaceTables>(&self.workplace).await?)
    }

    /// The office's store, for reading its history whether or not it is running. `None` if there is none yet.
    pub(crate) async fn existing_store(&self) -> Result<Option<SqlStore>, Failure> {
        let exists = match &self.office {
            Location::File(path) => path.is_file(),
            other => is_filled::<OfficeTables>(other).await?,
        };
        Ok(if exists { Some(SqlStore::open_at(&self.office).await?) } else { None })
    }

    /// Refuses those that are empty or lack a file, for a state that has a history. It creates nothing.
    pub(crate) async fn check_against(&self, state: &StateDir) -> Result<(), Failure> {
        // This is read first, since a leader that is just starting fills its tables before it has a transcript.
        let has_worked = state.has_worked();
        self.refuse_empty(state, has_worked).await?;
        // The first is the office's, which a host's store stands in for.
        let mut needed = self.files().skip(host_store::is_used_by(state).into());
        match needed.find(|file| has_worked && matches!(file.try_exists(), Ok(false))) {
            Some(file) => Err(incomplete(format_args!("{} is missing", file.display()))),
            None => Ok(()),
        }
    }

    /// A new team there would number its rounds from one again, and write into the old team's transcripts and worktrees.
    async fn refuse_empty(&self, state: &StateDir, has_worked: bool) -> Result<(), Failure> {
        let last = std::fs::read_to_string(signpost(state)).ok();
        let is_exempt = matches!(self.office, Location::Memory) || (self.are_own(state) && last.is_none());
        if is_exempt || self.are_filled().await? {
            return Ok(());
        }
        let (folder, office) = (state.path().display(), &self.office);
        let message = match last {
            Some(last) if has_worked => format!(
                "The team in {folder} has a history, which was last in {last}, but {office} is empty. Correct \
                 {STORE_VARIABLE}, or fill that with `ost store copy`. For a new team, use a new state directory."
            ),
            _ if Self::own(state).are_filled().await? => format!(
                "The team's history is in {folder}, and {office} is empty. Move it there with `ost store copy {OWN} \
                 URL`, or unset {STORE_VARIABLE}."
            ),
            _ => return Ok(()),
        };
        Err(Failure::new("store.empty", message))
    }

    /// Takes them and the state directory, to work on. If another office has a PostgreSQL database, this calls
    /// `standing_by` and waits for its end; with `None` it refuses.
    pub(crate) async fn claim(self, state: &StateDir, standing_by: Option<impl FnOnce()>) -> Result<Claim, Failure> {
        self.check_against(state).await?;
        let (databases, lease) = self.lease(standing_by).await?;
        let claim = state.claim_with(databases, lease)?;
        claim.databases.leave_signpost(state)?;
        Ok(claim)
    }

    /// On PostgreSQL, takes the lease, and gives them as they must be opened under it.
    pub(crate) async fn lease(self, standing_by: Option<impl FnOnce()>) -> Result<(Self, Option<Lease>), Failure> {
        let Location::Postgres(server) = &self.office else { return Ok((self, None)) };
        let lease = match (Lease::take(server).await?, standing_by) {
            (Some(lease), _) => lease,
            (None, Some(standing_by)) => {
                standing_by();
                Lease::wait(server).await
            }
            (None, None) => {
                let message = format!("An office is running on {server}. Stop it and its standbys first.");
                return Err(Failure::new("office.already_running", message));
            }
        };
        Ok((Self { office: lease.location(), workplace: lease.location() }, Some(lease)))
    }

    /// Notes that these are the state's tables from now on.
    pub(crate) fn leave_signpost(&self, state: &StateDir) -> Result<(), Failure> {
        let (file, told) = (signpost(state), self.office.to_string());
        let left = match self.office {
            Location::Memory => Ok(()),
            _ if !self.are_own(state) => std::fs::write(file, told),
            _ if file.exists() => std::fs::remove_file(file),
            _ => Ok(()),
        };
        left.map_err(cannot("write to the state directory", "Check its permissions."))
    }
}
