//! Whole pieces of work, from the ticket to its end.

use insta::assert_snapshot;
use outstaff_core::office::Level;
use outstaff_core::pull_request::ReviewState::{Approved, ChangesRequested};
use outstaff_core::work::HandBackStatus::Done;

use super::bed::{Bed, MINUTE};

#[test]
fn a_ticket_is_built_reviewed_merged_and_closed() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    assert_eq!(bed.ticket("ACME-1"), "active sam");
    let pr = bed.deliver("sam");
    assert_eq!(bed.ticket("ACME-1"), "review ada");
    bed.review("ada", pr, ChangesRequested, &["Say it louder."]);
    assert_eq!(bed.ticket("ACME-1"), "active sam");
    bed.push(pr);
    bed.hand_back("sam", Done);
    bed.review("ada", pr, Approved, &[]);
    bed.merge("ada", pr);
    assert_eq!(bed.ticket("ACME-1"), "done sam");
    assert_snapshot!(bed.story() + "\n" + &bed.log(Level::Debug));
}

#[test]
fn the_same_on_outside_services_waits_for_polls_holds_and_checks() {
    let mut bed = Bed::outside();
    bed.file("ada", "sam");
    bed.wait(2 * MINUTE);
    let pr = bed.deliver("sam");
    assert_eq!(bed.ticket("ACME-1"), "review ada");
    bed.review("ada", pr, ChangesRequested, &["Say it louder."]);
    bed.wait(2 * MINUTE);
    bed.push(pr);
    bed.hand_back("sam", Done);
    bed.merge("ada", pr);
    bed.wait(5 * MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "review ada");
    bed.wait(MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "done sam");
    assert_snapshot!(bed.story());
}
