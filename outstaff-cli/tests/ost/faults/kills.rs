//! SIGKILL at random moments.

use std::thread;
use std::time::{Duration, Instant};

use outstaff_fixtures::timing::{millis, percentiles};
use serde_json::json;

use super::burst::{Human, hire, steps_taken};
use super::{assert_no_run_failed, setting, site};
use crate::api::Api;

/// A moment is a number of steps and then a few milliseconds, so that a slow machine is killed in the same places.
#[test]
fn nothing_is_lost_or_doubled_by_kills_at_random_moments_of_a_burst() {
    let mut dice = fastrand::Rng::with_seed(setting("OUTSTAFF_TEST_SEED", 1));
    let (site, mut human, mut resumed) = (site(), Human::default(), Vec::new());
    hire(&site, json!({}));
    for kill in 0..setting("OUTSTAFF_TEST_KILLS", 10) {
        let (began, before) = (Instant::now(), steps_taken(&site));
        let up = site.launch(&["up", "--port", "0", "--json"]);
        if kill % 8 == 0 {
            thread::sleep(Duration::from_millis(dice.u64(..120)));
            up.kill();
            continue;
        }
        let up = site.until_ready(up);
        let api = Api::of(&up);
        thread::scope(|scope| {
            scope.spawn(|| {
                while human.work(&api).is_some() {
                    thread::sleep(Duration::from_millis(10));
                }
            });
            let after = |steps| site.until("work goes on", || (steps_taken(&site) > before + steps).then_some(()));
            after(0);
            resumed.push(millis(began.elapsed()));
            after(dice.usize(..20));
            thread::sleep(Duration::from_micros(dice.u64(..60_000)));
            up.kill();
        });
        site.ost(&["ledger", "verify"]);
    }
    human.assert_nothing_is_lost_or_doubled(&site, &site.up());
    assert_no_run_failed(&site);
    let longest = resumed.iter().copied().fold(0.0, f64::max);
    eprintln!("From `ost up` after a kill to a round's first command: {}, most {longest:.1} ms", percentiles(resumed));
}
