//! Which answers a commit is said to have changed.

use outstaff_core::office::{Changes, RecordKey, Revisions};

use super::bed::pr;

#[test]
fn a_change_that_no_trace_tells_of_is_noticed_too() {
    let topics = |key| {
        let mut revisions = Revisions::default();
        revisions.count(&Changes { remove: vec![key], ..Changes::default() });
        revisions.changed_since(Revisions::default())
    };
    for key in [RecordKey::Pr(pr(1)), RecordKey::Ticket("ACME-1".into()), RecordKey::Schedule("tidy".into())] {
        assert_eq!(topics(key), ["items"]);
    }
    assert_eq!(topics(RecordKey::Alert(1)), ["health"]);
}
