//! Opening, upgrading and refusing databases.

use outstaff_database::{in_memory, open};
use outstaff_ports::PortError;
use sea_orm::{ConnectionTrait, DatabaseConnection, DbBackend, DbErr, Statement, TryGetable};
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

async fn value<T: TryGetable>(database: &DatabaseConnection, sql: &str) -> T {
    let row = database.query_one_raw(Statement::from_string(DbBackend::Sqlite, sql)).await.unwrap();
    row.unwrap().try_get_by_index(0).unwrap()
}

async fn notes(database: &DatabaseConnection) -> i64 {
    value(database, "SELECT count(*) FROM notes").await
}

#[tokio::test]
async fn a_database_is_created_durable_and_upgraded_with_its_rows() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("Ada's side projects?/100%/state.db");
    open::<Version<1>>(&path).await.unwrap().close().await.unwrap();
    let database = open::<Version<2>>(&path).await.unwrap();
    assert!(path.is_file());
    assert_eq!(notes(&database).await, 2);
    assert_eq!(value::<String>(&database, "PRAGMA journal_mode").await, "wal");
    assert_eq!(value::<i64>(&database, "PRAGMA synchronous").await, 2);
}

#[tokio::test]
async fn an_upgrade_that_breaks_off_changes_nothing() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("state.db");
    open::<Version<1>>(&path).await.unwrap().close().await.unwrap();
    open::<Version<3>>(&path).await.unwrap_err();
    assert_eq!(notes(&open::<Version<1>>(&path).await.unwrap()).await, 1);
}

#[tokio::test]
async fn a_newer_database_is_refused_untouched() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("state.db");
    open::<Version<2>>(&path).await.unwrap().close().await.unwrap();
    let before = std::fs::read(&path).unwrap();
    let error = open::<Version<1>>(&path).await.unwrap_err();
    assert!(matches!(&error, PortError::NotSetUp(text) if text.contains("Upgrade Outstaff")), "{error}");
    assert!(std::fs::read(&path).unwrap() == before);
}

#[tokio::test]
async fn databases_in_memory_are_separate() {
    let (one, other) = (in_memory::<Version<1>>().await.unwrap(), in_memory::<Version<2>>().await.unwrap());
    assert_eq!((notes(&one).await, notes(&other).await), (1, 2));
}
