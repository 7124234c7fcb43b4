//! Times `ost ledger verify` on a long ledger, and says how much memory it took.
//!
//! `cargo bench --workspace --bench ledger [-- ENTRIES]`; a million entries unless it says otherwise.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use outstaff_adapters::store::SqlStore;
use outstaff_core::ledger::{Deed, LedgerHead};
use outstaff_core::office::Changes;
use outstaff_core::time::Timestamp;
use outstaff_ports::{Commit, Store};
use serde_json::json;

const PER_COMMIT: u64 = 10_000;

/// One run for every two acts, as a team's work gives them.
fn deed(number: u64) -> Deed {
    let run = json!({
        "type": "run", "person": "sam", "subject": { "ticket": format!("ACME-{number}") },
        "run": {
            "id": format!("w{number}.1"), "runtime": "claude", "model": "sonnet", "startedAt": 0, "endedAt": 1,
            "state": { "handed_back": "done" }, "results": [{ "pr": format!("shop#{number}") }], "parts": 1,
            "usage": [{
                "model": "sonnet", "inputTokens": 1200, "outputTokens": 9000, "cacheReadTokens": 400_000,
                "cacheCreationTokens": 30_000, "costMicroUsd": 370_000,
            }],
        },
    });
    let act = json!({
        "type": "act", "person": "sam",
        "result": {
            "id": format!("office:agent.started:w{number}.1:start_marks_active"),
            "lines": [format!("moved ACME-{number} to active")],
        },
    });
    serde_json::from_value(if number.is_multiple_of(3) { run } else { act }).unwrap()
}

async fn fill(state: &Path, entries: u64) {
    let store = SqlStore::open(&state.join("office/office.db")).await.unwrap();
    let ((epoch, _), mut head) = (store.load().await.unwrap(), LedgerHead::default());
    for number in 1..=entries.div_ceil(PER_COMMIT) {
        let batch = head.length..entries.min(head.length + PER_COMMIT);
        let ledger = batch.map(|at| head.record(Timestamp(1_800_000_000_000), &deed(at))).collect();
        store.commit(&Commit { epoch, number, changes: Changes { ledger, ..Changes::default() } }).await.unwrap();
    }
    store.close().await;
}

/// How long it took, and the most memory that it was seen with, in KiB.
fn verify(state: &Path, entries: u64) -> (Duration, u64) {
    let (began, mut peak) = (Instant::now(), 0);
    let mut ost = Command::new(env!("CARGO_BIN_EXE_ost"));
    let mut child =
        ost.args(["ledger", "verify"]).env("OUTSTAFF_STATE_DIR", state).stdout(Stdio::piped()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let seen = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        peak = seen.unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
    let (took, said) = (began.elapsed(), String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap());
    assert!(said.contains(&format!("intact. Its head is {entries}:")), "{said}");
    (took, peak)
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let most = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(1_000_000);
    for entries in [most / 10, most] {
        let state = tempfile::tempdir().unwrap();
        fill(state.path(), entries).await;
        let (took, peak) = verify(state.path(), entries);
        println!("{entries} entries: verified in {took:.2?}, with at most {:.1} MiB", peak as f64 / 1024.0);
    }
}
