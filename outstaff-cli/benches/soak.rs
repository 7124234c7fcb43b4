//! 50,000 rounds in one `ost up`. It fails if anything grows but the records. `-- --quick` runs 2,000. It needs Linux.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use outstaff_adapters::web::ApiClient;
use outstaff_fixtures::footprint::{descriptors, family, memory};
use outstaff_fixtures::site::{Ran, Site, person, round};
use outstaff_fixtures::timing::percentile;
use outstaff_ports::{OfficeQueries, VerbRunner};
use serde_json::json;

const AGENTS: usize = 10;
const BURST: usize = 200;
const READINGS: usize = 10;

/// Long enough for the vaults to be pushed, and for the spare threads and connections to end.
const SETTLE: Duration = Duration::from_secs(12);

/// How much the median of the later half of the readings may be of the earlier half's.
const FLAT: f64 = 1.1;

const FOLDERS: [&str; 5] = ["state/office", "state/workplace", "state/transcripts", "state/agents", "tmp"];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let rounds = if std::env::args().any(|argument| argument == "--quick") { 2_000 } else { 50_000 };
    let mut site = Site::new(env!("CARGO_BIN_EXE_ost"));
    site.write("tmp/kept", "");
    site.env.insert("TMPDIR", site.path("tmp").into());
    let people = Vec::from_iter((0..AGENTS).map(|number| person(&format!("agent{number}"), "developer")));
    site.team(json!({ "people": people }), json!([round(json!({}), &[r#"ost ticket move "$OUTSTAFF_TICKET" done"#])]));
    let up = site.up();
    let office = ApiClient::new(&up.url, up.token.as_str().into()).unwrap();

    let mut readings = Vec::new();
    for reading in 1..=READINGS {
        let (began, count) = (Instant::now(), rounds / READINGS);
        for _ in 0..count / BURST {
            burst(&office).await;
        }
        let rate = count as f64 / began.elapsed().as_secs_f64();
        tokio::time::sleep(SETTLE).await;
        let disk = BTreeMap::from(FOLDERS.map(|folder| (folder, disk_use(&site, &site.path(folder)))));
        let levels = BTreeMap::from([
            ("MiB of memory", memory(up.pid())),
            ("descriptors", descriptors(up.pid()) as f64),
            ("processes", family(up.pid()).len() as f64),
            ("temporary files", disk["tmp"].1 as f64),
        ]);
        println!("{} rounds, {rate:.0} a second: {levels:.0?}; (KiB, files) {disk:?}", reading * count);
        readings.push(levels);
    }
    let (earlier, later) = readings.split_at(READINGS / 2);
    for name in readings[0].keys() {
        let [before, after] =
            [earlier, later].map(|half| percentile(&Vec::from_iter(half.iter().map(|it| it[name])), 50));
        assert!(after <= before * FLAT, "the {name} grew from {before} to {after}");
    }
    assert_eq!(site.rounds().len(), rounds, "each ticket runs once");
    assert_eq!(site.ost(&["ticket", "list", "--status", "open"]), json!([]));
    site.ost(&["ledger", "verify"]);
}

async fn burst(office: &ApiClient) {
    let file = async |number: usize| {
        let options = json!({ "title": format!("Ticket {number}"), "assignee": format!("agent{}", number % AGENTS) });
        office.run("ticket_create", options, None).await.unwrap();
    };
    stream::iter(0..BURST).map(file).buffer_unordered(8).count().await;
    let open = json!({ "status": "open", "limit": 1 });
    while office.run("ticket_list", open.clone(), None).await.unwrap().data != json!([])
        || !office.items(None).await.unwrap().is_empty()
    {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

fn disk_use(site: &Site, folder: &Path) -> (u64, u64) {
    let total = |unit| {
        let printed = Ran::of(site.command("du").args(["--summarize", unit]).arg(folder)).out;
        printed.split('\t').next().unwrap().parse().unwrap()
    };
    (total("-k"), total("--inodes"))
}
