//! What a vault with nothing to sync adds to a round's start, on the real binary and the built-in forge.
//!
//! `cargo bench --workspace --bench vault [-- ROUNDS]`; 200 rounds unless it says otherwise. The agent times all that it
//! does for its vault before a round, and logs that. It prepares the worktree meanwhile, so a round waits at most so long.

use outstaff_fixtures::site::{Site, round};
use serde_json::json;

const WARM_UP: usize = 5;

fn main() {
    let rounds = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(200);
    let mut site = Site::new(env!("CARGO_BIN_EXE_ost"));
    site.env.insert("OUTSTAFF_LOG_LEVEL", "debug".into());
    site.team(json!({}), json!([round(json!({}), &[r#"ost ticket move "$OUTSTAFF_TICKET" done"#])]));
    let up = site.up();
    for number in 1..=WARM_UP + rounds {
        site.file("Nothing", "sam");
        // Looking sooner would take a core from what is being timed.
        std::thread::sleep(std::time::Duration::from_millis(50));
        site.until("the round is over", || (site.rounds().len() == number && site.is_quiet()).then_some(()));
    }
    drop(up);

    let log = site.read("up.log");
    let timings = log.lines().filter_map(|line| line.split_once("nothing to sync micros=")?.1.trim().parse().ok());
    let mut micros: Vec<u32> = timings.skip(WARM_UP).collect();
    assert!(micros.len() + WARM_UP >= rounds, "only {} rounds had nothing to sync", micros.len());
    micros.sort_unstable();
    let at = |rank: usize| f64::from(micros[(rank * micros.len()).div_ceil(100) - 1]) / 1000.0;
    println!(
        "a vault with nothing to sync, {} rounds: p50 {:.2} ms, p95 {:.2} ms, p99 {:.2} ms",
        micros.len(),
        at(50),
        at(95),
        at(99)
    );
}
