//! The store, on SQLite and again on PostgreSQL.

use outstaff_core::ids::Subject;
use outstaff_core::office::{Books, Changes, Keep, Record};
use outstaff_core::recall::{Moment, MomentKind, RecallQuery};
use outstaff_core::time::Timestamp;
use outstaff_fixtures::postgres;
use outstaff_ports::{Commit, PortError, Store};
use outstaff_store::{Location, SqlStore};
use sea_orm::{ConnectionTrait, Database};
use tempfile::TempDir;

struct OnDisk {
    store: SqlStore,
    location: Location,
    _folder: TempDir,
}

impl OnDisk {
    async fn new() -> Self {
        let folder = TempDir::with_prefix("Ada's state? ").unwrap();
        let location = match postgres::database_if_repeating() {
            Some(url) => url.parse().unwrap(),
            None => Location::File(folder.path().join("office.db")),
        };
        Self { store: SqlStore::open_at(&location).await.unwrap(), location, _folder: folder }
    }

    async fn reopen(&self) -> Result<SqlStore, PortError> {
        self.store.close().await;
        SqlStore::open_at(&self.location).await
    }
}

impl AsRef<dyn Store> for OnDisk {
    fn as_ref(&self) -> &(dyn Store + 'static) {
        &self.store
    }
}

outstaff_ports::store_contract!(OnDisk::new().await);
outstaff_ports::recall_contract!(OnDisk::new().await);

#[test]
#[ignore = "needs PostgreSQL"]
fn all_of_this_holds_on_postgres() {
    postgres::repeat_tests("");
}

#[tokio::test]
async fn a_record_may_be_put_twice_and_a_moment_may_hold_any_character() {
    let disk = OnDisk::new().await;
    let (epoch, _) = disk.store.load().await.unwrap();
    let books = |items| (Record::Books(Books { items, ..Books::default() }), Keep::Live);
    let moment = Moment {
        at: Timestamp(1),
        kind: MomentKind::Chat,
        owner: Some("sam".into()),
        item: None,
        subject: Subject::Conversation("dm\0".into()),
        who: Some("Ada\0".into()),
        text: "before\0after \u{1}\u{2} Ошибка—входа src/cart.rs".into(),
        url: None,
    };
    let changes = Changes { put: vec![books(1), books(2)], moments: vec![moment.clone()], ..Changes::default() };
    disk.store.commit(&Commit { epoch, number: 1, changes }).await.unwrap();
    assert_eq!(disk.store.load().await.unwrap().1, [books(2).0]);
    for term in ["after", "ошибка", "cart"] {
        let query = RecallQuery { terms: vec![term.into()], limit: 5, ..RecallQuery::default() };
        assert_eq!(disk.store.recall(&"sam".into(), &query).await.unwrap(), std::slice::from_ref(&moment), "{term}");
    }
}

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
