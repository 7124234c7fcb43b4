//! How long a team is without an office when its leader on PostgreSQL is killed.
//!
//! `cargo bench --workspace --bench takeover` prints the figures; `-- --quick` takes two kills. It starts a server of its
//! own, from Debian's package `postgresql`.

use std::time::Instant;

use outstaff_fixtures::postgres::OwnServer;
use outstaff_fixtures::site::{Site, person, round};
use outstaff_fixtures::timing::{millis, percentiles};
use serde_json::json;

fn main() {
    let kills = if std::env::args().any(|argument| argument == "--quick") { 2 } else { 20 };
    let (server, mut site) = (OwnServer::start(), Site::new(env!("CARGO_BIN_EXE_ost")));
    site.env.insert("OUTSTAFF_STORE_URL", server.url.clone().into());
    let people: Vec<_> = (0..10).map(|number| person(&format!("agent{number}"), "developer")).collect();
    site.team(json!({ "people": people }), json!([round(json!({}), &[r#"ost ticket move "$OUTSTAFF_TICKET" done"#])]));

    let (mut leader, mut ready, mut done) = (site.up(), Vec::new(), Vec::new());
    for _ in 0..kills {
        let standby = site.standby();
        let key = site.file("Filed just before", "agent0");
        let killed = Instant::now();
        leader.kill();
        leader = site.until_ready(standby);
        ready.push(millis(killed.elapsed()));
        site.until_ticket(&key, "done", "agent0");
        done.push(millis(killed.elapsed()));
    }
    println!("From a kill until the standby is ready with ten agents: {}", percentiles(ready));
    println!("Until the ticket that was filed just before is done: {}", percentiles(done));
}
