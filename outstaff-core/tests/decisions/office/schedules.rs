//! Schedules. The bed's clock starts on Friday 2027-01-15 at 08:00 UTC.

use std::sync::Arc;

use insta::assert_snapshot;
use outstaff_core::office::ScheduleView;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::team::Team;
use outstaff_core::time::{TimeZone, Timestamp};
use outstaff_core::work::HandBackStatus::{Blocked, Silent};
use outstaff_core::work::{Trigger, UsageWindow};

use super::bed::Flavour::BuiltIn;
use super::bed::{Bed, DAY, HOUR, MINUTE, SECOND, team};

fn with_schedule(keys: &str) -> Arc<Team> {
    team(BuiltIn, "sam kim", &format!("schedules: [{{ id: tidy, instruction: Tidy up., {keys} }}]"))
}

fn bed(keys: &str) -> Bed {
    Bed::unstarted(BuiltIn, with_schedule(keys)).started()
}

fn view(bed: &Bed) -> ScheduleView {
    bed.office.schedules(bed.place.now).remove(0)
}

fn firings(bed: &Bed) -> usize {
    bed.judged("schedule.due").len()
}

fn at(time: &str) -> Timestamp {
    Timestamp::read(time, Timestamp(0), TimeZone::UTC).unwrap()
}

#[test]
fn it_fires_on_the_minute_and_once_whenever_the_office_dies() {
    for moves in 0..12 {
        let mut bed = bed("cron: 0 9 * * *, person: sam");
        bed.wait(HOUR - SECOND);
        assert_eq!((firings(&bed), view(&bed).next), (0, Some(at("2027-01-15T09:00"))));
        bed.at_once(|bed| {
            bed.place.now = bed.place.now + SECOND;
            bed.crash();
            (0..moves).for_each(|_| _ = bed.step());
            bed.crash();
        });
        let offer = bed.offer("sam");
        assert_eq!((offer.trigger, offer.context.journal[0].text.as_str()), (Trigger::Scheduled, "Tidy up."));
        bed.hand_back("sam", Silent);
        bed.crash();
        bed.wait(HOUR);
        assert_eq!((firings(&bed), bed.work().len(), view(&bed).last), (1, 0, Some(at("2027-01-15T09:00"))));
    }
}

#[test]
fn downtime_is_caught_up_on_once_and_a_clock_that_goes_back_repeats_nothing() {
    let mut bed = bed("cron: 0 9 * * *, person: sam");
    bed.place.now = bed.place.now + 10 * DAY;
    bed.crash();
    bed.hand_back("sam", Silent);
    assert_eq!((firings(&bed), bed.work().len(), view(&bed).next), (1, 0, Some(at("2027-01-25T09:00"))));

    bed.place.now = bed.place.now - 3 * DAY;
    bed.crash();
    bed.wait(2 * DAY);
    assert_eq!(firings(&bed), 1);
}

#[test]
fn an_edit_misses_nothing_in_the_past_and_a_removed_schedule_is_forgotten() {
    let mut bed = bed("cron: 0 9 * * mon, person: sam");
    bed.wait(DAY);
    bed.crash_into(with_schedule("cron: 0 9 * * *, person: sam"));
    bed.crash_into(team(BuiltIn, "sam kim", ""));
    bed.wait(DAY);
    bed.crash_into(with_schedule("cron: 0 9 * * *, person: sam"));
    assert_eq!((firings(&bed), view(&bed).next), (0, Some(at("2027-01-17T09:00"))));
}

#[test]
fn nothing_piles_up_behind_open_work_or_a_blocked_round() {
    let mut bed = bed("cron: 0 * * * *, role: developer");
    bed.file("ada", "sam");
    bed.wait(4 * HOUR + MINUTE);
    let ScheduleView { skipped, open, .. } = view(&bed);
    assert_eq!((firings(&bed), skipped, open.unwrap().person.as_str()), (1, 3, "kim"));

    bed.hand_back("kim", Blocked);
    bed.wait(HOUR);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 active", "w3 kim scheduled schedule:tidy active"]);
    assert_eq!(view(&bed).skipped, 0);
}

#[test]
fn it_waits_while_the_subscription_is_nearly_used() {
    let mut bed = bed("cron: 10 8 * * *, person: sam");
    let window = UsageWindow { name: "five_hour".into(), utilization: 0.9, resets_at: Some(at("2027-01-15T08:20")) };
    bed.say("sam", AgentMessage::Usage { windows: vec![window] });
    bed.wait(15 * MINUTE);
    assert_eq!(bed.work(), ["w1 sam scheduled schedule:tidy queued"]);
    bed.wait(6 * MINUTE);
    assert!(bed.is_in_a_round("sam"));
}

#[test]
fn a_time_of_day_comes_once_a_day_across_both_changes_of_the_clocks_and_any_restart() {
    let mut told = String::new();
    for eve in ["2027-03-26T12:00", "2027-10-29T12:00"] {
        let mut bed = Bed::built_in();
        bed.place.now = at(eve);
        bed.crash_into(with_schedule("cron: 15 2 * * *, timezone: Europe/Madrid, person: sam"));
        for _ in 0..3 * 24 * 3 {
            bed.wait(20 * MINUTE);
            if bed.is_in_a_round("sam") {
                bed.hand_back("sam", Silent);
            }
            bed.crash();
        }
        let schedule = view(&bed).schedule;
        told.extend(bed.judged("schedule.due").iter().map(|trace| schedule.local_time(trace.event.at) + "\n"));
    }
    assert_snapshot!(told, @r"
    Sat 2027-03-27 02:15 CET
    Sun 2027-03-28 03:00 CEST
    Mon 2027-03-29 02:15 CEST
    Sat 2027-10-30 02:15 CEST
    Sun 2027-10-31 02:15 CEST
    Mon 2027-11-01 02:15 CET
    ");
}

#[test]
fn an_hourly_schedule_keeps_its_pace_through_them_and_an_impossible_day_never_comes() {
    let hourly = with_schedule("cron: 30 * * * *, timezone: Europe/Madrid, person: sam");
    for start in ["2027-03-27T22:30", "2027-10-30T22:30"].map(at) {
        let times = std::iter::successors(Some(start), |&last| hourly.schedules[0].next_after(last));
        assert_eq!(Vec::from_iter(times.take(6)), Vec::from_iter((0..6).map(|hours| start + hours * HOUR)));
    }
    assert_eq!(view(&bed("cron: 0 0 30 2 *, person: sam")).next, None);
}
