//! Where a database is.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use outstaff_ports::{PortError, PortResult};

use crate::connection::{Connection, Database};
use crate::postgres::Server;
use crate::sqlite;

/// Where a database is. It is parsed from a URL, and is shown without its password.
#[derive(Clone, Debug)]
pub enum Location {
    /// A SQLite file: `sqlite://PATH`.
    File(PathBuf),
    /// A new SQLite database that lasts as long as its connection: `sqlite::memory:`.
    Memory,
    /// A database on a PostgreSQL server: `postgres://USER:PASSWORD@HOST/DATABASE`.
    Postgres(Server),
}

impl Location {
    pub(crate) async fn connect(&self) -> PortResult<Database> {
        let connection = match self {
            Self::File(path) => sqlite::on_disk(path, self).await,
            Self::Memory => sqlite::in_memory(self).await,
            Self::Postgres(server) => server.pool().await,
        };
        connection.map(Connection)
    }
}

impl FromStr for Location {
    type Err = PortError;

    fn from_str(url: &str) -> PortResult<Self> {
        match url.split_once("://") {
            None if url == "sqlite::memory:" => Ok(Self::Memory),
            Some(("sqlite", path)) if !path.is_empty() => Ok(Self::File(path.into())),
            Some(("postgres" | "postgresql", _)) => Server::at(url).map(Self::Postgres),
            // It is not repeated, as it may hold a password.
            _ => Err(PortError::NotSetUp(
                "That is not a database's URL. Write `postgres://USER:PASSWORD@HOST/DATABASE` or `sqlite://PATH`."
                    .into(),
            )),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => write!(f, "the database {}", path.display()),
            Self::Memory => f.write_str("a database in memory"),
            Self::Postgres(server) => write!(f, "{server}"),
        }
    }
}
