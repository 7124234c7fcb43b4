//! Where a team's tables are: in the state directory, or where `OUTSTAFF_STORE_URL` says.

use std::path::{Path, PathBuf};

use outstaff_adapters::local::{LocalWorkplace, WorkplaceTables};
use outstaff_adapters::store::{Lease, Location, OfficeTables, SqlStore, is_filled};
use outstaff_core::failure::Failure;
use outstaff_ports::{ExposeSecret, Secrets};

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
            Location::File(path) if path == state.store() => Self::own(state),
            Location::File(path) => {
                let path = std::path::absolute(path).map_err(cannot("find the database", "Give its whole path."))?;
                Self { workplace: Location::File(path.with_extension("workplace.db")), office: Location::File(path) }
            }
            office => Self { workplace: office.clone(), office },
        })
    }

    /// Those that the environment names, or else the state directory's own.
    pub(crate) fn of(state: &StateDir) -> Result<Self, Failure> {
        if let Some(url) = secrets_in(state.secrets()).get(STORE_VARIABLE)? {
            return Self::at(url.expose_secret(), state)
                .map_err(|failure| Failure::new("env.store_url", format!("{STORE_VARIABLE}: {}", failure.message)));
        }
        let Ok(elsewhere) = std::fs::read_to_string(signpost(state)) else { return Ok(Self::own(state)) };
        let message = format!(
            "This team's store is {elsewhere}. Set {STORE_VARIABLE} to its URL, or to `{OWN}` for the state \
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

    fn are_own(&self, state: &StateDir) -> bool {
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

    /// Takes them and the state directory, to work on. If another office has a PostgreSQL database, this calls
    /// `standing_by` and waits for its end; with `None` it refuses.
    pub(crate) async fn claim(self, state: &StateDir, standing_by: Option<impl FnOnce()>) -> Result<Claim, Failure> {
        let is_elsewhere = !self.are_own(state) && !matches!(self.office, Location::Memory);
        if is_elsewhere && !self.are_filled().await? && Self::own(state).are_filled().await? {
            let message = format!(
                "The team's history is in {}, and {} is empty. Move it there with `ost store copy {OWN} URL`, or \
                 unset {STORE_VARIABLE}.",
                state.path().display(),
                self.office
            );
            return Err(Failure::new("store.empty", message));
        }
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
