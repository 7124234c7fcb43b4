//! A disk that fills up, and then has room again.

use outstaff_fixtures::disk::SmallDisk;
use outstaff_fixtures::network::isolated;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, gate, round};
use serde_json::json;

use super::burst::{Human, hire, steps_taken};
use super::{assert_no_run_failed, setting, site, timed};
use crate::api::Api;

const ALL: u64 = u64::MAX;

/// Keeps the disk full, whatever is deleted meanwhile, until the log says this.
#[track_caller]
fn fill_until_logged(site: &Site, disk: &SmallDisk, words: &str) {
    site.until(&format!("the log says `{words}`"), || {
        disk.fill();
        site.read("up.log").contains(words).then_some(())
    });
}

/// Waits until nothing but the round at its gate is left to write to the disk, or to delete from it.
fn until_settled(site: &Site) {
    site.until_reached("go", 1);
    site.until("the vault is checked out", || site.path("state/agents/sam/work/MEMORY.md").exists().then_some(()));
}

#[test]
#[ignore = "needs `unshare`, `ip` and `mount`"]
fn a_round_that_meets_a_full_disk_goes_on_once_there_is_room_and_has_not_failed() {
    if !isolated() {
        return;
    }
    let site = site();
    let disk = SmallDisk::at(site.path("state"));
    let steps = [&gate("go"), "seq 1000", "head -c 2000000 /dev/zero > data", OPEN_A_PULL_REQUEST];
    site.team(json!({}), json!([round(json!({}), &steps)]));
    let _up = site.up();
    let key = site.file("Say hi", "sam");
    until_settled(&site);
    disk.fill();
    site.write("shop/long.txt", "word ".repeat(100_000));
    let refusal = site.refused(&["ticket", "create", "--title", "No room", "--body-file", "long.txt"]);
    assert!(refusal.contains("disk is full"), "{refusal}");
    site.write("shared/go", "");
    fill_until_logged(&site, &disk, "the round runs again once there is room");
    fill_until_logged(&site, &disk, "The office waits");
    site.until("`ost status` says why", || {
        disk.fill();
        site.run(&["status"]).err.contains("The office is waiting").then_some(())
    });

    disk.free(ALL);
    timed("From room on a full disk to a round's first command", || site.until_reached("go", 2));
    site.until_ticket(&key, "review", "ada");
    assert_eq!(site.ost(&["ticket", "list"]).as_array().unwrap().len(), 1);
    let first = site.run(&["transcript", "w1.1"]).succeeded();
    assert!(first.contains("seq 1000") && first.contains("No space left"), "no step is lost: {first}");
    site.ost(&["ledger", "verify"]);
    assert_no_run_failed(&site);
}

#[test]
#[ignore = "needs `unshare`, `ip` and `mount`"]
fn a_check_that_meets_a_full_disk_runs_again() {
    if !isolated() {
        return;
    }
    let site = site();
    let disk = SmallDisk::at(site.path("state"));
    let checks = json!([{ "name": "build", "run": format!("{}; head -c 2000000 /dev/zero > built", gate("go")) }]);
    site.team(
        json!({ "repos": [site.repo(json!({ "checks": checks }))] }),
        json!([round(json!({}), &[OPEN_A_PULL_REQUEST])]),
    );
    let _up = site.up();
    site.until_ticket(&site.file("Say hi", "sam"), "review", "ada");
    until_settled(&site);
    disk.fill();
    site.write("shared/go", "");
    fill_until_logged(&site, &disk, "a check runs again");

    disk.free(ALL);
    site.until("it passes", || site.run(&["pr", "checks", "1"]).out.contains("passed").then_some(()));
    assert_eq!(site.rounds(), ["sam assigned"]);
}

#[test]
#[ignore = "needs `unshare`, `ip` and `mount`"]
fn nothing_is_lost_or_doubled_by_a_disk_that_fills_at_random_moments_of_a_burst() {
    if !isolated() {
        return;
    }
    let (site, mut human, mut dice) =
        (site(), Human::default(), fastrand::Rng::with_seed(setting("OUTSTAFF_TEST_SEED", 1)));
    let disk = SmallDisk::at(site.path("state"));
    // A round whose failure is looked into only after room has come back does count as failed.
    hire(&site, json!({ "retry": { "base_minutes": 0, "max_failures": 100 } }));
    let mut up = site.up();
    for turn in 0..setting("OUTSTAFF_TEST_FILLS", 4) {
        let (api, enough) = (Api::of(&up), steps_taken(&site) + dice.usize(1..12));
        site.until("work goes on", || human.work(&api).filter(|()| steps_taken(&site) >= enough));
        let logged = site.read("up.log").len();
        site.until("something has found the disk full", || {
            disk.fill();
            let (is_refused, log) = (human.work(&api).is_none(), site.read("up.log"));
            (is_refused || log[logged..].contains("is full") || log[logged..].contains("No space")).then_some(())
        });
        if turn % 4 == 3 {
            up.kill();
            disk.free(ALL);
            up = site.up();
        }
        disk.free(ALL);
    }
    human.assert_nothing_is_lost_or_doubled(&site, &up);
}

#[test]
#[ignore = "needs `unshare`, `ip` and `mount`"]
fn a_start_with_too_little_room_says_so_and_leaves_nothing_in_the_way() {
    if !isolated() {
        return;
    }
    let site = site();
    let disk = SmallDisk::at(site.path("state"));
    site.team(json!({}), json!([round(json!({}), &[OPEN_A_PULL_REQUEST])]));
    disk.fill();
    let mut refusals = 0;
    // Each start gets a little further than the last, on what that one left.
    let _up = loop {
        let mut up = site.launch(&["up", "--port", "0", "--json"]);
        let has_ended = site.until("it has ended, or is up, or waits", || {
            let goes_on = site.read("up.out").contains(r#""event":"ready""#) || site.read("up.log").contains("waits");
            up.ended().map(|_| true).or(goes_on.then_some(false))
        });
        if !has_ended {
            disk.free(ALL);
            break site.until_ready(up);
        }
        let said = site.read("up.out");
        assert!(["No space left", "free space", "Out of diskspace"].iter().any(|cause| said.contains(cause)), "{said}");
        refusals += 1;
        disk.free(4096 * refusals);
    };
    assert!(refusals > 3);
    site.until_ticket(&site.file("Say hi", "sam"), "review", "ada");
    site.ost(&["ledger", "verify"]);
    assert_no_run_failed(&site);
}
