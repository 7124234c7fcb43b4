//! One process at a time works on a PostgreSQL database.
//!
//! The holder keeps an advisory lock in a session of its own, which the server ends when it goes silent. Whoever gets
//! the lock begins a new term, and ends the connections of earlier ones. A new connection checks its term. So from
//! then on an earlier holder can neither write nor read, whatever it believes and wherever it was stopped.

use std::time::Duration;

use outstaff_ports::{PortResult, Stop};
use sqlx::PgConnection;
use tokio::time::{Instant, sleep};

use crate::{Location, Server};

/// The first half of our advisory locks' keys. The second is one of the two below.
const OURS: i32 = i32::from_be_bytes(*b"ostf");
const HOLDER: i32 = 1;
/// Every connection of a term shares this one, and is found by it.
const AT_WORK: i32 = 2;

const HEARTBEAT: Duration = Duration::from_secs(1);
const END_IF_SILENT: &str = "SET idle_session_timeout = '10s'";

/// The lock is asked for again and again, because a statement that waited for it would hold back the vacuum.
const ASK_EVERY: Duration = Duration::from_millis(200);

/// A process that has just ended may still seem to have the lock.
const RELEASE: Duration = Duration::from_secs(1);

/// After an outage, the holder has this long to take its lock back before those who wait ask again.
const HEAD_START: Duration = Duration::from_secs(5);

/// The right to work on a PostgreSQL database. It outlasts an outage unless another process takes it meanwhile, and
/// ends when it is dropped.
pub struct Lease {
    server: Server,
    term: Term,
}

#[derive(Clone)]
pub(crate) struct Term {
    number: i64,
    pub(crate) over: Stop,
}

impl Lease {
    /// Takes it, or gives `None` if another process has it.
    pub async fn take(server: &Server) -> PortResult<Option<Self>> {
        Self::take_by(server, Some(Instant::now() + RELEASE)).await
    }

    /// Takes it once it is free, waiting out any outage.
    pub async fn wait(server: &Server) -> Self {
        loop {
            match Self::take_by(server, None).await {
                Ok(Some(lease)) => return lease,
                Ok(None) => {}
                Err(error) => tracing::warn!("{error} The standby will try again."),
            }
            sleep(HEAD_START).await;
        }
    }

    /// The database, for opening. What is opened there stops working when the lease ends.
    pub fn location(&self) -> Location {
        Location::Postgres(self.server.during(self.term.clone()))
    }

    /// Raised once another process is known to have taken over.
    pub fn lost(&self) -> &Stop {
        &self.term.over
    }

    async fn take_by(server: &Server, deadline: Option<Instant>) -> PortResult<Option<Self>> {
        let mut session = watched_session(server).await?;
        while !server.answered(try_lock(&mut session)).await? {
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(None);
            }
            sleep(ASK_EVERY).await;
        }
        let term = Term { number: server.answered(begin_term(&mut session)).await?, over: Stop::new() };
        let (over, keeping) = (term.over.clone(), keep(server.clone(), session, term.number));
        tokio::spawn(async move {
            over.unless_raised(keeping).await;
            over.raise();
        });
        Ok(Some(Self { server: server.clone(), term }))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.term.over.raise();
    }
}

impl Term {
    /// The lock comes first: a term that begins after the check then finds this connection.
    pub(crate) async fn admit(&self, session: &mut PgConnection) -> sqlx::Result<()> {
        sqlx::query("SELECT pg_advisory_lock_shared($1, $2)").bind(OURS).bind(AT_WORK).execute(&mut *session).await?;
        if current_term(session).await? != self.number {
            self.over.raise();
            return Err(sqlx::Error::PoolClosed);
        }
        Ok(())
    }
}

/// Keeps the lock, and returns when another term has begun.
async fn keep(server: Server, mut session: PgConnection, term: i64) {
    loop {
        while server.answered(current_term(&mut session)).await.is_ok() {
            sleep(HEARTBEAT).await;
        }
        drop(session);
        tracing::warn!("The connection to {server} broke. The office waits for it, unless a standby takes over.");
        session = loop {
            match take_back(&server, term).await {
                Ok(Some(session)) => break session,
                Ok(None) => return,
                Err(_) => sleep(ASK_EVERY).await,
            }
        };
        tracing::info!("The office has its lock on {server} again.");
    }
}

async fn take_back(server: &Server, term: i64) -> PortResult<Option<PgConnection>> {
    let mut session = watched_session(server).await?;
    loop {
        let is_locked = server.answered(try_lock(&mut session)).await?;
        if server.answered(current_term(&mut session)).await? != term {
            return Ok(None);
        }
        if is_locked {
            return Ok(Some(session));
        }
        // The server may not yet know that our last session is gone.
        sleep(ASK_EVERY).await;
    }
}

async fn watched_session(server: &Server) -> PortResult<PgConnection> {
    let mut session = server.session().await?;
    server.answered(sqlx::query(END_IF_SILENT).execute(&mut session)).await?;
    Ok(session)
}

async fn try_lock(session: &mut PgConnection) -> sqlx::Result<bool> {
    sqlx::query_scalar("SELECT pg_try_advisory_lock($1, $2)").bind(OURS).bind(HOLDER).fetch_one(session).await
}

async fn current_term(session: &mut PgConnection) -> sqlx::Result<i64> {
    sqlx::query_scalar("SELECT term FROM outstaff_lease").fetch_one(session).await
}

async fn begin_term(session: &mut PgConnection) -> sqlx::Result<i64> {
    const TABLE: &str = "CREATE TABLE IF NOT EXISTS outstaff_lease (id integer PRIMARY KEY, term bigint NOT NULL)";
    const NEXT: &str = "INSERT INTO outstaff_lease VALUES (1, 1)
        ON CONFLICT (id) DO UPDATE SET term = outstaff_lease.term + 1 RETURNING term";
    const END_EARLIER: &str = "SELECT count(pg_terminate_backend(pid)) FROM pg_locks
        WHERE locktype = 'advisory' AND classid::bigint = $1 AND objid::bigint = $2 AND objsubid = 2
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

    sqlx::query(TABLE).execute(&mut *session).await?;
    let term = sqlx::query_scalar(NEXT).fetch_one(&mut *session).await?;
    loop {
        let left: i64 = sqlx::query_scalar(END_EARLIER).bind(OURS).bind(AT_WORK).fetch_one(&mut *session).await?;
        if left == 0 {
            return Ok(term);
        }
        sleep(Duration::from_millis(10)).await;
    }
}
