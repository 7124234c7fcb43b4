//! What a poll costs.

use outstaff_http::counted;
use tracing::Level;

use crate::Server;

#[tokio::test]
async fn a_poll_logs_its_own_requests_and_how_many_found_no_change() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().with_max_level(Level::DEBUG).with_writer(log.reopen().unwrap());
    let _logging = tracing::subscriber::set_default(subscriber.finish());
    let (polled, other) =
        (Server::start(&[(200, &[], "[]"), (304, &[], "")]).await, Server::start(&[(200, &[], "")]).await);
    let (polled, other) = (polled.service(), other.service());

    let poll = async {
        for _ in 0..2 {
            polled.get(&["pulls"]).send().await.unwrap();
        }
    };
    tokio::join!(counted("vcs", poll), other.get(&["user"]).send()).1.unwrap();
    let log = std::fs::read_to_string(log.path()).unwrap();
    assert!(log.contains("intake: polled vcs requests=2 unchanged=1"), "{log}");
}
