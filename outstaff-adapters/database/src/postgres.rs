//! Connecting to PostgreSQL.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use outstaff_ports::{PortError, PortResult};
use sea_orm::DatabaseConnection;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgConnection};

use crate::lease::Term;

/// How long the server gets to accept a connection, or to answer a question that takes it no work.
const ANSWER_WITHIN: Duration = Duration::from_secs(10);

/// A connection that has rested this long is tried before it is used, as the server may have restarted meanwhile.
const RESTED: Duration = Duration::from_millis(100);

/// The first that can end a session which has gone silent.
const OLDEST_VERSION: u32 = 14;

/// A database on a PostgreSQL server.
#[derive(Clone)]
pub struct Server {
    options: Arc<PgConnectOptions>,
    /// With one, connections last only as long as it does.
    term: Option<Term>,
}

impl Server {
    pub(crate) fn at(url: &str) -> PortResult<Self> {
        let options: PgConnectOptions = url.parse().map_err(|error| {
            PortError::NotSetUp(format!(
                "The PostgreSQL URL cannot be read ({error}). Write `postgres://USER:PASSWORD@HOST/DATABASE`, with \
                 any `/`, `?`, `#` or `@` in the password percent-encoded."
            ))
        })?;
        let name = options.get_application_name().unwrap_or("outstaff").to_owned();
        Ok(Self { options: Arc::new(options.application_name(&name).disable_statement_logging()), term: None })
    }

    pub(crate) fn during(&self, term: Term) -> Self {
        Self { options: self.options.clone(), term: Some(term) }
    }

    /// A connection outside any pool or term.
    pub(crate) async fn session(&self) -> PortResult<PgConnection> {
        let mut session = self.answered(PgConnection::connect_with(&self.options)).await?;
        let encoding = sqlx::query_scalar("SHOW server_encoding").fetch_one(&mut session);
        let encoding: String = self.answered(encoding).await?;
        let is_too_old = session.server_version_num().is_some_and(|version| version / 10_000 < OLDEST_VERSION);
        if is_too_old || encoding != "UTF8" {
            return Err(PortError::NotSetUp(format!(
                "Outstaff cannot use {self}. It needs PostgreSQL {OLDEST_VERSION} or later, and a database that was \
                 created with `ENCODING 'UTF8'`."
            )));
        }
        Ok(session)
    }

    pub(crate) async fn answered<T>(&self, question: impl Future<Output = sqlx::Result<T>>) -> PortResult<T> {
        let cause = match tokio::time::timeout(ANSWER_WITHIN, question).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("it did not answer in {} seconds", ANSWER_WITHIN.as_secs()),
        };
        Err(PortError::Unavailable(format!("Could not use {self}: {cause}. Check its URL, and that its server is up.")))
    }

    /// One connection, which is made again whenever it breaks.
    pub(crate) async fn pool(&self) -> PortResult<DatabaseConnection> {
        // A pool would wait for a server that is not there, and then not say what it had waited for.
        self.session().await?.close().await.ok();
        let term = self.term.clone();
        let pool = PgPoolOptions::new()
            .max_connections(1)
            .idle_timeout(None)
            .max_lifetime(None)
            .test_before_acquire(false)
            .before_acquire(|session, about| {
                Box::pin(async move { Ok(about.idle_for < RESTED || session.ping().await.is_ok()) })
            })
            .after_connect(move |session, _| {
                let term = term.clone();
                Box::pin(async move {
                    match term {
                        Some(term) => term.admit(session).await,
                        None => Ok(()),
                    }
                })
            })
            .connect_lazy_with(PgConnectOptions::clone(&self.options));
        if let Some(term) = self.term.clone() {
            let pool = pool.clone();
            tokio::spawn(async move {
                if term.over.unless_raised(pool.close_event()).await.is_none() {
                    pool.close().await;
                }
            });
        }
        Ok(pool.into())
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = &self.options;
        let database = options.get_database().unwrap_or(options.get_username());
        write!(f, "the PostgreSQL database {}:{}/{database}", options.get_host(), options.get_port())
    }
}

// The options' own would show the password.
impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
