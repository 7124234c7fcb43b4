//! What goes into the agents' histories.

use outstaff_core::pull_request::{CheckState, ReviewState};

use super::bed::{Bed, MINUTE};
use super::chat::on_a_request;

#[test]
fn what_people_said_and_did_is_kept_with_whose_it_is() {
    let mut bed = on_a_request(Bed::chatty("sam", ""));
    bed.deliver("sam");
    bed.checks_end(1, CheckState::Passed);
    bed.review("ada", 1, ReviewState::Approved, &["A fine greeting."]);
    bed.wait(MINUTE);
    let moments = bed.store.moments.iter().map(|it| {
        let owner = it.owner.as_ref().map_or("anyone", |owner| owner.as_str());
        format!("{owner} {} {} {:?}: {}\n", it.kind, it.subject, it.who, it.text)
    });
    let concerns = bed.store.concerns.iter().map(|it| format!("{} {} {}\n", it.person, it.item, it.subject));
    insta::assert_snapshot!(moments.chain(concerns).collect::<String>());
}
