//! A clock that jumps, and a laptop that sleeps.

use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, gate, person, round};
use outstaff_fixtures::wall_clock::WallClock;
use serde_json::json;

use super::burst::{Human, hire, steps_taken};
use super::{assert_no_run_failed, site, timed};
use crate::api::Api;

#[test]
#[ignore = "needs `faketime`"]
fn a_nights_sleep_times_nothing_out_and_a_missed_schedule_fires_once() {
    let mut site = site();
    let mut clock = WallClock::of(&mut site);
    // Its next time is half a day away, whenever this runs.
    let cron =
        jiff::Timestamp::now().checked_add(jiff::SignedDuration::from_hours(12)).unwrap().strftime("%M %H * * *");
    let team = json!({
        "repos": [site.repo(json!({ "checks": [{ "name": "build", "run": gate("check") }] }))],
        "people": [person("sam", "developer"), person("kim", "developer")],
        "policies": { "run": { "stale_after_minutes": 60 } },
        "schedules": [{ "id": "tidy", "cron": cron.to_string(), "person": "kim", "instruction": "Tidy up." }],
    });
    let rounds = [
        round(json!({ "kind": "assigned" }), &[OPEN_A_PULL_REQUEST, &gate("go")]),
        round(json!({ "kind": "scheduled" }), &[&gate("tidy")]),
    ];
    site.team(team, json!(rounds));
    let up = site.up();
    let key = site.file("Take your time", "sam");
    site.until_reached("go", 1);
    site.until_reached("check", 1);

    // The first sleep ends just as the round would count as silent.
    for hours in [1, 60] {
        assert_eq!(site.ost(&["work"]).as_array().unwrap().len(), 1);
        up.freeze();
        clock.jump(hours);
        up.wake();
    }
    timed("From waking to the first command of a round that came due", || site.until_reached("tidy", 1));
    ["tidy", "go", "check"].iter().for_each(|gate| site.write(&format!("shared/{gate}"), ""));
    site.until("the check passes", || site.run(&["pr", "checks", "1"]).out.contains("passed").then_some(()));
    site.until_ticket(&key, "review", "ada");
    assert_eq!(site.rounds(), ["sam assigned", "kim scheduled"]);
    assert!(!site.read("up.log").contains("lost the office"), "{}", site.read("up.log"));
    site.ost(&["ledger", "verify"]);
    assert_no_run_failed(&site);
}

#[test]
#[ignore = "needs `faketime`"]
fn a_clock_that_is_set_back_holds_up_neither_the_queue_nor_a_wake_that_is_held() {
    let mut site = site();
    let mut clock = WallClock::of(&mut site);
    let rounds = [
        round(json!({ "title": "First" }), &[&gate("first"), OPEN_A_PULL_REQUEST]),
        round(json!({}), &[&gate("later"), OPEN_A_PULL_REQUEST]),
    ];
    site.team(json!({ "pipeline": { "wake": { "coalesce_seconds": 1 } } }), json!(rounds));
    let _up = site.up();
    let keys = ["First", "Second"].map(|title| site.file(title, "sam"));
    site.until("both are queued", || site.ost(&["work"])[1].is_object().then_some(()));
    clock.jump(-5);
    site.until_reached("first", 1);
    clock.jump(-5);
    site.write("shared/first", "");
    timed("From the end of a round, on a clock set back, to the next one's first command", || {
        site.until_reached("later", 1)
    });
    site.write("shared/later", "");
    keys.iter().for_each(|key| _ = site.until_ticket(key, "review", "ada"));
    assert_no_run_failed(&site);
}

#[test]
#[ignore = "needs `faketime`"]
fn nothing_is_lost_or_doubled_by_a_clock_that_jumps_both_ways_in_a_burst() {
    let (mut site, mut human) = (site(), Human::default());
    let mut clock = WallClock::of(&mut site);
    hire(&site, json!({}));
    let up = site.up();
    let api = Api::of(&up);
    for hours in [3, -30, 24 * 40, -24 * 41, 1] {
        let enough = steps_taken(&site) + 7;
        site.until("work goes on", || human.work(&api).filter(|()| steps_taken(&site) >= enough));
        clock.jump(hours);
    }
    human.assert_nothing_is_lost_or_doubled(&site, &up);
    assert_no_run_failed(&site);
}

#[test]
#[ignore = "needs `faketime`"]
fn a_team_of_five_that_is_idle_for_a_week_starts_spends_and_traces_nothing() {
    let mut site = site();
    let mut clock = WallClock::of(&mut site);
    let roles = [("sam", "developer"), ("kim", "developer"), ("lee", "developer"), ("rae", "reviewer"), ("pia", "pm")];
    site.team(
        json!({ "people": roles.map(|(handle, role)| person(handle, role)) }),
        json!([round(json!({}), &["true"])]),
    );
    let up = site.up();
    let api = Api::of(&up);
    for _ in 0..7 * 8 {
        clock.jump(3);
        // To answer, the office looks at the time, and does all that has come due.
        assert_eq!(api.text("/api/items"), (200, "[]".to_owned()));
    }
    assert_eq!(site.rounds(), [""; 0]);
    assert_eq!(site.ost(&["explain", "--recent", "10"]), json!([]));
    assert_eq!(crate::ledger::deeds(&site, "run").len(), 0, "only a run spends anything");
}
