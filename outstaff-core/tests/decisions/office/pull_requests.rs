//! Links, drafts, checks, conflicts, stacks and rescans.

use insta::assert_snapshot;
use outstaff_core::event::Happening;
use outstaff_core::office::ReadErrorKind::Forbidden;
use outstaff_core::office::{Level, Read};
use outstaff_core::pull_request::CheckState::{Failed, Passed, Pending};
use outstaff_core::pull_request::Mergeability::{Behind, Conflicted, Unknown};
use outstaff_core::work::HandBackStatus::Done;
use outstaff_core::work::{ItemStatus, WorkKind};

use super::bed::Flavour::{BuiltIn, Outside};
use super::bed::{Bed, HOUR, MINUTE, check, pr, team};

#[test]
fn a_pull_request_belongs_to_the_first_known_ticket_that_it_names() {
    let mut bed = Bed::new(BuiltIn, "sam", r#"repos: [{ name: shop, url: ., ticket_link: ["For {key}"] }]"#);
    for _ in 0..3 {
        bed.file("ada", "ada");
    }
    let texts = [
        ("feat/acme-1", "ACME-2", "Closes ACME-3"),
        ("utf-8", "ACME-2", "Closes ACME-3"),
        ("work", "ACME-9", "fixes acme-3"),
        ("work", "Hi", "For ACME-1"),
        ("work", "Hi", "Like ACME-1"),
    ];
    for (branch, title, body) in texts {
        bed.open_pr_with("bob", |pr| (pr.head_ref, pr.title, pr.body) = (branch.into(), title.into(), body.into()));
    }
    let log = bed.log(Level::Info);
    assert_snapshot!(log.lines().filter(|line| line.contains("linked")).collect::<Vec<_>>().join("\n"), @r"
    Info work state: linked shop#1 to ACME-1 by its branch
    Info work state: linked shop#2 to ACME-2 by its title
    Info work state: linked shop#3 to ACME-3 by its keyword
    Info work state: linked shop#4 to ACME-1 by its pattern
    ");
}

#[test]
fn a_later_link_is_raised_once_and_an_unknown_key_is_asked_for_once() {
    let mut bed = Bed::outside();
    bed.open_pr("sam", "ACME-1");
    bed.wait(HOUR);
    assert_eq!(bed.reads.iter().filter(|read| matches!(read, Read::Ticket(_))).count(), 1);
    bed.file("ada", "ada");
    bed.wait(HOUR);
    assert_eq!(bed.judged("pr.linked").len(), 1);
}

#[test]
fn a_draft_counts_as_opened_once_when_it_is_first_ready() {
    let mut bed = Bed::new(Outside, "sam rae:reviewer", "");
    bed.file("ada", "ada");
    bed.open_pr_with("sam", |pr| (pr.title, pr.draft) = ("ACME-1".into(), true));
    bed.wait(2 * MINUTE);
    assert_eq!((bed.ticket("ACME-1"), bed.work().len()), ("ready ada".into(), 0));
    for _ in 0..2 {
        bed.on_pr(Some("sam"), Happening::PrOpened { pr: pr(1) }, |pull| pull.pr.draft = false);
        bed.wait(10 * MINUTE);
    }
    assert_eq!((bed.ticket("ACME-1"), bed.store.item(1).wakes.events.len()), ("review ada".into(), 1));
    assert_eq!(bed.log(Level::Info).matches("recorded vcs pr.opened").count(), 3);
}

#[test]
fn what_a_poll_finds_wakes_the_author_once_for_each_head() {
    let troubles: [(fn(&mut Bed), _); 3] = [
        (|bed| bed.checks_end(1, Failed), WorkKind::CiFailed),
        (|bed| bed.change_pr(1, |pull| pull.pr.mergeability = Conflicted), WorkKind::Rebase),
        (|bed| bed.change_pr(1, |pull| pull.pr.mergeability = Behind), WorkKind::Rebase),
    ];
    for (trouble, kind) in troubles {
        let mut bed = Bed::outside().with_a_delivery();
        for _ in 0..2 {
            trouble(&mut bed);
            bed.wait(2 * MINUTE);
            assert_eq!((bed.offer("sam").kind, bed.ticket("ACME-1")), (kind, "active sam".into()));
            bed.hand_back("sam", Done);

            bed.change_pr(1, |pull| (pull.pr.mergeability, pull.pr.checks) = (Unknown, vec![check("test", Pending)]));
            bed.wait(MINUTE);
            trouble(&mut bed);
            bed.crash();
            bed.wait(5 * MINUTE);
            assert_eq!(bed.work(), [""; 0]);
            bed.push(1);
        }
    }
}

#[test]
fn checks_that_failed_before_the_office_looked_count_only_on_a_new_pull_request() {
    let open = |bed: &mut Bed| bed.open_pr_with("sam", |pr| pr.checks = vec![check("test", Failed)]);
    let mut bed = Bed::unstarted(Outside, team(Outside, "sam", ""));
    open(&mut bed);
    let mut bed = bed.started();
    open(&mut bed);
    bed.wait(HOUR);
    assert_eq!(bed.work(), ["w1 sam ci_failed shop#2 active"]);
}

#[test]
fn a_stack_of_two_lands() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.open_pr("sam", "ACME-1");
    bed.open_pr_with("sam", |pr| (pr.title, pr.base_ref) = ("ACME-1 Say more".into(), "work/1".into()));
    bed.hand_back("sam", Done);
    bed.story();
    bed.merge("ada", 1);
    bed.wait(MINUTE);
    bed.push(2);
    bed.hand_back("sam", Done);
    bed.merge("ada", 2);
    assert_eq!(bed.ticket("ACME-1"), "done sam");
    assert_snapshot!(bed.story());
}

#[test]
fn merging_the_default_branch_elsewhere_closes_and_rebases_nothing() {
    let mut bed = Bed::in_review();
    bed.file("ada", "ada");
    bed.open_pr_with("sam", |pr| {
        (pr.title, pr.head_ref, pr.base_ref) = ("ACME-2".into(), "main".into(), "live".into())
    });
    bed.merge("ada", 2);
    bed.wait(MINUTE);
    assert_eq!((bed.ticket("ACME-2"), bed.work().len()), ("review ada".into(), 0));
}

#[test]
fn a_closed_pull_request_calls_off_its_work_queued_or_blocked() {
    let mut bed = Bed::new(BuiltIn, "sam", "policies: { retry: { max_failures: 1 } }");
    bed.open_pr_with("sam", |_| ());
    bed.checks_end(1, Failed);
    bed.wait(MINUTE);
    bed.fail("sam");
    bed.comment_on_pr("ada", 1, "Add a test.");
    assert_eq!(bed.work().len(), 2);
    bed.close_pr("ada", 1);
    assert_eq!(bed.work(), [""; 0]);
}

#[test]
fn a_pull_request_that_the_host_no_longer_shows_is_let_go() {
    let mut bed = Bed::outside().with_a_delivery();
    let pull = bed.place.pulls.remove(&pr(1)).unwrap();
    bed.place.failing.insert(Read::Pr(pr(1)), Forbidden);
    bed.reads.clear();
    bed.wait(HOUR);
    assert_eq!(bed.reads.iter().filter(|read| matches!(read, Read::Pr(_))).count(), 1);
    assert_eq!(bed.log(Level::Info).matches("no longer shows shop#1").count(), 1);
    assert_eq!(bed.office.remembered().prs, 0);

    bed.place.pulls.insert(pr(1), pull);
    bed.checks_end(1, Passed);
    bed.wait(MINUTE);
    assert_eq!(bed.office.needs_human(bed.place.now).tickets[0].prs, [pr(1)]);
}

#[test]
fn a_repository_that_the_team_drops_takes_its_pull_requests_and_their_work_along() {
    let mut bed = Bed::in_review();
    bed.comment_on_pr("ada", 1, "Add a test.");
    let elsewhere = "
repos: [{ name: blog, url: . }]
people: [{ handle: sam, name: Sam, role: developer, model: sonnet, repos: { blog: write } }]";
    bed.crash_into(team(BuiltIn, "sam", elsewhere));
    assert!(bed.log(Level::Info).contains("Info work state: dropped shop#1"));
    assert_eq!((bed.office.remembered().prs, bed.status_of(2)), (0, ItemStatus::Canceled));
}
