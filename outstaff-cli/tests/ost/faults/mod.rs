//! What machines, repositories and agents do to an office that is left alone.
//!
//! With `--nocapture`, the tests of kills, disks and clocks say how soon work went on.

mod agents;
mod burst;
mod clock;
mod field;
mod full_disk;
mod kills;
mod machines;
mod repositories;
mod stored;

use std::ffi::OsString;
use std::time::Instant;

use outstaff_fixtures::site::Site;
use outstaff_fixtures::timing::millis;

/// The one that `OUTSTAFF_TEST_OST` names, such as a release build, or else this build's.
fn ost() -> OsString {
    std::env::var_os("OUTSTAFF_TEST_OST").unwrap_or(crate::OST.into())
}

fn site() -> Site {
    Site::new(ost())
}

fn setting(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |number| number.parse().expect(variable))
}

/// Does something, and says how long that took.
fn timed<T>(what: &str, deed: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let outcome = deed();
    eprintln!("{what}: {:.0} ms", millis(began.elapsed()));
    outcome
}

#[track_caller]
fn assert_no_run_failed(site: &Site) {
    let entries = site.ost(&["ledger", "show", "--limit", "10000"]);
    let runs = entries.as_array().unwrap().iter().map(|it| &it["deed"]["run"]).filter(|run| run.is_object());
    let runs = Vec::from_iter(runs);
    assert!(!runs.is_empty());
    if let Some(run) = runs.iter().find(|run| run["state"] == "failed" || run["state"] == "stale") {
        let item = run["id"].as_str().unwrap().split('.').next().unwrap();
        panic!("{}\n{}", site.run(&["transcript", item]).out, site.run(&["work", "show", item]).out);
    }
}
