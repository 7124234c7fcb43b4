//! When checks are asked for, and what is kept of them.

use outstaff_core::doctor::{Check, CheckStatus, Scope, StoredCheck};
use outstaff_core::office::{Input, Level};
use outstaff_core::protocol::AgentMessage;
use outstaff_core::time::TimeZone;

use super::bed::Flavour::BuiltIn;
use super::bed::{Bed, DAY, HOUR, MINUTE, SECOND, team};

/// Sam's office, two hours east of Greenwich, once it has asked for its first checks.
fn started(yaml: &str) -> Bed {
    let mut bed = Bed::unstarted(BuiltIn, team(BuiltIn, "sam", yaml));
    bed.office.plan_checkups(TimeZone::fixed(jiff::tz::offset(2)));
    let mut bed = bed.started();
    assert!(bed.examinations.is_empty());
    bed.wait(3 * SECOND);
    bed.log(Level::Debug);
    bed
}

fn git(works: bool) -> Vec<Check> {
    vec![if works { Check::pass("git", "Found.") } else { Check::fail("git", "Missing.", "Install it.") }]
}

fn answer(bed: &mut Bed, office: bool, sam: bool) {
    bed.input(Input::Examined { checks: git(office) });
    bed.say("sam", AgentMessage::DoctorReport { checks: git(sam) });
}

/// How often the office and Sam were asked.
fn asked(bed: &Bed) -> (usize, usize) {
    (bed.examinations.len(), bed.agents[&"sam".into()].checkups)
}

fn stored(bed: &Bed, scope: &str, name: &str) -> Option<StoredCheck> {
    bed.office.health().doctor.into_iter().find(|it| it.scope.to_string() == scope && it.check.name == name)
}

#[test]
fn checks_that_pass_are_made_again_at_the_local_time_of_day() {
    let mut bed = started("");
    answer(&mut bed, true, true);
    bed.wait(20 * HOUR - MINUTE);
    assert_eq!(asked(&bed), (1, 1));
    bed.wait(MINUTE);
    assert_eq!((asked(&bed), bed.examinations[1].to_string()), ((2, 2), "2027-01-16 04:00:00 UTC".into()));
}

#[test]
fn only_a_scope_that_does_not_pass_is_tried_again_and_its_first_sighting_is_kept() {
    let mut bed = started("");
    answer(&mut bed, false, true);
    let first = bed.place.now;
    bed.wait(15 * MINUTE);
    bed.input(Input::Examined { checks: git(false) });
    let failing = stored(&bed, "office", "git").unwrap();
    assert_eq!((asked(&bed), failing.first_seen, failing.last_seen), ((2, 1), first, bed.place.now));
    assert_eq!(bed.log(Level::Warn), "Error doctor: office's check git fails: Missing. Install it.\n");
    assert!(bed.office.health().ok);

    bed.wait(15 * MINUTE);
    bed.input(Input::Examined { checks: git(true) });
    assert_eq!(stored(&bed, "office", "git").unwrap().first_seen, bed.place.now);
    bed.wait(HOUR);
    assert_eq!(asked(&bed), (3, 1));
}

#[test]
fn retries_can_be_turned_off() {
    let mut bed = started("office: { doctor: { retry_minutes: 0 } }");
    answer(&mut bed, false, false);
    bed.wait(DAY / 2);
    assert_eq!(asked(&bed), (1, 1));
}

#[test]
fn a_run_under_way_is_joined_and_one_that_never_ends_fails() {
    let mut bed = started("");
    bed.office.check_up(bed.place.now).unwrap();
    bed.input(Input::Examined { checks: git(true) });
    assert_eq!((asked(&bed), bed.office.is_checking_up()), ((1, 1), true));

    bed.wait(MINUTE);
    assert!(!bed.office.is_checking_up() && stored(&bed, "sam", "doctor").unwrap().has_failed());
    bed.wait(15 * MINUTE);
    bed.say("sam", AgentMessage::DoctorReport { checks: git(true) });
    assert_eq!((asked(&bed), stored(&bed, "sam", "doctor")), ((1, 2), None));
}

#[test]
fn an_absent_agent_is_not_waited_for_and_is_asked_when_it_is_back() {
    let mut bed = started("");
    bed.disconnect("sam");
    bed.input(Input::Examined { checks: git(true) });
    assert!(!bed.office.is_checking_up());
    assert_eq!(stored(&bed, "office", "agents").unwrap().check.status, CheckStatus::Warn);
    bed.connect("sam");
    bed.wait(3 * SECOND);
    assert_eq!(asked(&bed), (1, 2));
}

#[test]
fn results_outlast_a_restart_and_go_with_their_agent() {
    let mut bed = started("");
    answer(&mut bed, true, false);
    let before = bed.office.health().doctor;
    bed.crash();
    assert_eq!(bed.office.health().doctor, before);
    bed.crash_into(team(BuiltIn, "kim", ""));
    bed.crash_into(team(BuiltIn, "sam", ""));
    assert!(bed.office.health().doctor.iter().all(|it| it.scope == Scope::Office));
}
