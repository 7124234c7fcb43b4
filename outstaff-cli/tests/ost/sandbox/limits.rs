//! A round's limits: memory, time, and nothing left running.

use outstaff_fixtures::processes::is_running;
use outstaff_fixtures::site::{Site, gate, round};
use serde_json::json;

use super::left_in;
use crate::site;

/// Leaves one process that ignores SIGTERM and, on Linux, one in a session of its own.
const LINGER: &str = r#"trap '' TERM; sleep 600 & pids=$!
    if [ "$(uname)" = Linux ]; then pids="$pids $(setsid sh -c 'sleep 600 >/dev/null & echo $!')"; fi
    echo "$pids" >> "$SHARED/pids""#;

fn first_left_running(site: &Site) -> bool {
    left_in(site, "pids").lines().next().unwrap().split(' ').any(is_running)
}

#[test]
fn nothing_of_a_round_runs_after_it() {
    let site = site();
    site.commit("linger.sh", LINGER);
    site.team(json!({}), json!([round(json!({}), &["sh linger.sh", &gate("go")])]));
    let _up = site.up();
    site.file("Linger", "sam");
    left_in(&site, "go.reached");
    assert!(first_left_running(&site));

    site.write("shared/go", "");
    site.until("the round is over", || site.is_quiet().then_some(()));
    assert!(!first_left_running(&site));
}

#[test]
fn a_round_is_ended_at_its_time_limit() {
    let site = site();
    site.commit("linger.sh", LINGER);
    let rounds = json!([round(json!({}), &["sh linger.sh; sleep 600"])]);
    site.team(json!({ "policies": { "run": { "timeout_minutes": 0.05 } } }), rounds);
    let _up = site.up();
    site.file("Never end", "sam");

    site.until("the round is cut short", || site.read("up.out").contains("time limit").then_some(()));
    assert!(!first_left_running(&site));
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_what_a_round_prints() {
    let site = site();
    let flood = "head -c 200000000 /dev/zero; yes | head -c 100000000 >&2";
    site.team(json!({}), json!([round(json!({}), &[&gate("before"), flood, &gate("after")])]));
    let up = site.up();
    let peak_kib = |after: &str| -> u64 {
        left_in(&site, after);
        let status = std::fs::read_to_string(format!("/proc/{}/status", up.pid())).unwrap();
        status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).unwrap().parse().unwrap()
    };
    site.file("Print", "sam");
    let before = peak_kib("before.reached");
    site.write("shared/before", "");

    assert!(peak_kib("after.reached") < before + 20_000);
}
