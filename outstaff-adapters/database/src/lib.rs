//! Opens and migrates the databases that Outstaff's adapters keep.
//!
//! A database has one connection, so statements take turns, and a query made outside an open transaction waits for
//! that transaction to end. What was committed survives a crash of the process or of the machine.

mod tables;

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use outstaff_ports::{PortError, PortResult};
use sea_orm::sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sea_orm::{
    ConnectOptions, Database, DatabaseConnection, DatabaseTransaction, DbErr, SqliteTransactionMode,
    TransactionOptions, TransactionTrait,
};
use sea_orm_migration::MigratorTrait;

pub use tables::NewTable;

/// How long a write waits for another process's.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// SQLite's own cache, in KiB. The operating system caches the rest.
const CACHE_KIB: u32 = 1024;

/// Opens the SQLite database at `path`, creating it and its folder if need be, and brings it up to date.
///
/// `M` should name a migration table of its own, so that several adapters can share a database.
pub async fn open<M: MigratorTrait>(path: &Path) -> PortResult<DatabaseConnection> {
    let name = format!("the database {}", path.display());
    if let Some(folder) = path.parent() {
        tokio::fs::create_dir_all(folder)
            .await
            .map_err(|error| PortError::unavailable(format_args!("create the folder of {name}"), error))?;
    }
    let path = path.to_owned();
    let on_disk = move |options: SqliteConnectOptions| {
        options.filename(&path).create_if_missing(true).journal_mode(SqliteJournalMode::Wal)
    };
    connect::<M>("sqlite:", on_disk, &name).await
}

/// A new, migrated database that lasts as long as the connection and its clones.
pub async fn in_memory<M: MigratorTrait>() -> PortResult<DatabaseConnection> {
    connect::<M>("sqlite::memory:", |options| options, "a database in memory").await
}

/// Begins a transaction that will write. It takes the write lock at once, so it cannot fail halfway for want of it.
pub async fn begin_write(database: &DatabaseConnection) -> Result<DatabaseTransaction, DbErr> {
    let sqlite_transaction_mode = Some(SqliteTransactionMode::Immediate);
    database.begin_with_options(TransactionOptions { sqlite_transaction_mode, ..Default::default() }).await
}

/// For `map_err`: a database's error as a port's, given what was being done, such as "save the ticket".
pub fn failed_to(doing: impl Display) -> impl FnOnce(DbErr) -> PortError {
    move |error| match error {
        // A stored value that cannot be read will be the same on the next try.
        DbErr::Type(_) | DbErr::Json(_) | DbErr::TryIntoErr { .. } => PortError::Refused(format!(
            "Could not {doing}: the database holds a value that cannot be read ({error}). Restore it from a backup."
        )),
        _ => PortError::unavailable(doing, error),
    }
}

async fn connect<M: MigratorTrait>(
    url: &str,
    place: impl Fn(SqliteConnectOptions) -> SqliteConnectOptions + Send + Sync + 'static,
    name: &str,
) -> PortResult<DatabaseConnection> {
    let mut options = ConnectOptions::new(url);
    options
        .max_connections(1)
        .sqlx_logging(false)
        .record_stmt_in_spans(false)
        .test_before_acquire(false)
        .idle_timeout(None)
        .max_lifetime(None)
        .map_sqlx_sqlite_opts(move |options| {
            place(options)
                .synchronous(SqliteSynchronous::Full)
                .busy_timeout(BUSY_TIMEOUT)
                .pragma("cache_size", format!("-{CACHE_KIB}"))
        });
    let database = Database::connect(options).await.map_err(failed_to(format!("open {name}")))?;
    if let Err(error) = migrate::<M>(&database, name).await {
        // The reason for giving up matters more than a failure to close.
        database.close().await.ok();
        return Err(error);
    }
    Ok(database)
}

async fn migrate<M: MigratorTrait>(database: &DatabaseConnection, name: &str) -> PortResult<()> {
    let known = M::migrations();
    let applied = M::get_migration_models(database).await.map_err(failed_to(format!("read {name}")))?;
    if let Some(newer) = applied.iter().find(|done| known.iter().all(|step| step.name() != done.version)) {
        return Err(PortError::NotSetUp(format!(
            "A newer version of Outstaff wrote {name} (it has the migration `{}`), so this one left it as it is. \
             Upgrade Outstaff to open it.",
            newer.version
        )));
    }
    if applied.len() == known.len() {
        return Ok(());
    }
    let upgrade = async {
        let transaction = begin_write(database).await?;
        M::up(&transaction, None).await?;
        transaction.commit().await
    };
    upgrade.await.map_err(failed_to(format!("upgrade {name}")))
}
