//! The store on SQLite.

use outstaff_core::office::{Books, Changes, Keep, Record};
use outstaff_ports::{Commit, PortError, Store};
use outstaff_store::SqlStore;
use sea_orm::{ConnectionTrait, Database};
use tempfile::TempDir;

struct OnDisk {
    store: SqlStore,
    folder: TempDir,
}

impl OnDisk {
    async fn new() -> Self {
        let folder = TempDir::with_prefix("Ada's state? ").unwrap();
        Self { store: SqlStore::open(&folder.path().join("office.db")).await.unwrap(), folder }
    }

    async fn reopen(&self) -> Result<SqlStore, PortError> {
        self.store.close().await;
        SqlStore::open(&self.folder.path().join("office.db")).await
    }
}

impl AsRef<dyn Store> for OnDisk {
    fn as_ref(&self) -> &(dyn Store + 'static) {
        &self.store
    }
}

outstaff_ports::store_contract!(OnDisk::new().await);
outstaff_ports::recall_contract!(OnDisk::new().await);

#[tokio::test]
async fn what_was_committed_is_there_after_reopening() {
    let disk = OnDisk::new().await;
    let (epoch, _) = disk.store.load().await.unwrap();
    let books = Record::Books(Books { items: 7, ..Books::default() });
    let changes = Changes { put: vec![(books.clone(), Keep::Live)], ..Changes::default() };
    disk.store.commit(&Commit { epoch, number: 1, changes }).await.unwrap();

    let (later, live) = disk.reopen().await.unwrap().load().await.unwrap();
    assert!(later > epoch);
    assert_eq!(live, [books]);
}

#[tokio::test]
async fn a_store_of_a_newer_version_is_refused() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("office.db");
    SqlStore::open(&path).await.unwrap().close().await;
    let raw = Database::connect(format!("sqlite://{}", path.display())).await.unwrap();
    raw.execute_unprepared("INSERT INTO office_migrations VALUES ('9999_from_the_future', 0)").await.unwrap();
    raw.close().await.unwrap();

    let refusal = SqlStore::open(&path).await.unwrap_err();
    assert!(matches!(&refusal, PortError::NotSetUp(why) if why.contains("Upgrade Outstaff")), "{refusal}");
}
