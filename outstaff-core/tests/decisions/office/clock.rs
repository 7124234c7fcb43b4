//! A clock that is set back holds nothing up.

use outstaff_core::event::Source;
use outstaff_core::office::ReadErrorKind;
use outstaff_core::work::HandBackStatus::Interrupted;

use super::bed::{Bed, HOUR, MINUTE};

fn set_back(bed: &mut Bed) {
    bed.place.now = bed.place.now - 5 * HOUR;
    bed.turn(false);
}

#[test]
fn queued_work_and_a_retry_do_not_wait_for_the_clock_to_catch_up() {
    for (has_failed, restarts) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut bed = Bed::built_in();
        bed.file("ada", "sam");
        if has_failed {
            bed.fail("sam");
        }
        set_back(&mut bed);
        if restarts {
            bed.crash();
        }
        if !has_failed {
            bed.hand_back("sam", Interrupted);
        }
        bed.wait(MINUTE);
        assert_eq!(bed.offer("sam").run.number, 2, "failed: {has_failed}, restarted: {restarts}");
    }
}

#[test]
fn an_outside_service_is_still_polled_also_after_an_outage() {
    for was_down in [false, true] {
        let mut bed = Bed::outside();
        if was_down {
            bed.take_down(Source::Tracker, ReadErrorKind::Outage(Some(MINUTE)));
            bed.wait(2 * MINUTE);
        }
        set_back(&mut bed);
        bed.bring_up(Source::Tracker);
        bed.file("ada", "sam");
        bed.wait(3 * MINUTE);
        assert!(bed.is_in_a_round("sam"), "down: {was_down}");
    }
}
