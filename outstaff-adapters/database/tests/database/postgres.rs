//! What only PostgreSQL has: TLS, and a lease.

use outstaff_database::{Lease, Location, Server, open};
use outstaff_fixtures::postgres::{authority, cut_lock, fresh_database, sql};
use outstaff_ports::contract::workplace::eventually;
use sea_orm::ConnectionTrait;

use crate::{Version, notes, value};

const WRITE: &str = "INSERT INTO notes VALUES ('late')";

fn server(url: &str) -> Server {
    let Ok(Location::Postgres(server)) = url.parse() else { panic!("{url}") };
    server
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_upgrade_is_whole_or_not_at_all_and_a_newer_database_is_refused() {
    let at = fresh_database().parse().unwrap();
    open::<Version<1>>(&at).await.unwrap();
    open::<Version<3>>(&at).await.unwrap_err();
    assert_eq!(notes(&open::<Version<1>>(&at).await.unwrap()).await, 1);
    assert_eq!(notes(&open::<Version<2>>(&at).await.unwrap()).await, 2);
    assert!(open::<Version<1>>(&at).await.unwrap_err().to_string().contains("Upgrade Outstaff"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_servers_certificate_is_checked_when_the_url_asks() {
    let url = format!("{}?sslmode=verify-full", fresh_database());
    let refusal = open::<Version<1>>(&url.parse().unwrap()).await.unwrap_err().to_string();
    assert!(refusal.contains("certificate"), "{refusal}");
    let vouched = format!("{url}&sslrootcert={}", authority().display());
    let database = open::<Version<1>>(&vouched.parse().unwrap()).await.unwrap();
    assert!(value::<bool>(&database, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()").await);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_holder_that_was_stopped_in_a_transaction_cannot_finish_it_or_begin_another() {
    // Nothing of a runtime moves outside `block_on`, as if its process were stopped.
    let [first, second] = [(); 2].map(|()| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());
    let url = fresh_database();
    let (lease, database, transaction) = first.block_on(async {
        let lease = Lease::take(&server(&url)).await.unwrap().unwrap();
        let database = open::<Version<1>>(&lease.location()).await.unwrap();
        let transaction = database.begin_write().await.unwrap();
        transaction.execute_unprepared(WRITE).await.unwrap();
        (lease, database, transaction)
    });
    assert!(second.block_on(Lease::take(&server(&url))).unwrap().is_none());
    // The server ends the silent session by itself.
    let _later = second.block_on(Lease::wait(&server(&url)));
    first.block_on(async move {
        transaction.commit().await.unwrap_err();
        database.execute_unprepared(WRITE).await.unwrap_err();
        lease.lost().raised().await;
    });
    assert_eq!(sql(&url, "SELECT text FROM notes"), "first");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_lease_outlasts_a_cut_that_nobody_took_advantage_of() {
    let url = fresh_database();
    let lease = Lease::take(&server(&url)).await.unwrap().unwrap();
    let database = open::<Version<1>>(&lease.location()).await.unwrap();
    let holder = "SELECT coalesce(max(pid), 0) FROM pg_locks JOIN pg_database d ON d.oid = database
        WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND datname = current_database()";
    let before: i32 = value(&database, holder).await;
    cut_lock(&url);
    eventually("the lease to be taken again", async || {
        Some(value::<i32>(&database, holder).await).filter(|now| ![0, before].contains(now))
    })
    .await;
    assert!(Lease::take(&server(&url)).await.unwrap().is_none());
    database.execute_unprepared(WRITE).await.unwrap();
    assert!(!lease.lost().is_raised());
}
