//! Merge rounds, and the checks on a merge commit.

use outstaff_core::event::Source;
use outstaff_core::office::ReadErrorKind::Forbidden;
use outstaff_core::office::{Level, Read};
use outstaff_core::protocol::PrRelation;
use outstaff_core::pull_request::CheckState::{self, Failed, Passed, Pending};
use outstaff_core::pull_request::ReviewState::{Approved, Commented};
use outstaff_core::work::HandBackStatus::{Blocked, Done, Silent};
use outstaff_core::work::WorkKind;

use super::bed::Flavour::BuiltIn;
use super::bed::{Bed, DAY, HOUR, MINUTE, check, pr};

fn merge_checks(bed: &mut Bed, checks: &[(&str, CheckState)]) {
    bed.change_pr(1, |pull| pull.merge_checks = checks.iter().map(|&(name, state)| check(name, state)).collect());
}

/// On outside services, a minute after ada merged `shop#1` and its `deploy` check started.
fn deploying() -> Bed {
    let mut bed = Bed::outside().with_a_delivery();
    merge_checks(&mut bed, &[("deploy", Pending)]);
    bed.merge("ada", 1);
    bed.wait(MINUTE);
    bed
}

/// Sam's `shop#1` and kim's `shop#2`, which agents may merge.
fn two_in_review() -> Bed {
    let mut bed = Bed::new(BuiltIn, "sam kim", "policies: { merge: { on_approval: true } }").with_a_delivery();
    bed.file("ada", "kim");
    bed.deliver("kim");
    bed
}

#[test]
fn a_merge_passes_once_no_check_has_started_for_two_minutes() {
    let mut bed = deploying();
    for checks in
        [&[("deploy", Passed)][..], &[("deploy", Passed), ("smoke", Pending)], &[("deploy", Passed), ("smoke", Passed)]]
    {
        merge_checks(&mut bed, checks);
        bed.wait(2 * MINUTE);
        bed.crash();
        assert_eq!(bed.ticket("ACME-1"), "review ada");
    }
    bed.wait(MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "done sam");
    bed.reads.clear();
    bed.wait(HOUR);
    assert!(!bed.reads.iter().any(|read| matches!(read, Read::MergeChecks(..))));
}

#[test]
fn a_check_that_never_ends_fails_the_merge_after_two_hours() {
    let mut bed = deploying();
    bed.wait(2 * HOUR - MINUTE);
    assert_eq!(bed.work(), [""; 0]);
    bed.wait(2 * MINUTE);
    assert_eq!(bed.feedback("sam"), ["deploy: did not finish in time"]);
}

#[test]
fn a_failed_merge_keeps_its_ticket_open_until_a_later_one_passes() {
    let mut bed = deploying();
    merge_checks(&mut bed, &[("deploy", Failed)]);
    bed.wait(2 * MINUTE);
    assert_eq!((bed.offer("sam").kind, bed.ticket("ACME-1")), (WorkKind::MergeChecksFailed, "active sam".into()));
    let fix = bed.deliver("sam");
    bed.crash();
    bed.merge("ada", fix);
    bed.wait(7 * MINUTE);
    assert_eq!((bed.ticket("ACME-1"), bed.judged("pr.merge_checks_failed").len()), ("done sam".into(), 1));
}

#[test]
fn a_failed_check_that_passes_on_a_later_commit_closes_the_ticket() {
    let mut bed = deploying();
    merge_checks(&mut bed, &[("deploy", Failed)]);
    bed.wait(2 * MINUTE);
    bed.hand_back("sam", Blocked);
    bed.place.tip_checks = vec![check("deploy", Passed)];
    bed.wait(2 * MINUTE);
    assert_eq!((bed.ticket("ACME-1"), bed.work().len()), ("done sam".into(), 0));
    assert!(bed.place.tickets[&"ACME-1".into()].comments.last().unwrap().body.contains("pass on tip"));
}

#[test]
fn checks_that_cannot_be_read_are_warned_of_and_not_followed_for_ever() {
    let mut bed = Bed::new(BuiltIn, "sam", "office: { poll_interval_seconds: 3600 }").with_a_delivery();
    bed.place.failing.insert(Read::MergeChecks(pr(1), "merge1".into()), Forbidden);
    bed.merge("ada", 1);
    assert!(bed.log(Level::Warn).contains("the checks on the merge of shop#1 could not be read"));
    bed.wait(15 * DAY);
    assert_eq!((bed.ticket("ACME-1"), bed.office.remembered().prs), ("review ada".into(), 0));
}

#[test]
fn a_merge_that_names_no_commit_or_that_only_a_rescan_finds_closes_the_ticket() {
    let mut bed = Bed::outside().with_a_delivery();
    bed.merge("ada", 1);
    bed.place.feeds.get_mut(&Source::Vcs).unwrap().pop();
    bed.change_pr(1, |pull| pull.pr.merge_commit = None);
    bed.crash();
    assert_eq!(bed.ticket("ACME-1"), "done sam");
}

#[test]
fn a_humans_pull_request_closes_the_ticket_as_its_last_worker() {
    let mut bed = Bed::in_review();
    bed.close_pr("ada", 1);
    let own = bed.open_pr("ada", "ACME-1");
    bed.merge("bob", own);
    assert_eq!(bed.ticket("ACME-1"), "done sam");
}

#[test]
fn a_merge_during_a_round_closes_the_ticket_and_the_hand_back_leaves_it_closed() {
    let mut bed = Bed::in_review();
    bed.review("ada", 1, Commented, &["A nit."]);
    bed.merge("ada", 1);
    bed.hand_back("sam", Done);
    assert_eq!((bed.ticket("ACME-1"), bed.work().len()), ("done sam".into(), 0));
}

#[test]
fn one_merge_runs_in_a_repository_and_the_next_starts_however_it_ends() {
    let endings: [fn(&mut Bed); 4] = [
        |bed| {
            bed.merge("sam", 1);
            bed.hand_back("sam", Done);
        },
        |bed| bed.hand_back("sam", Silent),
        |bed| bed.fail("sam"),
        |bed| {
            bed.disconnect("sam");
            bed.wait(10 * MINUTE);
        },
    ];
    for end in endings {
        let mut bed = two_in_review();
        bed.review("ada", 1, Approved, &[]);
        bed.review("ada", 2, Approved, &[]);
        bed.crash();
        assert_eq!(bed.work(), ["w3 sam merge shop#1 active", "w4 kim merge shop#2 queued"]);
        end(&mut bed);
        assert_eq!(bed.offer("kim").kind, WorkKind::Merge);
    }
}

#[test]
fn a_merge_round_is_told_what_else_goes_on_in_the_repository() {
    let mut bed = two_in_review();
    bed.open_pr_with("bob", |_| ());
    bed.open_pr_with("bob", |pr| pr.base_ref = "work/1".into());
    let earlier = bed.open_pr_with("bob", |_| ());
    bed.merge("bob", earlier);
    [1, 3].into_iter().for_each(|number| bed.change_pr(number, |pull| pull.files = vec!["hi.txt".into()]));
    bed.place.tip_checks = vec![check("deploy", Failed)];
    bed.review("ada", 1, Approved, &[]);

    let merge = bed.offer("sam").context.wake.merge.unwrap();
    let open: Vec<_> = merge.open.iter().map(|other| (other.id.number, other.relation)).collect();
    assert_eq!(open, [(4, PrRelation::StackedOnIt), (3, PrRelation::OverlappingFiles), (2, PrRelation::SameBase)]);
    assert_eq!((merge.recent_merges[0].id.number, merge.base_checks), (earlier, bed.place.tip_checks));
}
