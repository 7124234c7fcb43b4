//! An office on PostgreSQL, and its agents in processes of their own.

use outstaff_fixtures::postgres::fresh_database;
use outstaff_fixtures::site::Site;

use crate::apart::stories;

/// The URL is a secret's file, as in a container.
fn play(story: fn(&Site)) {
    let site = crate::site();
    site.write("secrets/OUTSTAFF_STORE_URL", fresh_database());
    story(&site);
    assert!(!site.path("state/office/office.db").exists() && !site.path("state/workplace/workplace.db").exists());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn three_agents_do_the_whole_loop() {
    play(stories::the_whole_loop);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_agent_with_an_empty_home_carries_on_from_the_journal() {
    play(stories::an_agent_is_replaced);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_round_that_ends_while_the_office_is_down_counts_once() {
    play(stories::a_round_ends_in_an_outage);
}
