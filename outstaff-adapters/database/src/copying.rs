//! Copying an adapter's tables from one database to another, a page at a time.

use outstaff_ports::{PortError, PortResult};
use sea_orm::sea_query::{Expr, Query};
use sea_orm::{AccessMode, ConnectionTrait, DbErr, IsolationLevel, QueryResult, TransactionOptions, Value};

use crate::layout::{Column, Kind, Layout, has_rows, layout};
use crate::{Database, Location, Schema, Transaction, failed_to, open, unescaped};

const PAGE: usize = 500;

/// For a table whose rows hold whole files.
const SHORT_PAGE: usize = 4;

/// A transaction with a database of its own.
struct Sitting {
    transaction: Transaction,
    database: Database,
}

impl Sitting {
    async fn end(self) {
        self.transaction.0.rollback().await.ok();
        self.database.close().await.ok();
    }
}

/// An adapter's tables as they were at one moment. It holds up no writer.
pub struct Snapshot(Sitting);

impl Snapshot {
    /// The tables as they are now.
    pub async fn take<S: Schema>(location: &Location) -> PortResult<Self> {
        let database = open::<S>(location).await?;
        let mut options = TransactionOptions::default();
        if database.is_postgres() {
            options.isolation_level = Some(IsolationLevel::RepeatableRead);
            options.access_mode = Some(AccessMode::ReadOnly);
        }
        let begin = async {
            let transaction = database.begin(options).await?;
            // Its moment is that of its first read.
            transaction.rows(format!("SELECT 1 FROM {} LIMIT 1", S::GATE)).await.map(|_| transaction)
        };
        let transaction = begin.await.map_err(failed_to(format!("read {location}")))?;
        Ok(Self(Sitting { transaction, database }))
    }

    /// Closes it.
    pub async fn end(self) {
        self.0.end().await;
    }
}

/// Keeps whoever would write to an adapter's [gate](Schema::GATE) waiting.
pub struct Pause(Sitting);

impl Pause {
    /// Returns once the writes that are under way have ended.
    pub async fn begin<S: Schema>(location: &Location) -> PortResult<Self> {
        let database = open::<S>(location).await?;
        let begin = async {
            let transaction = database.begin_write().await?;
            if transaction.is_postgres() {
                // A backup that hangs must not keep the office waiting for good.
                let limit = "SET LOCAL idle_in_transaction_session_timeout = '60s'";
                transaction.execute_unprepared(&format!("{limit}; LOCK TABLE {} IN SHARE MODE", S::GATE)).await?;
            }
            Ok(transaction)
        };
        let transaction = begin.await.map_err(failed_to(format!("pause {location}")))?;
        Ok(Self(Sitting { transaction, database }))
    }

    /// Lets the writers go on. It fails if they were not kept waiting all along.
    pub async fn end(self) -> PortResult<()> {
        let Sitting { transaction, database } = self.0;
        let ended = transaction.commit().await;
        database.close().await.ok();
        ended.map_err(failed_to("keep the database paused"))
    }
}

/// An adapter's tables in a database where they were empty, with rows that are not committed yet.
pub struct Filling {
    sitting: Sitting,
    rows: u64,
}

impl Filling {
    /// Creates the tables if need be, and copies the snapshot into them. It is refused if they hold anything.
    pub async fn begin<S: Schema>(snapshot: &Snapshot, location: &Location) -> PortResult<Self> {
        let mut database = open::<S>(location).await?;
        if database.is_postgres() {
            // A migration may have prepared one of the same statements, for values of other types.
            database.close().await.ok();
            database = location.connect().await?;
        }
        let fill = async {
            let transaction = database.begin_write().await?;
            let tables = layout::<S, _>(&transaction).await?;
            if has_rows::<S, _>(&transaction, &tables).await? {
                return Ok(None);
            }
            transaction.execute_unprepared(&format!("DELETE FROM {}", S::GATE)).await?;
            let rows = copy(&snapshot.0.transaction, &transaction, &tables).await?;
            Ok(Some((transaction, rows)))
        };
        let filled = fill.await.map_err(failed_to(format!("fill {location}")))?;
        let in_use = || PortError::Refused(format!("There is a team in {location} already. Give an empty one."));
        let (transaction, rows) = filled.ok_or_else(in_use)?;
        Ok(Self { sitting: Sitting { transaction, database }, rows })
    }

