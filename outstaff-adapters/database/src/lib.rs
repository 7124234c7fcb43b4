//! Opens, migrates and copies the databases that Outstaff's adapters keep, in SQLite or PostgreSQL.
//!
//! A database has one connection, so statements take turns, and a query made outside an open transaction waits for
//! that transaction to end. What was committed survives a crash of the process or of the machine.

mod connection;
mod copying;
mod layout;
mod lease;
mod location;
mod postgres;
mod sqlite;
mod tables;
mod versions;

use std::fmt::Display;

use outstaff_ports::{PortError, PortResult};
use sea_orm::{DbErr, RuntimeErr};
use sea_orm_migration::MigratorTrait;

pub use connection::{Connection, Database, Transaction, unescaped};
pub use copying::{Filling, Pause, Snapshot};
pub use layout::{Schema, is_filled};
pub use lease::Lease;
pub use location::Location;
pub use postgres::Server;
pub use tables::NewTable;

/// PostgreSQL's code for a value that is past one of its limits, such as a key that is too long for an index.
const PAST_A_LIMIT: &str = "54000";

/// Opens a database and brings it up to date. A SQLite file and its folder are created if need be. A database that a
/// newer version wrote is refused untouched.
///
/// `M` should name a migration table of its own, so that several adapters can share a database.
pub async fn open<M: MigratorTrait>(location: &Location) -> PortResult<Database> {
    let database = location.connect().await?;
    if let Err(error) = versions::migrate::<M>(&database, location).await {
        // The reason for giving up matters more than a failure to close.
        database.close().await.ok();
        return Err(error);
    }
    Ok(database)
}

/// For `map_err`: a database's error as a port's, given what was being done, such as "save the ticket".
pub fn failed_to(doing: impl Display) -> impl FnOnce(DbErr) -> PortError {
    // What is refused would be the same on the next try.
    move |error| match &error {
        DbErr::Type(_) | DbErr::Json(_) | DbErr::TryIntoErr { .. } => PortError::Refused(format!(
            "Could not {doing}: the database holds a value that cannot be read ({error}). Restore it from a backup."
        )),
        DbErr::Exec(RuntimeErr::SqlxError(cause)) | DbErr::Query(RuntimeErr::SqlxError(cause))
            if cause.as_database_error().and_then(|it| it.code()).is_some_and(|code| code == PAST_A_LIMIT) =>
        {
            PortError::Refused(format!("Could not {doing}: a name is too long for the database ({error}). Shorten it."))
        }
        DbErr::Conn(RuntimeErr::SqlxError(cause))
        | DbErr::Exec(RuntimeErr::SqlxError(cause))
        | DbErr::Query(RuntimeErr::SqlxError(cause))
            if sqlite::blames_the_disk(cause) =>
        {
            PortError::unavailable(doing, "the disk is full, or failing. Check its free space.")
        }
        DbErr::Conn(RuntimeErr::SqlxError(cause))
        | DbErr::Exec(RuntimeErr::SqlxError(cause))
        | DbErr::Query(RuntimeErr::SqlxError(cause))
            if sqlite::blames_the_file(cause) =>
        {
            PortError::Refused(format!(
                "Could not {doing}: the file is damaged or cut short. Move the state directory away, and bring a \
                 backup back with `ost restore`."
            ))
        }
        _ => PortError::unavailable(doing, error),
    }
}
