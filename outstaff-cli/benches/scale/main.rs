//! Every command, verb, route and page, and the library's entry points: on a new team, on one with 100,000 closed tickets
//! and a million events behind it, and with 1,000 people and 10,000 open tickets besides. It needs Linux and bash.
//!
//! After `--`: `--quick` for a tenth of those sizes; `--postgres`, under `fixtures/postgres.sh`; `--repository PATH` for
//! a new team on a clone of that repository.

mod commands;
#[path = "../past/mod.rs"]
mod past;
mod rounds;
mod sheet;
mod verbs;

use std::sync::Arc;
use std::time::Duration;

use outstaff_adapters::local::LocalAdapter;
use outstaff_adapters::script::ScriptAdapter;
use outstaff_adapters::store::{Location, SqlStore};
use outstaff_core::pipeline::Pipeline;
use outstaff_fixtures::footprint::{cpu_time, family, memory};
use outstaff_fixtures::postgres::fresh_database;
use outstaff_fixtures::site::{Site, Up, person};
use outstaff_ports::{Adapter, Store};
use serde_json::json;
use sheet::Sheet;

const SAMPLES: usize = 5;

const CLOSED: [&str; 5] = ["done", "done", "done", "done", "canceled"];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let has = |flag| std::env::args().any(|argument| argument == flag);
    let (tickets, people) = if has("--quick") { (10_000, 100) } else { (100_000, 1_000) };
    let repository = std::env::args().skip_while(|argument| argument != "--repository").nth(1);
    let site = project(repository.as_deref());
    let mut store = Location::File(site.path("state/office/office.db"));
    if has("--postgres") {
        let url = fresh_database();
        site.write("secrets/OUTSTAFF_STORE_URL", &url);
        store = url.parse().unwrap();
    }

    let mut sheets = vec![measure("new", &site, 10, &store).await];
    if repository.is_none() {
        file(&site, tickets, &CLOSED).await;
        past::add_events(&store, tickets, 9).await;
        sheets.push(measure("a long past", &site, 10, &store).await);
        file(&site, tickets / 10, &["backlog"]).await;
        sheets.push(measure("many people", &site, people, &store).await);
    }
    sheet::print(&sheets, &mut std::io::stdout());
    let mut failures = commands::missing(&sheets[0]);
    failures.extend(sheets.into_iter().flat_map(|sheet| sheet.failures));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

async fn file(site: &Site, tickets: usize, statuses: &[&str]) {
    let up = site.up();
    past::file_tickets(&past::client(&up), tickets, statuses).await;
    settle(&up);
}

fn project(repository: Option<&str>) -> Site {
    let ost = env!("CARGO_BIN_EXE_ost");
    let Some(repository) = repository else { return Site::new(ost) };
    let site = Site::bare(ost);
    site.git(&["clone", "--quiet", repository, "."]);
    site.git(&["branch", "--move", "--force", "main"]);
    site.git(&["remote", "remove", "origin"]);
    site
}

async fn measure(title: &'static str, site: &Site, people: usize, store: &Location) -> Sheet {
    eprintln!("{title}");
    let mut sheet = Sheet::new(title);
    let human = |name| json!({ "name": name, "identities": { "vcs": name, "tracker": name, "chat": name } });
    let team = json!({
        "humans": [human("ada"), human("bo")],
        "people": Vec::from_iter((0..people).map(|number| person(&format!("agent{number}"), "developer"))),
        "repos": [site.repo(json!({ "checks": [{ "name": "tests", "run": "echo Passed." }] }))],
    });
    site.team(team, rounds::script(site));

    let mut up = sheet.time("start: the first with this team", || site.up());
    sheet.time("start: until its chores are done", || settle(&up));
    for _ in 0..3 {
        sheet.time("stop", || drop(up));
        up = sheet.time("start: warm", || site.up());
        sheet.time("start: warm, until its chores are done", || settle(&up));
    }
    sheet.note("memory, in MiB", memory(up.pid()));

    site.ost(&["remote", "add"]);
    let samples = verbs::time(&mut sheet, site, &up).await;
    rounds::time(&mut sheet, site, &up).await;
    commands::time_routes(&mut sheet, site, &up, &samples).await;
    commands::time(&mut sheet, site, &samples);
    settle(&up);
    drop(up);
    commands::time_stopped(&mut sheet, site, store);
    library(&mut sheet, site, store).await;
    // The next size takes minutes, so what this one took is shown meanwhile.
    sheet::print(std::slice::from_ref(&sheet), &mut std::io::stderr());
    sheet
}

/// Returns once the office has rested for a moment.
fn settle(up: &Up) {
    loop {
        let before = cpu_time(up.pid());
        std::thread::sleep(Duration::from_millis(200));
        if cpu_time(up.pid()).saturating_sub(before) < Duration::from_millis(2) && family(up.pid()).len() == 1 {
            return;
        }
    }
}

/// What a host calls before an office runs. After that it has the queries and verbs, which the routes only wrap.
async fn library(sheet: &mut Sheet, site: &Site, location: &Location) {
    let source = site.read("shop/.outstaff/team.yaml");
    let adapters = [LocalAdapter::default().descriptor(), ScriptAdapter.descriptor()];
    for _ in 0..SAMPLES {
        let checked = sheet.time("library: team::check", || outstaff_core::team::check(&source, &adapters));
        sheet.time("library: Pipeline::new", || Pipeline::new(Arc::new(checked.team.unwrap())));
        let store = sheet.time_async("library: SqlStore::open_at", SqlStore::open_at(location)).await.unwrap();
        sheet.time_async("library: Store::load", store.load()).await.unwrap();
        store.close().await;
    }
}
