//! Whatever stops the office, nothing is lost or done twice.

use outstaff_fixtures::processes::is_running;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, gate, person, round};
use serde_json::json;

use crate::api::Api;
use crate::site;

#[test]
fn a_round_that_is_killed_again_and_again_runs_once_at_a_time_and_keeps_its_work() {
    let site = site();
    let steps = ["echo more >> draft.txt", &gate("go"), OPEN_A_PULL_REQUEST];
    site.team(json!({}), json!([round(json!({ "kind": "assigned" }), &steps)]));
    let mut up = site.up();
    let key = site.file("Take your time", "sam");
    for kills in 1..=3 {
        let shells = site.until_reached("go", kills);
        assert!(shells[..kills - 1].iter().all(|earlier| !is_running(earlier)), "there is never a second writer");
        up.kill();
        up = site.up();
    }
    site.until_reached("go", 4);
    assert!(up.interrupt().success());
    assert!(site.until_reached("go", 4).iter().all(|shell| !is_running(shell)));

    let _up = site.up();
    site.write("shared/go", "");
    let ticket = site.until_ticket(&key, "review", "ada");
    assert_eq!(site.ost(&["pr", "list"]).as_array().unwrap().len(), 1);
    assert_eq!(site.run(&["pr", "diff", "1"]).succeeded().matches("+more").count(), 5);
    let announced =
        ticket["comments"].as_array().unwrap().iter().filter(|it| it["body"] == "shop#1 is open for review.");
    assert!(announced.count() <= 1);
}

#[test]
fn every_acknowledged_ticket_survives_a_kill_in_a_burst() {
    let site = site();
    let people: Vec<_> = ["sam", "kim", "lee"].iter().map(|handle| person(handle, "developer")).collect();
    let steps =
        [r#"ost ticket comment "$OUTSTAFF_TICKET" "Looked at it.""#, r#"ost ticket move "$OUTSTAFF_TICKET" done"#];
    site.team(json!({ "people": people }), json!([round(json!({}), &steps)]));
    for _ in 0..3 {
        let up = site.up();
        let api = Api::of(&up);
        for assignee in ["sam", "kim", "lee"].iter().cycle().take(8) {
            api.verb("ticket_create", json!({ "title": "One of many", "assignee": assignee }));
        }
        up.kill();
    }
    let _up = site.up();
    for number in 1..=24 {
        let ticket = site.until_ticket(&format!("ACME-{number}"), "done", ["sam", "kim", "lee"][(number - 1) % 8 % 3]);
        assert_eq!(ticket["comments"].as_array().unwrap().len(), 1, "{ticket:#}");
    }
}

#[test]
fn canceling_a_ticket_ends_its_round() {
    let site = site();
    site.team(
        json!({}),
        json!([round(json!({ "title": "Never" }), &[&gate("go")]), round(json!({}), &[OPEN_A_PULL_REQUEST])]),
    );
    let _up = site.up();
    let (first, second) = (site.file("Never mind", "sam"), site.file("This instead", "sam"));
    let shell = site.until_reached("go", 1).remove(0);
    site.ost(&["ticket", "move", &first, "canceled"]);
    site.until_ticket(&second, "review", "ada");
    assert!(!is_running(&shell));
    assert_eq!(site.ost(&["ticket", "show", &first])["status"], "canceled");
    assert_eq!(site.ost(&["work", "show", "w1"])["status"], "canceled");
}

#[test]
fn a_pause_and_a_queues_order_outlast_a_kill() {
    let site = site();
    site.team(
        json!({}),
        json!([round(json!({}), &[r#"echo "$OUTSTAFF_TICKET" >> "$SHARED/order""#, OPEN_A_PULL_REQUEST])]),
    );
    let up = site.up();
    site.ost(&["pause"]);
    let keys = ["One", "Two", "Three", "Four"].map(|title| site.file(title, "sam"));
    site.until("all are queued", || site.ost(&["work"])[3].is_object().then_some(()));
    site.ost(&["work", "move", "w3", "--before", "w1"]);
    site.ost(&["ticket", "assign", &keys[1], "ada"]);
    up.kill();

    let _up = site.up();
    assert_eq!(site.ost(&["roster"])["people"][0]["paused"], true);
    assert!(site.run(&["explain", &keys[0]]).succeeded().ends_with("w1 of sam is queued: paused"));
    site.ost(&["pause", "sam"]);
    assert!(site.run(&["resume"]).succeeded().contains("but for sam"));
    site.ost(&["resume", "sam"]);
    site.until_ticket(&keys[3], "review", "ada");
    assert_eq!(site.read("shared/order"), "ACME-3\nACME-1\nACME-4\n", "what Ada took back is not started");
}

#[test]
fn an_office_can_be_stopped_while_it_is_starting() {
    let mut site = site();
    site.team(json!({}), json!([]));
    let path = std::env::var("PATH").unwrap();
    let gate = format!("SHARED=\"{}\"; {}", site.path("shared").display(), gate("go"));
    site.write("bin/git", format!("#!/bin/sh\n{gate}\nPATH='{path}' exec git \"$@\"\n"));
    std::fs::set_permissions(site.path("bin/git"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    site.env.insert("PATH", format!("{}:{path}", site.path("bin").display()).into());

    let mut up = site.ost_command(&["up", "--port", "0"]).spawn().unwrap();
    site.until_reached("go", 1);
    assert!(site.refused(&["status"]).starts_with("office.starting"));
    assert_eq!(site.ost(&["down"])["stopped"], true);
    assert!(up.wait().unwrap().success());
}

/// A child has all of its parent's descriptors from its fork until its exec, and the parent may end in between.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the right to take a child's descriptors"]
fn an_office_starts_while_something_still_has_the_last_ones_files_open() {
    use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

    let site = site();
    site.team(json!({}), json!([]));
    let up = site.up();
    let process = pidfd_open(Pid::from_raw(up.pid().cast_signed()).unwrap(), PidfdFlags::empty()).unwrap();
    let open = std::fs::read_dir(format!("/proc/{}/fd", up.pid())).unwrap().flatten().map(|entry| entry.path());
    let is_locked = |file: std::path::PathBuf| file.ends_with("office/lock") || file.ends_with("running.json");
    let inherited = Vec::from_iter(open.filter(|link| link.read_link().is_ok_and(is_locked)).map(|link| {
        let number = link.file_name().unwrap().to_str().unwrap().parse().unwrap();
        pidfd_getfd(&process, number, PidfdGetfdFlags::empty()).unwrap()
    }));
    assert_eq!(inherited.len(), 2);
    up.kill();
    site.ost(&["up", "--detach", "--port", "0"]);
    assert_eq!(site.ost(&["down"])["stopped"], true);
}
