//! `ost store copy`, and the copying of tables that backups share.

use clap::Subcommand;
use outstaff_adapters::local::WorkplaceTables;
use outstaff_adapters::store::{Filling, Location, OfficeTables, Snapshot, SqlStore};
use outstaff_core::failure::Failure;
use outstaff_core::text::counted;
use serde_json::json;

use crate::args::Globals;
use crate::databases::{Databases, NO_STANDBY, STORE_VARIABLE};
use crate::output::Outcome;
use crate::state::StateDir;

#[derive(Subcommand)]
pub(crate) enum StoreAction {
    /// Move the stopped team's tables to an empty database. The old one is left as it is
    Copy {
        /// `sqlite` for the state directory's own files, `postgres://USER@HOST/DATABASE` or `sqlite://PATH`
        from: String,
        /// Where they go, written in the same way. A password can be in PGPASSWORD
        to: String,
    },
}

/// The office's and the workplace's tables, as they were.
pub(super) struct Snapshots {
    office: Snapshot,
    workplace: Snapshot,
}

impl Snapshots {
    pub(super) async fn take(of: &Databases) -> Result<Self, Failure> {
        let office = Snapshot::take::<OfficeTables>(&of.office).await?;
        Ok(Self { office, workplace: Snapshot::take::<WorkplaceTables>(&of.workplace).await? })
    }

    /// Says how many rows it copied. Neither database gets any until both copies are whole.
    pub(super) async fn copy_to(self, to: &Databases) -> Result<u64, Failure> {
        let office = Filling::begin::<OfficeTables>(&self.office, &to.office).await?;
        let workplace = Filling::begin::<WorkplaceTables>(&self.workplace, &to.workplace).await?;
        tokio::join!(self.office.end(), self.workplace.end());
        Ok(workplace.commit().await? + office.commit().await?)
    }

    /// Copies them to where the state's team is to work from now on.
    pub(super) async fn settle_in(self, to: &Databases, state: &StateDir) -> Result<u64, Failure> {
        let rows = self.copy_to(to).await?;
        to.leave_signpost(state)?;
        let store = SqlStore::open_at(&to.office).await?;
        store.index().await?;
        store.close().await;
        Ok(rows)
    }
}

pub(super) async fn require_filled(databases: &Databases) -> Result<(), Failure> {
    if databases.are_filled().await? {
        return Ok(());
    }
    Err(Failure::new("state.not_found", format!("There is no team in {}. `ost up` starts one.", databases.office)))
}

pub(super) async fn require_empty(databases: &Databases) -> Result<(), Failure> {
    if matches!(databases.office, Location::Memory) {
        let message = "A database in memory ends with this command. Name a file or a PostgreSQL database.";
        return Err(Failure::new("store.in_memory", message));
    }
    if !databases.are_filled().await? {
        return Ok(());
    }
    let message =
        format!("There is a team in {} already, and it is left as it is. Use an empty one.", databases.office);
    Err(Failure::new("store.not_empty", message))
}

pub(crate) async fn run(globals: &Globals, StoreAction::Copy { from, to }: StoreAction) -> Result<Outcome, Failure> {
    let state = StateDir::find(globals)?;
    let (from, to) = (Databases::at(&from, &state)?, Databases::at(&to, &state)?);
    require_filled(&from).await?;
    require_empty(&to).await?;
    let _claim = state.claim()?;
    let ((from, _from_lease), (to, _to_lease)) = tokio::try_join!(from.lease(NO_STANDBY), to.lease(NO_STANDBY))?;
    let rows = Snapshots::take(&from).await?.settle_in(&to, &state).await?;
    let text = format!(
        "Copied {} from {} to {}. Set {STORE_VARIABLE} to that before you start the office.",
        counted(rows as usize, "row"),
        from.office,
        to.office
    );
    Ok(Outcome::of(text, json!({ "rows": rows })))
}
