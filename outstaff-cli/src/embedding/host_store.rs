//! Keeping a state directory with the kind of store that it began with.
//!
//! On a store without its history, a team would number its rounds from one again, and write into its old transcripts
//! and worktrees.

use std::path::PathBuf;

use outstaff_adapters::store::{OfficeTables, is_filled};
use outstaff_core::failure::Failure;

use crate::databases::Databases;
use crate::output::cannot;
use crate::state::StateDir;

fn marker(state: &StateDir) -> PathBuf {
    state.path().join("office/store-with-host")
}

/// Whether its office works on a store that a program gave it.
pub(crate) fn is_used_by(state: &StateDir) -> bool {
    marker(state).exists()
}

/// For whatever would open the office's database.
pub(crate) fn refuse_if_used_by(state: &StateDir) -> Result<(), Failure> {
    if !is_used_by(state) {
        return Ok(());
    }
    let message = "This team's history is in a store of the program that embeds it. Only that program can open it, \
                   and must give it to `TeamBuilder::store` at every start.";
    Err(Failure::new("store.with_host", message))
}

/// Notes that its office works on such a store from now on, unless it has a history in its database.
pub(super) async fn adopt(state: &StateDir, databases: &Databases) -> Result<(), Failure> {
    if is_filled::<OfficeTables>(&databases.office).await? {
        let message = format!(
            "This team's history is in {}. Start it without `store`, or use a new state directory.",
            databases.office
        );
        return Err(Failure::new("store.elsewhere", message));
    }
    std::fs::write(marker(state), "").map_err(cannot("write to the state directory", "Check its permissions."))
}
