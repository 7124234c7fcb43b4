//! Connections and transactions that take any text.
//!
//! PostgreSQL's text cannot hold NUL. So in either database every text that is sent has NUL and the escape itself
//! written as two control characters. JSON holds neither, and reads back as it is.

use async_trait::async_trait;
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbBackend, DbErr, ExecResult, QueryResult,
    SqliteTransactionMode, Statement, TransactionOptions, TransactionTrait, Value,
};

const ESCAPE: &str = "\u{1}";
const ESCAPED_NUL: &str = "\u{1}\u{2}";
const ESCAPED_ESCAPE: &str = "\u{1}\u{3}";

/// Something to run statements on. A text that may hold control characters must be read back through [`unescaped`].
#[derive(Clone, Debug)]
pub struct Connection<C>(pub(crate) C);

/// An open database. Its clones share its connection.
pub type Database = Connection<DatabaseConnection>;

/// A transaction. Dropping it changes nothing.
pub type Transaction = Connection<DatabaseTransaction>;

/// A column's text as it was before it was stored.
pub fn unescaped(stored: String) -> String {
    if stored.contains(ESCAPE) { stored.replace(ESCAPED_NUL, "\0").replace(ESCAPED_ESCAPE, ESCAPE) } else { stored }
}

fn escaped(mut statement: Statement) -> Statement {
    for value in statement.values.iter_mut().flat_map(|values| &mut values.0) {
        if let Value::String(Some(text)) = value
            && (text.contains('\0') || text.contains('\u{1}'))
        {
            *text = text.replace(ESCAPE, ESCAPED_ESCAPE).replace('\0', ESCAPED_NUL);
        }
    }
    statement
}

impl Database {
    /// Begins a transaction that will write. In SQLite it takes the write lock at once, so it cannot fail halfway for
    /// want of it.
    pub async fn begin_write(&self) -> Result<Transaction, DbErr> {
        let sqlite_transaction_mode = Some(SqliteTransactionMode::Immediate);
        self.begin(TransactionOptions { sqlite_transaction_mode, ..Default::default() }).await
    }

    pub(crate) async fn begin(&self, options: TransactionOptions) -> Result<Transaction, DbErr> {
        self.0.begin_with_options(options).await.map(Connection)
    }

    /// Closes it, for all its clones.
    pub async fn close(&self) -> Result<(), DbErr> {
        self.0.close_by_ref().await
    }
}

impl Transaction {
    /// Makes its changes durable.
    pub async fn commit(self) -> Result<(), DbErr> {
        self.0.commit().await
    }
}

impl<C: ConnectionTrait> Connection<C> {
    /// Whether it speaks PostgreSQL's dialect, and not SQLite's.
    pub fn is_postgres(&self) -> bool {
        self.0.get_database_backend() == DbBackend::Postgres
    }

    pub(crate) async fn rows(&self, sql: impl Into<String>) -> Result<Vec<QueryResult>, DbErr> {
        self.0.query_all_raw(Statement::from_string(self.0.get_database_backend(), sql)).await
    }
}

#[async_trait]
impl<C: ConnectionTrait> ConnectionTrait for Connection<C> {
    fn get_database_backend(&self) -> DbBackend {
        self.0.get_database_backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.0.execute_raw(escaped(statement)).await
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        self.0.execute_unprepared(sql).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        self.0.query_one_raw(escaped(statement)).await
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.0.query_all_raw(escaped(statement)).await
    }
}
