//! Offices on PostgreSQL: a standby, and a server that restarts.

use outstaff_fixtures::cluster::Cluster;
use outstaff_fixtures::postgres::{OwnServer, cut_lock, fresh_database};
use outstaff_fixtures::site::{Site, Up, person, round};
use serde_json::json;

use crate::apart::{ask, health_url};
use crate::api::Api;
use crate::site;

const PEOPLE: [&str; 3] = ["sam", "kim", "lee"];
const BURST: usize = 9;

/// Three agents, who comment on each ticket and close it.
pub(crate) fn busy_team(site: &Site) {
    let steps =
        [r#"ost ticket comment "$OUTSTAFF_TICKET" "Looked at it.""#, r#"ost ticket move "$OUTSTAFF_TICKET" done"#];
    // A verb that is under way when the database restarts fails its round, which would then wait a minute.
    let policies = json!({ "retry": { "base_minutes": 0, "max_failures": 20 } });
    let people = PEOPLE.map(|handle| person(handle, "developer"));
    site.team(json!({ "people": people, "policies": policies }), json!([round(json!({}), &steps)]));
}

fn team_on(url: &str) -> Site {
    let mut site = site();
    site.env.insert("OUTSTAFF_STORE_URL", url.into());
    busy_team(&site);
    site
}

pub(crate) fn burst(up: &Up) {
    let api = Api::of(up);
    for assignee in PEOPLE.iter().cycle().take(BURST) {
        api.verb("ticket_create", json!({ "title": "One of many", "assignee": assignee }));
    }
}

pub(crate) fn assert_each_was_done_once(site: &Site, bursts: usize) {
    for (number, assignee) in (1..=bursts * BURST).zip(PEOPLE.iter().cycle()) {
        let ticket = site.until_ticket(&format!("ACME-{number}"), "done", assignee);
        assert_eq!(ticket["comments"].as_array().unwrap().len(), 1, "{ticket:#}");
    }
    site.refused(&["ticket", "show", &format!("ACME-{}", bursts * BURST + 1)]);
    site.refused(&["work", "show", &format!("w{}", bursts * BURST + 1)]);
    assert_eq!(site.ost(&["ledger", "verify"])["intact"], true);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_standby_takes_over_from_a_leader_that_is_killed_in_a_burst() {
    let site = team_on(&fresh_database());
    let (leader, standby) = (site.up(), site.standby());
    assert!(site.refused(&["up", "--detach"]).starts_with("office.already_running"));
    burst(&leader);
    leader.kill();
    let leader = site.until_ready(standby);
    burst(&leader);
    assert_each_was_done_once(&site, 2);
    assert!(!site.path("state/office/office.db").exists() && !site.path("state/workplace/workplace.db").exists());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn agents_in_other_processes_go_on_with_the_office_that_stood_by() {
    let site = team_on(&fresh_database());
    let cluster = Cluster::new(&site, &PEOPLE);
    let leader = cluster.office();
    let _agents = PEOPLE.map(|handle| cluster.agent(handle));
    let mut standby = cluster.spawn(&mut cluster.office_command());
    site.until("the second stands by", || cluster.logged("standby").pop());
    let health = health_url(&cluster);
    let probe = |path: &str| ask(|client| client.get(format!("{health}{path}")));
    assert_eq!(probe("/healthz"), (200, json!({ "ok": true, "state": "standby", "components": {} })));
    assert_eq!(probe("/readyz").0, 503);

    burst(&leader);
    standby.url = leader.url.clone();
    leader.kill();
    site.until("it has taken over", || (probe("/readyz").0 == 200).then_some(()));
    burst(&standby);
    assert_each_was_done_once(&site, 2);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_leader_that_was_frozen_and_cut_off_in_a_burst_ends_when_it_wakes() {
    let url = fresh_database();
    let site = team_on(&url);
    let (frozen, standby) = (site.up(), site.standby());
    burst(&frozen);
    frozen.freeze();
    cut_lock(&url);
    let leader = site.until_ready(standby);
    burst(&leader);
    assert_eq!(frozen.thaw().code(), Some(1));
    assert!(site.read("earlier.out").contains("office.replaced"), "{}", site.read("earlier.out"));
    assert_each_was_done_once(&site, 2);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_office_rides_out_a_restart_of_its_database() {
    let server = OwnServer::start();
    let site = team_on(&server.url);
    let up = site.up();
    burst(&up);
    server.restart();
    site.until("the server is back", || (server.starts() == 2).then_some(()));
    burst(&up);
    assert_each_was_done_once(&site, 2);
    assert!(up.interrupt().success());
    assert!(site.run(&["explain", "ACME-1"]).succeeded().contains("sam"));
    assert!(!site.read("up.log").contains("test-pass-1"));
}
