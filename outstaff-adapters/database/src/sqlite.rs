//! Connecting to SQLite.

use std::path::Path;
use std::time::Duration;

use outstaff_ports::{PortError, PortResult};
use sea_orm::{ConnectOptions, DatabaseConnection};
use sqlx::error::DatabaseError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteError, SqliteJournalMode, SqliteSynchronous};

use crate::{Location, failed_to};

/// How long a write waits for another process's.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// SQLite's own cache, in KiB. The operating system caches the rest.
const CACHE_KIB: u32 = 1024;

/// SQLite's own limit, less the ending of a journal's name.
const LONGEST_PATH: usize = 500;

/// A full disk gives either of these codes. Above its lowest byte, a code says which call failed.
const IO_ERROR: u8 = 10;
const FULL: u8 = 13;

const CORRUPT: u8 = 11;
const NOT_A_DATABASE: u8 = 26;

pub(crate) fn blames_the_disk(error: &sqlx::Error) -> bool {
    matches!(code_of(error), Some(IO_ERROR | FULL))
}

pub(crate) fn blames_the_file(error: &sqlx::Error) -> bool {
    matches!(code_of(error), Some(CORRUPT | NOT_A_DATABASE))
}

fn code_of(error: &sqlx::Error) -> Option<u8> {
    let error = error.as_database_error().and_then(|error| error.try_downcast_ref::<SqliteError>());
    let code = error.and_then(|error| error.code()?.parse::<u32>().ok());
    code.map(|code| code as u8)
}

pub(crate) async fn on_disk(path: &Path, name: &Location) -> PortResult<DatabaseConnection> {
    if let Some(folder) = path.parent() {
        tokio::fs::create_dir_all(folder)
            .await
            .map_err(|error| PortError::unavailable(format_args!("create the folder of {name}"), error))?;
        let real = tokio::fs::canonicalize(folder).await.unwrap_or_default().join(path.file_name().unwrap_or_default());
        if real.as_os_str().len() > LONGEST_PATH {
            let why = format!("SQLite takes paths of up to {LONGEST_PATH} bytes, and {} is longer", real.display());
            return Err(PortError::NotSetUp(format!("{why}. Choose a folder with a shorter path.")));
        }
    }
    let path = path.to_owned();
    let on_disk = move |options: SqliteConnectOptions| {
        options.filename(&path).create_if_missing(true).journal_mode(SqliteJournalMode::Wal)
    };
    connect("sqlite:", on_disk, name).await
}

pub(crate) async fn in_memory(name: &Location) -> PortResult<DatabaseConnection> {
    connect("sqlite::memory:", |options| options, name).await
}

async fn connect(
    url: &str,
    place: impl Fn(SqliteConnectOptions) -> SqliteConnectOptions + Send + Sync + 'static,
    name: &Location,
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
    sea_orm::Database::connect(options).await.map_err(failed_to(format!("open {name}")))
}
