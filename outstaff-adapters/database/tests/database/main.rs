//! Opening, upgrading and refusing databases.

mod postgres;

use outstaff_database::{Database, Location, open};
use outstaff_fixtures::processes::{this_binary, this_test};
use outstaff_ports::PortError;
use sea_orm::{ConnectionTrait, DbErr, Statement, TryGetable};
use sea_orm_migration::{MigrationName, MigrationTrait, MigratorTrait, SchemaManager};

const STEPS: [(&str, &str); 3] = [
    ("1_notes", "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('first')"),
    ("2_more", "INSERT INTO notes VALUES ('second')"),
    ("3_broken", "INSERT INTO notes VALUES ('third'); INSERT INTO missing VALUES (1)"),
];

struct Step(usize);

impl MigrationName for Step {
    fn name(&self) -> &str {
        STEPS[self.0].0
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Step {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        manager.get_connection().execute_unprepared(STEPS[self.0].1).await.map(drop)
    }
}

struct Version<const N: usize>;

impl<const N: usize> MigratorTrait for Version<N> {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        (0..N).map(|at| Box::new(Step(at)) as _).collect()
    }
}

async fn value<T: TryGetable>(database: &Database, sql: &str) -> T {
    let row = database.query_one_raw(Statement::from_string(database.get_database_backend(), sql)).await.unwrap();
    row.unwrap().try_get_by_index(0).unwrap()
}

async fn notes(database: &Database) -> i64 {
    value(database, "SELECT count(*) FROM notes").await
}

#[tokio::test]
async fn a_database_is_created_durable_and_upgraded_with_its_rows() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("Ada's side projects?/100%/state.db");
    let at = Location::File(path.clone());
    open::<Version<1>>(&at).await.unwrap().close().await.unwrap();
    let database = open::<Version<2>>(&at).await.unwrap();
    assert!(path.is_file());
    assert_eq!(notes(&database).await, 2);
    assert_eq!(value::<String>(&database, "PRAGMA journal_mode").await, "wal");
    assert_eq!(value::<i64>(&database, "PRAGMA synchronous").await, 2);
}

#[tokio::test]
async fn an_upgrade_that_breaks_off_changes_nothing() {
    let scratch = tempfile::tempdir().unwrap();
    let at = Location::File(scratch.path().join("state.db"));
    open::<Version<1>>(&at).await.unwrap().close().await.unwrap();
    open::<Version<3>>(&at).await.unwrap_err();
    assert_eq!(notes(&open::<Version<1>>(&at).await.unwrap()).await, 1);
}

/// Writes more than SQLite's cache holds, so that some of it is on disk, and dies.
struct Fatal;

impl MigrationName for Fatal {
    fn name(&self) -> &str {
        "2_fatal"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Fatal {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let sql = "DELETE FROM notes; CREATE TABLE filler AS SELECT zeroblob(4000000); ALTER TABLE notes ADD more TEXT";
        manager.get_connection().execute_unprepared(sql).await?;
        rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL).unwrap();
        std::future::pending().await
    }
}

impl MigratorTrait for Fatal {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![Box::new(Step(0)), Box::new(Fatal)]
    }
}

#[tokio::test]
async fn an_upgrade_that_is_killed_halfway_is_rolled_back_and_can_be_made_again() {
    const DOOMED: &str = "OUTSTAFF_TEST_DOOMED_DATABASE";
    if let Some(path) = std::env::var_os(DOOMED) {
        open::<Fatal>(&Location::File(path.into())).await.unwrap();
    }
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("state.db");
    let at = Location::File(path.clone());
    open::<Version<1>>(&at).await.unwrap().close().await.unwrap();
    let killed = std::process::Command::new(this_binary()).args(this_test()).env(DOOMED, &path).output().unwrap();
    assert_eq!(killed.status.code(), None, "{killed:?}");
    assert!(scratch.path().join("state.db-wal").metadata().unwrap().len() > 1_000_000);
    let database = open::<Version<2>>(&at).await.unwrap();
    assert_eq!(notes(&database).await, 2);
    assert_eq!(value::<i64>(&database, "SELECT count(*) FROM sqlite_master WHERE name = 'filler'").await, 0);
}

#[tokio::test]
async fn a_newer_database_is_refused_untouched() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("state.db");
    let at = Location::File(path.clone());
    open::<Version<2>>(&at).await.unwrap().close().await.unwrap();
    let before = std::fs::read(&path).unwrap();
    let error = open::<Version<1>>(&at).await.unwrap_err();
    assert!(matches!(&error, PortError::NotSetUp(text) if text.contains("Upgrade Outstaff")), "{error}");
    assert!(std::fs::read(&path).unwrap() == before);
}

#[tokio::test]
async fn databases_in_memory_are_separate() {
    let (one, other) =
        (open::<Version<1>>(&Location::Memory).await.unwrap(), open::<Version<2>>(&Location::Memory).await.unwrap());
    assert_eq!((notes(&one).await, notes(&other).await), (1, 2));
}

#[test]
fn a_url_is_never_shown_with_its_password() {
    let at: Location = "postgresql://ada:hush@db.test/shop".parse().unwrap();
    assert_eq!(at.to_string(), "the PostgreSQL database db.test:5432/shop");
    assert!(!format!("{at:?}").contains("hush"));
    for url in ["mysql://ada:hush@db.test/shop", "postgres://ada:hush/x@db.test/shop", "sqlite://", "hush"] {
        let refusal = url.parse::<Location>().unwrap_err().to_string();
        assert!(refusal.contains("Write `postgres://") && !refusal.contains("hush"), "{refusal}");
    }
}