    /// Makes the copy durable, and says how many rows it has.
    pub async fn commit(self) -> PortResult<u64> {
        let Sitting { transaction, database } = self.sitting;
        transaction.commit().await.map_err(failed_to("finish the copy"))?;
        database.close().await.ok();
        Ok(self.rows)
    }
}

async fn copy(from: &Transaction, to: &Transaction, tables: &Layout) -> Result<u64, DbErr> {
    let mut copied = 0;
    for (table, columns) in tables {
        let mut pages = Pages::open(from, table, columns).await?;
        while let Some(page) = pages.next().await? {
            let names = columns.iter().map(|column| column.name.clone());
            let mut insert = Query::insert().into_table(table.clone()).columns(names).take();
            copied += page.len() as u64;
            for row in page {
                insert.values_panic(row.into_iter().map(Expr::from));
            }
            to.execute(&insert).await?;
        }
        for Column { name, .. } in columns.iter().filter(|column| column.is_counted) {
            let sequence = format!("pg_get_serial_sequence('{table}', '{name}')");
            to.execute_unprepared(&format!(r#"SELECT setval({sequence}, max("{name}")) FROM "{table}""#)).await?;
        }
    }
    Ok(copied)
}

/// One table's rows: through a cursor in PostgreSQL, and by their row ids in SQLite.
struct Pages<'a> {
    from: &'a Transaction,
    table: &'a str,
    columns: &'a [Column],
    selection: String,
    last_row: i64,
}

impl<'a> Pages<'a> {
    async fn open(from: &'a Transaction, table: &'a str, columns: &'a [Column]) -> Result<Self, DbErr> {
        let select = |Column { name, kind, .. }: &Column| match kind {
            Kind::Integer => format!(r#"CAST("{name}" AS bigint)"#),
            _ => format!(r#""{name}""#),
        };
        let selection = Vec::from_iter(columns.iter().map(select)).join(", ");
        if from.is_postgres() {
            from.execute_unprepared(&format!(r#"DECLARE "{table}" CURSOR FOR SELECT {selection} FROM "{table}""#))
                .await?;
        }
        Ok(Self { from, table, columns, selection, last_row: i64::MIN })
    }

    async fn next(&mut self) -> Result<Option<Vec<Vec<Value>>>, DbErr> {
        let Self { from, table, columns, selection, last_row } = self;
        let size = if columns.iter().any(|column| column.kind == Kind::Bytes) { SHORT_PAGE } else { PAGE };
        let page = if from.is_postgres() {
            format!(r#"FETCH {size} FROM "{table}""#)
        } else {
            format!(r#"SELECT {selection}, rowid FROM "{table}" WHERE rowid > {last_row} ORDER BY rowid LIMIT {size}"#)
        };
        let rows = from.rows(page).await?;
        let Some(last) = rows.last() else { return Ok(None) };
        if !from.is_postgres() {
            *last_row = last.try_get_by_index(columns.len())?;
        }
        rows.iter().map(|row| values(row, columns)).collect::<Result<_, _>>().map(Some)
    }
}

fn values(row: &QueryResult, columns: &[Column]) -> Result<Vec<Value>, DbErr> {
    let value = |(at, column): (usize, &Column)| {
        Ok(match column.kind {
            Kind::Integer => row.try_get_by_index::<Option<i64>>(at)?.into(),
            Kind::Boolean => row.try_get_by_index::<Option<bool>>(at)?.into(),
            Kind::Bytes => row.try_get_by_index::<Option<Vec<u8>>>(at)?.into(),
            Kind::Text => row.try_get_by_index::<Option<String>>(at)?.map(unescaped).into(),
        })
    };
    columns.iter().enumerate().map(value).collect()
}
